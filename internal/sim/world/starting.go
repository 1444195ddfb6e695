package world

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/resources"
)

const (
	// ProvisionTime is how long a new node may take to become ready.
	ProvisionTime = 15 * time.Minute
	// DeletionTaint marks a node that an autoscaler is removing.
	DeletionTaint = "ToBeDeletedByClusterAutoscaler"
)

// arrival is some nodes that are on their way. Several variants share one if it is not known which of them will come.
type arrival struct {
	nodes int64
	// member names the node if it has joined, and devices is what it has yet to list.
	member  string
	devices resources.List
	// ordered is set if nothing is known of the nodes but their group.
	ordered bool
	// unzoned is set if the member has yet to be told which of several zones it is in.
	unzoned bool
}

// settled reports whether just one variant stands for the arrival.
func (a *arrival) settled() bool { return !a.ordered && !a.unzoned }

// passing reports whether a taint is about one node's present state, so that a new node would not keep it.
func passing(taint corev1.Taint) bool {
	domain, _, _ := strings.Cut(taint.Key, "/")
	return slices.Contains([]string{"node.kubernetes.io", "node.cloudprovider.kubernetes.io", "readiness.k8s.io"}, domain) ||
		strings.HasSuffix(domain, "-taint.cluster-autoscaler.kubernetes.io") || strings.HasSuffix(taint.Key, "/agent-not-ready") ||
		slices.Contains([]string{DeletionTaint, "DeletionCandidateOfClusterAutoscaler", karpenter.DisruptedTaint, "karpenter.sh/unregistered",
			"node.cluster.x-k8s.io/uninitialized"}, taint.Key)
}

// ailing reports whether a taint tells of a fault, which time alone does not mend.
func ailing(taint corev1.Taint) bool {
	return slices.Contains([]string{corev1.TaintNodeUnreachable, corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeOutOfService, platform.ShutdownTaint}, taint.Key)
}

