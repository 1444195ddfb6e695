package v1alpha1

import "k8s.io/apimachinery/pkg/api/resource"

// RemedyKind says what a remedy changes.
// +enum
type RemedyKind string

const (
	// RemedyNodePool raises the bound of a pool, wherever that is set.
	RemedyNodePool RemedyKind = "NodePool"
	// RemedyResourceQuota raises one limit of a quota.
	RemedyResourceQuota RemedyKind = "ResourceQuota"
	// RemedyIPAMRange adds pod ranges.
	RemedyIPAMRange RemedyKind = "IPAMRange"
	// RemedyWorkload names a rule of a workload's own, where no bound helps.
	RemedyWorkload RemedyKind = "Workload"
)

// Remedy is one of the changes that together make everything fit. None could be smaller.
type Remedy struct {
	// kind says what is changed.
	Kind RemedyKind `json:"kind"`

	// namespace is that of a quota or a workload.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// name is that of the pool, the quota, the range or the workload.
	Name string `json:"name"`

	// field is what changes. For a pool it is maxSize, groups[NAME].maxSize or, with
	// Karpenter, limits.RESOURCE. For a quota it is the resource, such as requests.cpu.
	// For a range it is nodesLeft: how many more nodes can get a block. For a workload it is the
	// rule, as in a fit's limitedBy.
	Field string `json:"field"`

	// from is today's value. It is absent if there is none.
	// +optional
	From *resource.Quantity `json:"from,omitempty"`

	// to is the least value that will do. It is absent where no number helps.
	// +optional
	To *resource.Quantity `json:"to,omitempty"`

	// setIn says who holds a pool's bound, such as Cluster Autoscaler.
	// +optional
	SetIn string `json:"setIn,omitempty"`

	// addedCost is what the nodes that the change allows cost an hour. It is absent if it
	// allows none, or if one has no price.
	// +optional
	AddedCost *resource.Quantity `json:"addedCost,omitempty"`

	// message says what to change, and where.
	Message string `json:"message"`
}

// RemedyOutcome is what the simulation gives with the remedies applied.
type RemedyOutcome struct {
	// verdict is for all the workloads together.
	Verdict Verdict `json:"verdict"`

	// workloadsFitting counts the workloads that then reach their replicas.
	WorkloadsFitting int32 `json:"workloadsFitting"`

	// message says the same in words.
	Message string `json:"message"`
}
