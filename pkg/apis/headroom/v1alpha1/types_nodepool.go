package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +genclient
// +genclient:nonNamespaced
// +genclient:noStatus
// +genclient:method=GetNodes,verb=get,subresource=nodes,result=NodePoolNodes
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// NodePool is a group of nodes and the room left on them. There is one for
// each pool found on nodes, named exactly as the label spells it. Every node is
// in exactly one; nodes that name no pool are in "_unassigned". Writing to a
// pool declares it. A pool that is declared, or that an autoscaler can grow from zero, may be empty.
type NodePool struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds what a user declared, and is empty otherwise.
	// +optional
	Spec NodePoolSpec `json:"spec,omitzero"`

	// status is computed from the pool's nodes and their pods.
	// +optional
	Status NodePoolStatus `json:"status,omitzero"`
}

// NodePoolSpec is what a user declares about a pool.
type NodePoolSpec struct {
	// nodeSelector picks members, whatever pool their labels name. A node that two
	// pools select goes to the older one. It sees a node's own labels, not a pool's.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`

	// type is put on members as the label headroom.dev/pool-type.
	// +optional
	Type PoolType `json:"type,omitempty"`

	// labels are kept on every member. When one is dropped, or a node leaves, what
	// Headroom added goes and what it overwrote comes back.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// annotations are kept on every member, as labels are.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// taints are kept on every member, as labels are. A taint is known by its key and effect.
	// +optional
	// +listType=atomic
	Taints []corev1.Taint `json:"taints,omitempty"`

	// autonomy keeps pods on members that lose touch with the control plane. It needs pod-binding-controller.
	// +optional
	Autonomy *bool `json:"autonomy,omitempty"`

	// minSize is the fewest nodes to keep. It takes the place of an autoscaler's own
	// bound in Headroom's answers, but does not change that autoscaler.
	// +optional
	MinSize *int32 `json:"minSize,omitempty"`

	// maxSize is the most nodes to grow to. It can lower an autoscaler's own bound in Headroom's answers,
	// but never lifts it. A pool with no maxSize and no autoscaler is fixed.
	// +optional
	MaxSize *int32 `json:"maxSize,omitempty"`

	// replicas holds the pool at this many nodes, within minSize and maxSize, in place of
	// scaling it by demand. "kubectl scale" sets it. It needs pool-autoscaler.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// spare is room to keep free, with no placeholder pods.
	// +optional
	Spare *Spare `json:"spare,omitempty"`

	// template describes a new node. What it leaves out is copied from a member.
	// +optional
	Template *NodeTemplate `json:"template,omitempty"`

	// priority ranks the pool for the priority expander. The highest wins. It defaults to 0.
	// +optional
	Priority *int32 `json:"priority,omitempty"`
}

// Spare is room for pods that do not exist yet.
type Spare struct {
	// pods is how many to keep room for, up to 10,000.
	Pods int32 `json:"pods"`

	// requests is the size of each.
	Requests corev1.ResourceList `json:"requests"`
}

// PoolAction is something that pool-autoscaler did.
type PoolAction struct {
	// time is when.
	Time metav1.Time `json:"time"`

	// action is ScaleUp, ScaleDown, ScaleUpFailed, ScaleDownFailed or GaveUp.
	Action string `json:"action"`

	// reason is PendingPods, ExpectedPods, MinSize, Unneeded, ProviderError, NeverArrived or DrainFailed.
	Reason string `json:"reason"`

	// message gives the detail.
	Message string `json:"message"`

	// dryRun is true if it was only reported, and not done.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
}

// PoolType says where a pool's nodes run.
// +enum
type PoolType string

const (
	// PoolEdge is for nodes at the edge.
	PoolEdge PoolType = "Edge"
	// PoolCloud is for nodes in a cloud or a data centre.
	PoolCloud PoolType = "Cloud"
)

