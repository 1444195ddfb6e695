package placement

import (
	"slices"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// domain numbers a value of a topology key.
type domain int32

// noDomain is that of a node without the key.
const noDomain domain = -1

// topology holds the domains of one key.
type topology struct {
	cluster *Cluster
	key     string
	ids     map[string]domain
	// domains is by node index, and is filled in on demand.
	domains []domain
}

func (c *Cluster) topology(key string) *topology {
	if c.topologies[key] == nil {
		c.topologies[key] = &topology{cluster: c, key: key, ids: map[string]domain{}}
	}
	return c.topologies[key]
}

func (t *topology) of(n *Node) domain {
	for len(t.domains) <= int(n.index) {
		next := t.cluster.nodes[len(t.domains)]
		t.domains = append(t.domains, t.number(next))
		next.noteIn(t)
		t.cluster.Spend(matchSteps)
		t.cluster.held += 4
	}
	return t.domains[n.index]
}

func (t *topology) number(n *Node) domain {
	value, labelled := n.Labels[t.key]
	if !labelled {
		return noDomain
	}
	if _, known := t.ids[value]; !known {
		t.ids[value] = domain(len(t.ids))
	}
	return t.ids[value]
}

func (t *topology) forget(n *Node) {
	t.domains = t.domains[:n.index]
	t.cluster.held -= 4
}

// counter counts the pods that match something, in each domain of a key.
type counter struct {
	*topology
	matches func(shape.Pod) bool
	// byOrdinal is set if the pods of one group may not all match, so that each is judged as it comes.
	byOrdinal bool
	// within limits the nodes whose pods count. It may be nil.
	within *domainSet
	// counts holds no zeros.
	counts map[domain]int32
	// levels counts the domains that have each count. None above 0 has fewer than least.
	levels []int32
	least  int32
}

// newCounter counts the pods that match, all of which have the anchor.
func (p *shapeProbe) newCounter(key string, anchor label, within *domainSet, matches func(shape.Pod) bool) *counter {
	c := p.cluster
	k := &counter{topology: c.topology(key), matches: matches, byOrdinal: p.group.TellsOrdinals, within: within, counts: map[domain]int32{}}
	c.counters[anchor] = append(c.counters[anchor], k)
	for _, g := range c.byLabel[anchor] {
		if c.Exhausted() {
			break
		}
		c.Spend(1)
		if k.byOrdinal || matches(g.Pod) {
			k.watch(g)
		}
	}
	return k
}

// watch counts a group's pods from now on.
func (k *counter) watch(g *group) {
	c := k.cluster
	if len(g.watchers) == 0 {
		c.probed = append(c.probed, g)
	}
	g.watchers = append(g.watchers, k)
	before := len(k.counts)
	for _, a := range g.arrivals {
		k.add(g, c.nodes[a.node], a.pods, a.ordinal)
	}
	c.Spend(matchSteps * (1 + len(g.arrivals)))
	c.counted += 8 + 16*(len(k.counts)-before)
}

func (k *counter) add(g *group, n *Node, pods, ordinal int32) {
	if k.byOrdinal {
		pod := g.Pod
		if pod.Ordinal = ordinal; !k.matches(pod) {
			return
		}
	}
	d := k.of(n)
	if d == noDomain || k.within != nil && !k.within.includes(n) {
		return
	}
	after := bump(k.counts, d, pods)
	if k.within == nil {
		return
	}
	if missing := int(after) + 1 - len(k.levels); missing > 0 {
		k.levels = append(k.levels, make([]int32, missing)...)
	}
	k.levels[after-pods]--
	k.levels[after]++
	if after > 0 {
		k.least = min(k.least, after)
	}
}

// lowestLevel returns the lowest count of the domains that have any pods, of which there must be one.
func (k *counter) lowestLevel() int32 {
	for k.least == 0 || k.levels[k.least] == 0 {
		k.least++
	}
	return k.least
}

// bump adds to a count in a map that holds no zeros, and returns the sum.
func bump(counts map[domain]int32, d domain, delta int32) int32 {
	sum := counts[d] + delta
	if sum == 0 {
		delete(counts, d)
	} else {
		counts[d] = sum
	}
	return sum
}

func (k *counter) at(n *Node) int32 {
	if len(k.counts) == 0 {
		return 0
	}
	return k.counts[k.of(n)]
}

// domainSet is the domains over which a spread constraint spreads.
type domainSet struct {
	*topology
	domainSetKey
	rules *nodeRules
	// required holds the keys of all of the pod's constraints. A node must have every one.
	required []*topology
	// nodes counts the included nodes of each domain, among the first scanned.
	nodes   map[domain]int32
	scanned int
}

type domainSetKey struct {
	own, allKeys, rulesKey     string
	honorAffinity, honorTaints bool
}

func (c *Cluster) domainSet(spec *shape.Spec, spread shape.Spread) *domainSet {
	s := &domainSet{topology: c.topology(spread.Key), rules: c.rulesOf(spec),
		domainSetKey: domainSetKey{own: spread.Key, rulesKey: spec.Nodes.Key, honorAffinity: spread.HonorAffinity, honorTaints: spread.HonorTaints}}
	for _, other := range spec.Spread {
		s.allKeys, s.required = s.allKeys+" "+other.Key, append(s.required, c.topology(other.Key))
	}
	if known := c.domainSets[s.domainSetKey]; known != nil {
		return known
	}
	c.domainSets[s.domainSetKey], s.nodes = s, map[domain]int32{}
	if s.honorTaints {
		c.taintSets = append(c.taintSets, s)
	}
	return s
}

// size returns the number of domains.
func (s *domainSet) size() int {
	for ; s.scanned < len(s.cluster.nodes); s.scanned++ {
		n, before := s.cluster.nodes[s.scanned], len(s.nodes)
		s.count(n, 1)
		n.noteIn(s)
		s.cluster.held += 16 * (len(s.nodes) - before)
	}
	return len(s.nodes)
}

func (s *domainSet) includes(n *Node) bool {
	s.cluster.Spend(1 + len(s.required)/2)
	verdict := s.rules.on(n)
	if n.gone || s.honorAffinity && verdict&wrongLabels != 0 || s.honorTaints && (verdict&tainted != 0 || n.draining) {
		return false
	}
	return !slices.ContainsFunc(s.required, func(t *topology) bool { return t.of(n) == noDomain })
}

func (s *domainSet) count(n *Node, delta int32) {
	if s.includes(n) {
		bump(s.nodes, s.of(n), delta)
	}
}

func (s *domainSet) forget(n *Node) {
	before := len(s.nodes)
	s.count(n, -1)
	s.scanned--
	s.cluster.held -= 16 * (before - len(s.nodes))
}

// countTaint takes a node out of the sets that go by taints, or puts it back.
func (c *Cluster) countTaint(n *Node, delta int32) {
	for _, s := range c.taintSets {
		if s.scanned > int(n.index) {
			s.count(n, delta)
		}
	}
}

// countDomains takes a node out of all the sets, or puts it back.
func (c *Cluster) countDomains(n *Node, delta int32) {
	for _, s := range c.domainSets {
		if s.scanned > int(n.index) {
			s.count(n, delta)
		}
	}
}
