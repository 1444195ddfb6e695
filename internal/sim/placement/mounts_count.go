package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/headroom-dev/headroom/internal/model/volume"
)

// countWithVolumes counts once with all that only a driver knows at its worst and, if that matters, again at its best.
func (p *Probe) countWithVolumes(want int64) Count {
	s, count := &p.cluster.storage, p.countMounted
	if p.line != nil {
		count = p.countLine
	}
	s.guessed = false
	worst := count(want)
	if !s.guessed {
		return p.settle(worst, want)
	} else if worst.AtLeast < want {
		s.hopeful = true
		if best := count(want); best.AtMost > worst.AtMost {
			worst.AtMost, worst.Unsure = best.AtMost, cmp.Or(worst.Unsure, unsureOfStock)
		}
		s.hopeful = false
	}
	return worst
}

// The reasons why a count can be a range, beside the order of placement.
const (
	unsureOfStock = "which volumes its pods get, or how much storage is left after the first"
	unsureOfPlace = "where the volumes are made, as their StorageClass does not wait for a pod"
)

// countMounted counts pods that all have the same volumes, or the same templates for them.
func (p *Probe) countMounted(want int64) Count {
	m, asked := p.mounts, want
	if m.faulty != nil {
		return Count{LimitedBy: m.faulty.broken, Because: m.words(objection{rule: m.faulty.broken, claim: m.faulty})}
	}
	if m.single != nil {
		want = 1
	}
	count := p.countImmediate(want, m.waiting)
	if count.AtLeast == want && want < asked {
		count.LimitedBy = VolumeInUse
	}
	if count.AtLeast < asked && count.Because == "" {
		count.Because = p.because(count.LimitedBy)
	}
	return count
}

// countImmediate allows for claims that are bound without regard to the pod: their volumes may all turn up where there is the least room.
func (p *Probe) countImmediate(want int64, waiting []*claim) Count {
	c := p.cluster
	i := slices.IndexFunc(waiting, func(k *claim) bool { return k.immediate && (k.own || !c.pinned(k)) })
	if i < 0 {
		return p.countShared(want)
	}
	k, places := waiting[i], c.placesOf(waiting[i], want)
	count := p.countImmediate(want, waiting[i+1:])
	for _, place := range places {
		if place.reach == nil || count.AtLeast == 0 || c.Exhausted() {
			continue
		}
		k.reach = place.reach
		asked := min(want, place.volumes)
		there := p.countImmediate(asked, waiting[i+1:])
		if there.AtLeast < count.AtLeast && (there.AtLeast < asked || !p.alone() && len(places) > 1) {
			count.AtLeast, count.LimitedBy, count.Unsure = there.AtLeast, cmp.Or(there.LimitedBy, VolumeAffinity), unsureOfPlace
			count.Because = cmp.Or(there.Because, p.because(count.LimitedBy))
		}
		if len(places) == 1 && asked == want {
			count.AtMost = there.AtMost
		}
		k.reach = nil
	}
	return count
}

// place is where some volumes can turn up.
type place struct {
	reach   *reach
	volumes int64
}

// placesOf returns where the volumes for want pods' immediate claims can turn up: free ones are taken before any is made.
func (c *Cluster) placesOf(k *claim, want int64) (places []place) {
	at := map[*reach]int{}
	add := func(r *reach, volumes int64) {
		if _, seen := at[r]; !seen {
			at[r], places = len(places), append(places, place{reach: r})
		}
		places[at[r]].volumes = min(places[at[r]].volumes+volumes, want)
	}
	missing := want
	for _, b := range c.stock().of(k.request.Class).volumes.all {
		c.Spend(matchSteps)
		if k.accepts(b) {
			served := b.left
			if !k.own {
				served = want
			}
			add(b.reach, served)
			missing -= served
		}
	}
	if missing <= 0 || !k.provisioned() {
		return places
	}
	// A driver makes volumes only where it runs.
	running := func(n *Node) bool { return c.driverOn(n, k.class.Driver) != nil }
	known, allowed := slices.ContainsFunc(c.nodes[:c.settled], running), c.reachOf(k.class.Allowed)
	for _, n := range c.nodes[:c.settled] {
		if !c.Exhausted() && (!known || running(n)) && allowed.includes(n.Labels) {
			add(c.reachOf(c.madeAt(k, n)), want)
		}
	}
	return places
}

// countShared allows for claims that replicas share and that have no volume yet: the first pod decides where the others must go.
func (p *Probe) countShared(want int64) Count {
	c, m := p.cluster, p.mounts
	if want == 1 || !slices.ContainsFunc(m.waiting, func(k *claim) bool { return !k.own && !c.pinned(k) }) {
		return p.count(want)
	}
	count, tried := Count{AtLeast: math.MaxInt64}, map[volume.Reach]bool{}
	for _, n := range p.WithRoom(p.Nodes()) {
		if c.Exhausted() || p.Objection(n) != "" {
			continue
		}
		_, draws, _ := m.serve(n, 1)
		giveBack(draws)
		c.Try(func() bool {
			var key volume.Reach
			for _, d := range draws {
				if d.own {
					continue
				}
				where := d.reachAt(c, n)
				c.pin(d.claim, where)
				if key += "\x00"; where != nil {
					key += where.Reach
				}
			}
			if tried[key] {
				return false
			}
			tried[key] = true
			there := p.count(want)
			if there.AtLeast < min(count.AtLeast, want) {
				count.LimitedBy, count.Because = there.LimitedBy, p.because(there.LimitedBy)
			}
			count.AtLeast, count.AtMost = min(count.AtLeast, there.AtLeast), max(count.AtMost, there.AtMost)
			return false
		})
	}
	if len(tried) == 0 {
		return Count{LimitedBy: cmp.Or(p.count(1).LimitedBy, TopologySpread)}
	}
	return count
}
