package validation

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// ValidateStaticPodSet checks a StaticPodSet's name and spec. The kubelet checks more of a pod, and what it refuses is rolled back.
func ValidateStaticPodSet(set *v1alpha1.StaticPodSet) field.ErrorList {
	spec, path := &set.Spec, specPath.Child("template")
	manifest, err := upgrade.Manifest(set)
	if err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, "cannot be written as YAML: "+limits.Shorten(err.Error(), 200))}
	}
	if len(manifest) > limits.StaticPodBytes.Max {
		return field.ErrorList{tooLong(path, limits.StaticPodBytes)}
	}
	return limits.Brief(slices.Concat(
		limits.CheckTimes(set), invalid(namePath, set.Name, content.IsDNS1123Subdomain(set.Name)),
		validateStaticPodMetadata(&spec.Template, path.Child("metadata")), validateStaticPodSpec(&spec.Template.Spec, path.Child("spec")),
		validateManifestName(spec.StaticPodManifest), validateSelector(spec.NodeSelector, 0, specPath.Child("nodeSelector")),
		validateUpgradeStrategy(spec.UpgradeStrategy), validateUpgradeTiming(upgrade.TimingOf(spec))))
}

// ValidateStaticPodSetUpdate checks that a set still means the same pod.
func ValidateStaticPodSetUpdate(set, old *v1alpha1.StaticPodSet) field.ErrorList {
	if before := upgrade.StaticPod(old); upgrade.StaticPod(set) != before {
		return field.ErrorList{field.Forbidden(specPath.Child("template", "metadata"), fmt.Sprintf("the pod must stay %s; make another set for another pod", before))}
	}
	return nil
}

func validateStaticPodMetadata(template *corev1.PodTemplateSpec, path *field.Path) field.ErrorList {
	faults := append(metavalidation.ValidateLabels(template.Labels, path.Child("labels")), apivalidation.ValidateAnnotations(template.Annotations, path.Child("annotations"))...)
	if template.Name != "" {
		faults = append(faults, invalid(path.Child("name"), template.Name, content.IsDNS1123Subdomain(template.Name))...)
	}
	if template.Namespace == "" {
		return append(faults, field.Required(path.Child("namespace"), "name the namespace of the static pod, such as kube-system"))
	}
	return append(faults, invalid(path.Child("namespace"), template.Namespace, content.IsDNS1123Label(template.Namespace))...)
}

// validateStaticPodSpec refuses what an ordinary pod may have and the kubelet would drop a static one for, and the commonest slips.
func validateStaticPodSpec(spec *corev1.PodSpec, path *field.Path) field.ErrorList {
	faults := validatePodResources(spec, path)
	refuseIf := func(refers bool, path *field.Path) {
		if refers {
			faults = append(faults, field.Forbidden(path, "a static pod cannot refer to other API objects; use a value or a hostPath"))
		}
	}
	refuseIf(spec.ServiceAccountName != "" || spec.DeprecatedServiceAccount != "", path.Child("serviceAccountName"))
	refuseIf(len(spec.ImagePullSecrets) > 0, path.Child("imagePullSecrets"))
	refuseIf(len(spec.ResourceClaims) > 0, path.Child("resourceClaims"))
	for i, v := range spec.Volumes {
		projects := v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, func(s corev1.VolumeProjection) bool { return s.DownwardAPI == nil })
		refuseIf(projects || v.ConfigMap != nil || v.Secret != nil || v.PersistentVolumeClaim != nil || v.Ephemeral != nil || v.CSI != nil, path.Child("volumes").Index(i))
	}
	checkContainers := func(containers []corev1.Container, path *field.Path) {
		for i, c := range containers {
			path := path.Index(i)
			faults = append(faults, invalid(path.Child("name"), c.Name, content.IsDNS1123Label(c.Name))...)
			if c.Image == "" {
				faults = append(faults, field.Required(path.Child("image"), "the template is the whole of the new file"))
			}
			refuseIf(len(c.EnvFrom) > 0, path.Child("envFrom"))
			for j, env := range c.Env {
				refuseIf(env.ValueFrom != nil && (env.ValueFrom.ConfigMapKeyRef != nil || env.ValueFrom.SecretKeyRef != nil), path.Child("env").Index(j))
			}
		}
	}
	checkContainers(spec.InitContainers, path.Child("initContainers"))
	checkContainers(spec.Containers, path.Child("containers"))
	return faults
}

func validateManifestName(name string) field.ErrorList {
	// A ConfigMap's keys are file names too.
	if name != "" && (strings.HasPrefix(name, ".") || len(utilvalidation.IsConfigMapKey(name)) > 0) {
		return field.ErrorList{field.Invalid(specPath.Child("staticPodManifest"), name,
			`must be a file's name without its directory, such as "etcd.yaml"; leave it out to have the file found`)}
	}
	return nil
}

func validateUpgradeStrategy(strategy v1alpha1.UpgradeStrategy) field.ErrorList {
	path, most := specPath.Child("upgradeStrategy"), strategy.MaxUnavailable
	if known := []v1alpha1.UpgradeStrategyType{v1alpha1.UpgradeRolling, v1alpha1.UpgradeOTA}; strategy.Type != "" && !slices.Contains(known, strategy.Type) {
		return field.ErrorList{field.NotSupported(path.Child("type"), strategy.Type, known)}
	}
	if most == nil {
		return nil
	}
	var reason string
	switch budget, err := upgrade.ParseBudget(*most); {
	case strategy.Type == v1alpha1.UpgradeOTA:
		reason = "has no meaning with the type OTA, where each node's owner says when; leave it out"
	case err != nil:
		reason = err.Error()
	case budget == upgrade.Budget{}:
		reason = "must be more than 0; to hold an upgrade, set the type to OTA"
	case most.Type == intstr.String && !strings.HasSuffix(most.StrVal, "%"):
		reason = "must be a number without quotes, or a percentage"
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(path.Child("maxUnavailable"), most.String(), reason)}
}

func validateUpgradeTiming(timing upgrade.Timing) (faults field.ErrorList) {
	if timing.MinReady < 0 {
		faults = append(faults, field.Invalid(specPath.Child("minReadySeconds"), int64(timing.MinReady.Seconds()), "must not be negative"))
	}
	if timing.Deadline <= 0 {
		faults = append(faults, field.Invalid(specPath.Child("progressDeadlineSeconds"), int64(timing.Deadline.Seconds()), "must be at least 1"))
	}
	return faults
}
