package validation

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// ValidateNodePool checks a NodePool's name and spec.
func ValidateNodePool(pool *v1alpha1.NodePool) field.ErrorList {
	faults := poolFaults(pool)
	// In a stored pool the pair is no fault: allocatable holds.
	if t := pool.Spec.Template; t != nil && len(t.Reserved) > 0 && len(t.Allocatable) > 0 {
		faults = append(faults, field.Forbidden(specPath.Child("template", "reserved"), "give either allocatable, or capacity and reserved"))
	}
	if len(faults) > 0 {
		return limits.Brief(faults)
	}
	return limits.Brief(validateWritable(&pool.Spec))
}

// validateWritable refuses a quantity that would be stored as another: past the last suffix the library drops the zeros, and writes 1000E as 1.
func validateWritable(spec *v1alpha1.NodePoolSpec) field.ErrorList {
	var faults field.ErrorList
	check := func(quantity resource.Quantity, path *field.Path) {
		if again, err := resource.ParseQuantity(quantity.String()); err != nil || !again.Equal(quantity) {
			faults = append(faults, field.Invalid(path, field.OmitValueType{}, `is too large to be written with a suffix; use an exponent, as in "1e21"`))
		}
	}
	checkAll := func(list corev1.ResourceList, path *field.Path) {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			check(list[name], path.Key(string(name)))
		}
	}
	template, path := ptr.Deref(spec.Template, v1alpha1.NodeTemplate{}), specPath.Child("template")
	checkAll(ptr.Deref(spec.Spare, v1alpha1.Spare{}).Requests, specPath.Child("spare", "requests"))
	checkAll(template.Allocatable, path.Child("allocatable"))
	checkAll(template.Capacity, path.Child("capacity"))
	checkAll(template.Reserved, path.Child("reserved"))
	check(ptr.Deref(template.Price, resource.Quantity{}), path.Child("price"))
	return faults
}

// ValidateStoredNodePool checks that a stored NodePool makes sense. It accepts all that any release rightly stored.
func ValidateStoredNodePool(pool *v1alpha1.NodePool) field.ErrorList {
	return limits.Brief(poolFaults(pool))
}

func poolFaults(pool *v1alpha1.NodePool) field.ErrorList {
	spec := &pool.Spec
	faults := slices.Concat(limits.CheckTimes(pool), validatePoolName(pool.Name, namePath), validateMarks(spec),
		metav1validation.ValidateLabelSelector(spec.NodeSelector, metav1validation.LabelSelectorValidationOptions{}, specPath.Child("nodeSelector")))
	if types := []v1alpha1.PoolType{v1alpha1.PoolEdge, v1alpha1.PoolCloud}; spec.Type != "" && !slices.Contains(types, spec.Type) {
		faults = append(faults, field.NotSupported(specPath.Child("type"), spec.Type, types))
	}
	faults = append(faults, notNegative(spec.MinSize, specPath.Child("minSize"))...)
	faults = append(faults, notNegative(spec.MaxSize, specPath.Child("maxSize"))...)
	if spec.MinSize != nil && spec.MaxSize != nil && *spec.MaxSize < *spec.MinSize {
		faults = append(faults, field.Invalid(specPath.Child("maxSize"), *spec.MaxSize, fmt.Sprintf("must be at least minSize, which is %d", *spec.MinSize)))
	}
	if n := spec.Replicas; n != nil && (*n < ptr.Deref(spec.MinSize, 0) || *n > ptr.Deref(spec.MaxSize, *n)) {
		faults = append(faults, field.Invalid(specPath.Child("replicas"), *n, "must be from minSize, or 0, to maxSize; change those first"))
	}
	if spare := spec.Spare; spare != nil {
		path := specPath.Child("spare")
		faults = append(faults, validateResources(spare.Requests, path.Child("requests"))...)
		if most := limits.SparePods.Max; spare.Pods < 0 || int(spare.Pods) > most {
			faults = append(faults, field.Invalid(path.Child("pods"), spare.Pods, fmt.Sprintf("must be from 0 to %d, the limit on %s", most, limits.SparePods.Of)))
		}
		if len(spare.Requests) == 0 {
			faults = append(faults, field.Required(path.Child("requests"), "give the size of a pod"))
		}
	}
	if spec.Template != nil {
		faults = append(faults, validateNodeTemplate(spec.Template, specPath.Child("template"))...)
	}
	return faults
}

