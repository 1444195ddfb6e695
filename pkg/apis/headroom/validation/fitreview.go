package validation

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The size limits of a FitReview.
const (
	MaxReviewWorkloads = 5_000
	MaxReviewReplicas  = 500_000
)

// ValidateFitReview checks a FitReview whose workloads have their names and namespaces filled in.
func ValidateFitReview(review *v1alpha1.FitReview) field.ErrorList {
	path, workloads := specPath.Child("workloads"), review.Spec.Workloads
	if len(workloads) == 0 {
		return field.ErrorList{field.Required(path, "list at least one workload")}
	} else if len(workloads) > MaxReviewWorkloads {
		return field.ErrorList{field.TooMany(path, len(workloads), MaxReviewWorkloads)}
	}
	var faults field.ErrorList
	var total int64
	names, targets := sets.New[string](), sets.New[string]()
	for i, w := range workloads {
		path, live := path.Index(i), w.Name
		faults = slices.Concat(faults, notNegative(w.Replicas, path.Child("replicas")), invalid(path.Child("namespace"), w.Namespace, content.IsDNS1123Label(w.Namespace)))
		if w.TargetRef != nil {
			faults, live = append(faults, validateTarget(w.TargetRef, path.Child("targetRef"))...), w.TargetRef.IntentName()
		}
		if w.Template != nil {
			faults = append(faults, validatePodTemplate(w.Template, path.Child("template"))...)
		}
		switch {
		case w.TargetRef == nil && w.Template == nil:
			faults = append(faults, field.Required(path.Child("targetRef"), "give targetRef, template or both"))
		case w.Name == "":
			faults = append(faults, field.Required(path.Child("name"), "a workload without targetRef needs a name"))
		case names.Has(w.Namespace + "/" + w.Name):
			faults = append(faults, field.Duplicate(path.Child("name"), w.Name))
		case targets.Has(w.Namespace + "/" + live):
			faults = append(faults, field.Duplicate(path.Child("targetRef"), live))
		}
		names.Insert(w.Namespace + "/" + w.Name)
		targets.Insert(w.Namespace + "/" + live)
		if w.Replicas != nil {
			total += int64(*w.Replicas)
		}
	}
	if total > MaxReviewReplicas {
		faults = append(faults, field.Invalid(path, total, fmt.Sprintf("must ask for at most %d replicas in all", MaxReviewReplicas)))
	}
	return faults
}

// validatePodTemplate checks what placement reads. A mistake there would otherwise pass for "does not fit".
func validatePodTemplate(template *corev1.PodTemplateSpec, path *field.Path) field.ErrorList {
	faults := metav1validation.ValidateLabels(template.Labels, path.Child("metadata", "labels"))
	spec, path := &template.Spec, path.Child("spec")
	if len(spec.Containers) == 0 {
		faults = append(faults, field.Required(path.Child("containers"), "a pod needs a container"))
	}
	checkContainers := func(containers []corev1.Container, path *field.Path) {
		for i, c := range containers {
			path := path.Index(i).Child("resources")
			faults = slices.Concat(faults, validateResources(c.Resources.Requests, path.Child("requests")), validateResources(c.Resources.Limits, path.Child("limits")))
		}
	}
	checkContainers(spec.InitContainers, path.Child("initContainers"))
	checkContainers(spec.Containers, path.Child("containers"))
	checkRule := func(key string, selector *metav1.LabelSelector, path *field.Path) {
		faults = slices.Concat(faults, invalid(path.Child("topologyKey"), key, content.IsLabelKey(key)),
			metav1validation.ValidateLabelSelector(selector, metav1validation.LabelSelectorValidationOptions{}, path.Child("labelSelector")))
	}
	for i, c := range spec.TopologySpreadConstraints {
		path := path.Child("topologySpreadConstraints").Index(i)
		if checkRule(c.TopologyKey, c.LabelSelector, path); c.MaxSkew < 1 {
			faults = append(faults, field.Invalid(path.Child("maxSkew"), c.MaxSkew, "must be at least 1"))
		}
	}
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	checkTerms := func(terms []corev1.PodAffinityTerm, kind string) {
		for i, term := range terms {
			checkRule(term.TopologyKey, term.LabelSelector, path.Child("affinity", kind, required).Index(i))
		}
	}
	if a := spec.Affinity; a != nil && a.PodAffinity != nil {
		checkTerms(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, "podAffinity")
	}
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		checkTerms(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, "podAntiAffinity")
	}
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		if _, err := nodeaffinity.NewNodeSelector(a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution); err != nil {
			faults = append(faults, field.Invalid(path.Child("affinity", "nodeAffinity", required), field.OmitValueType{}, err.Error()))
		}
	}
	return faults
}
