package world

import (
	"iter"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// mostNewShapes is how many shapes of pod may appear before a simulation is set up afresh. It forgets none.
const mostNewShapes = 10_000

// Change says which fits a step from one snapshot to the next can have changed.
type Change struct {
	// Everything is set for a change to something that any fit may rest on.
	Everything bool
	// Namespaces holds those whose pods, quotas or limit ranges have changed, and Nodes those whose pods have.
	Namespaces sets.Set[string]
	Nodes      []placement.Shift
	// Devices is set if a device or a claim has changed, which concerns the pods that may claim some.
	Devices bool
}

// Advance brings a simulation up to a later snapshot, which costs far less than to set one up. It returns s itself where only pods
// and rules have changed, and else a new simulation. A nil s stands for none yet.
func (s *Simulation) Advance(next *Snapshot) (*Simulation, Change) {
	if s == nil || len(s.byShape) > s.firstShapes+mostNewShapes || !sameNodes(s.Snapshot, next) {
		return next.Simulate(), Change{Everything: true}
	}
	change := Change{Namespaces: sets.New[string]()}
	for _, quota := range s.Quotas.Differences(next.Quotas) {
		change.Namespaces.Insert(quota.Namespace)
	}
	for _, limitRange := range s.LimitRanges.Differences(next.LimitRanges) {
		change.Namespaces.Insert(limitRange.Namespace)
	}
	change.Everything = slices.ContainsFunc(change.Namespaces.UnsortedList(), next.DaemonSets.Any)
	namespaces, nodes := s.SetStorage(next.Storage, next.Unread)
	change.Namespaces = change.Namespaces.Union(namespaces)
	for _, node := range nodes {
		change.Nodes = append(change.Nodes, placement.VolumesShifted(node))
	}
	left, came := s.reseat(next, &change)
	for _, pod := range slices.Concat(left, came) {
		change.Namespaces.Insert(pod.Namespace)
		// Those of a DaemonSet and static ones tell what new nodes will run.
		change.Everything = change.Everything || pod.Daemon || pod.Mirror || pod.Node != "" && pod.ReachesOut()
	}
	if !s.refile(left, came) {
		return next.Simulate(), Change{Everything: true}
	}
	change.Everything = change.Everything || !sameRules(s.Snapshot, next)
	change.Devices = s.Devices != next.Devices
	s.Snapshot, s.BlocksBind = next, next.Supply.InUse
	if change.Everything || change.Devices {
		s.stockDevices()
	}
	if change.Everything {
		s.makeTemplates()
	}
	return s, change
}

func sameNodes(a, b *Snapshot) bool {
	return slices.EqualFunc(a.Pools, b.Pools, func(a, b *Pool) bool {
		return a.Name == b.Name && slices.EqualFunc(a.Members, b.Members, func(a, b *model.Member) bool { return a == b || a.Node == b.Node })
	})
}

// sameRules compares all that Advance does not look into. An input that is added to the Catalog is covered by that.
func sameRules(a, b *Snapshot) bool {
	catalog := a.Catalog
	catalog.Quotas, catalog.LimitRanges = b.Quotas, b.LimitRanges
	catalog.Claims, catalog.Volumes, catalog.Capacities, catalog.Attachments = b.Claims, b.Volumes, b.Capacities, b.Attachments
	catalog.DeviceSlices, catalog.DeviceClaims, catalog.DeviceClaimTemplates = b.DeviceSlices, b.DeviceClaims, b.DeviceClaimTemplates
	// Only the removal of nodes depends on these, and that is always planned in full.
	catalog.Budgets, catalog.Controllers = b.Budgets, b.Controllers
	return catalog == b.Catalog && a.Namespaces == b.Namespaces && a.Withdrawn == b.Withdrawn && maps.Equal(a.Unread, b.Unread) &&
		a.ranges == b.ranges && slices.Equal(a.Unmatched, b.Unmatched) && maps.Equal(a.KarpenterPools, b.KarpenterPools) && a.Cloud == b.Cloud &&
		slices.EqualFunc(a.Pools, b.Pools, func(a, b *Pool) bool {
			return a.Spec == b.Spec && a.young == b.young && reflect.DeepEqual(a.Bounds, b.Bounds)
		})
}

// reseat moves pods on and off the nodes, and returns all that have left and come, bound or not.
func (s *Simulation) reseat(next *Snapshot, change *Change) (left, came []*model.Pod) {
	left, came = difference(s.Unbound, next.Unbound)
	for i, pool := range next.Pools {
		for j, after := range pool.Members {
			before := s.Pools[i].Members[j]
			if before == after {
				continue
			}
			gone, arrived := difference(before.Pods, after.Pods)
			if len(gone)+len(arrived) == 0 {
				continue
			}
			// The room that a starting node will have is part of its pool's template.
			change.Everything = change.Everything || s.IsStarting(after)
			shift := s.Shift(s.nodes[after.Name], shapesOf(gone), shapesOf(arrived), shapesOf(after.Pods))
			left, came, change.Nodes = append(left, gone...), append(came, arrived...), append(change.Nodes, shift)
		}
	}
	s.Forget(shapesOf(left))
	return left, came
}

func shapesOf(pods []*model.Pod) iter.Seq[shape.Pod] {
	return func(yield func(shape.Pod) bool) {
		for _, pod := range pods {
			if !yield(pod.Pod) {
				return
			}
		}
	}
}

func difference(before, after []*model.Pod) (left, came []*model.Pod) {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	if len(before) == 0 || len(after) == 0 {
		return before, after
	}
	was, is := sets.New(before...), sets.New(after...)
	return slices.DeleteFunc(slices.Clone(before), is.Has), slices.DeleteFunc(slices.Clone(after), was.Has)
}

// refile keeps the classes in step. It fails if the last bound pod of a shape with anti-affinity has left, since the simulator cannot forget that rule.
func (s *Simulation) refile(left, came []*model.Pod) bool {
	for _, pod := range came {
		s.file(pod)
	}
	gone, thinned := sets.New(left...), map[*class]bool{}
	for _, pod := range left {
		c := s.byShape[pod.Alike()]
		thinned[c] = thinned[c] || pod.Node != ""
	}
	for c, wasBound := range thinned {
		c.pods = slices.DeleteFunc(c.pods, gone.Has)
		if wasBound && (len(c.Avoids) > 0 || c.Incomplete) && !slices.ContainsFunc(c.pods, func(pod *model.Pod) bool { return pod.Node != "" }) {
			return false
		}
	}
	return true
}
