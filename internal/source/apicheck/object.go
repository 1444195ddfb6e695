package apicheck

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// checkObject checks all but the metadata.
func checkObject(object any) field.ErrorList {
	switch o := object.(type) {
	case *corev1.Pod:
		return checkPodSpec(&o.Spec, specPath)
	case *corev1.ReplicationController:
		return checkReplicationController(&o.Spec)
	case *appsv1.Deployment:
		return checkDeployment(&o.Spec)
	case *appsv1.ReplicaSet:
		return append(checkReplicated(o.Spec.Selector, &o.Spec.Template), notNegative(specPath.Child("replicas"), o.Spec.Replicas)...)
	case *appsv1.StatefulSet:
		return checkStatefulSet(&o.Spec)
	case *appsv1.DaemonSet:
		return checkDaemonSet(&o.Spec)
	case *batchv1.Job:
		return checkJob(o)
	case *batchv1.CronJob:
		return checkCronJob(o)
	case *autoscalingv1.HorizontalPodAutoscaler:
		return checkHPA(&autoscalingv2.HorizontalPodAutoscalerSpec{ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(o.Spec.ScaleTargetRef),
			MinReplicas: o.Spec.MinReplicas, MaxReplicas: o.Spec.MaxReplicas})
	case *autoscalingv2.HorizontalPodAutoscaler:
		return append(checkHPA(&o.Spec), checkMetrics(&o.Spec)...)
	case *corev1.ResourceQuota:
		return checkQuota(&o.Spec)
	case *corev1.LimitRange:
		return checkLimitRange(&o.Spec)
	case *corev1.PersistentVolumeClaim:
		return checkClaim(&o.Spec, specPath)
	case *policyv1.PodDisruptionBudget:
		return checkBudget(&o.Spec)
	case *schedulingv1.PriorityClass:
		return checkPriorityClass(o)
	case *nodev1.RuntimeClass:
		return invalid(field.NewPath("handler"), o.Handler, content.IsDNS1123Label(o.Handler))
	case *storagev1.StorageClass:
		return append(required(field.NewPath("provisioner"), o.Provisioner),
			oneOfIfSet(field.NewPath("volumeBindingMode"), o.VolumeBindingMode, storagev1.VolumeBindingImmediate, storagev1.VolumeBindingWaitForFirstConsumer)...)
	case *corev1.Service:
		return checkService(&o.Spec)
	case *networkingv1.Ingress:
		return checkIngress(&o.Spec)
	case *corev1.ConfigMap:
		return append(checkKeys("data", o.Data), checkKeys("binaryData", o.BinaryData)...)
	case *corev1.Secret:
		return append(checkKeys("data", o.Data), checkKeys("stringData", o.StringData)...)
	case *v1alpha1.ScaleIntent:
		return validation.ValidateScaleIntent(o)
	case *v1alpha1.PoolSet:
		named := *o
		named.Name = cmp.Or(o.Name, o.GenerateName+"xxxxx")
		return validation.ValidatePoolSet(&named)
	case *v1alpha1.ScaleEvent:
		named := *o
		named.Name = cmp.Or(o.Name, o.GenerateName+"xxxxx")
		return validation.ValidateScaleEvent(&named)
	default:
		return nil
	}
}

func checkMetadata(kind schema.GroupKind, given *metav1.ObjectMeta) field.ErrorList {
	meta := *given
	meta.ManagedFields = nil // The API server drops those that it cannot read.
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = meta.GenerateName[:min(len(meta.GenerateName), 58)] + "xxxxx"
	}
	return apivalidation.ValidateObjectMeta(&meta, meta.Namespace != "", nameRule(kind), metadataPath)
}

// subdomainGroups are the built-in groups in which no name is more than a DNS subdomain.
var subdomainGroups = []string{"", "apps", "autoscaling", "batch", "node.k8s.io", "scheduling.k8s.io", kedaGroup}

func nameRule(kind schema.GroupKind) apivalidation.ValidateNameFunc {
	switch {
	case slices.Contains([]string{"Namespace", "Service", "StatefulSet.apps"}, kind.String()):
		return apivalidation.NameIsDNSLabel
	case kind.Kind == "Event":
	case slices.Contains(subdomainGroups, kind.Group), slices.Contains([]string{"Ingress", "NetworkPolicy", "StorageClass"}, kind.Kind),
		// That goes for custom resources too. OpenShift serves its kinds itself.
		catalog()[kind.Group] == nil && !strings.HasSuffix(kind.Group, ".openshift.io"):
		return apivalidation.NameIsDNSSubdomain
	}
	return func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
}

// invalid turns the reasons from one of the API machinery's checks into a fault.
func invalid(path *field.Path, value any, reasons []string) field.ErrorList {
	return unless(len(reasons) == 0, path, value, strings.Join(reasons, "; "))
}

// unless returns a fault if a rule does not hold.
func unless(holds bool, path *field.Path, value any, rule string) field.ErrorList {
	if holds {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, rule)}
}

func forbidIf(broken bool, path *field.Path, why string) field.ErrorList {
	if broken {
		return field.ErrorList{field.Forbidden(path, why)}
	}
	return nil
}

func requireIf(missing bool, path *field.Path, advice string) field.ErrorList {
	if missing {
		return field.ErrorList{field.Required(path, advice)}
	}
	return nil
}

func required[T ~string](path *field.Path, value T) field.ErrorList {
	return requireIf(value == "", path, "")
}

// optional applies a check to a text that is not empty.
func optional(path *field.Path, value string, check func(string) []string) field.ErrorList {
	if value == "" {
		return nil
	}
	return invalid(path, value, check(value))
}

// oneOf takes the empty text too, for which the API server has a default.
func oneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, string(value), allowed)}
}

func oneOfIfSet[T ~string](path *field.Path, value *T, allowed ...T) field.ErrorList {
	return oneOf(path, *cmp.Or(value, new(T)), allowed...)
}

func notNegative[T int32 | int64](path *field.Path, value *T) field.ErrorList {
	if value == nil {
		return nil
	}
	return unless(*value >= 0, path, *value, "must not be negative")
}

// unique finds the values that come twice. The zero value is not usable.
type unique map[string]bool

func (u unique) add(path *field.Path, value string) field.ErrorList {
	if u[value] && value != "" {
		return field.ErrorList{field.Duplicate(path, value)}
	}
	u[value] = true
	return nil
}
