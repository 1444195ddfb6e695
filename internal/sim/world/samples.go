package world

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	defaultPodSlots = 110
	// anyDiskBytes stands for a disk whose size was not given. Every node has one.
	anyDiskBytes = 1 << 50
)

// sample is a variant in the making.
type sample struct {
	*Variant
	of *model.Member
	// peers counts the members of its group in its zone, and varies is set if they differ in size.
	peers  int
	varies bool
}

// copyMembers makes the template of a pool whose new nodes are like those that it has.
func (s *Simulation) copyMembers(p *Pool, t *Template, members []*model.Member) {
	var samples []sample
	for i := range p.Groups {
		samples = append(samples, s.samplesOf(p, &p.Groups[i], members)...)
	}
	if len(p.Groups) == 0 {
		samples = s.samplesOf(p, nil, members)
	}
	slices.SortStableFunc(samples, func(a, b sample) int {
		return cmp.Or(cmp.Compare(a.peers, b.peers), cmp.Compare(a.Labels[corev1.LabelTopologyZone], b.Labels[corev1.LabelTopologyZone]))
	})
	for _, v := range samples {
		if k := p.Karpenter; k != nil {
			v.Labels, v.Taints = labels.Merge(v.Labels, k.Labels), slices.Clone(k.Taints)
		}
		v.mark(p, v.of.Record)
		if declared := p.Spec.Template; declared != nil && v.resize(declared) {
			v.varies = false
		}
		if v.Allocatable.CPU == 0 || v.varies {
			t.outlines = append(t.outlines, outline{v.possibleLabel, v.Taints})
		}
		if v.Allocatable.CPU == 0 {
			continue
		}
		v.giveDisk()
		if v.Capacity.CPU == 0 {
			v.Capacity = v.Allocatable
		}
		v.lane = v.Labels[corev1.LabelTopologyZone]
		if v.Group != nil {
			v.lane += " " + v.Group.Name
		}
		s.settle(v.Variant)
		t.Variants = append(t.Variants, v.Variant)
	}
}

// samplesOf picks a member to copy from each zone of a group, or of the pool if group is nil.
func (s *Simulation) samplesOf(p *Pool, group *pool.Group, members []*model.Member) (samples []sample) {
	byZone := map[string][]*model.Member{}
	var first *model.Member
	var varies bool
	for _, m := range members {
		if group == nil || group.Holds(m) {
			zone := m.Labels[corev1.LabelTopologyZone]
			first = cmp.Or(first, m)
			byZone[zone], varies = append(byZone[zone], m), varies || m.Allocatable.CPU != first.Allocatable.CPU
		}
	}
	for _, peers := range byZone {
		best := slices.MinFunc(peers, fitterSample)
		samples = append(samples, sample{s.variantOf(best), best, len(peers), varies})
	}
	if len(samples) == 0 {
		samples = []sample{s.fromZero(p, group, members)}
	}
	for _, v := range samples {
		v.Group = group
	}
	return samples
}

// fitterSample puts a healthy member first, and then the smallest.
func fitterSample(a, b *model.Member) int {
	unhealthy := func(m *model.Member) int {
		if m.Ready && !m.Unschedulable {
			return 0
		}
		return 1
	}
	return cmp.Or(unhealthy(a)-unhealthy(b), cmp.Compare(a.Allocatable.CPU, b.Allocatable.CPU), cmp.Compare(a.Allocatable.Memory, b.Allocatable.Memory))
}

