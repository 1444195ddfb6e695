package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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

	// capacity is the machine's size, for a type that no node of the cluster has. It needs cpu and memory.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`
}
