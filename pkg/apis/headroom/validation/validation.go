// Package validation checks Headroom's objects. Each function returns the first twenty faults that it finds, with long values cut short.
package validation

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

var (
	metadataPath = field.NewPath("metadata")
	namePath     = metadataPath.Child("name")
	specPath     = field.NewPath("spec")
)

// enough reports whether more faults would go unreported.
func enough(faults field.ErrorList) bool { return len(faults) > limits.Faults.Max }

// invalid turns the reasons from one of the API machinery's checks into faults.
func invalid(path *field.Path, value string, reasons []string) field.ErrorList {
	var faults field.ErrorList
	for _, reason := range reasons {
		faults = append(faults, field.Invalid(path, value, reason))
	}
	return faults
}

func tooLong(path *field.Path, limit limits.Limit) *field.Error {
	fault := field.TooLong(path, "", limit.Max)
	fault.Detail = limit.String()
	return fault
}

// validateText checks a name whose syntax is some other API's to decide.
func validateText(text string, path *field.Path) field.ErrorList {
	switch {
	case len(text) > limits.NameBytes.Max:
		return field.ErrorList{tooLong(path, limits.NameBytes)}
	case !limits.Printable(text):
		return field.ErrorList{field.Invalid(path, text, "must hold only printable characters")}
	default:
		return nil
	}
}

// validateTime refuses a time that could not be read again: it is written in UTC with a year of four digits.
func validateTime(t *metav1.Time, path *field.Path) field.ErrorList {
	if t == nil {
		return nil
	}
	if year := t.UTC().Year(); year < 0 || year > 9999 {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, fmt.Sprintf("is in the year %d in UTC; give a time from the year 0 to 9999", year))}
	}
	return nil
}

func validateTimes(meta *metav1.ObjectMeta) field.ErrorList {
	faults := slices.Concat(validateTime(&meta.CreationTimestamp, metadataPath.Child("creationTimestamp")),
		validateTime(meta.DeletionTimestamp, metadataPath.Child("deletionTimestamp")))
	for i, entry := range meta.ManagedFields {
		faults = append(faults, validateTime(entry.Time, metadataPath.Child("managedFields").Index(i).Child("time"))...)
	}
	return faults
}

func validateQuantity(quantity resource.Quantity, path *field.Path) field.ErrorList {
	text := quantity.String()
	if err := limits.CheckStoredQuantity(text); err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
	}
	if quantity.Sign() < 0 {
		return field.ErrorList{field.Invalid(path, text, "must not be negative")}
	}
	// Past the last suffix the library drops the zeros, and writes 1000E as 1.
	if again, err := resource.ParseQuantity(text); err != nil || !again.Equal(quantity) {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, `is too large to be written with a suffix; use an exponent, as in "1e21"`)}
	}
	return nil
}
