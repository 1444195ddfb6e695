package accuracy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// ignoredDuringExecution holds the rules that a running pod outlasts: nodes are tainted, cordoned and relabelled, the pods that it
// followed go, and so do those that evened out its spread. Anti-affinity is not one, since it also keeps later pods away.
var ignoredDuringExecution = []placement.Rule{
	placement.NodeAffinity, placement.Taints, placement.Cordoned, placement.PodAffinity, placement.TopologySpread,
	placement.VolumeClaim, placement.DeclaredFeatures,
}

// checkBound takes a pod off its node, and asks whether it could come back.
func (a *audit) checkBound(pod *model.Pod, probe *placement.Probe) {
	var rule placement.Rule
	a.Try(func() bool {
		node := a.Node(pod.Node)
		a.Bind(pod.Pod, node, -1)
		rule = refusal(probe, node)
		return false
	})
	switch {
	case a.Exhausted():
		a.count(pod, NotChecked)
	case rule == "":
		a.count(pod, Agrees)
	case slices.Contains(ignoredDuringExecution, rule) || probe.DeviceFault() != "": // A claim's template or class is needed only once.
		a.find(Finding{cmp.Or(excuse(pod), ChangedSince), pod, pod.Node, rule})
	default:
		a.crowded[pod.Node] = append(a.crowded[pod.Node], pod)
	}
}

// excuse says why the default scheduler had no say in a pod's node, or is empty.
func excuse(pod *model.Pod) Outcome {
	switch {
	case pod.Direct || pod.Mirror:
		return BoundDirectly
	case slices.Contains(pod.NotChecked, shape.OtherScheduler):
		return OtherScheduler
	default:
		return ""
	}
}

// thin finds the pods to blame on a node that holds too many: one too many would have every pod there refused. It takes
// them all off and puts back those that fit, the oldest first, and last those that the scheduler did not place.
func (a *audit) thin(pods []*model.Pod) {
	slices.SortFunc(pods, func(a, b *model.Pod) int {
		return cmp.Or(cmp.Compare(excuse(a), excuse(b)), cmp.Compare(a.Created, b.Created), byName(a, b))
	})
	node := a.Node(pods[0].Node)
	a.Aside(func() {
		for _, pod := range pods {
			a.Bind(pod.Pod, node, -1)
		}
		for _, pod := range pods {
			var rule placement.Rule
			finished := a.allowance.Charge(pod.Namespace, func() { rule = refusal(a.Probe(pod.Pod), node) })
			switch {
			case !finished || rule != "" && excuse(pod) == "" && a.unread(pod):
				a.count(pod, NotChecked)
			case rule == "":
				a.count(pod, Agrees)
				a.Bind(pod.Pod, node, 1)
			case slices.Contains(ignoredDuringExecution, rule) || a.withdrawn(pod.Node, rule):
				a.find(Finding{cmp.Or(excuse(pod), ChangedSince), pod, pod.Node, rule})
			default:
				a.find(Finding{cmp.Or(excuse(pod), Disagrees), pod, pod.Node, rule})
			}
		}
	})
}

// withdrawn reports whether a rule is about a device that the node lists, but of which some have failed or gone. Their pods run on.
func (a *audit) withdrawn(node string, rule placement.Rule) bool {
	pool, i := a.Locate(node)
	m := pool.Members[i]
	named := func(amount resources.Amount) bool {
		return string(amount.Name) == string(rule) && strings.Contains(string(rule), "/")
	}
	usable, all := slices.IndexFunc(m.Allocatable.Other, named), slices.IndexFunc(m.Capacity.Other, named)
	return usable >= 0 && (m.Allocatable.Other[usable].Value == 0 || all >= 0 && m.Allocatable.Other[usable].Value < m.Capacity.Other[all].Value)
}
