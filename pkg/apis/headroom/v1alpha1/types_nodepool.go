package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +genclient
// +genclient:nonNamespaced
// +genclient:onlyVerbs=get,list,watch
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// NodePool is a group of nodes and the room left on them. There is one for
// each pool found on nodes, named exactly as the label spells it. Every node is
// in exactly one; nodes that name no pool are in "_unassigned".
type NodePool struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// status is computed from the pool's nodes and their pods.
	// +optional
	Status NodePoolStatus `json:"status,omitzero"`
}

// NodePoolStatus is the computed state of a pool.
type NodePoolStatus struct {
	// source says what named the pool. It is absent for "_unassigned".
	// +optional
	Source *PoolSource `json:"source,omitempty"`

	// nodes counts the pool's members.
	// +optional
	Nodes NodeCounts `json:"nodes"`

	// allocatable is the sum of the allocatable resources of all members.
	// +optional
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`

	// requested is the sum of the requests of all unfinished pods bound to
	// members, as the scheduler counts them. "pods" is the number of those pods.
	// +optional
	Requested corev1.ResourceList `json:"requested,omitempty"`

	// free is the room left on each ready, uncordoned member, never below zero,
	// summed. It can be less than allocatable minus requested, and no single node
	// need have all of it.
	// +optional
	Free corev1.ResourceList `json:"free,omitempty"`

	// size holds the pool's bounds in nodes. The SizeKnown condition says where
	// they come from, or why they are absent.
	// +optional
	Size *PoolSize `json:"size,omitempty"`

	// conditions are SizeKnown and CapacityTypeKnown.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +patchStrategy=merge
	// +patchMergeKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty" patchStrategy:"merge" patchMergeKey:"type"`
}

// PoolSource says what named a pool. Where members name it through different
// keys, it is the key that takes precedence.
type PoolSource struct {
	// platform is the product that the key belongs to, such as Karpenter, EKS or
	// GKE. It is Custom for a key given with --pool-label.
	Platform string `json:"platform"`

	// key is the node label or annotation that holds the pool's name.
	// +optional
	Key string `json:"key,omitempty"`
}

// NodeCounts counts the members of a pool.
type NodeCounts struct {
	// total is the number of members.
	Total int32 `json:"total"`

	// ready is the number of members whose Ready condition is True, cordoned or not.
	Ready int32 `json:"ready"`

	// unschedulable is the number of cordoned members.
	Unschedulable int32 `json:"unschedulable"`

	// spot is the number of members marked as spot or preemptible. It is absent
	// when no member says either way.
	// +optional
	Spot *int32 `json:"spot,omitempty"`

	// byZone counts members by zone. Members without a zone label are left out.
	// +optional
	ByZone map[string]int32 `json:"byZone,omitempty"`

	// byInstanceType counts members by instance type. Members without that label are left out.
	// +optional
	ByInstanceType map[string]int32 `json:"byInstanceType,omitempty"`

	// byKubeletVersion counts members by the kubelet version that they report.
	// +optional
	ByKubeletVersion map[string]int32 `json:"byKubeletVersion,omitempty"`
}

// PoolSize holds a pool's bounds in nodes. A bound that is not known is absent.
type PoolSize struct {
	// min is the fewest nodes that the pool is kept at.
	// +optional
	Min *int32 `json:"min,omitempty"`

	// max is the most nodes that the pool may grow to.
	// +optional
	Max *int32 `json:"max,omitempty"`

	// target is the number of nodes that the autoscaler has asked for, arrived or not.
	// +optional
	Target *int32 `json:"target,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// NodePoolList is a list of NodePools.
type NodePoolList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the NodePools, in order of name.
	Items []NodePool `json:"items"`
}
