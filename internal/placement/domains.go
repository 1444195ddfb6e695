package placement

import (
	"maps"
	"slices"

	"github.com/headroom-dev/headroom/internal/shape"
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
	// counts holds no zeros, and levels counts the domains that have each count.
	counts map[domain]int32
	levels map[int32]int32
}

// newCounter counts among the pods of some namespaces, or of all if that is nil.
func (c *Cluster) newCounter(key string, namespaces []string, within *domainSet, matches func(shape.Pod) bool) *counter {
	k := &counter{topology: c.topology(key), matches: matches, within: within, counts: map[domain]int32{}, levels: map[int32]int32{}}
	c.counters = append(c.counters, k)
	if namespaces == nil {
		namespaces = slices.Collect(maps.Keys(c.byNamespace))
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		for _, g := range c.byNamespace[namespace] {
			if !matches(g.Pod) {
				continue
			}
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
	before := k.counts[d]
	bump(k.counts, d, pods)
	if k.within != nil {
		bump(k.levels, before, -1)
		bump(k.levels, before+pods, 1)
		delete(k.levels, 0)
	}
}

// bump adds to a count in a map that holds no zeros.
func bump[K comparable](counts map[K]int32, key K, delta int32) {
	if counts[key] += delta; counts[key] == 0 {
		delete(counts, key)
	}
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
	// nodes counts the included nodes of each domain.
	nodes map[domain]int32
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
	for _, n := range c.nodes {
		s.count(n, 1)
	}
	return s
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

func (c *Cluster) countDomains(n *Node, delta int32) {
	for _, s := range c.domainSets {
		s.count(n, delta)
	}
}