func validatePoolName(name string, path *field.Path) field.ErrorList {
	switch {
	case name == "":
		return field.ErrorList{field.Required(path, "name a pool")}
	case name == v1alpha1.UnassignedPool, len(content.IsDNS1123Subdomain(name)) == 0: // A cloud's ID can be longer than a label value.
		return nil
	default:
		return invalid(path, name, content.IsLabelValue(name))
	}
}

func validateMarks(spec *v1alpha1.NodePoolSpec) field.ErrorList {
	faults := slices.Concat(metav1validation.ValidateLabels(spec.Labels, specPath.Child("labels")),
		apivalidation.ValidateAnnotations(spec.Annotations, specPath.Child("annotations")), validateTaints(spec.Taints, specPath.Child("taints")))
	refuseReserved := func(key string, path *field.Path) {
		if reason := platform.Reserved(key); reason != "" {
			faults = append(faults, field.Forbidden(path, "a pool cannot set this key, because "+reason+"; set it on the nodes themselves"))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(spec.Labels)) {
		refuseReserved(key, specPath.Child("labels").Key(key))
	}
	var size int
	for _, key := range slices.Sorted(maps.Keys(spec.Annotations)) {
		refuseReserved(key, specPath.Child("annotations").Key(key))
		size += len(key) + len(spec.Annotations[key])
	}
	if size > limits.PoolAnnotationBytes.Max {
		faults = append(faults, tooLong(specPath.Child("annotations"), limits.PoolAnnotationBytes))
	}
	for i, taint := range spec.Taints {
		refuseReserved(taint.Key, specPath.Child("taints").Index(i).Child("key"))
	}
	return faults
}

func notNegative(n *int32, path *field.Path) field.ErrorList {
	if n == nil {
		return nil
	}
	return apivalidation.ValidateNonnegativeField(int64(*n), path)
}

func validateNodeTemplate(t *v1alpha1.NodeTemplate, path *field.Path) field.ErrorList {
	faults := slices.Concat(metav1validation.ValidateLabels(t.Labels, path.Child("labels")), validateTaints(t.Taints, path.Child("taints")),
		validateSize(t.Allocatable, path.Child("allocatable")), validateSize(t.Capacity, path.Child("capacity")), validateResources(t.Reserved, path.Child("reserved")))
	for _, name := range slices.Sorted(maps.Keys(t.Reserved)) {
		if reserved := t.Reserved[name]; len(t.Allocatable) == 0 && reserved.Cmp(t.Capacity[name]) > 0 {
			faults = append(faults, field.Invalid(path.Child("reserved").Key(string(name)), reserved.String(), "must not exceed the same resource in capacity"))
		}
	}
	if t.Price != nil {
		faults = append(faults, validateQuantity(*t.Price, path.Child("price"))...)
	}
	return faults
}

func validateSize(size corev1.ResourceList, path *field.Path) field.ErrorList {
	faults := validateResources(size, path)
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if _, given := size[name]; !given && len(size) > 0 {
			faults = append(faults, field.Required(path.Key(string(name)), "a node's size needs both cpu and memory"))
		}
	}
	return faults
}

func validateResources(list corev1.ResourceList, path *field.Path) field.ErrorList {
	var faults field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if enough(faults) {
			break
		}
		faults = append(faults, invalid(path, string(name), content.IsLabelKey(string(name)))...)
		faults = append(faults, validateQuantity(list[name], path.Key(string(name)))...)
	}
	return faults
}

func validateTaints(taints []corev1.Taint, path *field.Path) field.ErrorList {
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	var faults field.ErrorList
	seen := sets.New[corev1.Taint]()
	for i, taint := range taints {
		if enough(faults) {
			break
		}
		path := path.Index(i)
		faults = slices.Concat(faults, invalid(path.Child("key"), taint.Key, content.IsLabelKey(taint.Key)),
			invalid(path.Child("value"), taint.Value, content.IsLabelValue(taint.Value)), limits.CheckTime(taint.TimeAdded, path.Child("timeAdded")))
		if !slices.Contains(effects, taint.Effect) {
			faults = append(faults, field.NotSupported(path.Child("effect"), taint.Effect, effects))
		}
		identity := corev1.Taint{Key: taint.Key, Effect: taint.Effect}
		if seen.Has(identity) {
			faults = append(faults, field.Duplicate(path, taint.ToString()))
		}
		seen.Insert(identity)
	}
	return faults
}
