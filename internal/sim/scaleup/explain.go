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

// mostExamples bounds the sets of unplaceable pods that a plan names, and mostReasons the reasons that a pool gives.
const mostExamples, mostReasons = 5, 5

// qualify marks a pool's numbers as an estimate if they rest on something unknown.
func (p *planner) qualify(status v1alpha1.ScaleUpStatus, pool *world.Pool, doubts []string) v1alpha1.ScaleUpStatus {
	if pool.MaxUnknown() {
		doubts = append(doubts, "the pool's max size")
	}
	if p.Supply.Unknown {
		doubts = append(doubts, "pod ranges")
	}
	doubts = slices.Concat(doubts, pool.ClaimsUnread, p.Supply.Unread, p.Unread.Among("", model.InputDaemonSets))
	slices.Sort(doubts)
	if len(doubts) > 0 {
		status.Estimate, status.Message = true, "this is an estimate; not checked: "+condition.List(slices.Compact(doubts))
	}
	return status
}

// refusal is why no pool takes a demand.
type refusal struct {
	// byPool holds each pool's reason, which reads on from its name.
	byPool map[string]string
	// stops names the pools that could take the pods but for a bound. If none could, rule is as far as they got on any new node.
	stops []string
	rule  placement.Rule
	// undecided is set if a pool that is not understood might take them.
	undecided bool
}

// explain has each pool say why it cannot take the pods that are left, and counts those that are pending.
func (p *planner) explain() {
	counts := map[string]map[string]int64{}
	var unplaceable, undecided int32
	for _, d := range p.demands {
		var r refusal
		finished := p.charge(p.trials, &d, func(probe *placement.Probe) { r = p.refuse(&d, p.Ask(d.Pod, probe)) })
		switch {
		case !d.Pending:
		case !finished || r.undecided:
			undecided += int32(d.Count)
		default:
			unplaceable += int32(d.Count)
			p.Unplaceable = append(p.Unplaceable, v1alpha1.UnplaceablePods{Pod: d.Name, Count: int32(d.Count), Message: r.message()})
		}
		for pool, reason := range r.byPool {
			if counts[pool] == nil {
				counts[pool] = map[string]int64{}
			}
			if finished {
				counts[pool][reason] += d.Count
			}
		}
	}
	slices.SortFunc(p.Unplaceable, func(a, b v1alpha1.UnplaceablePods) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Pod, b.Pod))
	})
	p.Unplaceable = slices.Clone(p.Unplaceable[:min(len(p.Unplaceable), mostExamples)])

	for _, pool := range p.Pools {
		status := p.ByPool[pool.Name]
		status.UnplaceablePods, status.UndecidedPods = unplaceable, undecided
		messages := []string{status.Message}
		if p.cutShort {
			status.Estimate, messages = true, append(messages, "not checked: "+world.OverAllowance)
		}
		for _, reason := range slices.Sorted(maps.Keys(counts[pool.Name])) {
			messages = append(messages, fmt.Sprintf("for %s that no pool can take, this one %s", world.Count(counts[pool.Name][reason], "pod"), reason))
		}
		status.Message = strings.Join(slices.DeleteFunc(messages[:min(len(messages), 1+mostReasons)], func(m string) bool { return m == "" }), "; ")
		p.ByPool[pool.Name] = status
	}
}

func (p *planner) refuse(d *world.Demand, query *world.Query) refusal {
	r := refusal{byPool: map[string]string{}, undecided: p.stock.HasRanges() && len(query.Elsewhere()) > 0}
	var fixed []string
	for _, pool := range p.Pools {
		if d.Pool != "" && d.Pool != pool.Name {
			continue
		}
		outlook := query.SurveyNew(pool)
		var reasons []string
		for _, bound := range p.stock.Bounds(outlook) {
			reasons = append(reasons, bound.Message)
		}
		for _, offer := range outlook.Offers {
			if offer.Trouble != "" && !slices.Contains(reasons, offer.Trouble) {
				reasons = append(reasons, offer.Trouble)
			}
		}
		if !serves(pool, d) && len(outlook.Offers) > 0 {
			reasons = []string{"does not grow for pods whose priority is below -10"}
		}
		if pool.Provided != nil && p.blind(d) && len(outlook.Offers) > 0 {
			r.undecided, reasons = true, []string{"does not grow while their volumes or devices cannot be read; see the condition InputsRead"}
		}
		r.undecided = r.undecided || serves(pool, d) && p.stock.Unknown(outlook, p.stock.Most(outlook)) != ""
		r.byPool[pool.Name] = strings.Join(reasons[:min(len(reasons), 3)], ", and ")
		switch stop := "pool " + pool.Name + " " + r.byPool[pool.Name]; {
		case len(reasons) > 0 && pool.Fixed:
			fixed = append(fixed, stop)
		case len(reasons) > 0:
			r.stops = append(r.stops, stop)
		case len(outlook.Offers) > 0:
			r.rule, r.byPool[pool.Name] = placement.TopologySpread, "cannot help: on a new node, "+placement.TopologySpread.Explain()
		default:
			r.rule, r.byPool[pool.Name] = world.Closer(r.rule, outlook.Rule), outlook.Objection
		}
	}
	r.stops = append(r.stops, fixed...)
	return r
}

func (r refusal) message() string {
	switch {
	case len(r.stops) > 0:
		return strings.Join(r.stops[:min(len(r.stops), 3)], "; ")
	case r.rule == "":
		return "no pool can add a node"
	default:
		return "on a new node of the pool that comes closest, " + r.rule.Explain()
	}
}
