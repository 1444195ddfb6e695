package intent

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type scaleIntent = *v1alpha1.ScaleIntent

var columns = table.Columns[scaleIntent]{
	{Name: "Min", Description: "The lower bound in force.", Cell: func(i scaleIntent) string { return table.Number(i.Status.MinReplicas) }},
	{Name: "Max", Description: "The upper bound in force.", Cell: func(i scaleIntent) string { return table.Number(i.Status.MaxReplicas) }},
	{Name: "Replicas", Description: "The replicas that the autoscaler last saw.",
		Cell: func(i scaleIntent) string { return table.Number(i.Status.CurrentReplicas) }},
	{Name: "Fit", Description: "Replicas that fit once pools have grown, of the largest max.", Cell: fit},
	{Name: "Source", Description: "Where the bounds come from.", Cell: func(i scaleIntent) string { return string(i.Status.Source) }},
	{Name: "Status", Description: "What most needs attention.", Cell: summary},
	{Name: "Target", Wide: true, Description: "The workload.",
		Cell: func(i scaleIntent) string { return i.Status.TargetRef.String() }},
	{Name: "HPA", Wide: true, Description: "The workload's autoscaler.", Cell: func(i scaleIntent) string { return cmp.Or(i.Status.HPA, table.None) }},
	{Name: "Desired", Wide: true, Description: "The replicas that the autoscaler last asked for.",
		Cell: func(i scaleIntent) string { return table.Number(i.Status.DesiredReplicas) }},
	{Name: "Baseline", Wide: true, Description: "The bounds that return when the override ends.", Cell: func(i scaleIntent) string {
		if i.Status.Baseline == nil {
			return table.None
		}
		return i.Status.Baseline.String()
	}},
	{Name: "Window", Wide: true, Description: "The schedule in force.", Cell: func(i scaleIntent) string { return cmp.Or(i.Status.ActiveSchedule, table.None) }},
	{Name: "Next Change", Wide: true, Description: "When a window next opens or closes, or the intent expires.", Cell: func(i scaleIntent) string {
		if i.Status.NextChangeTime == nil {
			return table.None
		}
		return i.Status.NextChangeTime.UTC().Format(time.RFC3339)
	}},
}

func fit(i scaleIntent) string {
	if f := i.Status.Fit; f != nil && f.Verdict != v1alpha1.VerdictUnknown {
		return table.Number(cmp.Or(f.ReplicasWithGrowth, f.ReplicasNow)) + "/" + table.Number(&f.Replicas)
	}
	return table.Unknown
}

func summary(i scaleIntent) string {
	switch conditions := i.Status.Conditions; {
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionConflict):
		return "Conflict"
	case meta.IsStatusConditionFalse(conditions, v1alpha1.ConditionApplied):
		return table.Reason(conditions, v1alpha1.ConditionApplied)
	case meta.IsStatusConditionFalse(conditions, v1alpha1.ConditionAnnotationsValid):
		return table.Reason(conditions, v1alpha1.ConditionAnnotationsValid)
	case meta.IsStatusConditionFalse(conditions, v1alpha1.ConditionMaxReplicasFit):
		return "LimitedBy:" + i.Status.Fit.LimitedBy
	case meta.IsStatusConditionFalse(conditions, v1alpha1.ConditionScalingActive):
		return table.Reason(conditions, v1alpha1.ConditionScalingActive)
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionScalingLimited):
		return table.Reason(conditions, v1alpha1.ConditionScalingLimited)
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionScalingActive):
		return "Active"
	default:
		return table.Unknown
	}
}
