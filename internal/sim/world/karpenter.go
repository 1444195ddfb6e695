package world

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/model/platform"
)

// mostSizes bounds the instance types that are simulated for one pool. The others count as not known.
const mostSizes = 16

// fleet is what the cluster's nodes show of the cloud's catalogue, which only Karpenter can read.
type fleet struct {
	// machines has a node of each instance type in each NodePool, and in none.
	machines map[machine]*model.Member
	// zones counts the nodes in each zone, by NodePool, and neighbours has the labels of one node in each.
	zones      map[string]map[string]int
	neighbours map[string]map[string]string
}

type machine struct{ nodePool, instanceType, os string }

func (s *Simulation) surveyFleet() fleet {
	f := fleet{map[machine]*model.Member{}, map[string]map[string]int{}, map[string]map[string]string{}}
	if len(s.KarpenterPools) == 0 {
		return f
	}
	for _, p := range s.Pools {
		for _, m := range p.Members {
			f.add(m)
		}
		for _, claim := range p.Claims {
			if claim.Launched {
				f.add(&model.Member{Node: &model.Node{Labels: claim.Labels, Capacity: claim.Capacity, Allocatable: claim.Allocatable}})
			}
		}
	}
	return f
}

func (f fleet) add(m *model.Member) {
	key := machine{m.Labels[platform.KarpenterPool], m.Labels[corev1.LabelInstanceTypeStable], m.Labels[corev1.LabelOSStable]}
	if zone := m.Labels[corev1.LabelTopologyZone]; zone != "" {
		if f.zones[key.nodePool] == nil {
			f.zones[key.nodePool] = map[string]int{}
		}
		f.zones[key.nodePool][zone]++
		f.neighbours[zone] = m.Labels
	}
	if m.Allocatable.CPU == 0 || key.instanceType == "" && key.nodePool == "" {
		return
	}
	if key.instanceType == "" {
		key.instanceType = fmt.Sprint(m.Allocatable.CPU, " ", m.Allocatable.Memory)
	}
	// One that lacks a device which another has is still starting.
	known := f.machines[key]
	if known == nil || cmp.Or(len(known.Allocatable.DevicesNotIn(m.Allocatable).Other)-len(m.Allocatable.DevicesNotIn(known.Allocatable).Other), fitterSample(m, known)) < 0 {
		f.machines[key] = m
	}
}

// kinship says how well a node tells what a NodePool's own would be like. The lowest is best.
type kinship int

const (
	samePool kinship = iota
	sameClass
	unrelated
)

func (s *Simulation) kinship(k *karpenter.Pool, nodePool string) kinship {
	switch other := s.KarpenterPools[nodePool]; {
	case other == k:
		return samePool
	case other != nil && other.Class == k.Class:
		return sameClass
	default:
		return unrelated
	}
}

// launchable makes the template of one of Karpenter's pools: each instance type that it may launch and that the cluster has one of, in each zone.
func (s *Simulation) launchable(p *Pool, t *Template, f fleet) {
	k := p.Karpenter
	sizes, zones := s.sizesOf(p, t, f), s.zonesOf(k, f)
	for _, zone := range zones {
		for _, size := range sizes {
			v := *size
			v.Labels, v.lane = maps.Clone(size.Labels), zone
			v.moveTo(zone, f.neighbours[zone])
			v.open = func(key string) (constraint.Values, bool) { return k.Requirements[key], undetermined(k, &v, key) }
			if meets(k, v.Labels, karpenter.OfPlace) {
				s.settle(&v)
				t.Variants = append(t.Variants, &v)
			}
		}
	}
	if !p.Elastic() && len(p.Members) > 0 && len(t.Variants) > 0 {
		return // With no pods to suit, Karpenter launches the cheapest type, as it did before.
	}
	blank := &Variant{}
	blank.Labels, blank.Taints = map[string]string{corev1.LabelHostname: newHost}, slices.Clone(k.Taints)
	if len(sizes) > 0 {
		maps.Copy(blank.Labels, sizes[0].Labels)
	}
	blank.mark(p, noderecord.Record{})
	t.outlines = []outline{{taints: blank.Taints, label: func(key string) constraint.Values {
		if values, mentioned := k.Requirements[key]; mentioned || karpenter.WellKnown(key) {
			return values
		}
		return blank.label(key)
	}}}
}

// undetermined reports whether a label of a variant could be another than the cluster shows.
func undetermined(k *karpenter.Pool, v *Variant, key string) bool {
	_, present := v.Labels[key]
	switch {
	case !present:
		return karpenter.WellKnown(key)
	case key == karpenter.CapacityType:
		return !k.Requirements[key].Finite()
	default:
		return karpenter.OfPlace(key) && key != corev1.LabelTopologyRegion && !k.Requirements[corev1.LabelTopologyZone].Finite()
	}
}

