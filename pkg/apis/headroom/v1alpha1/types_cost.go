package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The capacity types that a price can be for.
const (
	CapacityOnDemand = "OnDemand"
	CapacitySpot     = "Spot"
)

// InstancePrice is a row of a table of prices.
type InstancePrice struct {
	// instanceType is a value of the label node.kubernetes.io/instance-type.
	InstanceType string `json:"instanceType"`

	// capacityType is OnDemand or Spot. Without it the price is for OnDemand nodes, and
	// for those whose capacity type is not known.
	// +optional
	CapacityType string `json:"capacityType,omitempty"`

	// price is the cost of one node for an hour.
	Price resource.Quantity `json:"price"`

	// currency is a code such as EUR, or a sign. A table has one currency. Without any, messages write $.
	// +optional
	Currency string `json:"currency,omitempty"`

	// capacity is the machine's size, for a type that no node of the cluster has. It needs cpu and memory.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`
}

// Costs says what a cluster's nodes cost, who uses them, and what is wasted. Every amount is for an hour.
// An amount covers only the nodes that have a price, and is absent if none of its nodes has one.
type Costs struct {
	// total is for all nodes.
	Total NodeCosts `json:"total"`

	// pools is in order of name.
	// +optional
	// +listType=atomic
	Pools []NodeCosts `json:"pools,omitempty"`

	// zones is in order of name. The nodes that name no zone are under the empty name.
	// +optional
	// +listType=atomic
	Zones []NodeCosts `json:"zones,omitempty"`

	// nodes is in order of pool and name.
	// +optional
	// +listType=atomic
	Nodes []NodeCost `json:"nodes,omitempty"`

	// namespaces holds those with pods on nodes, in order of name. Their costs and the idle cost add up to the total.
	// +optional
	// +listType=atomic
	Namespaces []NamespaceCost `json:"namespaces,omitempty"`

	// holds says what keeps the held nodes, dearest first, and has at most 100. A node counts under each of its causes.
	// +optional
	// +listType=atomic
	Holds []NodeHold `json:"holds,omitempty"`

	// unpriced counts the nodes that have no price, by type.
	// +optional
	// +listType=atomic
	Unpriced []UnpricedNodes `json:"unpriced,omitempty"`

	// pendingPods counts those that the scheduler has found no node for, and that so cost nothing yet.
	// It is absent while pods cannot be read.
	// +optional
	PendingPods *int32 `json:"pendingPods,omitempty"`

	// notChecked lists what is missing from the figures, such as a table of prices that could not be read.
	// +optional
	// +listType=atomic
	NotChecked []string `json:"notChecked,omitempty"`
}

// NodeSum counts some nodes, and adds up their prices.
type NodeSum struct {
	// nodes is how many there are.
	Nodes int32 `json:"nodes"`

	// unpriced is how many of them have no price.
	// +optional
	Unpriced int32 `json:"unpriced,omitempty"`

	// cost is what the others cost.
	// +optional
	Cost *resource.Quantity `json:"cost,omitempty"`
}

// NodeUse says how much of some nodes is used.
type NodeUse struct {
	// allocatable holds CPU, memory, pods and any GPUs.
	// +optional
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`

	// requested is what pods request of those. Like the fields below, it is absent while pods cannot be read.
	// +optional
	Requested corev1.ResourceList `json:"requested,omitempty"`

	// idlePercent is the share that no pod requests. For one node it is that of CPU or memory, whichever is fuller,
	// or that of its GPUs. Nodes are weighed by price if all have one, and else by CPU.
	// +optional
	IdlePercent *int32 `json:"idlePercent,omitempty"`

	// idleCost is each node's price times its idle share.
	// +optional
	IdleCost *resource.Quantity `json:"idleCost,omitempty"`
}

// NodeCosts is for the nodes of a pool, a zone or the cluster.
type NodeCosts struct {
	// name is the pool's or the zone's.
	// +optional
	Name string `json:"name,omitempty"`

	NodeSum `json:",inline"`
	NodeUse `json:",inline"`

	// removable is the nodes that could all go together. Its cost is what that would save.
	Removable NodeSum `json:"removable"`

	// held is the nodes that are at least half idle, but that something keeps.
	Held NodeSum `json:"held"`

	// undecided counts the nodes of which it is not known whether they could go.
	// +optional
	Undecided int32 `json:"undecided,omitempty"`
}

// NodeCost is for one node.
type NodeCost struct {
	// name is the node's.
	Name string `json:"name"`

	// pool is the one that it is in.
	Pool string `json:"pool"`

	// zone is absent if the node names none.
	// +optional
	Zone string `json:"zone,omitempty"`

	// instanceType is absent if the node names none.
	// +optional
	InstanceType string `json:"instanceType,omitempty"`

	// capacityType is OnDemand or Spot, and absent if the node does not say.
	// +optional
	CapacityType string `json:"capacityType,omitempty"`

	// cost is the node's price.
	// +optional
	Cost *resource.Quantity `json:"cost,omitempty"`

	NodeUse `json:",inline"`

	// removable is as in a pool's nodes subresource.
	// +optional
	Removable *bool `json:"removable,omitempty"`

	// keptBy is the reason of its first blocker there.
	// +optional
	KeptBy string `json:"keptBy,omitempty"`
}

// NamespaceCost is a namespace's part of the nodes that its pods are on.
type NamespaceCost struct {
	// name is the namespace's.
	Name string `json:"name"`

	// requested is the sum over those pods of CPU, memory, pods and any GPUs.
	Requested corev1.ResourceList `json:"requested"`

	// cost is its part of what is not idle. A node's pods share that in proportion to their requests.
	// +optional
	Cost *resource.Quantity `json:"cost,omitempty"`

	// unpricedPods counts its pods on nodes that have no price.
	// +optional
	UnpricedPods int32 `json:"unpricedPods,omitempty"`
}

// NodeHold is one cause that keeps nodes which are at least half idle.
type NodeHold struct {
	// reason is that of a blocker in a pool's nodes subresource.
	Reason string `json:"reason"`

	// holder is the pods' controller, a bare pod or a pool, such as "StatefulSet shop/db" or "pool web".
	Holder string `json:"holder"`

	NodeSum `json:",inline"`

	// node is the first of the nodes.
	Node string `json:"node"`

	// message gives the detail and the remedy for that node.
	Message string `json:"message"`
}

// UnpricedNodes is some like nodes that have no price.
type UnpricedNodes struct {
	// instanceType is absent if they name none.
	// +optional
	InstanceType string `json:"instanceType,omitempty"`

	// capacityType is Spot, or else OnDemand.
	CapacityType string `json:"capacityType"`

	// nodes is how many.
	Nodes int32 `json:"nodes"`
}
