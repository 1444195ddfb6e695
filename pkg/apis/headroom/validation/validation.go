// Package validation checks Headroom's objects. Each function returns the first twenty faults that it finds, with long values cut short.
package validation

import (
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

var (
	namePath = field.NewPath("metadata", "name")
	specPath = field.NewPath("spec")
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

func validateQuantity(quantity resource.Quantity, path *field.Path) field.ErrorList {
	text := quantity.String()
	if err := limits.CheckStoredQuantity(text); err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
	}
	if quantity.Sign() < 0 {
		return field.ErrorList{field.Invalid(path, text, "must not be negative")}
	}
	return nil
}
