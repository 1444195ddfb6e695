package model

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The types with JSON tags in this file are stored in ConfigMaps. Every later release must read them.

// Stored is one of Headroom's own records. It is the zero value if there is none.
type Stored[V any] struct {
	Value *V
	// Fault says why the record cannot be read. Value is then nil, which does not mean that it was deleted.
	Fault string
}

// Exists reports whether there is a record, readable or not.
func (s Stored[V]) Exists() bool { return s != Stored[V]{} }

func setStored[K comparable, V any](m map[K]Stored[V], key K, record Stored[V]) {
	m[key] = record
	if !record.Exists() {
		delete(m, key)
	}
}

// Declaration is an object as a user wrote it: its metadata and its spec.
type Declaration[T any] struct {
	Object T `json:"object"`
	// User last changed the spec.
	User string `json:"user,omitempty"`
}

// IntentState is what scale-intent-controller remembers about one workload.
type IntentState struct {
	// Override is nil while the autoscaler has its own bounds.
	Override *Override `json:"override,omitempty"`
	// Refusal says why the last write failed.
	Refusal *Refusal            `json:"refusal,omitempty"`
	History []v1alpha1.Revision `json:"history,omitempty"`
}

// Override is all that it takes to undo Headroom's changes to an autoscaler.
type Override struct {
	// HPA is the name of the autoscaler's record, which may be of a ScaledObject.
	HPA      string          `json:"hpa"`
	Baseline v1alpha1.Bounds `json:"baseline"`
	// BaselineLost is set if the record was deleted, so that Baseline is only what the autoscaler had afterwards.
	BaselineLost bool `json:"baselineLost,omitempty"`
	// Seen holds the bounds that the autoscaler last had. Any others are an outside edit.
	Seen v1alpha1.Bounds `json:"seen"`
	// Pending is stored before a write, so that its result is recognized after a crash.
	Pending *v1alpha1.Revision `json:"pending,omitempty"`
	// Source and Schedule say what last asked for bounds.
	Source   v1alpha1.IntentSource `json:"source"`
	Schedule string                `json:"schedule,omitempty"`
	// StandIn names the ScaleIntent that asked, unless it has the workload's own name.
	StandIn string `json:"standIn,omitempty"`
	// Raise is set from before ScaleEvents raise the bounds until that is undone.
	Raise *Raise `json:"raise,omitempty"`
	// Absent lists the bounds that a ScaledObject left to their defaults.
	Absent []string `json:"absent,omitempty"`
	// Created is set while the autoscaler is one that Headroom made and no one else has touched.
	Created bool `json:"created,omitempty"`
	// Owners holds, for each bound that Headroom took over, the field managers that had it.
	Owners map[string][]FieldOwner `json:"owners,omitempty"`
	// Reverts holds the recent times at which someone undid the override.
	Reverts []metav1.Time `json:"reverts,omitempty"`
	// Contest is set once Headroom has stopped applying it again.
	Contest *Contest `json:"contest,omitempty"`
	// EndedBy is the user who deleted the declaration.
	EndedBy string `json:"endedBy,omitempty"`
}

// Raise is the part of an override that is due to ScaleEvents.
type Raise struct {
	Events []string `json:"events"`
	// From holds the bounds that the autoscaler would have without them.
	From v1alpha1.Bounds `json:"from"`
}

// RaisedBy reports whether a ScaleEvent has a part in an override, which may be nil.
func (o *Override) RaisedBy(event string) bool {
	return o != nil && o.Raise != nil && slices.Contains(o.Raise.Events, event)
}

// FieldOwner names an entry in an object's managedFields.
type FieldOwner struct {
	Manager    string                            `json:"manager"`
	Operation  metav1.ManagedFieldsOperationType `json:"operation"`
	APIVersion string                            `json:"apiVersion"`
}

// Contest records that a rival keeps undoing one request.
type Contest struct {
	Request string `json:"request"`
	Rival   string `json:"rival"`
}

// Refusal is the reason and message of an Applied condition.
type Refusal struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// SetDeclaredRange replaces an IPAMRange's declaration.
func (c *Cluster) SetDeclaredRange(key types.NamespacedName, record Stored[Declaration[v1alpha1.IPAMRange]]) {
	c.rangesChanged()
	setStored(c.Network.declaredRanges, key.Name, record)
	c.networkChanged()
}

// DeclaredRange returns an IPAMRange's declaration.
func (n *Network) DeclaredRange(key types.NamespacedName) Stored[Declaration[v1alpha1.IPAMRange]] {
	return n.declaredRanges[key.Name]
}
