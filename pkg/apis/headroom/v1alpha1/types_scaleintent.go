package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +genclient
// +genclient:onlyVerbs=get,list,watch
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ScaleIntent holds the scaling bounds of one workload. It is named NAME for a
// Deployment, and kind:NAME, with the kind in lower case, for anything else.
type ScaleIntent struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// status holds the values in force.
	// +optional
	Status ScaleIntentStatus `json:"status,omitzero"`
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
	// IntentSourceHPA means that the bounds are the HorizontalPodAutoscaler's own.
	IntentSourceHPA IntentSource = "HPA"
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

	// conditions are Conflict, and the autoscaler's own ScalingActive and ScalingLimited.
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
