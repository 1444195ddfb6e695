package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +genclient
// +genclient:nonNamespaced
// +genclient:noStatus
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// IPAMRange is an address range that is cut into one block for each node.
// The range named "default" is the cluster's own. Others are declared, and are
// allocated from only while node-ipam-controller is on.
type IPAMRange struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds what a user declared. It is empty for "default".
	// +optional
	Spec IPAMRangeSpec `json:"spec,omitzero"`

	// status is computed from the range and the nodes' podCIDRs.
	// +optional
	Status IPAMRangeStatus `json:"status,omitzero"`
}

// IPAMRangeSpec declares a range. It needs at least one family, and must overlap no
// other range. While nodes hold its blocks it can grow, but not shrink or be deleted.
type IPAMRangeSpec struct {
	// ipv4 is the IPv4 part.
	// +optional
	IPv4 *FamilySpec `json:"ipv4,omitempty"`

	// ipv6 is the IPv6 part.
	// +optional
	IPv6 *FamilySpec `json:"ipv6,omitempty"`

	// pools keeps the range for the nodes of these pools. A node gets its block from
	// a range that names its pool, else from one that names none, else from "default".
	// +optional
	// +listType=set
	Pools []string `json:"pools,omitempty"`
}

// FamilySpec is the part of a range in one address family.
type FamilySpec struct {
	// cidr is the whole range, such as "10.245.0.0/16".
	CIDR string `json:"cidr"`

	// nodeMaskSize is the prefix length of one block. It defaults to 24 for IPv4 and 64 for IPv6.
	// +optional
	NodeMaskSize *int32 `json:"nodeMaskSize,omitempty"`
}

// IPAMRangeStatus is the computed state of a range.
type IPAMRangeStatus struct {
	// source says where the range was read: "Declared", "--cluster-cidr", or the
	// ConfigMap "kubeadm-config" or "kube-proxy". It is absent when the range is not known.
	// +optional
	Source string `json:"source,omitempty"`

	// families counts the blocks of each address family, IPv4 first.
	// +optional
	// +listType=atomic
	Families []RangeFamily `json:"families,omitempty"`

	// serviceCIDRs are the service ranges whose blocks are counted as reserved.
	// +optional
	// +listType=atomic
	ServiceCIDRs []string `json:"serviceCIDRs,omitempty"`

	// nodesLeft is the number of further nodes that can get a block, by the scarcer
	// family. Nodes that are already waiting come out of it.
	// +optional
	NodesLeft *int64 `json:"nodesLeft,omitempty"`

	// nodes counts, by the phase of their IPAMAllocation, the nodes that hold the range's
	// blocks or wait for one. "default" also counts those that are in no range.
	// +optional
	Nodes RangeNodeCounts `json:"nodes"`

	// conditions are RangeKnown, BlocksAvailable and Allocating. RecordsReadable
	// and InputsRead are there only while they are False.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +patchStrategy=merge
	// +patchMergeKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty" patchStrategy:"merge" patchMergeKey:"type"`
}

// RangeFamily counts the blocks of one address family. Allocated, reserved and
// free add up to blocks.
type RangeFamily struct {
	// family is the address family.
	Family corev1.IPFamily `json:"family"`

	// cidr is the whole range.
	CIDR string `json:"cidr"`

	// nodeMaskSize is the prefix length of one block.
	NodeMaskSize int32 `json:"nodeMaskSize"`

	// blocks is the number of blocks in the range.
	Blocks int64 `json:"blocks"`

	// allocated is the number of unreserved blocks that some node's range touches.
	Allocated int64 `json:"allocated"`

	// reserved is the number of blocks that a service range touches.
	Reserved int64 `json:"reserved"`

	// free is the number of blocks left. Under kube-controller-manager's allocator
	// it is an upper bound, since blocks that it has leaked show on no node.
	Free int64 `json:"free"`
}

// RangeNodeCounts counts nodes by the phase of their IPAMAllocation.
type RangeNodeCounts struct {
	// allocated is the number of nodes with a range of their own.
	Allocated int32 `json:"allocated"`

	// pending is the number of nodes waiting for a range.
	Pending int32 `json:"pending"`

	// conflict is the number of nodes whose range overlaps another node's or a service range.
	Conflict int32 `json:"conflict"`

	// outOfRange is the number of nodes whose range is outside the cluster's.
	OutOfRange int32 `json:"outOfRange"`

	// external is the number of nodes whose network plugin does not use podCIDRs.
	External int32 `json:"external"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// IPAMRangeList is a list of IPAMRanges.
type IPAMRangeList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the IPAMRanges, in order of name.
	Items []IPAMRange `json:"items"`
}
