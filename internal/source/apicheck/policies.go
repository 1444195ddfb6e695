package apicheck

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// countedKinds are the names without a domain that a quota can limit, beside those of a container's resources.
var countedKinds = []corev1.ResourceName{
	corev1.ResourcePods, corev1.ResourceServices, corev1.ResourceServicesNodePorts, corev1.ResourceServicesLoadBalancers, corev1.ResourceReplicationControllers,
	corev1.ResourceQuotas, corev1.ResourceSecrets, corev1.ResourceConfigMaps, corev1.ResourcePersistentVolumeClaims, corev1.ResourceRequestsStorage,
}

func checkQuota(spec *corev1.ResourceQuotaSpec) (faults field.ErrorList) {
	for _, name := range sortedNames(spec.Hard) {
		amount, path := spec.Hard[name], specPath.Child("hard").Key(string(name))
		plain := corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(name), "limits."), corev1.DefaultResourceRequestsPrefix))
		faults = slices.Concat(faults, invalid(path, string(name), content.IsLabelKey(string(name))),
			unless(standard(plain) || slices.Contains(countedKinds, name) || strings.Contains(string(name), "/"), path, string(name),
				"must be a resource that quotas know, such as requests.cpu, limits.memory, pods or count/jobs.batch"),
			unless(amount.Sign() >= 0, path, amount.String(), "must not be negative"))
	}
	for i, scope := range spec.Scopes {
		faults = append(faults, oneOf(specPath.Child("scopes").Index(i), scope,
			corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating, corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort,
			corev1.ResourceQuotaScopePriorityClass, corev1.ResourceQuotaScopeCrossNamespacePodAffinity, corev1.ResourceQuotaScopeVolumeAttributesClass)...)
	}
	return faults
}

func checkLimitRange(spec *corev1.LimitRangeSpec) (faults field.ErrorList) {
	types := unique{}
	for i, item := range spec.Limits {
		path := specPath.Child("limits").Index(i)
		faults = slices.Concat(faults, required(path.Child("type"), item.Type), types.add(path.Child("type"), string(item.Type)),
			forbidIf(item.Type == corev1.LimitTypePod && len(item.Default)+len(item.DefaultRequest) > 0, path.Child("default"), "only the type Container has defaults"))
		if !strings.Contains(string(item.Type), "/") {
			faults = append(faults, oneOf(path.Child("type"), item.Type, corev1.LimitTypeContainer, corev1.LimitTypePod, corev1.LimitTypePersistentVolumeClaim)...)
		}
		names, ascending := []string{"min", "defaultRequest", "default", "max"}, []corev1.ResourceList{item.Min, item.DefaultRequest, item.Default, item.Max}
		for low, lower := range ascending {
			for high := low + 1; high < len(ascending); high++ {
				for _, name := range sortedNames(lower) {
					amount := lower[name]
					if most, bounded := ascending[high][name]; bounded && amount.Cmp(most) > 0 {
						faults = append(faults, field.Invalid(path.Child(names[low]).Key(string(name)), amount.String(), "must not be above the "+names[high]+" of "+most.String()))
					}
				}
			}
		}
	}
	return faults
}

func checkClaim(spec *corev1.PersistentVolumeClaimSpec, path *field.Path) field.ErrorList {
	faults := slices.Concat(requireIf(len(spec.AccessModes) == 0, path.Child("accessModes"), "give one, such as ReadWriteOnce"),
		requireIf(spec.Resources.Requests.Storage().Sign() <= 0, path.Child("resources", "requests").Key("storage"), "give a size above 0"),
		oneOfIfSet(path.Child("volumeMode"), spec.VolumeMode, corev1.PersistentVolumeFilesystem, corev1.PersistentVolumeBlock),
		forbidIf(slices.Contains(spec.AccessModes, corev1.ReadWriteOncePod) && slices.ContainsFunc(spec.AccessModes,
			func(mode corev1.PersistentVolumeAccessMode) bool { return mode != corev1.ReadWriteOncePod }), path.Child("accessModes"), "ReadWriteOncePod goes with no other mode"))
	for i, mode := range spec.AccessModes {
		faults = append(faults, oneOf(path.Child("accessModes").Index(i), mode, corev1.ReadWriteOnce, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOncePod)...)
	}
	return faults
}

func checkBudget(spec *policyv1.PodDisruptionBudgetSpec) field.ErrorList {
	return slices.Concat(checkSelector(spec.Selector, specPath.Child("selector")),
		checkShare(spec.MinAvailable, specPath.Child("minAvailable"), true), checkShare(spec.MaxUnavailable, specPath.Child("maxUnavailable"), true),
		forbidIf(spec.MinAvailable != nil && spec.MaxUnavailable != nil, specPath.Child("maxUnavailable"), "give only one of minAvailable and maxUnavailable"))
}

func checkPriorityClass(class *schedulingv1.PriorityClass) field.ErrorList {
	if slices.Contains([]string{"system-cluster-critical", "system-node-critical"}, class.Name) {
		return nil
	}
	return slices.Concat(forbidIf(strings.HasPrefix(class.Name, "system-"), metadataPath.Child("name"), `names that start with "system-" are Kubernetes' own`),
		unless(class.Value <= 1e9, field.NewPath("value"), class.Value, "must be at most 1000000000"),
		oneOfIfSet(field.NewPath("preemptionPolicy"), class.PreemptionPolicy, corev1.PreemptLowerPriority, corev1.PreemptNever))
}
