package placement

import (
	"github.com/headroom-dev/headroom/internal/model/shape"
)

// anyNamespace files the terms that are not about just one namespace. No namespace can have that name.
const anyNamespace = "*"

// post is where a repeller is filed, so that a probe looks only at those that could be against it.
type post struct {
	namespace string
	label
}

func postOf(term shape.Term) post {
	if term.NamespaceSelector == nil && len(term.Namespaces) == 1 {
		return post{term.Namespaces[0], anchorOf(term.Selector)}
	}
	return post{anyNamespace, anchorOf(term.Selector)}
}

// repellent is a spec that has anti-affinity, with the groups of its pods.
type repellent struct {
	groups    []*group
	repellers []*repeller
}

// repeller is an anti-affinity term that the pods of one spec hold against others.
type repeller struct {
	shape.Term
	of *repellent
	// holders counts those pods. It is made on demand.
	holders *counter
}

// addRepellent takes in the anti-affinity of a new group.
func (c *Cluster) addRepellent(g *group) {
	if len(g.Avoids) == 0 {
		return
	}
	if known := c.repelling[g.Spec]; known != nil {
		known.groups = append(known.groups, g)
		for _, r := range known.repellers {
			if r.holders != nil {
				r.holders.watch(g)
			}
		}
		return
	}
	added := &repellent{groups: []*group{g}}
	c.repelling[g.Spec] = added
	for _, term := range g.Avoids {
		r, at := &repeller{Term: term, of: added}, postOf(term)
		added.repellers, c.repellers[at] = append(added.repellers, r), append(c.repellers[at], r)
		if len(c.probed) == 0 {
			continue
		}
		c.Spend(len(c.byLabel[at.label]))
		for _, other := range c.byLabel[at.label] {
			if other.probe != nil {
				other.probe.heed(r)
			}
		}
	}
}

// dropRepellent undoes addRepellent for the newest group.
func (c *Cluster) dropRepellent(g *group) {
	known := c.repelling[g.Spec]
	if known == nil {
		return
	}
	known.groups = known.groups[:len(known.groups)-1]
	if len(known.groups) > 0 {
		return
	}
	delete(c.repelling, g.Spec)
	for _, r := range known.repellers {
		pop(c.repellers, postOf(r.Term))
	}
}

// heed takes in a repeller, if it is against this shape.
func (p *shapeProbe) heed(r *repeller) {
	c := p.cluster
	if !c.matches(r.Term, p.group.Pod) {
		return
	}
	if r.holders == nil {
		r.holders, c.heeded = &counter{topology: c.topology(r.Key), counts: map[domain]int32{}}, append(c.heeded, r)
		for _, g := range r.of.groups {
			r.holders.watch(g)
		}
	}
	p.repelled = append(p.repelled, r.holders)
}
