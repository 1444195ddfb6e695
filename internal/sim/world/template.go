package world

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// newHost is the hostname of a variant. The space keeps it from matching a real node's.
const newHost = "new node"

// Template is what a pool's new nodes would be like.
//
// Variants are the nodes that are known well enough to be promised. Outlines say what else the pool may
// launch. Nothing is promised on those, but a pod that could run on one is not refused either.
type Template struct {
	// Variants has a node for each group, zone and size, the emptiest zone first.
	Variants []*Variant
	// arrivals are the nodes that are on their way.
	arrivals []*Variant
	outlines []outline
	// closed holds the variants that are in a lost site, and shut is set if the whole pool is.
	closed []*Variant
	shut   bool
	// types holds the instance types of which nothing more is to be learned.
	types sets.Set[string]
	// starting holds the members that cannot take all their pods yet.
	starting sets.Set[string]
	// awaited counts the nodes that have not joined. Of those, unsized are of no known size, and unranged will get no pod range.
	awaited, unsized, unranged int64
}

// Coming returns how many nodes are on order or starting.
func (t *Template) Coming() int64 { return t.awaited + int64(len(t.starting)) }

// outline is what is known of a node whose size is not.
type outline struct {
	// label says what a label may be.
	label  func(key string) constraint.Values
	taints []corev1.Taint
}

// Variant is a new node, with the pods that run on every node like it.
type Variant struct {
	placement.NodeInfo
	Capacity resources.List
	// Group is nil if the pool has none.
	Group *pool.Group
	// estimate is set if the reserve is not known, and anyDisk if the size of the disk is not.
	estimate, anyDisk bool
	// unsited is set if it may turn out to be in a lost site.
	unsited bool
	// lane is the same for variants that differ only in size.
	lane string
	// open says what a label may be instead, if that is not known. It is nil if all are.
	open func(key string) (constraint.Values, bool)
	// arrival is nil unless the node is on its way.
	arrival *arrival
	// overhead runs on every such node and leaves free. rationed runs there for as long as its quota lasts.
	fixtures, overhead []shape.Pod
	free               resources.List
	rationed           []*daemon
}

// label says what a label is on the variant.
func (v *Variant) label(key string) constraint.Values {
	if value, found := v.Labels[key]; found {
		return constraint.Exactly(value)
	}
	return constraint.Absent()
}

// possibleLabel says what a label may turn out to be.
func (v *Variant) possibleLabel(key string) constraint.Values {
	if v.open != nil {
		if values, open := v.open(key); open {
			return values
		}
	}
	return v.label(key)
}

func (v *Variant) isOpen(key string) bool {
	if v.open == nil {
		return false
	}
	_, open := v.open(key)
	return open
}

// Template returns what a pool's new nodes would be like.
func (s *Simulation) Template(pool *Pool) *Template { return s.templates[pool.Name] }

// makeTemplates is done ahead of any question, so that no one's budget pays for others' DaemonSets.
func (s *Simulation) makeTemplates() {
	s.templates, s.daemonQuotas, s.supply = map[string]*Template{}, admit.Ledger{}, s.Supply.Clone()
	s.daemonPods, s.poolKeys, s.strangers = s.daemons(), platform.NewSources(s.Settings.PoolLabels), s.noPoolBut("")
	fleet := s.surveyFleet()
	s.Aside(func() {
		for _, pool := range s.Pools {
			t := &Template{}
			s.templates[pool.Name] = t
			members := s.findStarting(pool, t)
			if declared := pool.Spec.Template; pool.Karpenter != nil && (declared == nil || len(declared.Allocatable)+len(declared.Capacity) == 0) {
				s.launchable(pool, t, fleet)
			} else {
				s.copyMembers(pool, t, members)
			}
			s.await(pool, t)
			for _, v := range slices.Concat(t.Variants, t.arrivals) {
				v.Addresses = cmp.Or(s.Supply.BlockSize(pool.Name), v.Addresses)
			}
		}
	})
}

// noPoolBut returns what a label that names pools may be on a node that is in none of them, other than one.
func (s *Simulation) noPoolBut(name string) constraint.Values {
	var others []string
	for _, pool := range s.Pools {
		if pool.Name != name {
			others = append(others, pool.Name)
		}
	}
	return constraint.Parse(corev1.NodeSelectorOpNotIn, others)
}

// variantOf starts a variant as a copy of a member, which may be blank. It has labels and taints of its own.
func (s *Simulation) variantOf(m *model.Member) *Variant {
	v := &Variant{NodeInfo: s.infoOf(m), Capacity: m.Capacity, fixtures: fixtures(m)}
	v.Name, v.Copies, v.Unschedulable = "", m.Name, false
	v.Labels, v.Taints = labels.Merge(m.Labels, labels.Set{corev1.LabelHostname: newHost}), nil
	for _, taint := range m.Taints {
		if !passing(taint) && !s.startupTaint(m, taint) {
			v.Taints = append(v.Taints, taint)
		}
	}
	return v
}

// mark gives a variant the labels and taints that its pool declares. record is that of the member which it copies.
func (v *Variant) mark(pool *Pool, record noderecord.Record) {
	if declared := pool.Spec.Template; declared != nil {
		maps.Copy(v.Labels, declared.Labels)
		v.Taints = append(v.Taints, declared.Taints...)
	}
	marks := record.Apply(noderecord.Marks{Labels: v.Labels, Taints: v.Taints}, pool.Name, pool.marks)
	v.Labels, v.Taints = marks.Labels, marks.Taints
}