// startupTaint reports whether a member's NodePool expects a taint to be taken off.
func (s *Snapshot) startupTaint(m *model.Member, taint corev1.Taint) bool {
	owner := s.KarpenterPools[m.Labels[platform.KarpenterPool]]
	return owner != nil && slices.ContainsFunc(owner.StartupTaints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
}

func (s *Snapshot) young(m *model.Member) bool { return s.Now.Sub(m.Created.Time) < ProvisionTime }

// Starting reports whether a member has only just joined and cannot take pods yet, or lacks its pool's labels.
func (s *Snapshot) Starting(m *model.Member) bool {
	return s.young(m) && !m.Unschedulable && !Leaving(m) && (m.Outdated && m.Record.Format == 0 && s.Cloud != nil ||
		slices.ContainsFunc(m.Taints, func(t corev1.Taint) bool {
			return (passing(t) || s.startupTaint(m, t)) && t.Effect != corev1.TaintEffectPreferNoSchedule
		}))
}

// IsStarting is Starting, and also holds for a new member that does not list its devices yet.
func (s *Simulation) IsStarting(m *model.Member) bool {
	return s.templates[m.Pool].starting.Has(m.Name)
}

// Leaving reports whether a member is being removed.
func Leaving(m *model.Member) bool {
	return m.Terminating || slices.ContainsFunc(m.Taints, func(t corev1.Taint) bool { return t.Key == DeletionTaint || t.Key == karpenter.DisruptedTaint })
}

// findStarting adds to a template the members that are starting. It returns all members, those with the devices that they will have.
func (s *Simulation) findStarting(p *Pool, t *Template) []*model.Member {
	if p.young == 0 {
		return p.Members
	}
	members, expected := slices.Clone(p.Members), expectedSizes(p)
	t.starting = sets.New[string]()
	for i, m := range p.Members {
		if !s.young(m) || m.Unschedulable || Leaving(m) {
			continue
		}
		devices := expected(m).DevicesNotIn(m.Allocatable)
		if len(devices.Other) == 0 && !s.Starting(m) {
			continue
		}
		member, node := *m, *m.Node
		node.Allocatable, node.Capacity = m.Allocatable.Plus(devices), m.Capacity.Plus(devices.DevicesNotIn(m.Capacity))
		member.Node = &node
		outcomes := initialized(p, &member)
		coming := &arrival{nodes: 1, member: m.Name, devices: devices, unzoned: len(outcomes) > 1}
		members[i] = outcomes[0]
		t.starting.Insert(m.Name)
		if !slices.ContainsFunc(m.Taints, ailing) {
			for _, outcome := range outcomes {
				t.arrivals = append(t.arrivals, s.started(p, outcome, coming))
			}
		}
	}
	return members
}

// started returns a starting member as it will be. Its hostname stays, so the two are one place to spread over.
func (s *Simulation) started(p *Pool, m *model.Member, coming *arrival) *Variant {
	v := s.variantOf(m)
	v.mark(p, m.Record)
	v.Labels[corev1.LabelHostname], v.lane, v.arrival = m.Labels[corev1.LabelHostname], m.Name, coming
	for _, pod := range m.Pods {
		if !pod.Daemon && !pod.Mirror {
			v.Allocatable = v.Allocatable.Minus(pod.Requests)
		}
	}
	s.settle(v)
	return v
}

// expectedSizes returns the function that says what a member should come to have: by its claim, a template, or a member that must be like it.
func expectedSizes(p *Pool) func(*model.Member) resources.List {
	type kind struct {
		group        *pool.Group
		instanceType string
		cpu          int64
	}
	kindOf := func(m *model.Member) kind {
		return kind{p.GroupOf(m), m.Labels[corev1.LabelInstanceTypeStable], m.Capacity.CPU}
	}
	alike, claimed := map[kind]resources.List{}, map[string]resources.List{}
	for _, m := range p.Members {
		if devices := m.Allocatable.DevicesNotIn(resources.List{}); len(devices.Other) > 0 && !p.Fixed {
			if k := kindOf(m); k.group != nil || k.instanceType != "" {
				alike[k] = alike[k].Plus(devices.DevicesNotIn(alike[k]))
			}
		}
	}
	for _, claim := range p.Claims {
		claimed[claim.Node] = claim.Allocatable
	}
	var declared resources.List
	if t := p.Spec.Template; t != nil {
		declared = resources.From(t.Allocatable)
		declared = declared.Plus(resources.From(t.Capacity).DevicesNotIn(declared))
	}
	return func(m *model.Member) resources.List {
		k := kindOf(m)
		switch size, found := claimed[m.Name]; {
		case found:
			return size
		case len(declared.Other) > 0:
			return declared
		case k.group != nil && k.group.Template != nil && len(alike[k].Other) == 0:
			return k.group.Template.Capacity
		default:
			return alike[k]
		}
	}
}

// await adds to a template the nodes that have been asked for and have not joined.
func (s *Simulation) await(p *Pool, t *Template) {
	ordered := p.ordered()
	for _, claim := range p.Claims {
		if claim.Node == "" {
			ordered = max(ordered-1, 0)
			s.awaitClaim(p, t, claim)
		}
	}
	for i := range p.Groups {
		if g := &p.Groups[i]; g.Target != nil && len(p.Groups) > 1 {
			nodes := min(int64(max(*g.Target-g.Joined-g.Overdue, 0)), ordered)
			s.awaitOrder(p, t, g, nodes)
			ordered -= nodes
		}
	}
	s.awaitOrder(p, t, nil, ordered)
}

// expect counts nodes that have not joined, and returns how many of them will get a pod range.
func (s *Simulation) expect(p *Pool, t *Template, nodes int64) int64 {
	ranged := s.supply.Take(p.Name, nodes)
	t.awaited, t.unranged = t.awaited+nodes, t.unranged+nodes-ranged
	return ranged
}

// awaitOrder expects nodes like those of a group, or with nil like any of the pool's.
func (s *Simulation) awaitOrder(p *Pool, t *Template, group *pool.Group, nodes int64) {
	order := &arrival{nodes: s.expect(p, t, nodes), ordered: true}
	if len(t.outlines) > 0 {
		t.unsized += order.nodes
	}
	for _, like := range t.Variants {
		if order.nodes > 0 && (group == nil || like.Group == group) {
			v := *like
			v.arrival, v.lane = order, "ordered "+v.lane
			t.arrivals = append(t.arrivals, &v)
		}
	}
}

func (s *Simulation) awaitClaim(p *Pool, t *Template, claim *karpenter.Claim) {
	if claim.Allocatable.CPU == 0 {
		s.awaitOrder(p, t, nil, 1)
		return
	}
	if s.expect(p, t, 1) == 0 {
		return
	}
	if !claim.Launched {
		t.unsized++
	}
	own := labels.Merge(labels.Set{corev1.LabelOSStable: "linux", karpenter.Registered: "true", karpenter.Initialized: "true"}, labels.Merge(p.Karpenter.Labels, claim.Labels))
	blank := &model.Member{Node: &model.Node{Labels: own, Taints: claim.Taints, Capacity: claim.Capacity, Allocatable: claim.Allocatable}}
	v := s.variantOf(blank)
	v.mark(p, blank.Record)
	v.lane, v.arrival = claim.Name, &arrival{nodes: 1}
	if v.Allocatable.Pods == 0 {
		v.Allocatable.Pods = defaultPodSlots
	}
	s.settle(v)
	t.arrivals = append(t.arrivals, v)
}
