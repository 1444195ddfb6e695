package world

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
)

// Site is a place in which no node can be added.
type Site struct {
	// Pool is empty if it spans all pools.
	Pool   string
	Labels constraint.Set
}

// Loss is some members that are supposed to be gone.
type Loss struct {
	Members []*model.Member
	// Replaced holds others, for each of which its pool has a new node in the same zone.
	Replaced []*model.Member
	Closed   []Site
}

// freed is what lost members no longer take from the bounds.
type freed struct {
	pools  map[poolResource]int64
	groups map[*pool.Group]int64
	// ranges holds the members whose pod ranges are free again.
	ranges []*model.Member
	// replacements counts the nodes that take the place of a member.
	replacements map[*Pool]int64
}

// Lose takes members and their pods out of the simulation, until the Try under way is taken back. It returns the nodes that replace some.
func (s *Simulation) Lose(loss Loss) (replacements []Taken) {
	templates := s.templates
	s.OnUndo(func() { s.templates, s.freed = templates, freed{} })
	s.freed = freed{pools: map[poolResource]int64{}, groups: map[*pool.Group]int64{}, ranges: loss.Members, replacements: map[*Pool]int64{}}
	for _, m := range slices.Concat(loss.Members, loss.Replaced) {
		node := s.Node(m.Name)
		for _, pod := range m.Pods {
			s.Bind(pod.Pod, node, -1)
		}
		s.Remove(node)
	}
	for _, m := range loss.Members {
		p := s.Pool(m.Pool)
		s.freed.pools[poolResource{p.Name, karpenter.Nodes}]++
		s.freed.groups[p.GroupOf(m)]++
		s.free(p, m, nil)
	}
	for _, m := range loss.Replaced {
		p := s.Pool(m.Pool)
		if v := s.successor(p, m); v != nil {
			s.Open(v)
			s.free(p, m, v)
			s.freed.replacements[p]++
			replacements = append(replacements, Taken{p, v, 1})
		}
	}
	s.closeSites(loss.Closed)
	return replacements
}

// free gives back what a member counts for against Karpenter's limits, less what its successor does. That may be nil.
func (s *Simulation) free(p *Pool, m *model.Member, successor *Variant) {
	for name := range p.Used {
		if name == karpenter.Nodes {
			continue
		}
		amount := karpenter.Capacity(m.Capacity, m.Allocatable).Of(name)
		if successor != nil {
			amount -= successor.Capacity.Of(name)
		}
		s.freed.pools[poolResource{p.Name, name}] += amount
	}
}

func (s *Simulation) successor(p *Pool, m *model.Member) *Variant {
	variants := s.Template(p).Variants
	if len(variants) == 0 {
		return nil
	}
	return variants[max(slices.IndexFunc(variants, func(v *Variant) bool {
		return v.Labels[corev1.LabelTopologyZone] == m.Labels[corev1.LabelTopologyZone]
	}), 0)]
}

// Lost reports whether a member is supposed to be gone.
func (s *Simulation) Lost(name string) bool {
	if s.freed.pools == nil {
		return false
	}
	node := s.Node(name)
	return node != nil && node.Gone()
}

// Replacements returns how many of a pool's lost members have a new node in their place.
func (s *Simulation) Replacements(p *Pool) int64 { return s.freed.replacements[p] }

// closeSites takes out of the templates the nodes that would be in some sites, and the lost ones that were still starting.
func (s *Simulation) closeSites(sites []Site) {
	shared := true
	for _, p := range s.Pools {
		own := slices.DeleteFunc(slices.Clone(sites), func(site Site) bool { return site.Pool != "" && site.Pool != p.Name })
		if len(own) == 0 && p.young == 0 {
			continue
		}
		if shared {
			s.templates, shared = maps.Clone(s.templates), false
		}
		t := *s.Template(p)
		s.templates[p.Name] = &t
		t.arrivals = slices.DeleteFunc(slices.Clone(t.arrivals), func(v *Variant) bool { return s.Lost(v.arrival.member) })
		for _, site := range own {
			t.close(site.Labels)
		}
	}
}

// close works on a copy of a template.
func (t *Template) close(site constraint.Set) {
	inside := func(v *Variant) bool { return site.MetBy(v.label) }
	t.arrivals = slices.DeleteFunc(t.arrivals, inside)
	variants, outlines := t.Variants, t.outlines
	t.Variants, t.outlines, t.closed, t.shut = nil, nil, slices.Clip(t.closed), t.shut || len(site) == 0
	for _, v := range variants {
		if inside(v) {
			t.closed = append(t.closed, v)
			continue
		}
		kept := *v
		kept.unsited = v.unsited || site.MetBy(v.possibleLabel) && !v.hasAll(site)
		if v.open != nil {
			kept.open = func(key string) (constraint.Values, bool) {
				values, open := v.open(key)
				return outside(site, key, values), open
			}
		}
		t.Variants = append(t.Variants, &kept)
	}
	for _, o := range outlines {
		label := func(key string) constraint.Values { return outside(site, key, o.label(key)) }
		if !t.shut && label(corev1.LabelTopologyZone).Possible() {
			t.outlines = append(t.outlines, outline{label, o.taints})
		}
	}
}

func (v *Variant) hasAll(site constraint.Set) bool {
	for key := range site {
		if _, present := v.Labels[key]; !present {
			return false
		}
	}
	return true
}

// outside narrows what a label may be on a node that is not in a site, if that one label makes the site.
func outside(site constraint.Set, key string, values constraint.Values) constraint.Values {
	if listed, finite := site[key].Listed(); len(site) == 1 && finite {
		return values.And(constraint.Parse(corev1.NodeSelectorOpNotIn, listed))
	}
	return values
}
