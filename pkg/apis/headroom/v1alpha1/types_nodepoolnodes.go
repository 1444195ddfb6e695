package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// NodePoolNodes is the nodes subresource of a NodePool. It says of each member
// whether it could be removed. It names pods, so it has its own RBAC.
type NodePoolNodes struct {
	metav1.TypeMeta `json:",inline"`
	// metadata holds the pool's name.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// items are the pool's members, in order of name.
	// +listType=atomic
	Items []PoolNode `json:"items"`

	// unplaceable holds the five largest sets of like pods that no pool can take. It is the same for every pool.
	// +optional
	// +listType=atomic
	Unplaceable []UnplaceablePods `json:"unplaceable,omitempty"`
}

// UnplaceablePods is some like pods that are pending, and that no pool can take.
type UnplaceablePods struct {
	// pod is the first of them, as NAMESPACE/NAME.
	Pod string `json:"pod"`

	// count is how many there are.
	Count int32 `json:"count"`

	// message says what stands in their way.
	Message string `json:"message"`
}

// PoolNode is one member of a pool.
type PoolNode struct {
	// name is the node's name.
	Name string `json:"name"`

	// requested is the sum of the requests of the node's unfinished pods.
	// +optional
	Requested corev1.ResourceList `json:"requested,omitempty"`

	// free is the room left on the node.
	// +optional
	Free corev1.ResourceList `json:"free,omitempty"`

	// removable is true if the node could go along with every other removable node.
	// It is absent if that depends on a rule that is not modelled; blockers then says which.
	// +optional
	Removable *bool `json:"removable,omitempty"`

	// blockers lists everything that keeps the node.
	// +optional
	// +listType=atomic
	Blockers []Blocker `json:"blockers,omitempty"`
}

// Blocker is one thing that keeps a node.
type Blocker struct {
	// reason is Cluster Autoscaler's name for it, or else MultiplePdbs or NotChecked. Karpenter's own
	// rules are DoNotDisrupt, ConsolidationDisabled, NotEmpty and DisruptionBudget.
	Reason string `json:"reason"`

	// pod is the pod in the way, as NAMESPACE/NAME. It is absent if the cause is not a pod.
	// +optional
	Pod string `json:"pod,omitempty"`

	// message gives the detail and the remedy.
	Message string `json:"message"`
}
