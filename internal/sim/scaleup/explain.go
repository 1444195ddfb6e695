package scaleup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// qualify marks a pool's numbers as an estimate if they rest on something unknown.
func (p *planner) qualify(status v1alpha1.ScaleUpStatus, pool *world.Pool, doubts []string) v1alpha1.ScaleUpStatus {
	for doubt, applies := range map[string]bool{
		"the nodes' reserve": p.Template(pool).Estimate, "the pool's max size": pool.Size.Max == nil, "pod ranges": p.supply.Unknown,
	} {
		if applies {
			doubts = append(doubts, doubt)
		}
	}
	doubts = slices.Concat(doubts, p.supply.Unread, p.Unread.Among("", model.InputDaemonSets))
	slices.Sort(doubts)
	if len(doubts) > 0 {
		status.Estimate, status.Message = true, "this is an estimate; not checked: "+condition.List(slices.Compact(doubts))
	}
	return status
}

// explain has each pool say why it cannot take the pods that are left.
func (p *planner) explain() {
	for _, pool := range p.Pools {
		status, counts := p.ByPool[pool.Name], map[string]int64{}
		for _, d := range p.demands {
			if d.Pool != "" && d.Pool != pool.Name {
				continue
			}
			var objection string
			if !p.charge(p.trials, &d, func(probe *placement.Probe) { _, objection = p.PerNode(pool, probe) }) {
				continue
			}
			added := int64(status.NodesNeeded) + p.ordered[pool]
			if objection == "" && p.supply.Left(pool.Name, p.room(pool)-int64(status.NodesNeeded)) > 0 {
				objection = "cannot help: on a new node, " + placement.TopologySpread.Explain()
			}
			if objection == "" && pool.Provided != nil && pool.Provided.BackedOff {
				objection = "is backing off after a failure"
			}
			counts[cmp.Or(objection, pool.Ceiling(added))] += d.Count
		}
		messages := []string{status.Message}
		if p.cutShort {
			status.Estimate, messages = true, append(messages, "not checked: "+world.OverAllowance)
		}
		for _, objection := range slices.Sorted(maps.Keys(counts)) {
			messages = append(messages, fmt.Sprintf("for %s that no pool can take, this one %s", world.Count(counts[objection], "pod"), objection))
		}
		status.Message = strings.Join(slices.DeleteFunc(messages[:min(len(messages), 6)], func(m string) bool { return m == "" }), "; ")
		p.ByPool[pool.Name] = status
	}
}
