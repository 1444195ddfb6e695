package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// +genclient
// +genclient:noStatus
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ScaleEvent books a sale or a launch: from its start to its end, it raises the
// scaling bounds of many workloads in its namespace. Deleting it ends it.
type ScaleEvent struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which workloads are raised, when, and how far.
	Spec ScaleEventSpec `json:"spec"`

	// status says what will change, and whether it all fits.
	// +optional
	Status ScaleEventStatus `json:"status,omitzero"`
}

// ScaleEventSpec raises bounds, and never lowers one. A percentage is of the bound that
// would hold without any event, and is rounded up. Where events overlap, the highest bound holds.
type ScaleEventSpec struct {
	// selector picks workloads by their labels; {} is all in the namespace. A workload that is
	// no Deployment or StatefulSet goes by the labels of its HorizontalPodAutoscaler.
	Selector *metav1.LabelSelector `json:"selector"`

	// start is when the bounds rise. Without it they rise at once.
	// +optional
	Start *metav1.Time `json:"start,omitempty"`

	// end is when the bounds return. From then on the event does nothing, so it can stay in Git.
	End metav1.Time `json:"end"`

	// minReplicas is the least lower bound: a number, or a percentage such as "200%".
	// A max that would be below it rises to meet it.
	// +optional
	MinReplicas *intstr.IntOrString `json:"minReplicas,omitempty"`

	// maxReplicas is the least upper bound: a number, or a percentage such as "200%".
	// +optional
	MaxReplicas *intstr.IntOrString `json:"maxReplicas,omitempty"`
}

// EventPhase says where a ScaleEvent stands in time.
// +enum
type EventPhase string

const (
	// EventBooked means that the start is yet to come.
	EventBooked EventPhase = "Booked"
	// EventActive means that the start has come, and the end has not.
	EventActive EventPhase = "Active"
	// EventEnded means that the end has come.
	EventEnded EventPhase = "Ended"
)

// Condition types of a ScaleEvent, beside Applied.
const (
	// ConditionFits is True when status.verdict is Fits or FitsWithGrowth. It is Unknown,
	// with the reason Pending, while that is being worked out, and absent after the end.
	ConditionFits = "Fits"
)

// ScaleEventStatus says what an event changes, and whether that fits.
type ScaleEventStatus struct {
	// phase goes by the clock alone. The Applied condition says whether the bounds have followed.
	// +optional
	Phase EventPhase `json:"phase,omitempty"`

	// verdict is for all the workloads at their max together, in the cluster as it is now.
	// It is Unknown while it is being worked out, and absent after the end.
	// +optional
	Verdict Verdict `json:"verdict,omitempty"`

	// workloadsPicked counts the workloads that the selector picks.
	// +optional
	WorkloadsPicked int32 `json:"workloadsPicked"`

	// workloadsSkipped counts those of them whose bounds cannot be raised.
	// +optional
	WorkloadsSkipped int32 `json:"workloadsSkipped"`

	// workloads holds the picked workloads in order of name. Of more than 200, it holds
	// those that most need attention. It is absent after the end.
	// +optional
	// +listType=atomic
	Workloads []EventWorkload `json:"workloads,omitempty"`

	// nextChangeTime is the start of a booked event, and the end of an active one.
	// +optional
	NextChangeTime *metav1.Time `json:"nextChangeTime,omitempty"`

	// conditions are Applied and Fits. RecordsReadable and InputsRead are there only while they are False.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +patchStrategy=merge
	// +patchMergeKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty" patchStrategy:"merge" patchMergeKey:"type"`
}

// EventWorkload says what a ScaleEvent does to one workload.
type EventWorkload struct {
	// name is NAME for a Deployment, and kind:NAME for anything else.
	Name string `json:"name"`

	// targetRef names the workload.
	TargetRef TargetRef `json:"targetRef"`

	// before holds the bounds that it would have without any event: at the start, or now if that has passed.
	// +optional
	Before *Bounds `json:"before,omitempty"`

	// after holds the bounds that it has at the same moment with this event, and any others that are active then.
	// It is absent if the workload is skipped.
	// +optional
	After *Bounds `json:"after,omitempty"`

	// fit says how many replicas could run beside the other workloads, of the highest
	// max that it has at any time during the event.
	// +optional
	Fit *Fit `json:"fit,omitempty"`

	// reason says why the workload is skipped, or does not have its bounds yet: NoAutoscaler,
	// or a reason of a ScaleIntent's Applied condition.
	// +optional
	Reason string `json:"reason,omitempty"`

	// message explains the reason, or else a fit that falls short.
	// +optional
	Message string `json:"message,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ScaleEventList is a list of ScaleEvents.
type ScaleEventList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the ScaleEvents, in order of name.
	Items []ScaleEvent `json:"items"`
}
