package scaledown

import (
	"github.com/headroom-dev/headroom/internal/model/shape"
)

// ruled returns the shape by which the pod rules know a pod. Replicas share it, unless a budget picks among a StatefulSet's pods.
func (p *planner) ruled(pod shape.Pod) shape.Pod {
	ruled := pod.Alike()
	if pod.Ordinal != 0 && p.picksOrdinals(pod.Namespace) {
		ruled.Ordinal = pod.Ordinal
	}
	return ruled
}

func (p *planner) picksOrdinals(namespace string) bool {
	if p.picky == nil {
		p.picky = map[string]bool{}
		for budget := range p.Budgets.All() {
			if shape.TellsOrdinals(budget.Selector) {
				p.picky[budget.Namespace] = true
			}
		}
	}
	return p.picky[namespace]
}
