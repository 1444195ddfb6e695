package v1alpha1

// NodeReport says what keeps a pending pod off today's nodes. It names no other pod.
type NodeReport struct {
	// total is the number of nodes.
	Total int32 `json:"total"`

	// available is how many of them could take the pod now.
	Available int32 `json:"available"`

	// causes accounts for the others, the commonest first. As in the scheduler's own
	// message, a node counts under the first filter that it fails, and under each
	// resource that it lacks.
	// +optional
	// +listType=atomic
	Causes []NodeCause `json:"causes,omitempty"`
}

// NodeCause is one thing that keeps a pod off some nodes.
type NodeCause struct {
	// rule has the values of a fit's limitedBy.
	Rule string `json:"rule"`

	// nodes is how many nodes it rules out.
	Nodes int32 `json:"nodes"`

	// message names the taint, label, resource or volume.
	Message string `json:"message"`

	// remedy is the next step. It is absent if the nodes would refuse the pod anyway.
	// +optional
	Remedy string `json:"remedy,omitempty"`
}