// NodeTemplate describes a new node. Give its size as allocatable, or as capacity and reserved.
type NodeTemplate struct {
	// labels are the labels that a new node arrives with.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// taints are the taints that a new node arrives with.
	// +optional
	// +listType=atomic
	Taints []corev1.Taint `json:"taints,omitempty"`

	// allocatable is the room for pods. It needs cpu and memory; pods defaults to 110.
	// +optional
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`

	// capacity is the machine's size. It needs cpu and memory.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// reserved is the part of capacity that pods cannot use. Without it the reserve
	// is learned from a member; if there is none, answers are marked as estimates.
	// +optional
	Reserved corev1.ResourceList `json:"reserved,omitempty"`

	// price is the cost of one node, for the price expander, in any unit that all pools share.
	// +optional
	Price *resource.Quantity `json:"price,omitempty"`
}

// NodePoolStatus is the computed state of a pool.
type NodePoolStatus struct {
	// source says what named the pool. It is absent for "_unassigned".
	// +optional
	Source *PoolSource `json:"source,omitempty"`

	// type is spec.type or, for one of OpenYurt's pools, OpenYurt's own.
	// +optional
	Type PoolType `json:"type,omitempty"`

	// nodes counts the pool's members.
	// +optional
	Nodes NodeCounts `json:"nodes"`

	// allocatable is the sum of the allocatable resources of all members.
	// +optional
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`

	// requested is the sum of the requests of all unfinished pods bound to
	// members, as the scheduler counts them. "pods" is the number of those pods.
	// It is absent while pods cannot be read.
	// +optional
	Requested corev1.ResourceList `json:"requested,omitempty"`

	// free is the room left on each ready, uncordoned member, never below zero,
	// summed. It can be less than allocatable minus requested, and no single node
	// need have all of it. It is absent while pods cannot be read.
	// +optional
	Free corev1.ResourceList `json:"free,omitempty"`

	// size holds the pool's bounds in nodes. The SizeKnown condition says where
	// they come from, or why they are absent.
	// +optional
	Size *PoolSize `json:"size,omitempty"`

	// limits holds the bounds that Karpenter's NodePool sets, in order of resource. Each of them stops growth.
	// +optional
	// +listType=atomic
	Limits []PoolLimit `json:"limits,omitempty"`

	// scaleUp is the pool's part in the plan for pending pods. It is absent until there is a plan.
	// +optional
	ScaleUp *ScaleUpStatus `json:"scaleUp,omitempty"`

	// additions splits scaleUp.nodesNeeded by group, zone and instance type.
	// +optional
	// +listType=atomic
	Additions []PoolAddition `json:"additions,omitempty"`

	// scaleDown counts the members that could go. The nodes subresource says why the others cannot.
	// +optional
	ScaleDown *ScaleDownStatus `json:"scaleDown,omitempty"`

	// actions holds the last 10 things that pool-autoscaler did, oldest first.
	// +optional
	// +listType=atomic
	Actions []PoolAction `json:"actions,omitempty"`

	// conditions are SizeKnown and CapacityTypeKnown and, where they apply, NodesUpdated, SelectorOverlap,
	// Autoscaled, RecordsReadable and InputsRead.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +patchStrategy=merge
	// +patchMergeKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty" patchStrategy:"merge" patchMergeKey:"type"`
}

// ScaleUpStatus is a pool's part in the plan for pending pods.
type ScaleUpStatus struct {
	// pendingPods is the number of unschedulable pods that the pool's new nodes would take.
	PendingPods int32 `json:"pendingPods"`

	// nodesNeeded is the number of nodes to add, beyond those on order, for those
	// pods, for spare room and for the replicas that schedules are about to ask for.
	NodesNeeded int32 `json:"nodesNeeded"`

	// nodesStarting is the number of nodes that are on order, or have joined but cannot take all their pods yet.
	// +optional
	NodesStarting int32 `json:"nodesStarting,omitempty"`

	// unplaceablePods is the number of unschedulable pods in the whole cluster that no pool can take.
	// It is the same in every pool. The nodes subresource has examples.
	// +optional
	UnplaceablePods int32 `json:"unplaceablePods,omitempty"`

	// undecidedPods is the number of unschedulable pods in the whole cluster that only a pool
	// whose nodes are not known might take. It is the same in every pool.
	// +optional
	UndecidedPods int32 `json:"undecidedPods,omitempty"`

	// estimate is true if the numbers rest on something that is not known; message says what.
	// +optional
	Estimate bool `json:"estimate,omitempty"`

	// message says why the pool cannot take the pending pods that no pool can.
	// +optional
	Message string `json:"message,omitempty"`
}

// ScaleDownStatus counts a pool's members by whether they could go. One for which that is not known is in neither count.
type ScaleDownStatus struct {
	// removableNodes is the number of members that could all go together.
	RemovableNodes int32 `json:"removableNodes"`

	// blockedNodes is the number of members that something keeps, be it only their load.
	BlockedNodes int32 `json:"blockedNodes"`
}

// PoolSource says what named a pool. Where members name it through different
// keys, it is the key that takes precedence.
type PoolSource struct {
	// platform is the product that the key belongs to, such as Karpenter, EKS or
	// GKE. It is Custom for a key given with --pool-label, and NodeSelector for spec.nodeSelector.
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

	// updated is the number of members that carry what the spec asks for. It is absent when there is nothing to carry.
	// +optional
	Updated *int32 `json:"updated,omitempty"`

	// spot is the number of members marked as spot or preemptible. It is absent
	// when no member says either way.
	// +optional
	Spot *int32 `json:"spot,omitempty"`

	// byZone counts members by zone. Members without a zone label are left out.
	// +optional
	ByZone map[string]int32 `json:"byZone,omitempty"`

	// notReadyByZone counts the members that are not ready, in each zone that has some.
	// +optional
	NotReadyByZone map[string]int32 `json:"notReadyByZone,omitempty"`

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
