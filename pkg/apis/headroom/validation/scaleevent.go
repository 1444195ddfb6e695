package validation

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/raise"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// ValidateScaleEvent checks a ScaleEvent's name and spec.
func ValidateScaleEvent(event *v1alpha1.ScaleEvent) field.ErrorList {
	spec := &event.Spec
	faults := slices.Concat(limits.CheckTimes(event), invalid(namePath, event.Name, content.IsDNS1123Subdomain(event.Name)),
		validateEventSelector(spec.Selector, specPath.Child("selector")), validatePeriod(spec),
		validateRaise(spec.MinReplicas, 0, specPath.Child("minReplicas")), validateRaise(spec.MaxReplicas, 1, specPath.Child("maxReplicas")))
	switch low, high := spec.MinReplicas, spec.MaxReplicas; {
	case low == nil && high == nil:
		faults = append(faults, field.Required(specPath.Child("minReplicas"), "an event needs minReplicas, maxReplicas or both"))
	case low != nil && high != nil && low.Type == intstr.Int && high.Type == intstr.Int && high.IntVal < low.IntVal:
		faults = append(faults, field.Invalid(specPath.Child("maxReplicas"), high.IntVal, fmt.Sprintf("must be at least minReplicas, which is %d", low.IntVal)))
	}
	return limits.Brief(faults)
}

func validateEventSelector(selector *metav1.LabelSelector, path *field.Path) field.ErrorList {
	if selector == nil {
		return field.ErrorList{field.Required(path, "pick workloads by label, or all in the namespace with {}")}
	}
	if tooMany := limits.EventSelectorTerms.Check(path, selectorTerms(selector)); tooMany != nil {
		return tooMany
	}
	return metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)
}

func selectorTerms(selector *metav1.LabelSelector) int {
	terms := len(selector.MatchLabels)
	for _, requirement := range selector.MatchExpressions {
		terms += max(len(requirement.Values), 1)
	}
	return terms
}

func validatePeriod(spec *v1alpha1.ScaleEventSpec) field.ErrorList {
	start, end := specPath.Child("start"), specPath.Child("end")
	faults := slices.Concat(limits.CheckTime(spec.Start, start), limits.CheckTime(&spec.End, end))
	// Times are stored in whole seconds.
	switch until := spec.End.Truncate(time.Second); {
	case !until.After(time.Time{}):
		faults = append(faults, field.Required(end, `say when the bounds return, such as "2030-11-30T00:00:00Z"`))
	case spec.Start == nil:
	case !spec.Start.Truncate(time.Second).After(time.Time{}):
		faults = append(faults, field.Invalid(start, field.OmitValueType{}, "must be after 0001-01-01T00:00:00Z; leave it out to start at once"))
	case !until.After(spec.Start.Time):
		faults = append(faults, field.Invalid(end, until.UTC().Format(time.RFC3339), "must be after spec.start; to call an event off, delete it"))
	}
	return faults
}

func validateRaise(bound *intstr.IntOrString, least int32, path *field.Path) field.ErrorList {
	switch {
	case bound == nil:
	case bound.Type == intstr.Int && bound.IntVal < least:
		return field.ErrorList{field.Invalid(path, bound.IntVal, fmt.Sprintf("must be at least %d", least))}
	case bound.Type == intstr.String:
		if percent, ok := raise.Percent(bound.StrVal); !ok {
			return field.ErrorList{field.Invalid(path, bound.StrVal, `must be a number without quotes, or a whole percentage such as "200%"`)}
		} else if percent > int64(limits.EventPercent.Max) {
			return field.ErrorList{field.Invalid(path, bound.StrVal, limits.EventPercent.String())}
		}
	}
	return nil
}
