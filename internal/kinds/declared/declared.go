// Package declared holds what the derivations of all writable kinds have in common.
package declared

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Mark labels an object as one that a user wrote.
func Mark(object metav1.Object) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{v1alpha1.LabelDeclared: "true"}))
}

// Is reports whether a published object is one that a user wrote.
func Is(object metav1.Object) bool { return object.GetLabels()[v1alpha1.LabelDeclared] == "true" }

// Readable returns the condition for a record that cannot be read, and none for an empty fault.
func Readable(fault string) []metav1.Condition {
	if fault == "" {
		return nil
	}
	return []metav1.Condition{condition.False(v1alpha1.ConditionRecordsReadable, "Unreadable", fault)}
}
