package cli

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// applyPatience is how long "scale" waits to hear what became of a change. It outlasts a failover.
const applyPatience = 30 * time.Second

// outcomeOf says why an intent's bounds were not applied, and returns the exit code for that.
func (s *session) outcomeOf(intent *v1alpha1.ScaleIntent, before v1alpha1.ScaleIntentStatus, dryRun bool) error {
	c, after := meta.FindStatusCondition(intent.Status.Conditions, v1alpha1.ConditionApplied), intent.Status
	moved := !ptr.Equal(before.MinReplicas, after.MinReplicas) || !ptr.Equal(before.MaxReplicas, after.MaxReplicas)
	switch {
	case c == nil, c.Status == metav1.ConditionTrue, dryRun && underWay(c):
		return nil
	case underWay(c):
		s.note(`The intent is stored, but not applied yet; "kubectl headroom why intent %s -n %s" says how it stands.`, intent.Name, intent.Namespace)
		return exitUnknown
	case c.Reason == "Clamped" && moved:
		return nil
	}
	code, lead := exitCode(1), "The intent is stored, but nothing was applied"
	if c.Reason == "Held" || c.Reason == "Clamped" {
		code = exitDoesNotFit
	}
	if dryRun {
		lead = "Nothing would be applied"
	}
	s.note("%s: %s.", lead, c.Message)
	return code
}

// underWay reports whether an Applied condition will change with no one's doing.
func underWay(c *metav1.Condition) bool {
	return c != nil && c.Status == metav1.ConditionFalse && (c.Reason == "Pending" || c.Reason == "Restoring")
}

// settled waits until the controller has dealt with an object, and returns it as it was last read.
func settled[T metav1.Object](ctx context.Context, object T, get func(context.Context, string, metav1.GetOptions) (T, error), conditions func(T) []metav1.Condition) T {
	waiting := func() bool { return underWay(meta.FindStatusCondition(conditions(object), v1alpha1.ConditionApplied)) }
	if waiting() {
		// After a timeout the condition tells the caller so.
		_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, applyPatience, false, func(ctx context.Context) (bool, error) {
			latest, err := get(ctx, object.GetName(), metav1.GetOptions{})
			if err == nil {
				object = latest
			}
			return !waiting() || apierrors.IsNotFound(err) || apierrors.IsForbidden(err), nil
		})
	}
	return object
}
