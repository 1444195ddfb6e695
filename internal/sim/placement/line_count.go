package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// stretch is the part of a run that a count is about.
type stretch struct {
	*run
	index int
	want  int64
}

// countLine counts a line's next pods. As long as it cannot matter to later pods which nodes the scheduler picks, the pods are simply placed.
// That is so in the common case, where each has its zone or its node, and the last are new. From the first run for which it can, the count is a range.
func (p *Probe) countLine(want int64) (count Count) {
	c, l := p.cluster, p.line
	var stretches []stretch
	for i, left := 0, want; i < len(l.runs) && left > 0; i++ {
		if pods := min(l.runs[i].count-l.runs[i].placed, left); pods > 0 {
			stretches, left = append(stretches, stretch{l.runs[i], i, pods}), left-pods
		}
	}
	if len(stretches) == 0 {
		return Count{}
	}
	loose, from := p.firstLoose(stretches), -1
	// stop notes the first pod that may find no node.
	stop := func(s stretch, placed int64, why Count) {
		if from >= 0 {
			return
		}
		from, count.LimitedBy, count.Unsure = s.index, cmp.Or(why.LimitedBy, VolumeAffinity), why.Unsure
		count.Because = why.Because
		if !c.storage.hopeful {
			l.from, l.content = from, contentAmong(stretches, s, want)
		}
		if len(s.batches) > 1 || s.probe.mounts.faulty == nil && why.Unsure == "" {
			count.Because = s.probeAt(s.placed + placed).because(count.LimitedBy)
		}
	}
	c.Try(func() bool {
		carousels := map[*Probe]*carousel{}
		for _, s := range stretches[:loose] {
			if carousels[s.probe] == nil {
				carousels[s.probe] = &carousel{nodes: s.probe.Nodes()}
			}
			placed := carousels[s.probe].place(s.probe, s.want, s.want, func(*Node, int64) {})
			count.AtLeast, count.AtMost = count.AtLeast+placed, count.AtMost+placed
			if placed == s.want {
				continue
			}
			if from < 0 {
				stop(s, placed, s.probe.countMounted(1))
			}
			if !l.parallel {
				return false
			}
		}
		p.countLoose(stretches[loose:], &count, stop)
		return false
	})
	if l.parallel && p.spreadsItself() && from >= 0 && from != stretches[len(stretches)-1].index {
		// Later pods may even the spread out for one that is stuck, and that one in turn for more of them.
		count.AtMost = 0
		for _, s := range stretches {
			count.AtMost += s.probe.mostRoom(s.want)
		}
	}
	if count.AtLeast < count.AtMost {
		count.AtMost = max(min(count.AtMost, p.bare().count(want).AtMost), count.AtLeast)
	}
	return count
}

// contentAmong finds the kinds of pod after a stretch that is stuck which would have room even if all of want pods were of that kind.
func contentAmong(stretches []stretch, stuck stretch, want int64) map[*Probe]bool {
	content := map[*Probe]bool{stuck.probe: false}
	for _, s := range stretches {
		if _, judged := content[s.probe]; !judged && s.index > stuck.index {
			m := s.probe.mounts
			content[s.probe] = m.faulty == nil && !m.coupled && !s.probe.spreadsItself() && s.probe.count(want).AtLeast == want
		}
	}
	return content
}

