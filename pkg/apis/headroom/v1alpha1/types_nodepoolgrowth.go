package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// PoolLimit bounds the sum of one resource over a pool's machines.
type PoolLimit struct {
	// resource is the name of a resource, or "nodes".
	Resource corev1.ResourceName `json:"resource"`

	// limit is the most that the machines may have.
	Limit resource.Quantity `json:"limit"`

	// used is the capacity of the machines that there are, and of those on their way.
	Used resource.Quantity `json:"used"`
}

// PoolAddition is some like nodes that the plan would add.
type PoolAddition struct {
	// group is the autoscaler's name for the group that grows. It is absent if the pool has no groups.
	// +optional
	Group string `json:"group,omitempty"`

	// zone is absent if the nodes have none, or if it is not known.
	// +optional
	Zone string `json:"zone,omitempty"`

	// instanceType is absent if it is not known.
	// +optional
	InstanceType string `json:"instanceType,omitempty"`

	// nodes is how many.
	Nodes int32 `json:"nodes"`
}
