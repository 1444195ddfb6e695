package answer

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/json"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// objects holds what a review supposes to be applied along with its workloads.
type objects struct {
	namespaces      []corev1.Namespace
	quotas          []corev1.ResourceQuota
	limitRanges     []corev1.LimitRange
	priorityClasses []schedulingv1.PriorityClass
	runtimeClasses  []nodev1.RuntimeClass
	storageClasses  []storagev1.StorageClass
	volumes         []corev1.PersistentVolume
	claims          []corev1.PersistentVolumeClaim
	deviceClaims    []resourcev1.ResourceClaim
	deviceTemplates []resourcev1.ResourceClaimTemplate
}

// objectKind says how to read one kind of object.
type objectKind struct {
	goType     reflect.Type
	namespaced bool
	// add returns a new, empty object in its list.
	add func(*objects) metav1.Object
}

func kindIn[T any, P interface {
	*T
	metav1.Object
}](namespaced bool, list func(*objects) *[]T) objectKind {
	return objectKind{reflect.TypeFor[T](), namespaced, func(o *objects) metav1.Object {
		items := list(o)
		*items = append(*items, *new(T))
		return P(&(*items)[len(*items)-1])
	}}
}

// objectKinds is by API version and kind.
var objectKinds = map[string]objectKind{
	"v1 Namespace":                             kindIn(false, func(o *objects) *[]corev1.Namespace { return &o.namespaces }),
	"v1 ResourceQuota":                         kindIn(true, func(o *objects) *[]corev1.ResourceQuota { return &o.quotas }),
	"v1 LimitRange":                            kindIn(true, func(o *objects) *[]corev1.LimitRange { return &o.limitRanges }),
	"v1 PersistentVolume":                      kindIn(false, func(o *objects) *[]corev1.PersistentVolume { return &o.volumes }),
	"v1 PersistentVolumeClaim":                 kindIn(true, func(o *objects) *[]corev1.PersistentVolumeClaim { return &o.claims }),
	"scheduling.k8s.io/v1 PriorityClass":       kindIn(false, func(o *objects) *[]schedulingv1.PriorityClass { return &o.priorityClasses }),
	"node.k8s.io/v1 RuntimeClass":              kindIn(false, func(o *objects) *[]nodev1.RuntimeClass { return &o.runtimeClasses }),
	"storage.k8s.io/v1 StorageClass":           kindIn(false, func(o *objects) *[]storagev1.StorageClass { return &o.storageClasses }),
	"resource.k8s.io/v1 ResourceClaim":         kindIn(true, func(o *objects) *[]resourcev1.ResourceClaim { return &o.deviceClaims }),
	"resource.k8s.io/v1 ResourceClaimTemplate": kindIn(true, func(o *objects) *[]resourcev1.ResourceClaimTemplate { return &o.deviceTemplates }),
}

// Supposes reports whether a review takes objects of a kind, and whether those are in a namespace.
func Supposes(kind metav1.TypeMeta) (taken, namespaced bool) {
	k, taken := objectKinds[kind.APIVersion+" "+kind.Kind]
	return taken, k.namespaced
}

// readObjects decodes a review's objects. Each stays within the namespaces of the workloads, for which the caller's rights are checked.
func readObjects(review *v1alpha1.FitReview) (*objects, field.ErrorList) {
	reviewed := sets.New[string]()
	for _, w := range review.Spec.Workloads {
		reviewed.Insert(w.Namespace)
	}
	all, path := &objects{}, field.NewPath("spec", "objects")
	var decoded int
	for i, raw := range review.Spec.Objects {
		path := path.Index(i)
		var meta metav1.TypeMeta
		_ = json.UnmarshalCaseSensitivePreserveInts(raw.Raw, &meta) // What does not parse has no kind.
		kind, known := objectKinds[meta.APIVersion+" "+meta.Kind]
		if !known {
			return nil, field.ErrorList{field.NotSupported(path, meta.APIVersion+" "+meta.Kind, slices.Sorted(maps.Keys(objectKinds)))}
		}
		// The guard on requests does not look inside an object whose type it cannot know.
		err := limits.Walk(raw.Raw, kind.goType, path, func(v limits.Value) error {
			if v.Allocated {
				decoded += int(v.Type.Size())
			}
			if decoded > limits.ReviewObjectBytes.Max {
				return limits.ReviewObjectBytes.Check(path, decoded)[0]
			}
			return v.CheckQuantity(limits.CheckQuantity)
		})
		if fault, found := errors.AsType[*field.Error](err); found {
			return nil, field.ErrorList{fault}
		}
		object := kind.add(all)
		if err := json.UnmarshalCaseSensitivePreserveInts(raw.Raw, object); err != nil {
			return nil, field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
		}
		if fault := locate(object, kind.namespaced, review.Namespace, reviewed, path.Child("metadata")); fault != nil {
			return nil, field.ErrorList{fault}
		}
		if fault := checkDeviceClaim(object, path.Child("spec")); fault != nil {
			return nil, field.ErrorList{fault}
		}
	}
	return all, all.checkSizes(path)
}

// locate settles an object's namespace.
func locate(object metav1.Object, namespaced bool, fallback string, reviewed sets.Set[string], path *field.Path) *field.Error {
	const advice = "must be the namespace of one of the workloads"
	namespace := cmp.Or(object.GetNamespace(), fallback)
	if !namespaced {
		namespace = ""
	}
	object.SetNamespace(namespace)
	switch _, isNamespace := object.(*corev1.Namespace); {
	case object.GetName() == "":
		return field.Required(path.Child("name"), "an object needs a name")
	case len(object.GetName()) > limits.NameBytes.Max || !limits.Printable(object.GetName()):
		return field.Invalid(path.Child("name"), object.GetName(), "must be at most 253 printable characters")
	case namespaced && !reviewed.Has(namespace):
		return field.Invalid(path.Child("namespace"), namespace, advice)
	case isNamespace && !reviewed.Has(object.GetName()):
		return field.Invalid(path.Child("name"), object.GetName(), advice)
	default:
		return nil
	}
}

// checkSizes bounds the rules that admission applies to every container of every workload in a namespace.
func (o *objects) checkSizes(path *field.Path) field.ErrorList {
	ranges, quotas := map[string]int{}, map[string]int{}
	var mostInRanges, mostInQuotas int
	for _, r := range o.limitRanges {
		for _, item := range r.Spec.Limits {
			ranges[r.Namespace] += 1 + len(item.Min) + len(item.Max) + len(item.Default) + len(item.DefaultRequest) + len(item.MaxLimitRequestRatio)
		}
		mostInRanges = max(mostInRanges, ranges[r.Namespace])
	}
	for _, q := range o.quotas {
		quotas[q.Namespace] += len(q.Spec.Hard) + len(q.Spec.Scopes)
		if selector := q.Spec.ScopeSelector; selector != nil {
			for _, scope := range selector.MatchExpressions {
				quotas[q.Namespace] += 1 + len(scope.Values)
			}
		}
		mostInQuotas = max(mostInQuotas, quotas[q.Namespace])
	}
	return append(limits.ReviewLimitRanges.Check(path, mostInRanges), limits.ReviewQuotas.Check(path, mostInQuotas)...)
}
