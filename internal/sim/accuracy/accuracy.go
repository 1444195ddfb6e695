// Package accuracy sets the simulator's view of each pod against what the scheduler did with it.
package accuracy

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// Outcome says how the two views of a pod compare.
type Outcome string

// The outcomes. All but the first two are differences that need not be anyone's fault.
const (
	Agrees    Outcome = "Agrees"
	Disagrees Outcome = "Disagrees"
	// ChangedSince is for a rule that is ignored during execution, and so may have held when the pod was bound.
	ChangedSince Outcome = "ChangedSince"
	// BoundDirectly is for a static pod, or one that was created with its node's name.
	BoundDirectly  Outcome = "BoundDirectly"
	OtherScheduler Outcome = "OtherScheduler"
	// NotTried is for a pending pod that the scheduler has not given up on: it has yet to try, or is making room.
	NotTried Outcome = "NotTried"
	// NotChecked is for a pod with rules that are not modelled, not read or past a limit.
	NotChecked Outcome = "NotChecked"
)

// Outcomes lists them all.
var Outcomes = []Outcome{Agrees, Disagrees, ChangedSince, BoundDirectly, OtherScheduler, NotTried, NotChecked}

// Finding is a bound pod that the simulator would refuse, or a pending one that it would place.
type Finding struct {
	Outcome Outcome
	Pod     *model.Pod
	// Node is where the pod is, or where it would fit.
	Node string
	// Rule refuses a bound pod. It is empty for a pending one.
	Rule placement.Rule
}

// Report is the comparison of a whole cluster. It spans namespaces, so only its counts may be shown to a tenant.
type Report struct {
	Bound, Pending map[Outcome]int
	// Findings is in order of outcome, namespace and name.
	Findings []Finding
}

type audit struct {
	*world.Simulation
	Report
	allowance world.Allowance
	// crowded holds, by node, the pods that would be refused for the other pods there.
	crowded map[string][]*model.Pod
}

// Check compares every pod that is not being deleted. Each namespace has its allowance of steps. It leaves the simulation unchanged.
func Check(ctx context.Context, sim *world.Simulation) Report {
	a := &audit{Simulation: sim, Report: Report{Bound: map[Outcome]int{}, Pending: map[Outcome]int{}}, allowance: sim.NewAllowance(ctx), crowded: map[string][]*model.Pod{}}
	// The scheduler knows nothing of a node's addresses.
	defer func(binds bool) { sim.BlocksBind = binds }(sim.BlocksBind)
	sim.BlocksBind = false
	var classes [][]*model.Pod
	for pod, pods := range sim.Classes() {
		if !pod.Terminating {
			classes = append(classes, slices.SortedFunc(slices.Values(pods), byName))
		}
	}
	// The order decides who is left out once an allowance is spent.
	slices.SortFunc(classes, func(a, b []*model.Pod) int { return byName(a[0], b[0]) })
	for _, pods := range classes {
		a.checkClass(pods)
	}
	for _, node := range slices.Sorted(maps.Keys(a.crowded)) {
		a.thin(a.crowded[node])
	}
	slices.SortFunc(a.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(slices.Index(Outcomes, a.Outcome), slices.Index(Outcomes, b.Outcome)), byName(a.Pod, b.Pod))
	})
	return a.Report
}

func byName(a, b *model.Pod) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func (a *audit) count(pod *model.Pod, outcome Outcome) {
	if pod.Node == "" {
		a.Pending[outcome]++
	} else {
		a.Bound[outcome]++
	}
}

func (a *audit) find(finding Finding) {
	a.count(finding.Pod, finding.Outcome)
	a.Findings = append(a.Findings, finding)
}

// checkClass judges pods that have one shape.
func (a *audit) checkClass(pods []*model.Pod) {
	var judged int
	if pods[0].Excess == "" {
		a.Aside(func() {
			a.allowance.Charge(pods[0].Namespace, func() {
				probe := a.Probe(pods[0].Pod)
				opening := sync.OnceValue(func() *placement.Node { return opening(probe) })
				for ; judged < len(pods) && !a.Exhausted(); judged++ {
					if pod := pods[judged]; pod.Node == "" {
						a.checkPending(pod, opening())
					} else {
						a.checkBound(pod, probe)
					}
				}
			})
		})
	}
	for _, pod := range pods[judged:] {
		a.count(pod, NotChecked)
	}
}

// opening returns a node that would take one more pod, or nil.
func opening(probe *placement.Probe) *placement.Node {
	nodes := probe.Nodes()
	if i := slices.IndexFunc(nodes, func(n *placement.Node) bool { return refusal(probe, n) == "" }); i >= 0 {
		return nodes[i]
	}
	return nil
}

func refusal(probe *placement.Probe, node *placement.Node) placement.Rule {
	if room, rule := probe.Room(node); room == 0 {
		return rule
	}
	return probe.Objection(node)
}

func (a *audit) checkPending(pod *model.Pod, opening *placement.Node) {
	switch {
	case a.Exhausted():
		a.count(pod, NotChecked)
	case opening == nil:
		a.count(pod, Agrees)
	case slices.Contains(pod.NotChecked, shape.OtherScheduler):
		a.find(Finding{Outcome: OtherScheduler, Pod: pod, Node: opening.Name})
	case len(pod.NotChecked) > 0 || a.unread(pod):
		a.count(pod, NotChecked)
	case !pod.Unschedulable:
		a.find(Finding{Outcome: NotTried, Pod: pod, Node: opening.Name})
	default:
		a.find(Finding{Outcome: Disagrees, Pod: pod, Node: opening.Name})
	}
}

// unread reports whether a pod's volumes or devices depend on an input that was not read.
func (a *audit) unread(pod *model.Pod) bool {
	return len(a.VolumeDoubts(pod.Pod))+len(a.DeviceDoubts(pod.Pod))+len(a.DeviceHopes(pod.Pod)) > 0
}
