// Package cost works out what a cluster's nodes cost, who uses them, and what is wasted. It goes by requests.
package cost

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// ledger adds nodes up, one at a time.
type ledger struct {
	// podsRead is unset if what nodes hold is not known.
	podsRead   bool
	total      group
	pools      tally[string, group]
	zones      tally[string, group]
	namespaces tally[string, tenant]
	holds      tally[cause, hold]
	unpriced   map[v1alpha1.UnpricedNodes]int32
	nodes      []v1alpha1.NodeCost
}

type tally[K comparable, V any] map[K]*V

func (t tally[K, V]) of(key K) *V {
	if t[key] == nil {
		t[key] = new(V)
	}
	return t[key]
}

// Of takes a step for each node and each pod. plan is for the same snapshot.
func Of(s *world.Snapshot, plan *model.Plan, prices price.Table) *v1alpha1.Costs {
	l := &ledger{podsRead: !s.Unread.Lacks("", model.InputPods), pools: tally[string, group]{}, zones: tally[string, group]{},
		namespaces: tally[string, tenant]{}, holds: tally[cause, hold]{}, unpriced: map[v1alpha1.UnpricedNodes]int32{}}
	for _, pool := range s.Pools {
		l.pools.of(pool.Name)
		for i, member := range pool.Members {
			verdict := model.NodeVerdict{Member: member}
			if planned := plan.Pools[pool.Name]; planned != nil {
				verdict = planned.Nodes[i]
			}
			n := newNode(verdict)
			if hourly, found := prices.InPool(pool.Spec, member.Labels); found {
				n.price, n.priced = hourly.AsFloat64Slow(), true
			}
			l.add(n)
		}
	}
	costs := l.costs()
	if l.podsRead {
		costs.PendingPods = new(pending(s.Unbound))
	}
	return costs
}

func pending(unbound []*model.Pod) (count int32) {
	for _, pod := range unbound {
		if pod.Unschedulable {
			count++
		}
	}
	return count
}

var capacityTypes = map[platform.CapacityType]string{platform.OnDemand: v1alpha1.CapacityOnDemand, platform.Spot: v1alpha1.CapacitySpot}

func (l *ledger) add(n node) {
	zone := cmp.Or(n.Labels[corev1.LabelTopologyZone], n.Labels[corev1.LabelFailureDomainBetaZone])
	var alone group
	for _, g := range []*group{&alone, &l.total, l.pools.of(n.Pool), l.zones.of(zone)} {
		g.add(n)
	}
	row := v1alpha1.NodeCost{Name: n.Name, Pool: n.Pool, Zone: zone, InstanceType: price.InstanceType(n.Labels), CapacityType: capacityTypes[n.CapacityType],
		Cost: alone.all.status().Cost, NodeUse: alone.use(l.podsRead), Removable: n.Removable}
	if len(n.Blockers) > 0 {
		row.KeptBy = n.Blockers[0].Reason
	}
	l.nodes = append(l.nodes, row)
	if !n.priced {
		l.unpriced[v1alpha1.UnpricedNodes{InstanceType: row.InstanceType, CapacityType: cmp.Or(row.CapacityType, v1alpha1.CapacityOnDemand)}]++
	}
	if l.podsRead {
		l.charge(n)
	}
	if n.held() {
		l.hold(n)
	}
}

func (l *ledger) costs() *v1alpha1.Costs {
	costs := &v1alpha1.Costs{Total: l.total.status("", l.podsRead), Nodes: l.nodes, Holds: l.dearestHolds()}
	for _, name := range slices.Sorted(maps.Keys(l.pools)) {
		costs.Pools = append(costs.Pools, l.pools[name].status(name, l.podsRead))
	}
	for _, name := range slices.Sorted(maps.Keys(l.zones)) {
		costs.Zones = append(costs.Zones, l.zones[name].status(name, l.podsRead))
	}
	for _, name := range slices.Sorted(maps.Keys(l.namespaces)) {
		costs.Namespaces = append(costs.Namespaces, l.namespaces[name].status(name))
	}
	for kind, count := range l.unpriced {
		kind.Nodes = count
		costs.Unpriced = append(costs.Unpriced, kind)
	}
	slices.SortFunc(costs.Unpriced, func(a, b v1alpha1.UnpricedNodes) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.InstanceType, b.InstanceType), cmp.Compare(a.CapacityType, b.CapacityType))
	})
	return costs
}
