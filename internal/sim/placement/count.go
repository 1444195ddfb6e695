package placement

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Count is how many more pods of a shape the scheduler would bind.
type Count struct {
	// AtLeast holds in whatever order it picks nodes, and no order gives more than AtMost.
	// They differ only under rules that tie nodes together.
	AtLeast, AtMost int64
	// LimitedBy is what stops the next pod, if AtLeast is less than was asked for.
	LimitedBy Rule
	// Because says that in words if a volume or a device claim has a part in it, and Unsure what else than the order makes the count a range. Either may be empty.
	Because, Unsure string
}

// slot is a node that can take pods.
type slot struct {
	node *Node
	room int64
}

// Count works out how many of want more pods fit, without placing any.
func (p *Probe) Count(want int64) Count {
	if want <= 0 {
		return Count{}
	}
	if p.mounts != nil || p.line != nil {
		return p.countWithVolumes(want)
	}
	return p.settle(p.count(want), want)
}

// count heeds volumes only as far as they give each node its room.
func (p *Probe) count(want int64) Count {
	if p.devices != nil {
		return p.countWithDevices(want)
	}
	return p.countRooms(want)
}

// countRooms takes it that no pod uses up room on another node than its own.
func (p *Probe) countRooms(want int64) Count {
	simple := !p.leads() && len(p.avoidsItself) == 0 && !p.spreadsItself() && (p.mounts == nil || !p.mounts.stocked)
	slots := p.cluster.slots[:0]
	var total int64
	for _, n := range p.Nodes() {
		if room, _ := p.Room(n); room > 0 && p.LastingObjection(n) == "" {
			total += room
			if simple && total >= want {
				return Count{AtLeast: want, AtMost: want}
			}
			slots = append(slots, slot{n, room})
		}
	}
	p.cluster.slots = slots

	count := Count{AtLeast: total, AtMost: total}
	if p.leads() {
		count = p.countTogether(slots, want)
	} else if !simple {
		count = p.countTied(slots, want)
	}
	if count.AtLeast < want && count.AtLeast == total {
		count.LimitedBy = p.commonestLimit()
	} else if count.AtLeast >= want {
		count.LimitedBy = ""
	}
	return Count{AtLeast: min(count.AtLeast, want), AtMost: min(count.AtMost, want), LimitedBy: count.LimitedBy}
}

// commonestLimit returns the rule that stops the pod on the most nodes, among the nodes that came closest to taking it.
func (p *Probe) commonestLimit() Rule {
	closeness := map[Rule]int{Taints: -3, Cordoned: -2, DeclaredFeatures: -2, VolumeAffinity: -1, VolumeBinding: -1, VolumeDriver: -1}
	tally, nodes := map[Rule]int{}, p.Nodes()
	narrowed := p.mounts != nil && len(nodes) < len(p.selected())
	var lost bool
	for _, n := range nodes {
		if n.gone {
			lost = true
			continue
		}
		room, rule := p.Room(n)
		if room > 0 {
			rule = cmp.Or(p.LastingObjection(n), rule)
		}
		// That the node which is being emptied is the only one in a volume's reach is the volume's doing.
		if !n.draining || !narrowed {
			tally[rule]++
		}
	}
	switch {
	case len(p.cluster.nodes) == 0:
		return NoNodes
	case len(tally) == 0 && narrowed:
		return VolumeAffinity
	case len(tally) == 0 && lost:
		return NodesLost
	case len(tally) == 0:
		return NodeAffinity
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(tally)), func(a, b Rule) int {
		return cmp.Or(cmp.Compare(closeness[a], closeness[b]), cmp.Compare(tally[a], tally[b]))
	})
}

// countTogether serves pods that must join the first of them, wherever that one goes.
func (p *Probe) countTogether(slots []slot, want int64) Count {
	places := map[string][]slot{}
	for _, s := range slots {
		p.cluster.Spend(matchSteps * len(p.attracted))
		var place []byte
		for _, k := range p.attracted {
			place = fmt.Append(place, k.of(s.node), " ")
		}
		places[string(place)] = append(places[string(place)], s)
	}
	count := Count{AtLeast: math.MaxInt64, LimitedBy: PodAffinity}
	for _, place := range places {
		if !p.cluster.Exhausted() && slices.ContainsFunc(place, func(s slot) bool { return p.Objection(s.node) == "" }) {
			there := p.countTied(place, want)
			count.AtLeast, count.AtMost = min(count.AtLeast, there.AtLeast), max(count.AtMost, there.AtMost)
		}
	}
	count.AtLeast = min(count.AtLeast, count.AtMost)
	return count
}
