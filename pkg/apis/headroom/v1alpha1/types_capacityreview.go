package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// +genclient
// +genclient:nonNamespaced
// +genclient:onlyVerbs=create
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// CapacityReview asks whether everything would still fit after a failure, at a peak or
// with other pools, and if not, what must change. It can only be created, is not
// stored, and changes nothing. Its answer spans all namespaces.
type CapacityReview struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata. None of it is used.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the question.
	Spec CapacityReviewSpec `json:"spec"`

	// status is the answer.
	// +optional
	Status CapacityReviewStatus `json:"status,omitzero"`
}

// CapacityReviewSpec holds suppositions, which all hold at once. With none, the
// question is whether the pods that are pending will fit.
type CapacityReviewSpec struct {
	// lose lists nodes that vanish. None grows in their place, and their pods must run elsewhere.
	// +optional
	// +listType=atomic
	Lose []NodeSet `json:"lose,omitempty"`

	// drain is like lose, but the pods are evicted, which disruption budgets and
	// pods with no controller can stop.
	// +optional
	// +listType=atomic
	Drain []NodeSet `json:"drain,omitempty"`

	// scale has live workloads grow.
	// +optional
	Scale *ReviewScale `json:"scale,omitempty"`

	// events names ScaleEvents that are supposed to be active.
	// +optional
	// +listType=atomic
	Events []EventRef `json:"events,omitempty"`

	// pools gives pools other bounds or other nodes.
	// +optional
	// +listType=atomic
	Pools []ReviewPool `json:"pools,omitempty"`

	// workloads are as in a FitReview. The namespace of each defaults to "default".
	// +optional
	// +listType=atomic
	Workloads []ReviewWorkload `json:"workloads,omitempty"`

	// objects are as in a FitReview.
	// +optional
	// +listType=atomic
	Objects []runtime.RawExtension `json:"objects,omitempty"`

	// prices takes the place of the server's table of prices.
	// +optional
	// +listType=atomic
	Prices []InstancePrice `json:"prices,omitempty"`

	// costs asks for status.costs.
	// +optional
	Costs bool `json:"costs,omitempty"`

	// skipRemedies leaves out the remedies, which take longer than the verdict.
	// +optional
	SkipRemedies bool `json:"skipRemedies,omitempty"`

	// standing asks for an answer that the server keeps current, which comes at once
	// and has no remedies. No other field may be set with it.
	// +optional
	Standing StandingQuestion `json:"standing,omitempty"`
}

// StandingQuestion is one whose answer the server keeps current.
// +enum
type StandingQuestion string

const (
	// StandingPeak asks whether all workloads fit at their max together.
	StandingPeak StandingQuestion = "Peak"
	// StandingZoneLoss asks whether today's load survives the loss of any one zone.
	StandingZoneLoss StandingQuestion = "ZoneLoss"
)

// Each stands for every zone, pool or node in turn. At most one NodeSet of a review may use it.
const Each = "each"

// NodeSet picks the nodes that match all the fields that are set. It must pick some.
type NodeSet struct {
	// zone is a zone's name, or "each".
	// +optional
	Zone string `json:"zone,omitempty"`

	// pool is a pool's name, or "each".
	// +optional
	Pool string `json:"pool,omitempty"`

	// node is a node's name, or "each". A pool may add another node in its place.
	// +optional
	Node string `json:"node,omitempty"`

	// nodeSelector picks nodes by their labels.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`
}