// countLoose adds to a count without placing any pod. One is sure of a node if there is room for it whatever those before it take.
func (p *Probe) countLoose(stretches []stretch, count *Count, stop func(stretch, int64, Count)) {
	var total, before int64
	for _, s := range stretches {
		total += s.want
	}
	// Each pod can take one place for each key on which it repels the others.
	cost, counts := int64(max(len(p.avoidsItself), 1)), map[*Probe]Count{}
	// Pods that follow each other, or keep a spread, can close any number of places.
	erratic := p.followsItself || p.spreadsItself() ||
		slices.ContainsFunc(stretches[0].probe.mounts.waiting, func(k *claim) bool { return !k.own })
	sure, possible := true, true
	for i, s := range stretches {
		here, known := counts[s.probe]
		if !known {
			here = s.probe.countMounted(cost*(total-stretches[len(stretches)-1].want) + stretches[len(stretches)-1].want)
			counts[s.probe] = here
		}
		least, most := min(max(here.AtLeast-cost*before, 0), s.want), min(here.AtMost, s.want)
		if i > 0 && erratic {
			least, most = 0, s.probe.mostRoom(s.want)
		}
		if sure {
			count.AtLeast += least
		}
		if possible {
			count.AtMost += most
		}
		if least < s.want {
			stop(s, least, here)
		}
		parallel := p.line.parallel
		sure, possible, before = sure && (least == s.want || parallel), possible && (most == s.want || parallel), before+s.want
	}
}

// mostRoom returns for how many of want pods the nodes have room, whatever the rules between the pods allow.
func (p *Probe) mostRoom(want int64) (total int64) {
	for _, n := range p.Nodes() {
		if room, _ := p.Room(n); room > 0 && p.LastingObjection(n) == "" {
			if total += room; total >= want {
				return want
			}
		}
	}
	return total
}

// firstLoose returns the first stretch for which the choice of nodes can matter to a later one, or else the last.
func (p *Probe) firstLoose(stretches []stretch) int {
	open, lastOf := map[*Probe][]*Node{}, map[*Probe]int{}
	var kinds []*Probe
	for i, s := range stretches {
		if _, seen := lastOf[s.probe]; !seen {
			kinds = append(kinds, s.probe)
			open[s.probe] = s.probe.WithRoom(s.probe.Nodes())
		}
		lastOf[s.probe] = i
	}
	judged := sets.New[*Probe]()
	for i, s := range stretches[:len(stretches)-1] {
		nodes := open[s.probe]
		if len(nodes) <= 1 || judged.Has(s.probe) {
			continue
		}
		judged.Insert(s.probe)
		if m := s.probe.mounts; m.coupled && m.single == nil || !p.interchangeable(nodes) {
			return i
		}
		own := sets.New(nodes...)
		for _, later := range kinds {
			if later == s.probe || lastOf[later] < i {
				continue
			}
			p.cluster.Spend(1 + len(open[later]))
			shared := len(slices.DeleteFunc(slices.Clone(open[later]), func(n *Node) bool { return !own.Has(n) }))
			if shared > 0 && (shared < len(nodes) || !s.probe.mounts.wearsLike(later.mounts)) {
				return i
			}
		}
	}
	return len(stretches) - 1
}

// interchangeable reports whether it is the same to the rules between the shape's pods on which of some nodes one of them goes.
func (p *Probe) interchangeable(nodes []*Node) bool {
	together := func(t *topology) bool {
		p.cluster.Spend(len(nodes))
		return !slices.ContainsFunc(nodes, func(n *Node) bool { return t.of(n) != t.of(nodes[0]) })
	}
	for _, t := range p.avoidsItself {
		if t.key != corev1.LabelHostname && !together(t) {
			return false
		}
	}
	for _, s := range p.spreads {
		if s.self == 1 && (s.key != corev1.LabelHostname || s.MaxSkew > 1) && !together(s.topology) {
			return false
		}
	}
	return !p.leads() || !slices.ContainsFunc(p.attracted, func(k *counter) bool { return !together(k.topology) })
}

// wearsLike reports whether a node's room for another kind of pod falls by just one for each pod of this kind.
func (m *mounts) wearsLike(other *mounts) bool {
	limited := m.cluster.storage.CSINodes.Any("")
	return !other.stocked && !slices.ContainsFunc(other.waiting, func(k *claim) bool { return k.immediate || !k.own }) &&
		(!limited || slices.EqualFunc(m.drivers, other.drivers, func(a, b driverUse) bool { return a.name == b.name && a.own == b.own }))
}
