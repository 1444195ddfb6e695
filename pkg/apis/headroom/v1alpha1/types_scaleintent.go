package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +genclient
// +genclient:noStatus
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ScaleIntent holds the scaling bounds of one workload. It is named NAME for a
// Deployment, and kind:NAME, with the kind in lower case, for anything else.
// There is one for each workload that has a HorizontalPodAutoscaler, the
// hpa-scale annotation or a declaration. Writing to one declares it.
// One that has spec.targetRef may have any other name, and then stands in for the derived one.
type ScaleIntent struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds what a user declared, and is empty otherwise.
	// +optional
	Spec ScaleIntentSpec `json:"spec,omitzero"`

	// status holds the values in force.
	// +optional
	Status ScaleIntentStatus `json:"status,omitzero"`
}

// ScaleIntentSpec overrides the bounds of a workload's HorizontalPodAutoscaler.
// A bound that it leaves out keeps the baseline's value, unless that would put
// min above max: then it moves to meet the other.
type ScaleIntentSpec struct {
	// targetRef names the workload. Without it, the intent's name does. Of a workload's intents
	// that set a bound and have not expired, the one of its own name decides, and else the oldest.
	// +optional
	TargetRef *TargetRef `json:"targetRef,omitempty"`

	// minReplicas is the lower bound to set. It can be 0 only where the
	// HorizontalPodAutoscaler has an Object or External metric.
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`

	// maxReplicas is the upper bound to set. It is at least 1.
	// +optional
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`

	// expiresAt is the time from which the intent, schedules included, does
	// nothing, and the baseline returns.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// schedules are weekly windows with bounds of their own, at most 32. Where
	// windows overlap, the first in the list is in force.
	// +optional
	// +listType=atomic
	Schedules []Schedule `json:"schedules,omitempty"`

	// capacityPolicy says what to do with a raise that is known not to fit. It
	// defaults to Warn. No policy withdraws a raise that is already applied.
	// +optional
	CapacityPolicy CapacityPolicy `json:"capacityPolicy,omitempty"`
}

// CapacityPolicy says what to do with a raise that is known not to fit.
// +enum
type CapacityPolicy string

const (
	// CapacityWarn applies the raise, and warns.
	CapacityWarn CapacityPolicy = "Warn"
	// CapacityClamp applies as much of the raise as fits.
	CapacityClamp CapacityPolicy = "Clamp"
	// CapacityHold keeps today's bounds until all of the raise fits.
	CapacityHold CapacityPolicy = "Hold"
)

// Weekday is a day of the week, short or long and in any case: Mon, monday.
type Weekday string

// The days of the week.
const (
	Monday    Weekday = "Mon"
	Tuesday   Weekday = "Tue"
	Wednesday Weekday = "Wed"
	Thursday  Weekday = "Thu"
	Friday    Weekday = "Fri"
	Saturday  Weekday = "Sat"
	Sunday    Weekday = "Sun"
)

// Schedule is a weekly window. A bound that it leaves out is the intent's own,
// or else the baseline's.
type Schedule struct {
	// name tells the window from the intent's others.
	Name string `json:"name"`

	// days lists the days on which the window opens: [Mon, Fri] is two days, not
	// a range. A name may be short or long, in any case. An empty list means every day.
	// +optional
	// +listType=set
	Days []Weekday `json:"days,omitempty"`

	// start is the time of day at which the window opens, such as "08:00".
	Start string `json:"start"`

	// end is the time of day at which the window closes, up to "24:00". If it is
	// before start, the window closes on the next day.
	End string `json:"end"`

	// timeZone is an IANA name, such as "Europe/Paris". It defaults to UTC. A time
	// that daylight saving skips or repeats means the first moment at which the
	// clock shows it or a later one.
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// minReplicas is the lower bound while the window is open.
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`

	// maxReplicas is the upper bound while the window is open.
	// +optional
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
}

// Bounds are the bounds of a HorizontalPodAutoscaler.
type Bounds struct {
	// minReplicas is the lower bound.
	MinReplicas int32 `json:"minReplicas"`

	// maxReplicas is the upper bound.
	MaxReplicas int32 `json:"maxReplicas"`
}

// Revision is one change to the bounds of a HorizontalPodAutoscaler.
type Revision struct {
	// revision numbers the changes from 1.
	Revision int64 `json:"revision"`

	// time is when Headroom made or noticed the change.
	Time metav1.Time `json:"time"`

	// reason is Declared, Annotation, Schedule, Event, Reapplied, Retargeted, Expired, WindowEnded,
	// EventEnded, Withdrawn or OutsideEdit.
	Reason string `json:"reason"`

	// user is who wrote or deleted the intent, or wrote the ScaleEvent.
	// +optional
	User string `json:"user,omitempty"`

	// manager is the field manager that wrote the annotation or made the outside
	// edit. Kubernetes does not record the user for those.
	// +optional
	Manager string `json:"manager,omitempty"`

	// before is absent when Headroom created the HorizontalPodAutoscaler.
	// +optional
	Before *Bounds `json:"before,omitempty"`

	// after holds the bounds that the change left.
	After Bounds `json:"after"`
}

// TargetRef names a workload in the same namespace.
// +structType=atomic
type TargetRef struct {
	// apiVersion is the workload's API group and version, such as "apps/v1".
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`

	// kind is the workload's kind, such as "Deployment".
	Kind string `json:"kind"`

	// name is the workload's name.
	Name string `json:"name"`
}

