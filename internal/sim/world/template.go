package world

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	defaultPodSlots = 110
	// ProvisionTime is how long a new node may take to become ready.
	ProvisionTime = 15 * time.Minute
	// DeletionTaint marks a node that an autoscaler is removing.
	DeletionTaint = "ToBeDeletedByClusterAutoscaler"
)

// Template is what a pool's new nodes would be like.
type Template struct {
	// Variants has one node for each zone that the pool is in, the emptiest zone first. It is empty if nothing is known.
	Variants []Variant
	// Estimate is set if the nodes' reserve is not known, so that they may hold less.
	Estimate bool
	// Varies is set if the members differ in size. The smallest is used, so new nodes may hold more.
	Varies bool
}

// Variant is a new node, with the pods that run on every node like it.
type Variant struct {
	placement.NodeInfo
	Capacity resources.List
	// overhead runs on every such node, and rationed for as long as its quota lasts.
	overhead []shape.Pod
	rationed []*daemon
}

// Uniform reports whether all new nodes of a zone have the same room.
func (t *Template) Uniform() bool {
	return !slices.ContainsFunc(t.Variants, func(v Variant) bool { return len(v.rationed) > 0 })
}

// Template returns what a pool's new nodes would be like.
func (s *Simulation) Template(pool *Pool) *Template { return s.templates[pool.Name] }

// makeTemplates is done ahead of any question, so that no one's budget pays for others' DaemonSets.
func (s *Simulation) makeTemplates() {
	s.templates, s.daemonQuotas = map[string]*Template{}, admit.Ledger{}
	daemons := s.daemons()
	s.Aside(func() {
		for _, pool := range s.Pools {
			s.templates[pool.Name] = s.makeTemplate(pool, daemons)
		}
	})
}

func (s *Simulation) makeTemplate(pool *Pool, daemons []*daemon) *Template {
	t := &Template{}
	for _, sample := range s.samples(pool, t) {
		v := Variant{NodeInfo: placement.NodeInfo{Copies: sample.Name, Labels: sample.Labels, Allocatable: sample.Allocatable,
			Features: sample.Features, Addresses: cmp.Or(s.Supply.BlockSize(pool.Name), sample.BlockSize())}, Capacity: sample.Capacity}
		v.Taints = slices.DeleteFunc(slices.Clone(sample.Taints), passing)
		if declared := pool.Spec.Template; declared != nil {
			t.overlay(&v, declared)
		}
		marks := sample.Record.Apply(noderecord.Marks{Labels: v.Labels, Taints: v.Taints}, pool.Name, noderecord.Wanted(pool.Spec))
		v.Labels, v.Taints = marks.Labels, marks.Taints
		if v.Allocatable.CPU == 0 {
			continue
		}
		if v.Capacity.CPU == 0 {
			v.Capacity = v.Allocatable
		}
		v.Labels = labels.Merge(v.Labels, labels.Set{corev1.LabelHostname: "new"})
		s.settle(&v, sample, daemons)
		t.Variants = append(t.Variants, v)
	}
	return t
}

// samples picks a member from each zone to copy: a healthy one if it can, and the smallest. An empty pool gets a blank one.
func (s *Simulation) samples(pool *Pool, t *Template) []*model.Member {
	if len(pool.Members) == 0 {
		blank := &model.Node{Labels: map[string]string{corev1.LabelOSStable: "linux"}}
		if pool.Provided != nil && pool.Provided.Template != nil {
			*blank = *pool.Provided.Template
			blank.Labels = labels.Merge(blank.Labels, nil)
			if blank.Allocatable.CPU == 0 {
				blank.Allocatable, t.Estimate = blank.Capacity, true
			}
		}
		for _, key := range s.Settings.PoolLabels[:min(len(s.Settings.PoolLabels), 1)] {
			blank.Labels[key] = pool.Name
		}
		if selector := pool.Spec.NodeSelector; selector != nil {
			maps.Copy(blank.Labels, selector.MatchLabels)
		}
		return []*model.Member{{Node: blank}}
	}
	byZone := map[string][]*model.Member{}
	for _, m := range pool.Members {
		zone := m.Labels[corev1.LabelTopologyZone]
		byZone[zone], t.Varies = append(byZone[zone], m), t.Varies || m.Allocatable.CPU != pool.Members[0].Allocatable.CPU
	}
	unhealthy := func(m *model.Member) int {
		if m.Ready && !m.Unschedulable {
			return 0
		}
		return 1
	}
	var samples []*model.Member
	for _, zone := range slices.SortedFunc(maps.Keys(byZone), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(byZone[a]), len(byZone[b])), cmp.Compare(a, b))
	}) {
		samples = append(samples, slices.MinFunc(byZone[zone], func(a, b *model.Member) int {
			return cmp.Or(unhealthy(a)-unhealthy(b), cmp.Compare(a.Allocatable.CPU, b.Allocatable.CPU), cmp.Compare(a.Allocatable.Memory, b.Allocatable.Memory))
		}))
	}
	return samples
}

// overlay lays a declared template over a copy of a member.
func (t *Template) overlay(v *Variant, declared *v1alpha1.NodeTemplate) {
	v.Labels, v.Taints = labels.Merge(v.Labels, declared.Labels), append(v.Taints, declared.Taints...)
	slots := cmp.Or(v.Allocatable.Pods, defaultPodSlots)
	switch capacity := resources.From(declared.Capacity); {
	case len(declared.Allocatable) > 0:
		v.Capacity, v.Allocatable, t.Estimate = capacity, resources.From(declared.Allocatable), false
	case len(declared.Reserved) > 0:
		v.Capacity, v.Allocatable, t.Estimate = capacity, capacity.Minus(resources.From(declared.Reserved)), false
	case len(declared.Capacity) > 0:
		t.Estimate = t.Estimate || v.Capacity.CPU == 0
		v.Capacity, v.Allocatable = capacity, capacity.Minus(v.Capacity.Minus(v.Allocatable))
	default:
		return
	}
	v.Allocatable.Pods, t.Varies = cmp.Or(v.Allocatable.Pods, slots), false
}

// passing reports whether a taint is about one node's present state, so that a new node would not keep it.
func passing(taint corev1.Taint) bool {
	domain, _, _ := strings.Cut(taint.Key, "/")
	return domain == "node.kubernetes.io" || domain == "node.cloudprovider.kubernetes.io" || strings.HasSuffix(domain, "-taint.cluster-autoscaler.kubernetes.io") ||
		slices.Contains([]string{DeletionTaint, "DeletionCandidateOfClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/unregistered",
			"node.cluster.x-k8s.io/uninitialized", "node.cilium.io/agent-not-ready"}, taint.Key)
}

// Starting reports whether a member has only just joined and cannot take pods yet, or lacks its pool's labels.
func (s *Snapshot) Starting(m *model.Member) bool {
	return s.Now.Sub(m.Created.Time) < ProvisionTime && !m.Unschedulable && !Leaving(m) && (m.Outdated && m.Record.Format == 0 && s.Cloud != nil ||
		slices.ContainsFunc(m.Taints, func(t corev1.Taint) bool { return passing(t) && t.Effect != corev1.TaintEffectPreferNoSchedule }))
}

// Leaving reports whether a member is being removed.
func Leaving(m *model.Member) bool {
	return m.Terminating || slices.ContainsFunc(m.Taints, func(t corev1.Taint) bool { return t.Key == DeletionTaint })
}
