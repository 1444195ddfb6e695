package validation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// ValidateCapacityReview checks a CapacityReview whose workloads have their names and namespaces filled in.
func ValidateCapacityReview(review *v1alpha1.CapacityReview) field.ErrorList {
	spec, most := &review.Spec, limits.WhatIfItems
	faults := slices.Concat(limits.CheckTimes(review), most.Check(specPath.Child("lose"), len(spec.Lose)), most.Check(specPath.Child("drain"), len(spec.Drain)),
		most.Check(specPath.Child("pools"), len(spec.Pools)), most.Check(specPath.Child("events"), len(spec.Events)))
	if len(faults) > 0 {
		return faults
	}
	faults = slices.Concat(validateStanding(spec), validateNodeSets(spec), validateScale(spec.Scale, specPath.Child("scale")),
		validateReviewPools(spec.Pools, specPath.Child("pools")))
	for i, event := range spec.Events {
		path := specPath.Child("events").Index(i)
		faults = slices.Concat(faults, validateText(event.Namespace, path.Child("namespace")), validateText(event.Name, path.Child("name")))
		if event.Name == "" {
			faults = append(faults, field.Required(path.Child("name"), "name a ScaleEvent"))
		}
	}
	if len(spec.Workloads)+len(spec.Objects) > 0 {
		faults = append(faults, ValidateFitReview(&v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{Workloads: spec.Workloads, Objects: spec.Objects}})...)
	}
	return limits.Brief(append(faults, ValidatePrices(spec.Prices, specPath.Child("prices"))...))
}

func validateStanding(spec *v1alpha1.CapacityReviewSpec) field.ErrorList {
	path, questions := specPath.Child("standing"), []v1alpha1.StandingQuestion{v1alpha1.StandingPeak, v1alpha1.StandingZoneLoss}
	switch {
	case spec.Standing == "":
		return nil
	case !slices.Contains(questions, spec.Standing):
		return field.ErrorList{field.NotSupported(path, spec.Standing, questions)}
	case !equality.Semantic.DeepEqual(*spec, v1alpha1.CapacityReviewSpec{Standing: spec.Standing}):
		return field.ErrorList{field.Forbidden(path, "a standing question takes no other field; leave out standing to ask another")}
	default:
		return nil
	}
}

func validateNodeSets(spec *v1alpha1.CapacityReviewSpec) (faults field.ErrorList) {
	var each int
	check := func(set v1alpha1.NodeSet, path *field.Path) {
		if set == (v1alpha1.NodeSet{}) {
			faults = append(faults, field.Required(path, "give a zone, a pool, a node or a nodeSelector"))
		}
		for _, f := range []struct{ name, value string }{{"zone", set.Zone}, {"pool", set.Pool}, {"node", set.Node}} {
			faults = append(faults, validateText(f.value, path.Child(f.name))...)
			if f.value != v1alpha1.Each {
				continue
			}
			if each++; each > 1 {
				faults = append(faults, field.Invalid(path.Child(f.name), f.value, `only one field of a review may be "each"; name the others`))
			}
		}
		faults = append(faults, validateReviewSelector(set.NodeSelector, path.Child("nodeSelector"))...)
	}
	for i, set := range spec.Lose {
		check(set, specPath.Child("lose").Index(i))
	}
	for i, set := range spec.Drain {
		check(set, specPath.Child("drain").Index(i))
	}
	return faults
}

func validateReviewSelector(selector *metav1.LabelSelector, path *field.Path) field.ErrorList {
	if selector != nil {
		if faults := limits.SelectorRequirements.Check(path, len(selector.MatchLabels)+len(selector.MatchExpressions)); len(faults) > 0 {
			return faults
		}
	}
	return metav1validation.ValidateLabelSelector(selector, metav1validation.LabelSelectorValidationOptions{}, path)
}

func validateScale(scale *v1alpha1.ReviewScale, path *field.Path) field.ErrorList {
	if scale == nil {
		return nil
	}
	faults := append(validateReviewSelector(scale.Selector, path.Child("selector")), limits.WhatIfItems.Check(path.Child("namespaces"), len(scale.Namespaces))...)
	for i := 0; i < len(scale.Namespaces) && !enough(faults); i++ {
		faults = append(faults, invalid(path.Child("namespaces").Index(i), scale.Namespaces[i], content.IsDNS1123Label(scale.Namespaces[i]))...)
	}
	switch factor := scale.Factor; {
	case factor == nil && !scale.ToMax:
		faults = append(faults, field.Required(path, "set toMax, factor or both"))
	case factor != nil && (factor.CmpInt64(1) < 0 || factor.Cmp(resource.MustParse("1k")) > 0):
		faults = append(faults, field.Invalid(path.Child("factor"), factor.String(), "must be from 1 to 1,000, since no workload is supposed to shrink"))
	}
	return faults
}

func validateReviewPools(pools []v1alpha1.ReviewPool, path *field.Path) (faults field.ErrorList) {
	names := sets.New[string]()
	for i, p := range pools {
		path := path.Index(i)
		faults = slices.Concat(faults, validateText(p.Name, path.Child("name")), notNegative(p.MaxSize, path.Child("maxSize")), validateResources(p.Limits, path.Child("limits")))
		switch {
		case p.Name == "":
			faults = append(faults, field.Required(path.Child("name"), "name a pool"))
		case names.Has(p.Name):
			faults = append(faults, field.Duplicate(path.Child("name"), p.Name))
		case p.Template == nil && p.Replace:
			faults = append(faults, field.Required(path.Child("template"), "replace needs a template for the new nodes"))
		case p.Template == nil && p.MaxSize == nil && len(p.Limits) == 0:
			faults = append(faults, field.Required(path, "give maxSize, limits or a template"))
		}
		names.Insert(p.Name)
		if _, counted := p.Limits["nodes"]; counted {
			faults = append(faults, field.Forbidden(path.Child("limits").Key("nodes"), "give the number of nodes as maxSize"))
		}
		if t := p.Template; t != nil {
			faults = append(faults, validateNodeTemplate(t, path.Child("template"))...)
			if len(t.Allocatable)+len(t.Capacity) == 0 && t.Labels[corev1.LabelInstanceTypeStable] == "" {
				faults = append(faults, field.Required(path.Child("template"), "give allocatable, capacity, or the label "+corev1.LabelInstanceTypeStable))
			}
		}
	}
	return faults
}
