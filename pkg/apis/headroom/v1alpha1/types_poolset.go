package v1alpha1

import (
	"bytes"
	"cmp"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +genclient
// +genclient:noStatus
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// PoolSet runs a copy of one Deployment or StatefulSet in each of the pools that it chooses.
// Deleting it deletes the copies, unless the deletion asks for orphans.
type PoolSet struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what runs, in which pools, and with what differences.
	Spec PoolSetSpec `json:"spec"`

	// status has each pool's rollout and fit.
	// +optional
	Status PoolSetStatus `json:"status,omitzero"`
}

// PoolSetSpec chooses the union of pools and poolSelector, and needs at least one of the two.
type PoolSetSpec struct {
	// templateRef names the workload to copy. Keep that at 0 replicas; it is only read.
	TemplateRef PoolSetTemplateRef `json:"templateRef"`

	// pools chooses NodePools by name.
	// +optional
	// +listType=set
	Pools []string `json:"pools,omitempty"`

	// poolSelector chooses NodePools by their labels; {} is every pool but _unassigned.
	// +optional
	PoolSelector *metav1.LabelSelector `json:"poolSelector,omitempty"`

	// replicas is the number in each pool, and 1 if it is absent. A copy that has
	// an autoscaler starts with this number, and is then left to that.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// toleratePoolTaints has each copy tolerate the spec.taints of its NodePool.
	// +optional
	ToleratePoolTaints bool `json:"toleratePoolTaints,omitempty"`

	// overrides are applied in order, each to the pools that it chooses.
	// +optional
	// +listType=atomic
	Overrides []PoolOverride `json:"overrides,omitempty"`

	// serviceRef names a Service to copy for each pool. A copy selects only that pool's pods.
	// +optional
	ServiceRef *PoolSetServiceRef `json:"serviceRef,omitempty"`
}

// PoolSetTemplateRef names a workload in the PoolSet's namespace.
type PoolSetTemplateRef struct {
	// kind is Deployment or StatefulSet. It cannot be changed.
	Kind string `json:"kind"`

	// name is the workload's name.
	Name string `json:"name"`
}

// PoolSetServiceRef names a Service in the PoolSet's namespace.
type PoolSetServiceRef struct {
	// name is the Service's name.
	Name string `json:"name"`
}

// PoolOverride changes the copies in some of a PoolSet's pools: first replicas, then images, then patch.
// It is for the union of pools and poolSelector, and needs at least one of the two.
type PoolOverride struct {
	// pools chooses NodePools by name.
	// +optional
	// +listType=set
	Pools []string `json:"pools,omitempty"`

	// poolSelector chooses NodePools by their labels; {} is all of the set's.
	// +optional
	PoolSelector *metav1.LabelSelector `json:"poolSelector,omitempty"`

	// replicas replaces the number in each of these pools.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// images maps the name of a container or an init container to its image.
	// +optional
	Images map[string]string `json:"images,omitempty"`

	// patch changes the workload's spec, labels and annotations. An object is a strategic merge patch,
	// a list is a JSON patch, and a string holds either as YAML. {{nodepool-name}} stands for the pool's name.
	// +optional
	Patch *WorkloadPatch `json:"patch,omitempty"`
}

// WorkloadPatch is an object, a list or a string.
type WorkloadPatch struct {
	// JSON is the value, encoded.
	JSON string `json:"-"`
}

// MarshalJSON implements json.Marshaler.
func (p WorkloadPatch) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(p.JSON, "null")), nil }

// UnmarshalJSON keeps one spelling of the value, so that a client which reorders keys does not change the spec.
func (p *WorkloadPatch) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	canonical, err := json.Marshal(value)
	p.JSON = string(canonical)
	return err
}

// OpenAPISchemaType tells the OpenAPI generator that the value has no one type.
func (WorkloadPatch) OpenAPISchemaType() []string { return nil }

// OpenAPISchemaFormat is for the OpenAPI generator.
func (WorkloadPatch) OpenAPISchemaFormat() string { return "" }

const (
	// LabelPoolSet names the PoolSet on the workloads, pods and Services that it makes. LabelPool names their pool.
	LabelPoolSet = "headroom.dev/pool-set"
	// FinalizerPoolSet holds a PoolSet that is being deleted until its copies have been.
	FinalizerPoolSet = "headroom.dev/pool-set"
	// ConditionReady is True on a PoolSet when every pool runs what is asked for, with all replicas ready.
	ConditionReady = "Ready"
)

// PoolSetStatus has each pool's rollout and fit.
type PoolSetStatus struct {
	// templateGeneration is the generation of the template that the rest of the status is about.
	// +optional
	TemplateGeneration int64 `json:"templateGeneration,omitempty"`

	// verdict is for all the pools' replicas together. It is Unknown while it is being worked out.
	// +optional
	Verdict Verdict `json:"verdict,omitempty"`

	// pools holds the pools that are chosen or still have a copy, in order of name.
	// +optional
	// +listType=map
	// +listMapKey=name
	Pools []PoolRollout `json:"pools,omitempty"`

	// conditions are Applied, Ready and Fits. RecordsReadable is there only while it is False.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +patchStrategy=merge
	// +patchMergeKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty" patchStrategy:"merge" patchMergeKey:"type"`
}

// PoolRollout says how a PoolSet stands in one pool.
type PoolRollout struct {
	// name is the pool's name.
	Name string `json:"name"`

	// workload is the name of the pool's copy. It is absent while there is none.
	// +optional
	Workload string `json:"workload,omitempty"`

	// service is the name of the pool's Service, if it has one.
	// +optional
	Service string `json:"service,omitempty"`

	// replicas is the number that is asked for, by the PoolSet or by an autoscaler.
	// +optional
	Replicas int32 `json:"replicas"`

	// readyReplicas counts the ready pods, old and new.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// updated is true once the copy is as the template and the overrides ask, and so are all of its pods.
	// +optional
	Updated bool `json:"updated"`

	// fit says how many of the replicas can run in the pool. It is absent until that has been worked out.
	// +optional
	Fit *Fit `json:"fit,omitempty"`

	// reason says what stands in the way: Pending, NoNodes, Unpinnable, PoolEmptied, PoolLost, InvalidOverride,
	// NameTaken, WriteRefused, Contested, Unreadable or Stalled. Later releases may add more.
	// +optional
	Reason string `json:"reason,omitempty"`

	// message explains the reason, or else a fit that falls short.
	// +optional
	Message string `json:"message,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// PoolSetList is a list of PoolSets.
type PoolSetList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the PoolSets, in order of name.
	Items []PoolSet `json:"items"`
}