// ReviewScale says how far live workloads grow. None shrinks.
type ReviewScale struct {
	// toMax takes each workload to the largest max that its HPA or ScaleIntent asks for.
	// +optional
	ToMax bool `json:"toMax,omitempty"`

	// factor multiplies each workload's replicas or, with toMax, its max. The product is
	// rounded up, and may be above the max. It is from 1 to 1,000.
	// +optional
	Factor *resource.Quantity `json:"factor,omitempty"`

	// namespaces keeps the growth to some namespaces.
	// +optional
	// +listType=atomic
	Namespaces []string `json:"namespaces,omitempty"`

	// selector keeps the growth to the workloads with some labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// EventRef names a ScaleEvent.
type EventRef struct {
	// namespace is the event's. Without it, the events of that name in all namespaces are meant.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// name is the event's name.
	Name string `json:"name"`
}

// ReviewPool supposes something about a pool.
type ReviewPool struct {
	// name is the pool's name.
	Name string `json:"name"`

	// maxSize takes the place of the pool's max, wherever that is set, and of its groups'.
	// +optional
	MaxSize *int32 `json:"maxSize,omitempty"`

	// limits takes the place of those limits of the pool's Karpenter NodePool.
	// +optional
	Limits corev1.ResourceList `json:"limits,omitempty"`

	// template describes the pool's new nodes. If it has no size, its label
	// node.kubernetes.io/instance-type must name a type that some node of the cluster
	// has, or that has a size in the table of prices.
	// +optional
	Template *NodeTemplate `json:"template,omitempty"`

	// replace puts a node like template in the place of each member, in the same zone.
	// +optional
	Replace bool `json:"replace,omitempty"`
}

// CapacityReviewStatus is the answer to a CapacityReview. With "each", all but cases is for the worst case.
type CapacityReviewStatus struct {
	// verdict is for all the workloads together. A drain that would hang does not fit.
	Verdict Verdict `json:"verdict"`

	// message sums the answer up in words.
	Message string `json:"message"`

	// time is that of the state of the cluster which the answer is from.
	// +optional
	Time metav1.Time `json:"time,omitzero"`

	// workloadsPlaced counts the workloads that need room for some pods.
	WorkloadsPlaced int32 `json:"workloadsPlaced"`

	// workloadsShort counts those of them that do not fit.
	WorkloadsShort int32 `json:"workloadsShort"`

	// workloadsUnknown counts those of them of which that is not known.
	WorkloadsUnknown int32 `json:"workloadsUnknown"`

	// podsShort counts the pods that find no place.
	PodsShort int64 `json:"podsShort"`

	// workloads holds those that do not fit or are not known to, worst first, and at most 500.
	// +optional
	// +listType=atomic
	Workloads []WorkloadFit `json:"workloads,omitempty"`

	// pools holds those that grow, or whose nodes are replaced.
	// +optional
	// +listType=atomic
	Pools []PoolChange `json:"pools,omitempty"`

	// blockers holds what a drain would hang on, and at most 500.
	// +optional
	// +listType=atomic
	Blockers []DrainBlocker `json:"blockers,omitempty"`

	// remedies are changes that together make it fit.
	// +optional
	// +listType=atomic
	Remedies []Remedy `json:"remedies,omitempty"`

	// withRemedies is what the simulation gives once the remedies that have a number are applied.
	// +optional
	WithRemedies *RemedyOutcome `json:"withRemedies,omitempty"`

	// casesTried counts the zones, pools or nodes that "each" stood for.
	// +optional
	CasesTried int32 `json:"casesTried,omitempty"`

	// cases holds those, worst first, and at most 500.
	// +optional
	// +listType=atomic
	Cases []ReviewCase `json:"cases,omitempty"`

	// currency is that of the table of prices, and so of every cost here. It is absent if the table names none.
	// +optional
	Currency string `json:"currency,omitempty"`

	// costs is for the cluster as it is, whatever the review supposes. It is absent unless spec.costs is set.
	// +optional
	Costs *Costs `json:"costs,omitempty"`

	// notChecked lists what could change the verdict, but was left out.
	// +optional
	// +listType=atomic
	NotChecked []string `json:"notChecked,omitempty"`

	// notes are remarks that do not change the verdict.
	// +optional
	// +listType=atomic
	Notes []string `json:"notes,omitempty"`
}

// PoolChange says how a pool grows.
type PoolChange struct {
	// name is the pool's name.
	Name string `json:"name"`

	// nodesAdded is the number of nodes that it adds.
	NodesAdded int32 `json:"nodesAdded"`

	// nodesReplaced is the number of members that give way to another size.
	// +optional
	NodesReplaced int32 `json:"nodesReplaced,omitempty"`

	// addedCost is what the new nodes cost an hour, less what the replaced ones did.
	// It is absent if one of them has no price.
	// +optional
	AddedCost *resource.Quantity `json:"addedCost,omitempty"`
}

// DrainBlocker is something that a drain would hang on.
type DrainBlocker struct {
	// reason is NotEnoughPdb, MultiplePdbs or NotReplicated. Later releases may add more.
	Reason string `json:"reason"`

	// node is the one that would not be emptied.
	Node string `json:"node"`

	// namespace is the pod's.
	Namespace string `json:"namespace"`

	// pod is the name of the pod that would stay.
	Pod string `json:"pod"`

	// budget names the PodDisruptionBudget, if one is the cause.
	// +optional
	Budget string `json:"budget,omitempty"`

	// message gives the cause and the next step.
	Message string `json:"message"`
}

// ReviewCase is the answer for one of the zones, pools or nodes that "each" stands for.
type ReviewCase struct {
	// name is that of the zone, the pool or the node.
	Name string `json:"name"`

	// verdict is the one for this case.
	Verdict Verdict `json:"verdict"`

	// podsShort counts the pods that find no place.
	PodsShort int64 `json:"podsShort"`

	// nodesAdded counts the nodes that pools add.
	NodesAdded int32 `json:"nodesAdded"`

	// blockers counts the pods that a drain would hang on.
	// +optional
	Blockers int32 `json:"blockers,omitempty"`
}
