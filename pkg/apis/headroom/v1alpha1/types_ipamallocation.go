package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +genclient
// +genclient:nonNamespaced
// +genclient:onlyVerbs=get,list,watch
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// IPAMAllocation is the pod range of one node, and is named after it. It is
// read-only. Lists take the field selectors status.pool and status.phase.
type IPAMAllocation struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// status is computed from the node and its pods.
	// +optional
	Status IPAMAllocationStatus `json:"status,omitzero"`
}

// AllocationPhase sums up the state of a node's pod range.
// +enum
type AllocationPhase string

const (
	// AllocationAllocated means that the node has a pod range of its own.
	AllocationAllocated AllocationPhase = "Allocated"
	// AllocationPending means that the node is waiting for a pod range.
	AllocationPending AllocationPhase = "Pending"
	// AllocationConflict means that the node's range overlaps another node's or a service range.
	AllocationConflict AllocationPhase = "Conflict"
	// AllocationOutOfRange means that the node's range is outside the cluster's.
	AllocationOutOfRange AllocationPhase = "OutOfRange"
	// AllocationExternal means that the network plugin does not use the node's podCIDRs.
	AllocationExternal AllocationPhase = "External"
)

// IPAMAllocationStatus is the computed state of a node's pod range.
type IPAMAllocationStatus struct {
	// pool is the name of the node's NodePool.
	Pool string `json:"pool"`

	// phase sums up the state of the range. The Allocated condition has the detail.
	Phase AllocationPhase `json:"phase"`

	// source says who holds the ranges in families: Node, for its spec.podCIDRs, or
	// Calico, Cilium or OVN-Kubernetes. It is absent if there are none.
	// +optional
	Source string `json:"source,omitempty"`

	// podCIDRs are the ranges in the node's spec.podCIDRs, in that order.
	// +optional
	// +listType=atomic
	PodCIDRs []string `json:"podCIDRs,omitempty"`

	// families describes each of the node's ranges, IPv4 first. Calico can give a node several of one family.
	// +optional
	// +listType=atomic
	Families []AllocationFamily `json:"families,omitempty"`

	// conditions holds Allocated.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +patchStrategy=merge
	// +patchMergeKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty" patchStrategy:"merge" patchMergeKey:"type"`
}

// AllocationFamily is a node's range in one address family.
type AllocationFamily struct {
	// family is the address family.
	Family corev1.IPFamily `json:"family"`

	// cidr is the node's range.
	CIDR string `json:"cidr"`

	// range is the name of the IPAMRange that contains cidr, if one does.
	// +optional
	Range string `json:"range,omitempty"`

	// capacity is the number of pod addresses in cidr: all but the network address,
	// the gateway and the IPv4 broadcast address. It stops at the largest 64-bit
	// integer, which an IPv6 /64 exceeds. It is absent in phase External.
	// +optional
	Capacity *int64 `json:"capacity,omitempty"`

	// used is the number of the node's unfinished pods with an address in cidr.
	// It is absent in phase External, and while pods cannot be read.
	// +optional
	Used *int64 `json:"used,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// IPAMAllocationList is a list of IPAMAllocations.
type IPAMAllocationList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the IPAMAllocations, in order of name.
	Items []IPAMAllocation `json:"items"`
}
