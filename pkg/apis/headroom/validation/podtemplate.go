package validation

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

const required = "requiredDuringSchedulingIgnoredDuringExecution"

// validatePodTemplate checks what placement reads. A mistake there would otherwise pass for "does not fit".
func validatePodTemplate(template *corev1.PodTemplateSpec, path *field.Path) field.ErrorList {
	spec, specPath := &template.Spec, path.Child("spec")
	affinity := ptr.Deref(spec.Affinity, corev1.Affinity{})
	return slices.Concat(
		metav1validation.ValidateLabels(template.Labels, path.Child("metadata", "labels")),
		limits.Tolerations.Check(specPath.Child("tolerations"), len(spec.Tolerations)),
		limits.SelectorRequirements.Check(specPath.Child("nodeSelector"), len(spec.NodeSelector)),
		validatePodResources(spec, specPath),
		validateSpread(spec.TopologySpreadConstraints, specPath.Child("topologySpreadConstraints")),
		validatePodAffinity(affinity, specPath.Child("affinity")),
		validateNodeAffinity(affinity.NodeAffinity, specPath.Child("affinity", "nodeAffinity", required)),
	)
}

func validatePodResources(spec *corev1.PodSpec, path *field.Path) field.ErrorList {
	if len(spec.Containers) == 0 {
		return field.ErrorList{field.Required(path.Child("containers"), "a pod needs a container")}
	}
	if tooMany := limits.Containers.Check(path.Child("containers"), len(spec.InitContainers)+len(spec.Containers)); tooMany != nil {
		return tooMany
	}
	var faults field.ErrorList
	names := sets.New[corev1.ResourceName]()
	check := func(list corev1.ResourceList, path *field.Path) {
		if enough(faults) {
			return
		}
		faults = append(faults, validateResources(list, path)...)
		for name := range list {
			names.Insert(name)
		}
	}
	checkBoth := func(resources *corev1.ResourceRequirements, path *field.Path) {
		check(resources.Requests, path.Child("resources", "requests"))
		check(resources.Limits, path.Child("resources", "limits"))
	}
	for i := range spec.InitContainers {
		checkBoth(&spec.InitContainers[i].Resources, path.Child("initContainers").Index(i))
	}
	for i := range spec.Containers {
		checkBoth(&spec.Containers[i].Resources, path.Child("containers").Index(i))
	}
	if spec.Resources != nil {
		checkBoth(spec.Resources, path)
	}
	check(spec.Overhead, path.Child("overhead"))
	return append(faults, limits.PodResourceNames.Check(path.Child("containers"), len(names.Delete(corev1.ResourceCPU, corev1.ResourceMemory)))...)
}

func validateSpread(constraints []corev1.TopologySpreadConstraint, path *field.Path) field.ErrorList {
	if tooMany := limits.SpreadConstraints.Check(path, len(constraints)); tooMany != nil {
		return tooMany
	}
	var faults field.ErrorList
	for i, c := range constraints {
		path := path.Index(i)
		faults = append(faults, validateRule(c.TopologyKey, c.LabelSelector, len(c.MatchLabelKeys), path)...)
		if c.MaxSkew < 1 {
			faults = append(faults, field.Invalid(path.Child("maxSkew"), c.MaxSkew, "must be at least 1"))
		}
	}
	return faults
}

func validatePodAffinity(affinity corev1.Affinity, path *field.Path) field.ErrorList {
	near := ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	apart := ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	if tooMany := limits.AffinityTerms.Check(path, len(near)+len(apart)); tooMany != nil {
		return tooMany
	}
	return slices.Concat(validateTerms(near, path.Child("podAffinity", required)), validateTerms(apart, path.Child("podAntiAffinity", required)))
}

func validateTerms(terms []corev1.PodAffinityTerm, path *field.Path) field.ErrorList {
	var faults field.ErrorList
	for i, term := range terms {
		path := path.Index(i)
		faults = append(faults, validateRule(term.TopologyKey, term.LabelSelector, len(term.MatchLabelKeys)+len(term.MismatchLabelKeys), path)...)
		faults = append(faults, validateSelector(term.NamespaceSelector, 0, path.Child("namespaceSelector"))...)
		faults = append(faults, limits.SelectorValues.Check(path.Child("namespaces"), len(term.Namespaces))...)
	}
	return faults
}

func validateRule(topologyKey string, selector *metav1.LabelSelector, labelKeys int, path *field.Path) field.ErrorList {
	return slices.Concat(invalid(path.Child("topologyKey"), topologyKey, content.IsLabelKey(topologyKey)),
		validateSelector(selector, labelKeys, path.Child("labelSelector")))
}

// validateSelector counts labelKeys, each of which adds a requirement to the selector.
func validateSelector(selector *metav1.LabelSelector, labelKeys int, path *field.Path) field.ErrorList {
	if selector == nil {
		return nil
	}
	values := 0
	for _, requirement := range selector.MatchExpressions {
		values += len(requirement.Values)
	}
	if tooMany := validateSelectorSize(len(selector.MatchLabels)+len(selector.MatchExpressions)+labelKeys, values, path); tooMany != nil {
		return tooMany
	}
	return limits.Brief(metav1validation.ValidateLabelSelector(selector, metav1validation.LabelSelectorValidationOptions{}, path))
}

func validateSelectorSize(requirements, values int, path *field.Path) field.ErrorList {
	return append(limits.SelectorRequirements.Check(path, requirements), limits.SelectorValues.Check(path, values)...)
}

func validateNodeAffinity(affinity *corev1.NodeAffinity, path *field.Path) field.ErrorList {
	if affinity == nil || affinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	selector := affinity.RequiredDuringSchedulingIgnoredDuringExecution
	var requirements []corev1.NodeSelectorRequirement
	for _, term := range selector.NodeSelectorTerms {
		requirements = append(append(requirements, term.MatchExpressions...), term.MatchFields...)
	}
	values := 0
	for _, requirement := range requirements {
		values += len(requirement.Values)
	}
	if tooMany := validateSelectorSize(max(len(requirements), len(selector.NodeSelectorTerms)), values, path); tooMany != nil {
		return tooMany
	}
	if _, err := nodeaffinity.NewNodeSelector(selector); err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, firstOf(err).Error())}
	}
	return nil
}

// firstOf returns the first error in an aggregate, which takes quadratic time to word them all.
func firstOf(err error) error {
	for {
		var aggregate utilerrors.Aggregate
		if !errors.As(err, &aggregate) {
			return err
		}
		err = aggregate.Errors()[0]
	}
}
