package model

import (
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/share"
)

// ScaleDownDisabled is the annotation that keeps a node autoscaler from removing a node.
const ScaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// DoNotDisrupt is the annotation that keeps Karpenter from removing a node.
const DoNotDisrupt = "karpenter.sh/do-not-disrupt"

// Draining is the annotation that says that a node's deletion taint is Headroom's, and not another autoscaler's.
const Draining = "headroom.dev/draining"

var nodeAnnotations = slices.Concat([]string{ScaleDownDisabled, DoNotDisrupt, Draining, Delegated, noderecord.Key}, AutonomyAnnotations, platform.Annotations)

// Node is what is kept of a Node. A heartbeat does not change it.
type Node struct {
	Name       string
	UID        types.UID
	ProviderID string
	Created    metav1.Time
	Labels     map[string]string
	// Annotations holds only the keys that Headroom reads or has written.
	Annotations    map[string]string
	Ready          bool
	Unschedulable  bool
	Terminating    bool
	Taints         []corev1.Taint
	CapacityType   platform.CapacityType
	KubeletVersion string
	// Features is what its kubelet declares.
	Features              []string
	Allocatable, Capacity resources.List
	PodCIDRs              []netip.Prefix
	// Silent is set if its readiness is unknown, because the control plane does not hear from it.
	Silent bool
	// RangedByHeadroom is set if it was Headroom that wrote PodCIDRs.
	RangedByHeadroom bool
	OVNRanges        []netip.Prefix
	// Record is blank if the node has none, or if RecordFault says why it cannot be read.
	Record      noderecord.Record
	RecordFault string
}

// NewNode compacts a Node.
func NewNode(node *corev1.Node) *Node {
	record, err := noderecord.Read(node.Annotations)
	var fault string
	if err != nil {
		fault = err.Error()
	}
	return &Node{
		ProviderID:  node.Spec.ProviderID,
		Record:      record,
		RecordFault: fault,
		OVNRanges:   ovnRanges(node.Annotations),
		RangedByHeadroom: slices.ContainsFunc(node.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
			return e.Manager == FieldManager && FieldsOf(e).Has(fieldpath.MakePathOrDie("spec", "podCIDR"))
		}),
		Name:        share.String(node.Name),
		UID:         node.UID,
		Created:     node.CreationTimestamp,
		Labels:      share.Strings(node.Labels),
		Annotations: pick(node.Annotations, slices.AppendSeq(slices.Clip(nodeAnnotations), maps.Keys(record.Annotations))),
		Ready: slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}),
		Silent:         Silence(node) != nil,
		Unschedulable:  node.Spec.Unschedulable,
		Terminating:    node.DeletionTimestamp != nil,
		Taints:         node.Spec.Taints,
		Capacity:       resources.From(node.Status.Capacity),
		CapacityType:   platform.CapacityOf(node.Labels),
		KubeletVersion: share.String(node.Status.NodeInfo.KubeletVersion),
		Features:       shareAll(node.Status.DeclaredFeatures),
		Allocatable:    resources.From(node.Status.Allocatable),
		PodCIDRs:       cidr.ParseValid(node.Spec.PodCIDRs),
	}
}

// Member is a node with its pool and its pods. It is immutable: a change makes a new one.
type Member struct {
	*Node
	Pool string
	// Source named the pool. It is nil in the unassigned pool.
	Source *platform.Source
	// Outbids names the younger pools whose selectors match it too.
	Outbids []string
	// Outdated is set if it does not carry just what its pool wants. Frozen says why it must not be changed, if so.
	Outdated   bool
	Frozen     string
	Autonomous bool

	Pods []*Pod

	Requested resources.List
	// Addresses counts the pod addresses in each of PodCIDRs.
	Addresses []int64
	// Strays counts the pod addresses that are in none of PodCIDRs.
	Strays int
}

// withPods returns a copy of m that holds pods. Totals stop at the largest integer, so
// a pod cannot be subtracted. A node has about a hundred at most, which are added up afresh.
func (m Member) withPods(pods []*Pod) *Member {
	m.Requested, m.Addresses, m.Strays = resources.List{}, make([]int64, len(m.PodCIDRs)), 0
	return m.counting(pods, pods)
}

// counting returns a copy of m that holds pods, of which only added are not in its totals yet.
func (m Member) counting(pods, added []*Pod) *Member {
	m.Pods, m.Addresses = slices.Clip(pods), slices.Clone(m.Addresses)
	for _, pod := range added {
		m.Requested = m.Requested.Plus(pod.Requests).Within(m.Allocatable)
		for _, address := range pod.Addresses {
			if i := slices.IndexFunc(m.PodCIDRs, func(p netip.Prefix) bool { return p.Contains(address) }); i >= 0 {
				m.Addresses[i]++
			} else {
				m.Strays++
			}
		}
	}
	return &m
}

// Free returns the room left on the node, whether or not it can be used.
func (m *Member) Free() resources.List { return m.Allocatable.Minus(m.Requested) }

func shareAll(in []string) (out []string) {
	for _, s := range in {
		out = append(out, share.String(s))
	}
	return out
}

// BlockSize returns how many pods the node's block has addresses for, in the family that has the fewest. It is 0 if it has none.
func (n *Node) BlockSize() (size int64) {
	for i, prefix := range n.PodCIDRs {
		if addresses := cidr.PodCapacity(prefix); i == 0 || addresses < size {
			size = addresses
		}
	}
	return size
}

// pick returns the entries of in that have one of the keys.
func pick(in map[string]string, keys []string) map[string]string {
	out := map[string]string{}
	for _, key := range keys {
		if value, ok := in[key]; ok {
			out[key] = value
		}
	}
	return share.Strings(out)
}
