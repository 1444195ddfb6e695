package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// +genclient
// +genclient:onlyVerbs=create
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// FitReview asks whether some workloads would fit all at once. It can only be
// created, and is not stored. Its namespace need not exist.
type FitReview struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata. Only the namespace is used.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the question.
	Spec FitReviewSpec `json:"spec"`

	// status is the answer.
	// +optional
	Status FitReviewStatus `json:"status,omitzero"`
}

// FitReviewSpec lists the workloads to place.
type FitReviewSpec struct {
	// workloads holds from 1 to 5,000 workloads, with at most 500,000 replicas in all.
	// +listType=atomic
	Workloads []ReviewWorkload `json:"workloads"`

	// objects are supposed to be applied along with the workloads. Each is a
	// Namespace, ResourceQuota, LimitRange, PriorityClass, RuntimeClass, StorageClass,
	// PersistentVolume, PersistentVolumeClaim, ResourceClaim or ResourceClaimTemplate,
	// with its apiVersion and kind. A Namespace, or an object in one, must be that of a workload.
	// +optional
	// +listType=atomic
	Objects []runtime.RawExtension `json:"objects,omitempty"`

	// prices takes the place of the server's table of prices.
	// +optional
	// +listType=atomic
	Prices []InstancePrice `json:"prices,omitempty"`

	// skipRemedies leaves out the remedies, which take longer than the verdict.
	// +optional
	SkipRemedies bool `json:"skipRemedies,omitempty"`
}

// ReviewWorkload is a workload to place. It takes the place of the live workload
// that targetRef names, or else of the one whose ScaleIntent would have this name.
type ReviewWorkload struct {
	// name tells the workload from the others in the answer. It defaults to the
	// name of targetRef's ScaleIntent.
	// +optional
	Name string `json:"name,omitempty"`

	// namespace defaults to the review's. Another takes the right to create fitreviews there.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// targetRef names a live workload, or a Pod.
	// +optional
	TargetRef *TargetRef `json:"targetRef,omitempty"`

	// template describes the pods. Without it they are targetRef's own, and its
	// running replicas stay where they are.
	// +optional
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`

	// replicas is the total to reach. For a live workload it defaults to the largest
	// max that its ScaleIntent asks for, or else to its replicas; otherwise to 1.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// raiseTo names the live objects whose max is the total, if it is above replicas.
	// +optional
	RaiseTo *LiveBounds `json:"raiseTo,omitempty"`

	// onEachNode asks for one pod on each node that suits the template, as a DaemonSet
	// does. It takes the place of replicas.
	// +optional
	OnEachNode bool `json:"onEachNode,omitempty"`

	// apart is for a workload that does not run beside the others, such as a Helm
	// hook. It is placed in the cluster as that is now, and takes no room from them.
	// +optional
	Apart bool `json:"apart,omitempty"`

	// stateful gives each replica claims of its own, as a StatefulSet does. It needs a template.
	// +optional
	Stateful *StatefulClaims `json:"stateful,omitempty"`

	// rollout asks whether there is room to replace the pods step by step. It needs a template.
	// +optional
	Rollout *RolloutStrategy `json:"rollout,omitempty"`
}

// LiveBounds says which of the live objects that scale a workload are heeded.
type LiveBounds struct {
	// hpa heeds the HorizontalPodAutoscaler's own max.
	// +optional
	HPA bool `json:"hpa,omitempty"`

	// intent heeds the largest max that a declared ScaleIntent asks for.
	// +optional
	Intent bool `json:"intent,omitempty"`
}

// StatefulClaims are the claims of a StatefulSet's replicas.
type StatefulClaims struct {
	// volumeClaimTemplates is as in a StatefulSet.
	// +listType=atomic
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`

	// firstOrdinal is the number of the first replica.
	// +optional
	FirstOrdinal int32 `json:"firstOrdinal,omitempty"`

	// parallel is set if a replica does not wait for those before it to be ready.
	// +optional
	Parallel bool `json:"parallel,omitempty"`
}

// RolloutStrategy is a rolling update, as in a Deployment or a DaemonSet.
type RolloutStrategy struct {
	// maxSurge is how many pods may exist beyond the replicas. A percentage is rounded up.
	MaxSurge intstr.IntOrString `json:"maxSurge"`

	// maxUnavailable is how many of the replicas may be missing. A percentage is rounded down.
	MaxUnavailable intstr.IntOrString `json:"maxUnavailable"`

	// allAtOnce keeps every old pod until all the new ones run, as a blue-green rollout does.
	// +optional
	AllAtOnce bool `json:"allAtOnce,omitempty"`

	// replicas is the size at which the live pods are replaced. It defaults to their number.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
}

// Verdict says whether replicas fit.
// +enum
type Verdict string

const (
	// VerdictFits means that they fit on today's nodes.
	VerdictFits Verdict = "Fits"
	// VerdictFitsWithGrowth means that they fit once pools have grown, within their bounds and pod ranges.
	VerdictFitsWithGrowth Verdict = "FitsWithGrowth"
	// VerdictDoesNotFit means that they do not fit even then.
	VerdictDoesNotFit Verdict = "DoesNotFit"
	// VerdictUnknown means that the answer depends on something in notChecked.
	VerdictUnknown Verdict = "Unknown"
)

