package limits

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// CheckTime refuses a time that could not be read again, since times are written in UTC with a year of four digits.
func CheckTime(t *metav1.Time, path *field.Path) field.ErrorList {
	if t == nil {
		return nil
	}
	if year := t.UTC().Year(); year < 0 || year > 9999 {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, fmt.Sprintf("is in the year %d in UTC; give a time from the year 1 to 9999", year))}
	}
	return nil
}

// CheckTimes applies CheckTime to an object's metadata.
func CheckTimes(object metav1.Object) field.ErrorList {
	path := field.NewPath("metadata")
	faults := slices.Concat(CheckTime(new(object.GetCreationTimestamp()), path.Child("creationTimestamp")),
		CheckTime(object.GetDeletionTimestamp(), path.Child("deletionTimestamp")))
	for i, entry := range object.GetManagedFields() {
		faults = append(faults, CheckTime(entry.Time, path.Child("managedFields").Index(i).Child("time"))...)
	}
	return faults
}
