package validation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/schedule"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// ValidateScaleIntent checks a ScaleIntent's name and spec. One that has a resourceVersion
// exists and cannot be renamed, so its name is held only to the rules for what is stored.
func ValidateScaleIntent(intent *v1alpha1.ScaleIntent) field.ErrorList {
	faults := validateExpiry(&intent.Spec, specPath)
	if intent.ResourceVersion == "" {
		named := v1alpha1.TargetOf(intent.Name)
		faults = slices.Concat(faults, validateText(named.Kind, namePath), validateText(named.Name, namePath))
	}
	if target := intent.Spec.TargetRef; target != nil {
		faults = append(faults, validateText(target.APIVersion, specPath.Child("targetRef", "apiVersion"))...)
		if target.IntentName() != intent.Name {
			faults = slices.Concat(faults, validateText(target.Kind, specPath.Child("targetRef", "kind")), validateText(target.Name, specPath.Child("targetRef", "name")))
		}
	}
	return limits.Brief(append(faults, scaleIntentFaults(intent)...))
}

// ValidateStoredScaleIntent checks that a stored ScaleIntent makes sense. It accepts all that any release rightly stored.
func ValidateStoredScaleIntent(intent *v1alpha1.ScaleIntent) field.ErrorList {
	return limits.Brief(scaleIntentFaults(intent))
}

func scaleIntentFaults(intent *v1alpha1.ScaleIntent) field.ErrorList {
	faults := slices.Concat(limits.CheckTimes(intent), specFaults(&intent.Spec, specPath))
	named := v1alpha1.TargetOf(intent.Name)
	switch target := intent.Spec.TargetRef; {
	case target != nil:
		faults = append(faults, validateTarget(target, specPath.Child("targetRef"))...)
	case named.Kind == "" || named.IntentName() != intent.Name || len(content.IsDNS1123Subdomain(named.Name)) > 0 && named.APIVersion != "":
		faults = append(faults, field.Invalid(namePath, intent.Name,
			"must be the name of a Deployment, or kind:NAME, with the kind in lower case, for another workload; with spec.targetRef, any name will do"))
	}
	return faults
}

func validateTarget(target *v1alpha1.TargetRef, path *field.Path) field.ErrorList {
	var faults field.ErrorList
	for _, part := range [][2]string{{"kind", target.Kind}, {"name", target.Name}} {
		if part[1] == "" {
			faults = append(faults, field.Required(path.Child(part[0]), "name the workload in full"))
		}
		faults = append(faults, invalid(path.Child(part[0]), part[1], content.IsPathSegmentName(part[1]))...)
	}
	if target.Kind != "" && target.Kind == strings.ToLower(target.Kind) {
		faults = append(faults, field.Invalid(path.Child("kind"), target.Kind, `must be spelled as in the workload's manifest, such as "Deployment"`))
	}
	if _, err := schema.ParseGroupVersion(target.APIVersion); err != nil {
		faults = append(faults, field.Invalid(path.Child("apiVersion"), target.APIVersion, `must be a group and version, such as "apps/v1"`))
	}
	return faults
}

// ValidateScaleIntentSpec checks a ScaleIntent's bounds and schedules.
func ValidateScaleIntentSpec(spec *v1alpha1.ScaleIntentSpec, path *field.Path) field.ErrorList {
	return limits.Brief(append(validateExpiry(spec, path), specFaults(spec, path)...))
}

// validateExpiry refuses the year 0, which many clients cannot read, and the first second of the year 1, which would be stored as no expiry.
func validateExpiry(spec *v1alpha1.ScaleIntentSpec, path *field.Path) field.ErrorList {
	if t := spec.ExpiresAt; t != nil && (t.UTC().Year() == 0 || t.Truncate(time.Second).IsZero()) {
		return field.ErrorList{field.Invalid(path.Child("expiresAt"), field.OmitValueType{}, "must be after 0001-01-01T00:00:00Z; leave it out for no expiry")}
	}
	return nil
}