// Fit says how many of a workload's replicas can run. The totals count the
// running replicas, and stop at the number asked for.
type Fit struct {
	// replicas is the number asked for.
	Replicas int32 `json:"replicas"`

	// verdict sums up the answer.
	Verdict Verdict `json:"verdict"`

	// replicasNow is how many fit on today's nodes. Where that depends on the order
	// in which the scheduler picks nodes, it is a number that every order reaches.
	// It is absent if the workload could not be simulated.
	// +optional
	ReplicasNow *int32 `json:"replicasNow,omitempty"`

	// replicasWithGrowth is how many fit once pools have grown as far as their max
	// and the pod ranges allow. It is absent if it depends on a pool whose max or
	// node size is not known.
	// +optional
	ReplicasWithGrowth *int32 `json:"replicasWithGrowth,omitempty"`

	// limitedBy is what stops the next replica, even with growth: a resource such as
	// cpu, or PoolMaxSize, PodRanges, ResourceQuota, LimitRange, PodSecurity,
	// RuntimeClass, PriorityClass, NoNodes, NodeAffinity, Taints, Cordoned, HostPorts,
	// PodAffinity, PodAntiAffinity, TopologySpread, VolumeClaim, VolumeAffinity,
	// VolumeBinding, StorageCapacity, VolumeDriver, AttachLimit, VolumeInUse, DeviceClaims,
	// DeclaredFeatures, PodAddresses or NodesLost. Later releases may add more.
	// +optional
	LimitedBy string `json:"limitedBy,omitempty"`

	// notChecked lists what applies to the workload but was left out of the totals.
	// +optional
	// +listType=atomic
	NotChecked []string `json:"notChecked,omitempty"`
}

// FitReviewStatus is the answer to a FitReview.
type FitReviewStatus struct {
	// verdict is for all the workloads together.
	Verdict Verdict `json:"verdict"`

	// workloads has each workload's fit beside the others, in the order of the spec.
	// +optional
	// +listType=atomic
	Workloads []WorkloadFit `json:"workloads,omitempty"`

	// remedies are changes that together make the workloads fit, if they do not.
	// +optional
	// +listType=atomic
	Remedies []Remedy `json:"remedies,omitempty"`

	// withRemedies is what the simulation gives once the remedies that have a number are applied.
	// +optional
	WithRemedies *RemedyOutcome `json:"withRemedies,omitempty"`

	// currency is that of the remedies' costs. It is absent if the table of prices names none.
	// +optional
	Currency string `json:"currency,omitempty"`
}

// WorkloadFit is one workload's part of the answer.
type WorkloadFit struct {
	// name is the workload's name in the spec.
	Name string `json:"name"`

	// namespace is the workload's namespace.
	Namespace string `json:"namespace"`

	Fit `json:",inline"`

	// message says the same in words.
	Message string `json:"message"`

	// pools says what each pool can do for replicas that do not fit now. It is given
	// only in a review of one workload.
	// +optional
	// +listType=atomic
	Pools []PoolGrowth `json:"pools,omitempty"`

	// nodes says what keeps a pod off today's nodes. It is given only in a review of
	// one Pod that has no node.
	// +optional
	Nodes *NodeReport `json:"nodes,omitempty"`

	// rollout is set if the spec asks about one, the replicas fit, and it lacks room
	// or could not be simulated. It has no part in the verdict.
	// +optional
	Rollout *RolloutFit `json:"rollout,omitempty"`
}

// RolloutOutcome says how a rollout that lacks room would end.
// +enum
type RolloutOutcome string

const (
	// RolloutSlowed means that it ends, though not all of its surge has room.
	RolloutSlowed RolloutOutcome = "Slowed"
	// RolloutHangsAtMax means that a rollout would never end once all the workloads are at their totals.
	RolloutHangsAtMax RolloutOutcome = "HangsAtMax"
	// RolloutHangs means that replacing today's pods would never end.
	RolloutHangs RolloutOutcome = "Hangs"
	// RolloutUnknown means that simulating it took too many steps.
	RolloutUnknown RolloutOutcome = "Unknown"
)

// RolloutFit says how a rollout lacks room, even once pools have grown.
type RolloutFit struct {
	// outcome says how it would end.
	Outcome RolloutOutcome `json:"outcome"`

	// limitedBy is what stops the next pod, as in a fit.
	// +optional
	LimitedBy string `json:"limitedBy,omitempty"`

	// message says the same in words.
	Message string `json:"message"`
}

// PoolGrowth says what a pool can do for a workload.
type PoolGrowth struct {
	// name is the pool's name.
	Name string `json:"name"`

	// nodes is the number of nodes that it would add.
	Nodes int32 `json:"nodes"`

	// message says why it would add no more.
	// +optional
	Message string `json:"message,omitempty"`
}
