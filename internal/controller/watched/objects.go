package watched

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

// The label of an object that a controller made.
const (
	MakerLabel = "app.kubernetes.io/managed-by"
	Maker      = "headroom"
)

// Made reports whether a controller made an object.
func Made(object metav1.Object) bool { return object.GetLabels()[MakerLabel] == Maker }

// Written reports whether a field of an object holds what Headroom wrote.
func Written(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == model.FieldManager })
}

// Unchanged has a deletion fail if the object is not as it was read.
func Unchanged(object metav1.Object) metav1.DeleteOptions {
	return metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}}
}

// Rule returns a permission on one resource: on the objects that are named, or else on all.
func Rule(group, resource string, verbs []string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs, ResourceNames: names}
}

// WatchAnd returns the verbs that a Cache needs, and some more.
func WatchAnd(verbs ...string) []string { return append([]string{"list", "watch"}, verbs...) }
