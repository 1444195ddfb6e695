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
		id := noDomain
		if value, labelled := t.cluster.nodes[len(t.domains)].Labels[t.key]; labelled {
			var known bool
			if id, known = t.ids[value]; !known {
				id = domain(len(t.ids))
				t.ids[value] = id
			}
		}
		t.domains = append(t.domains, id)
	}
	return t.domains[n.index]
}

// counter counts the pods that match something, in each domain of a key.
type counter struct {
	*topology
	matches func(shape.Pod) bool
	// within limits the nodes whose pods count. It may be nil.
	within *domainSet
	// counts holds no zeros.
	counts map[domain]int32
	// levels counts the domains that have each count. None above 0 has fewer than least.
	levels []int32
	least  int32
}

// newCounter counts the pods that match, all of which have the anchor.
func (c *Cluster) newCounter(key string, anchor label, within *domainSet, matches func(shape.Pod) bool) *counter {
	k := &counter{topology: c.topology(key), matches: matches, within: within, counts: map[domain]int32{}}
	c.counters[anchor] = append(c.counters[anchor], k)
	for _, g := range c.byLabel[anchor] {
		if matches(g.Pod) {
			g.watchers = append(g.watchers, k)
			for _, a := range g.arrivals {
				k.add(c.nodes[a.node], a.pods)
			}
		}
	}
	return k
}

func (k *counter) add(n *Node, pods int32) {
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
	if k.levels[after]++; after > 0 {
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
	c.allDomainSets = append(c.allDomainSets, s)
	return s
}

// size returns the number of domains.
func (s *domainSet) size() int {
	for ; s.scanned < len(s.cluster.nodes); s.scanned++ {
		s.count(s.cluster.nodes[s.scanned], 1)
	}
	return len(s.nodes)
}

func (s *domainSet) includes(n *Node) bool {
	verdict := s.rules.on(n)
	if s.honorAffinity && verdict&wrongLabels != 0 || s.honorTaints && (verdict&tainted != 0 || n.draining) {
		return false
	}
	return !slices.ContainsFunc(s.required, func(t *topology) bool { return t.of(n) == noDomain })
}

func (s *domainSet) count(n *Node, delta int32) {
	if s.includes(n) {
		bump(s.nodes, s.of(n), delta)
	}
}

// forget drops the newest node.
func (s *domainSet) forget(n *Node) {
	if s.scanned > int(n.index) {
		s.count(n, -1)
		s.scanned--
	}
}

// countTaint takes a node out of the sets that go by taints, or puts it back.
func (c *Cluster) countTaint(n *Node, delta int32) {
	for _, s := range c.allDomainSets {
		if s.honorTaints && s.scanned > int(n.index) {
			s.count(n, delta)
		}
	}
}