// meets reports whether those of some labels that are present, and of one kind, are as a NodePool requires.
func meets(k *karpenter.Pool, labels map[string]string, kind func(key string) bool) bool {
	for key, allowed := range k.Requirements {
		if value, present := labels[key]; present && kind(key) && !allowed.Allows(value) {
			return false
		}
	}
	return true
}

// zonesOf returns the zones that a NodePool lists, or else those that its node class has nodes in, the emptiest first. "" stands for any.
func (s *Simulation) zonesOf(k *karpenter.Pool, f fleet) []string {
	allowed := k.Requirements[corev1.LabelTopologyZone]
	zones, finite := allowed.Listed()
	for nodePool, counts := range f.zones {
		for zone := range counts {
			if !finite && s.kinship(k, nodePool) != unrelated && allowed.Allows(zone) && !slices.Contains(zones, zone) {
				zones = append(zones, zone)
			}
		}
	}
	if !finite && len(zones) == 0 {
		return []string{""}
	}
	own := f.zones[k.Name]
	slices.SortFunc(zones, func(a, b string) int { return cmp.Or(cmp.Compare(own[a], own[b]), cmp.Compare(a, b)) })
	return zones
}

// sizesOf returns a variant of each instance type that a pool may launch, from the nearest kin that has one.
func (s *Simulation) sizesOf(p *Pool, t *Template, f fleet) (sizes []*Variant) {
	k, seen := p.Karpenter, sets.New[machine]()
	t.types = sets.New[string]()
	for _, key := range slices.SortedFunc(maps.Keys(f.machines), func(a, b machine) int {
		return cmp.Or(cmp.Compare(s.kinship(k, a.nodePool), s.kinship(k, b.nodePool)), cmp.Compare(f.machines[b].Allocatable.CPU, f.machines[a].Allocatable.CPU),
			cmp.Compare(a.instanceType, b.instanceType), cmp.Compare(a.os, b.os), cmp.Compare(a.nodePool, b.nodePool))
	}) {
		m, kin, size := f.machines[key], s.kinship(k, key.nodePool), machine{instanceType: key.instanceType, os: key.os}
		// Without the labels that the requirements are about, only its name shows that a type is allowed.
		shown := kin == samePool || k.Requirements[corev1.LabelInstanceTypeStable].Finite() || describes(k, m.Labels) && key.nodePool != ""
		switch {
		case seen.Has(size) || !shown || len(sizes) == mostSizes:
		case !meets(k, m.Labels, karpenter.OfType) || kin != samePool && m.Labels[corev1.LabelInstanceTypeStable] == "":
			if k.Requirements[corev1.LabelOSStable].Allows(key.os) {
				t.types.Insert(key.instanceType)
			}
		case p.Elastic() || len(sizes) == 0 && (kin == samePool || len(p.Members) == 0):
			v := s.launched(p, m, kin)
			sizes = append(sizes, v)
			seen.Insert(size)
			t.types.Insert(v.Labels[corev1.LabelInstanceTypeStable])
		case kin == samePool:
			sizes[0] = s.launched(p, m, kin) // A static pool is taken at its smallest.
		}
	}
	return sizes
}

// describes reports whether a node has every label about its type that a NodePool requires.
func describes(k *karpenter.Pool, labels map[string]string) bool {
	for key, allowed := range k.Requirements {
		if _, own := k.Labels[key]; !own && karpenter.OfType(key) && allowed.Required() && labels[key] == "" {
			return false
		}
	}
	return true
}

// launched returns a machine like a member, as a pool would launch it.
func (s *Simulation) launched(p *Pool, m *model.Member, kin kinship) *Variant {
	k, v, record := p.Karpenter, s.variantOf(m), m.Record
	v.Capacity, v.Taints, v.estimate = karpenter.Capacity(m.Capacity, m.Allocatable), slices.Clone(k.Taints), kin == unrelated
	if kin != samePool {
		record = noderecord.Record{}
		maps.DeleteFunc(v.Labels, func(key, _ string) bool {
			return key != corev1.LabelHostname && (!karpenter.WellKnown(key) || s.poolKeys.Decides(key))
		})
	}
	maps.Copy(v.Labels, k.Labels)
	v.Labels[karpenter.Registered], v.Labels[karpenter.Initialized] = "true", "true"
	for key, allowed := range k.Requirements {
		switch value, present := v.Labels[key]; {
		case karpenter.OfPlace(key), present && allowed.Allows(value):
		case allowed.Required() && !karpenter.WellKnown(key) && !allowed.Finite():
			v.Labels[key] = "any value"
		default:
			delete(v.Labels, key)
			// Of several types or architectures, there is no telling which one a node without the label is.
			if listed, _ := allowed.Listed(); len(listed) == 1 || len(listed) > 1 && !karpenter.OfType(key) {
				v.Labels[key] = listed[0]
			}
		}
	}
	v.mark(p, record)
	return v
}