func specFaults(spec *v1alpha1.ScaleIntentSpec, path *field.Path) field.ErrorList {
	faults := slices.Concat(validateBounds(spec.MinReplicas, spec.MaxReplicas, path), limits.CheckTime(spec.ExpiresAt, path.Child("expiresAt")))
	policies := []v1alpha1.CapacityPolicy{v1alpha1.CapacityWarn, v1alpha1.CapacityClamp, v1alpha1.CapacityHold}
	if spec.CapacityPolicy != "" && !slices.Contains(policies, spec.CapacityPolicy) {
		faults = append(faults, field.NotSupported(path.Child("capacityPolicy"), spec.CapacityPolicy, policies))
	}
	if tooMany := limits.Schedules.Check(path.Child("schedules"), len(spec.Schedules)); tooMany != nil {
		return append(faults, tooMany...)
	}
	names := sets.New[string]()
	for i, s := range spec.Schedules {
		path := path.Child("schedules").Index(i)
		switch {
		case s.Name == "":
			faults = append(faults, field.Required(path.Child("name"), `give the window a name, such as "weekdays"`))
		case names.Has(s.Name):
			faults = append(faults, field.Duplicate(path.Child("name"), s.Name))
		default:
			faults = append(faults, invalid(path.Child("name"), s.Name, content.IsLabelValue(s.Name))...)
		}
		names.Insert(s.Name)
		faults = append(faults, validateSchedule(s, path)...)
	}
	return faults
}

func validateBounds(minReplicas, maxReplicas *int32, path *field.Path) field.ErrorList {
	var faults field.ErrorList
	if minReplicas != nil && *minReplicas < 0 {
		faults = append(faults, field.Invalid(path.Child("minReplicas"), *minReplicas, "must not be negative"))
	}
	if maxReplicas != nil && *maxReplicas < 1 {
		faults = append(faults, field.Invalid(path.Child("maxReplicas"), *maxReplicas, "must be at least 1"))
	} else if maxReplicas != nil && minReplicas != nil && *maxReplicas < *minReplicas {
		faults = append(faults, field.Invalid(path.Child("maxReplicas"), *maxReplicas, fmt.Sprintf("must be at least minReplicas, which is %d", *minReplicas)))
	}
	return faults
}

func validateSchedule(s v1alpha1.Schedule, path *field.Path) field.ErrorList {
	faults := validateBounds(s.MinReplicas, s.MaxReplicas, path)
	if s.MinReplicas == nil && s.MaxReplicas == nil {
		faults = append(faults, field.Required(path.Child("minReplicas"), "a window needs minReplicas, maxReplicas or both"))
	}
	// One day more than a week is enough to show a fault.
	for i, name := range s.Days[:min(len(s.Days), len(schedule.Days)+1)] {
		if day, known := schedule.ParseDay(name); !known {
			faults = append(faults, field.NotSupported(path.Child("days").Index(i), name, schedule.Days))
		} else if schedule.Includes(s.Days[:i], day) {
			faults = append(faults, field.Duplicate(path.Child("days").Index(i), name))
		}
	}
	start, startErr := schedule.ParseTimeOfDay(s.Start)
	end, endErr := schedule.ParseTimeOfDay(s.End)
	switch {
	case startErr != nil:
		faults = append(faults, field.Invalid(path.Child("start"), s.Start, startErr.Error()))
	case s.Start == "24:00":
		faults = append(faults, field.Invalid(path.Child("start"), s.Start, `must be before "24:00": use "00:00" on the next day`))
	case endErr == nil && start == end:
		faults = append(faults, field.Invalid(path.Child("end"), s.End, `must differ from start: a whole day is "00:00" to "24:00"`))
	}
	if endErr != nil {
		faults = append(faults, field.Invalid(path.Child("end"), s.End, endErr.Error()))
	}
	if _, err := schedule.Zone(s.TimeZone); err != nil {
		faults = append(faults, field.Invalid(path.Child("timeZone"), s.TimeZone, err.Error()))
	}
	return faults
}
