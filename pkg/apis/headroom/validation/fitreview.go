package validation

import (
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The size limits of a FitReview.
const (
	MaxReviewWorkloads = limits.MaxReviewWorkloads
	MaxReviewReplicas  = limits.MaxReviewReplicas
)

// ValidateFitReview checks a FitReview whose workloads have their names and namespaces filled in.
func ValidateFitReview(review *v1alpha1.FitReview) field.ErrorList {
	path, workloads := specPath.Child("workloads"), review.Spec.Workloads
	if len(workloads) == 0 {
		return field.ErrorList{field.Required(path, "list at least one workload")}
	}
	if len(workloads) > MaxReviewWorkloads {
		tooMany := field.TooMany(path, len(workloads), MaxReviewWorkloads)
		tooMany.Detail += ", the limit on " + limits.ReviewWorkloads.Of
		return field.ErrorList{tooMany}
	}
	faults := append(limits.CheckTimes(review), limits.ReviewObjects.Check(specPath.Child("objects"), len(review.Spec.Objects))...)
	faults = append(faults, ValidatePrices(review.Spec.Prices, specPath.Child("prices"))...)
	var total int64
	names, targets := sets.New[string](), sets.New[string]()
	for i, w := range workloads {
		if enough(faults) {
			break
		}
		path, live := path.Index(i), w.Name
		faults = append(faults, validateReviewedNames(&w, path)...)
		faults = slices.Concat(faults, notNegative(w.Replicas, path.Child("replicas")), invalid(path.Child("namespace"), w.Namespace, content.IsDNS1123Label(w.Namespace)))
		if w.TargetRef != nil {
			faults, live = append(faults, validateTarget(w.TargetRef, path.Child("targetRef"))...), w.TargetRef.IntentName()
		}
		if w.Template != nil {
			faults = append(faults, validatePodTemplate(w.Template, path.Child("template"))...)
		}
		faults = append(faults, validateManner(&w, path)...)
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
		faults = append(faults, field.Invalid(path, total, fmt.Sprintf("must ask for at most %d %s; split it up", MaxReviewReplicas, limits.ReviewReplicas.Of)))
	}
	return limits.Brief(faults)
}

func validateReviewedNames(w *v1alpha1.ReviewWorkload, path *field.Path) field.ErrorList {
	named := v1alpha1.TargetOf(w.Name)
	faults := slices.Concat(validateText(named.Kind, path.Child("name")), validateText(named.Name, path.Child("name")))
	if target, path := w.TargetRef, path.Child("targetRef"); target != nil {
		faults = slices.Concat(faults, validateText(target.APIVersion, path.Child("apiVersion")),
			validateText(target.Kind, path.Child("kind")), validateText(target.Name, path.Child("name")))
	}
	return faults
}

// validateManner checks the fields that say how a workload makes its pods.
func validateManner(w *v1alpha1.ReviewWorkload, path *field.Path) field.ErrorList {
	var faults field.ErrorList
	if w.Template == nil && (w.OnEachNode || w.Stateful != nil || w.Rollout != nil) {
		faults = append(faults, field.Required(path.Child("template"), "onEachNode, stateful and rollout need a template"))
	}
	if w.OnEachNode && (w.Replicas != nil || w.RaiseTo != nil || w.Stateful != nil) {
		faults = append(faults, field.Forbidden(path.Child("onEachNode"), "the nodes decide the replicas, so leave out replicas, raiseTo and stateful"))
	}
	if w.Stateful != nil {
		faults = append(faults, notNegative(&w.Stateful.FirstOrdinal, path.Child("stateful", "firstOrdinal"))...)
	}
	if r, path := w.Rollout, path.Child("rollout"); r != nil {
		faults = slices.Concat(faults, notNegative(r.Replicas, path.Child("replicas")),
			validateShare(r.MaxSurge, path.Child("maxSurge")), validateShare(r.MaxUnavailable, path.Child("maxUnavailable")))
	}
	return faults
}

func validateShare(share intstr.IntOrString, path *field.Path) field.ErrorList {
	if pods, err := intstr.GetScaledValueFromIntOrPercent(&share, 100, true); err != nil || pods < 0 || pods > math.MaxInt32 {
		return field.ErrorList{field.Invalid(path, share.String(), `must be a number of pods or a percentage, such as 1 or "25%"`)}
	}
	return nil
}
