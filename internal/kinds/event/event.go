// Package event derives ScaleEvents.
package event

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Inputs tell which workloads an event picks, and what their bounds are.
var Inputs = []model.Input{model.InputHPAs, model.InputDeployments, model.InputStatefulSets}

// Derive returns the event with that key as it is at now, or nil if there is none.
func Derive(c *model.Cluster, key types.NamespacedName, now time.Time) *v1alpha1.ScaleEvent {
	record := c.Scaling.ScaleEvents.Get(key.Namespace, key.Name)
	switch {
	case record == nil, record.Value == nil && !c.Scaling.Active(key.Namespace):
		return nil
	case record.Value == nil:
		return &v1alpha1.ScaleEvent{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
			Status:     v1alpha1.ScaleEventStatus{Conditions: declared.Readable(record.Fault)},
		}
	}
	event, found := record.Value.Object.DeepCopy(), c.Findings(key)
	declared.Mark(event)
	status := &event.Status
	phase, next := record.Phase(now)
	status.Phase = phase
	status.Conditions = []metav1.Condition{condition.False(v1alpha1.ConditionApplied, intent.Pending, "the workloads are being looked at")}
	if found.Survey != nil && found.Survey.Phase == phase {
		status.Conditions[0] = found.Survey.Applied
	}
	if phase == v1alpha1.EventEnded {
		return event
	}
	status.NextChangeTime = new(metav1.NewTime(next))
	if survey := found.Survey; survey != nil {
		status.WorkloadsPicked, status.WorkloadsSkipped, status.Workloads = survey.Picked, survey.Skipped, slices.Clone(survey.Workloads)
	}
	addForecast(status, found.Forecast)
	status.Conditions = append(status.Conditions, condition.InputsRead(c.Unread().Among(key.Namespace, Inputs...))...)
	return event
}

func addForecast(status *v1alpha1.ScaleEventStatus, forecast *model.Forecast) {
	var fits metav1.Condition
	status.Verdict, fits = declared.Fits(forecast)
	status.Conditions = append(status.Conditions, fits)
	if forecast == nil {
		return
	}
	for i := range status.Workloads {
		w := &status.Workloads[i]
		if fit := forecast.Fits[w.Name]; fit != nil && w.After != nil {
			w.Fit, w.Message = &fit.Fit, cmp.Or(w.Message, fit.Message)
		}
	}
}
