package explain

import (
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// These say why it would not help to lift a taint or a cordon.
const (
	unselected = "; the pod's node selector or affinity rules them out too"
	tooSmall   = "; they are also too small for the pod"
)

func (e *explainer) largeEnough(m *model.Member) bool {
	return m.Allocatable.CPU >= e.pod.Requests.CPU && m.Allocatable.Memory >= e.pod.Requests.Memory
}

// taintOn returns the cordon or the first taint that keeps the pod off a node.
func (e *explainer) taintOn(m *model.Member) (obstacle, bool) {
	tolerates := func(taint corev1.Taint) bool {
		e.Spend(1 + len(e.pod.Nodes.Tolerations))
		return taint.Effect == corev1.TaintEffectPreferNoSchedule || corev1helpers.TolerationsTolerateTaint(logr.Discard(), e.pod.Nodes.Tolerations, &taint, false)
	}
	worded := func(rule placement.Rule, message string, remedy func([]*model.Member) string) obstacle {
		return obstacle{rule, message, func(members []*model.Member) (string, string) {
			if !e.selects(members) {
				return message + unselected, ""
			}
			if !slices.ContainsFunc(members, e.largeEnough) {
				return message + tooSmall, ""
			}
			return message, remedy(members)
		}}
	}
	if m.Unschedulable && !tolerates(corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}) {
		return worded(placement.Cordoned, "cordoned", func(members []*model.Member) string { return "uncordon " + names(members) }), true
	}
	i := slices.IndexFunc(m.Taints, func(taint corev1.Taint) bool { return !tolerates(taint) })
	if i < 0 {
		return obstacle{}, false
	}
	taint := m.Taints[i]
	return worded(placement.Taints, "the taint "+taint.ToString()+" is not tolerated", func(members []*model.Member) string { return e.taintRemedy(taint, members) }), true
}

func names(members []*model.Member) string {
	var all []string
	for _, m := range members {
		all = append(all, m.Name)
	}
	slices.Sort(all)
	return list(all)
}

// taintRemedy looks for a toleration that was meant for the taint.
func (e *explainer) taintRemedy(taint corev1.Taint, members []*model.Member) string {
	switch taint.Key {
	case corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeNetworkUnavailable,
		corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure:
		return "repair or replace " + names(members)
	}
	keys := sets.New[string]()
	for _, t := range e.pod.Nodes.Tolerations {
		switch {
		case t.Key != taint.Key:
			keys.Insert(t.Key)
		case t.Effect != "" && t.Effect != taint.Effect:
			return fmt.Sprintf("the pod tolerates that key only with the effect %s; add %s", t.Effect, taint.Effect)
		default:
			return fmt.Sprintf("the pod tolerates that key with the value %q; did you mean %q?", excerpt(t.Value), taint.Value)
		}
	}
	if near := nearest(taint.Key, keys); near != "" {
		return fmt.Sprintf("the pod tolerates the key %s; did you mean %s?", excerpt(near), taint.Key)
	}
	return "add a toleration, if the pod is meant for these nodes"
}
