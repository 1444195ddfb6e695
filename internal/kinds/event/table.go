package event

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type scaleEvent = *v1alpha1.ScaleEvent

var columns = table.Columns[scaleEvent]{
	{Name: "Phase", Description: "Booked, Active or Ended.", Cell: func(e scaleEvent) string { return cmp.Or(string(e.Status.Phase), table.Unknown) }},
	{Name: "Start", Description: "When the bounds rise.", Cell: func(e scaleEvent) string { return moment(e.Spec.Start) }},
	{Name: "End", Description: "When the bounds return.", Cell: func(e scaleEvent) string { return moment(&e.Spec.End) }},
	{Name: "Min", Description: "The least lower bound.", Cell: func(e scaleEvent) string { return bound(e.Spec.MinReplicas) }},
	{Name: "Max", Description: "The least upper bound.", Cell: func(e scaleEvent) string { return bound(e.Spec.MaxReplicas) }},
	{Name: "Workloads", Description: "Those that can be raised, of those that are picked.", Cell: workloads},
	{Name: "Verdict", Description: "Whether they fit at their max together.", Cell: func(e scaleEvent) string { return cmp.Or(string(e.Status.Verdict), table.None) }},
	{Name: "Status", Description: "Whether the bounds have followed.", Cell: func(e scaleEvent) string { return table.Reason(e.Status.Conditions, v1alpha1.ConditionApplied) }},
	{Name: "Selector", Wide: true, Description: "The labels of the workloads.", Cell: func(e scaleEvent) string {
		if s := e.Spec.Selector; s != nil && len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
			return "<all>"
		}
		return metav1.FormatLabelSelector(e.Spec.Selector)
	}},
}

func moment(t *metav1.Time) string {
	if t.IsZero() {
		return table.None
	}
	return t.UTC().Format(time.RFC3339)
}

func bound(b *intstr.IntOrString) string {
	if b == nil {
		return table.None
	}
	return b.String()
}

func workloads(e scaleEvent) string {
	if e.Status.Verdict == "" {
		return table.None
	}
	return fmt.Sprintf("%d/%d", e.Status.WorkloadsPicked-e.Status.WorkloadsSkipped, e.Status.WorkloadsPicked)
}
