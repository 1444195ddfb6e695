package scaledown

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// empty moves a node's pods elsewhere, and reports whether it did. Unless forced,
// it moves all or none, and none if there are doubts: no other verdict may rest on an unknown one.
func (p *planner) empty(c *candidate, force bool, doubts ...model.Blocker) bool {
	movers := slices.Clone(c.guests)
	for _, pod := range c.Pods {
		if p.moves(c, pod.Pod) {
			movers = append(movers, guest{Pod: pod.Pod, pod: pod})
		}
	}
	slices.SortFunc(movers, func(a, b guest) int {
		if order := cmp.Or(cmp.Compare(b.Requests.CPU, a.Requests.CPU), cmp.Compare(b.Requests.Memory, a.Requests.Memory)); order != 0 || a.pod == nil || b.pod == nil {
			return order
		}
		return cmp.Compare(a.pod.Name, b.pod.Name)
	})
	arrivals, cursors := make([]*candidate, len(movers)), map[placement.ProbeKey]int{}
	moved := p.Try(func() bool {
		for _, pod := range c.Pods {
			p.Bind(pod.Pod, c.node, -1)
		}
		for _, g := range c.guests {
			p.Bind(g.Pod, c.node, -1)
		}
		p.Drain(c.node)
		var stuck []model.Blocker
		for i, g := range movers {
			var noPlace model.Blocker
			finished := p.allowance.Charge(g.Namespace, func() {
				arrivals[i] = p.move(g, cursors)
				if unread := slices.Concat(p.VolumeDoubts(g.Pod), p.DeviceDoubts(g.Pod)); len(unread) > 0 && !force {
					doubts = append(doubts, model.Blocker{Reason: notChecked, Pod: g.pod, Message: "where it can go depends on what could not be read: " + strings.Join(unread, "; ")})
				}
				if arrivals[i] == nil && !force {
					noPlace = p.noPlace(c, g)
				}
			})
			switch {
			case arrivals[i] != nil || force:
			case finished:
				stuck = append(stuck, noPlace)
			default:
				doubts = append(doubts, model.Blocker{Reason: notChecked, Pod: g.pod, Message: "no place was sought for " + world.OverAllowance})
			}
		}
		stuck = slices.Compact(stuck)
		if len(stuck) == 0 && len(doubts) > 0 {
			c.Removable, stuck = nil, doubts
		}
		c.Blockers = append(c.Blockers, stuck...)
		return len(stuck) == 0
	})
	if moved {
		maps.Copy(p.cursors, cursors)
		for i, to := range arrivals {
			if to != nil {
				to.guests = append(to.guests, movers[i])
			}
		}
	}
	return moved
}

// move binds a pod to the first node that takes it, or returns nil. It notes in cursors the nodes that it found full.
func (p *planner) move(g guest, cursors map[placement.ProbeKey]int) *candidate {
	probe := p.Probe(g.Pod)
	key := probe.Key()
	cursor := max(p.cursors[key], cursors[key])
	defer func() { cursors[key] = cursor }()
	destinations, known := p.destinations[g.Nodes.Key+key.Volumes]
	if !known {
		for _, n := range probe.Nodes() {
			destinations = append(destinations, p.candidates[n])
		}
		if p.Exhausted() {
			return nil
		}
		slices.SortFunc(destinations, func(a, b *candidate) int { return b.turn - a.turn })
		p.destinations[g.Nodes.Key+key.Volumes] = destinations
	}
	for i := cursor; i < len(destinations) && !p.Exhausted(); i++ {
		to := destinations[i]
		if room, _ := probe.Room(to.node); room == 0 && i == cursor {
			cursor++
		} else if room > 0 && (g.pool == "" || g.pool == to.Pool) && probe.Place(to.node, 1) == 1 {
			return to
		}
	}
	return nil
}

func (p *planner) noPlace(c *candidate, g guest) model.Blocker {
	blocker := model.Blocker{Reason: "NoPlaceToMovePods", Pod: g.pod}
	switch {
	case g.pod == nil:
		blocker.Message = "its room is needed for pods that are pending or expected"
	case g.pod.Node != c.Name:
		blocker.Message = "the pod would move here from " + g.pod.Node + ", and no other node can take it; keep that node instead"
	default:
		blocker.Message = "no other node can take it: " + p.limit(g.Pod) + "; add room, or loosen the pod's rules"
	}
	return blocker
}

// limit says what keeps a shape off the other nodes. It takes a pass over them, so the first answer is kept, unless it names a pod's own claim.
func (p *planner) limit(pod shape.Pod) string {
	probe := p.Probe(pod)
	if known := p.limits[probe.Key()]; known != "" {
		return known
	}
	count := probe.Count(1)
	limit := cmp.Or(count.Because, cmp.Or(count.LimitedBy, placement.TopologySpread).Explain())
	if !p.Exhausted() && (pod.Claims == "" || limit == count.LimitedBy.Explain()) {
		p.limits[probe.Key()] = limit
	}
	return limit
}
