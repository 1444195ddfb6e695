package event

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// warnings lists what would surprise someone who has just booked the event.
func warnings(c *model.Cluster, key types.NamespacedName, now time.Time) (all []string) {
	event := Derive(c, key, now)
	status := event.Status
	if status.Phase == v1alpha1.EventEnded {
		return []string{"spec.end was " + event.Spec.End.UTC().Format(time.RFC3339) + ", so the event does nothing"}
	}
	for _, kind := range []string{v1alpha1.ConditionApplied, v1alpha1.ConditionFits} {
		if c := meta.FindStatusCondition(status.Conditions, kind); c.Status == metav1.ConditionFalse && c.Reason != intent.Pending {
			all = append(all, c.Message)
		}
	}
	var fixed, deployed []string
	var changes bool
	var deployWarning string
	for _, w := range status.Workloads {
		if w.Reason == noAutoscaler {
			fixed = append(fixed, w.Name)
		}
		if w.After == nil || *w.After == *w.Before {
			continue
		}
		changes = true
		if warning := intent.DeployWarning(intent.Read(c.Scaling, types.NamespacedName{Namespace: key.Namespace, Name: w.Name}, now).HPA()); warning != "" {
			if deployWarning == "" {
				deployWarning = warning
			} else {
				deployed = append(deployed, w.Name)
			}
		}
	}
	if status.WorkloadsPicked == status.WorkloadsSkipped {
		return all
	}
	if len(fixed) > 0 {
		all = append(all, "skipped, for lack of a HorizontalPodAutoscaler: "+condition.List(fixed))
	}
	if !changes && int(status.WorkloadsPicked) == len(status.Workloads) {
		all = append(all, `the event changes no bounds: it only ever raises them, and "200%" is twice as many`)
	}
	if len(deployed) > 0 {
		deployWarning += "; such a tool also manages the bounds of " + condition.List(deployed)
	}
	if deployWarning != "" {
		all = append(all, deployWarning)
	}
	return all
}
