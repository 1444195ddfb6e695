package poolset

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type poolSet = *v1alpha1.PoolSet

var columns = table.Columns[poolSet]{
	{Name: "Template", Description: "The workload that is copied.", Cell: func(s poolSet) string {
		if s.Spec.TemplateRef.Name == "" {
			return table.Unknown
		}
		return s.Spec.TemplateRef.Kind + "/" + s.Spec.TemplateRef.Name
	}},
	{Name: "Ready", Description: "The pools in which all replicas are ready.", Cell: counting(func(p *v1alpha1.PoolRollout) bool {
		return p.Workload != "" && p.ReadyReplicas >= p.Replicas
	})},
	{Name: "Updated", Description: "The pools in which all pods are up to date.", Cell: counting(func(p *v1alpha1.PoolRollout) bool { return p.Updated })},
	{Name: "Verdict", Description: "Whether all the pools' replicas fit.", Cell: func(s poolSet) string { return cmp.Or(string(s.Status.Verdict), table.None) }},
	{Name: "Status", Description: "Why the set is ready, or is not.", Cell: func(s poolSet) string {
		return table.Reason(s.Status.Conditions, v1alpha1.ConditionReady)
	}},
	{Name: "Pools", Wide: true, Description: "The pools that are chosen by name.", Cell: func(s poolSet) string {
		return table.Join(s.Spec.Pools, func(name string) string { return name })
	}},
	{Name: "Selector", Wide: true, Description: "The labels of the other pools.", Cell: func(s poolSet) string {
		if selector := s.Spec.PoolSelector; selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			return "<all>"
		}
		return metav1.FormatLabelSelector(s.Spec.PoolSelector)
	}},
}

func counting(holds func(*v1alpha1.PoolRollout) bool) func(poolSet) string {
	return func(s poolSet) string {
		ready := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionReady)
		if len(s.Status.Pools) == 0 && (ready == nil || ready.Status == metav1.ConditionUnknown) {
			return table.Unknown
		}
		var count int
		for i := range s.Status.Pools {
			if holds(&s.Status.Pools[i]) {
				count++
			}
		}
		return fmt.Sprintf("%d/%d", count, len(s.Status.Pools))
	}
}