// fromZero serves a group or a pool that has no member. A sibling group's member will do, unless the autoscaler says that the size is another.
func (s *Simulation) fromZero(p *Pool, group *pool.Group, members []*model.Member) sample {
	g := cmp.Or(group, &pool.Group{})
	told := cmp.Or(g.Template, &model.Node{})
	zone := cmp.Or(g.Zone, told.Labels[corev1.LabelTopologyZone])
	if len(members) > 0 {
		if best := slices.MinFunc(members, fitterSample); told.Capacity.CPU == 0 || told.Capacity.CPU == best.Capacity.CPU {
			v := s.variantOf(best)
			if best.Labels[corev1.LabelTopologyZone] != "" {
				v.moveTo(zone, nil)
				v.open = func(key string) (constraint.Values, bool) {
					return constraint.Values{}, karpenter.OfPlace(key) && v.Labels[key] == ""
				}
			}
			v.Labels = labels.Merge(labels.Merge(v.Labels, told.Labels), labels.Set{corev1.LabelHostname: newHost})
			return sample{Variant: v, of: best}
		}
	}
	blank := &model.Member{Node: &model.Node{
		Labels: labels.Merge(labels.Set{corev1.LabelOSStable: "linux"}, told.Labels), Taints: told.Taints, Capacity: told.Capacity, Allocatable: told.Allocatable,
	}}
	v := s.variantOf(blank)
	if v.Allocatable.CPU == 0 && v.Capacity.CPU > 0 {
		v.Allocatable, v.estimate = v.Capacity, true
	}
	if zone != "" {
		v.Labels[corev1.LabelTopologyZone] = zone
	}
	if g.Label != "" {
		v.Labels[g.Label] = p.Name
	}
	declared := p.Spec.Template
	if keys := s.Settings.PoolLabels; len(keys) > 0 && (p.Provided != nil || declared != nil || p.Spec.MaxSize != nil) {
		v.Labels[keys[0]] = p.Name
	}
	if selector := p.Spec.NodeSelector; selector != nil {
		maps.Copy(v.Labels, selector.MatchLabels)
	}
	described := v.Capacity.CPU > 0 || declared != nil && len(declared.Labels)+len(declared.Allocatable)+len(declared.Capacity) > 0
	v.open = s.unlistedLabels(p.Name, v, described)
	return sample{Variant: v, of: blank}
}

// unlistedLabels says which labels a node may have that its description lacks: those that its kubelet and its cloud set, or any if it has none.
func (s *Simulation) unlistedLabels(name string, v *Variant, described bool) func(string) (constraint.Values, bool) {
	own, keys := s.noPoolBut(name), s.poolKeys
	if described {
		own = constraint.Exactly(name).OrAbsent()
	}
	return func(key string) (constraint.Values, bool) {
		switch _, listed := v.Labels[key]; {
		case listed:
			return constraint.Values{}, !described && key == corev1.LabelOSStable
		case keys.Decides(key):
			return own, true
		default:
			return constraint.Values{}, !described || karpenter.OfType(key) || karpenter.OfPlace(key)
		}
	}
}

// moveTo puts a variant in another zone, or in one that is not known. neighbour holds the labels of a node there, or is nil.
func (v *Variant) moveTo(zone string, neighbour map[string]string) {
	from := v.Labels[corev1.LabelTopologyZone]
	if from == zone {
		return
	}
	for key, value := range v.Labels {
		switch {
		case !karpenter.OfPlace(key) || constraint.Key(key) == corev1.LabelTopologyRegion:
		case value == from && zone != "":
			v.Labels[key] = zone
		case neighbour[key] != "":
			v.Labels[key] = neighbour[key]
		default:
			delete(v.Labels, key)
		}
	}
	if zone != "" {
		v.Labels[corev1.LabelTopologyZone] = zone
	}
}

// resize lays a declared size over a copy of a member, and reports whether there is one.
func (v *Variant) resize(declared *v1alpha1.NodeTemplate) bool {
	slots := cmp.Or(v.Allocatable.Pods, defaultPodSlots)
	switch capacity := resources.From(declared.Capacity); {
	case len(declared.Allocatable) > 0:
		v.Capacity, v.Allocatable, v.estimate = capacity, resources.From(declared.Allocatable), false
	case len(declared.Reserved) > 0:
		v.Capacity, v.Allocatable, v.estimate = capacity, capacity.Minus(resources.From(declared.Reserved)), false
	case len(declared.Capacity) > 0:
		v.estimate = v.estimate || v.Capacity.CPU == 0
		v.Capacity, v.Allocatable = capacity, capacity.Minus(v.Capacity.Minus(v.Allocatable))
	default:
		return false
	}
	v.Allocatable.Pods = cmp.Or(v.Allocatable.Pods, slots)
	return true
}

// giveDisk serves a size that was written down without the disk. A member tells what that is.
func (v sample) giveDisk() {
	if v.Allocatable.Of(corev1.ResourceEphemeralStorage) > 0 {
		return
	}
	disk := v.of.Allocatable.Of(corev1.ResourceEphemeralStorage)
	if v.of.Name == "" && disk == 0 {
		disk, v.anyDisk = anyDiskBytes, true
	}
	if disk > 0 {
		v.Allocatable = v.Allocatable.Plus(resources.List{Other: []resources.Amount{{Name: corev1.ResourceEphemeralStorage, Value: disk}}})
	}
}