// IntentSource says where a workload's bounds come from.
// +enum
type IntentSource string

const (
	// IntentSourceDeclared means that the intent's own spec decides.
	IntentSourceDeclared IntentSource = "Declared"
	// IntentSourceAnnotation means that an annotation on the workload decides.
	IntentSourceAnnotation IntentSource = "Annotation"
	// IntentSourceHPA means that the bounds are the HorizontalPodAutoscaler's own.
	IntentSourceHPA IntentSource = "HPA"
	// IntentSourceEvent means that only ScaleEvents ask for other bounds than those.
	IntentSourceEvent IntentSource = "Event"
)

// ScaleIntentStatus holds the values in force for a workload.
type ScaleIntentStatus struct {
	// source says where the bounds come from.
	// +optional
	Source IntentSource `json:"source,omitempty"`

	// targetRef names the workload.
	// +optional
	TargetRef TargetRef `json:"targetRef,omitzero"`

	// hpa is the name of the workload's HorizontalPodAutoscaler. It is absent when
	// there is none, or several: the Conflict condition then names them.
	// +optional
	HPA string `json:"hpa,omitempty"`

	// scaledObject names the KEDA ScaledObject that holds the workload's bounds, where Headroom
	// may set them there. minReplicas, maxReplicas, baseline and history are then its.
	// +optional
	ScaledObject string `json:"scaledObject,omitempty"`

	// minReplicas is the lower bound now on the HorizontalPodAutoscaler.
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`

	// maxReplicas is the upper bound now on the HorizontalPodAutoscaler.
	// +optional
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`

	// currentReplicas is the number of replicas that the autoscaler last saw. It is
	// absent until the autoscaler has read the workload.
	// +optional
	CurrentReplicas *int32 `json:"currentReplicas,omitempty"`

	// desiredReplicas is the number of replicas that the autoscaler last asked for.
	// It is absent until the autoscaler has worked one out.
	// +optional
	DesiredReplicas *int32 `json:"desiredReplicas,omitempty"`

	// baseline holds the HorizontalPodAutoscaler's own bounds while Headroom
	// overrides them. They return when the override ends.
	// +optional
	Baseline *Bounds `json:"baseline,omitempty"`

	// activeSchedule is the name of the window that is open now.
	// +optional
	ActiveSchedule string `json:"activeSchedule,omitempty"`

	// activeEvents names the ScaleEvents that pick the workload and are active now.
	// +optional
	// +listType=set
	ActiveEvents []string `json:"activeEvents,omitempty"`

	// nextChangeTime is when a window or a ScaleEvent next takes or loses effect, or the intent expires.
	// +optional
	NextChangeTime *metav1.Time `json:"nextChangeTime,omitempty"`

	// fit says how many replicas could run, of the largest max that the intent, its schedules
	// or active ScaleEvents ask for. It is for this workload alone: others are taken as they are now.
	// +optional
	Fit *Fit `json:"fit,omitempty"`

	// history holds the last 20 changes to the bounds under an intent, oldest first.
	// +optional
	// +listType=atomic
	History []Revision `json:"history,omitempty"`

	// conditions are Applied, MaxReplicasFit, AnnotationsValid and Conflict, and the
	// autoscaler's own ScalingActive and ScalingLimited. RecordsReadable and
	// InputsRead are there only while they are False.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +patchStrategy=merge
	// +patchMergeKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty" patchStrategy:"merge" patchMergeKey:"type"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ScaleIntentList is a list of ScaleIntents.
type ScaleIntentList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the ScaleIntents, in order of name.
	Items []ScaleIntent `json:"items"`
}
