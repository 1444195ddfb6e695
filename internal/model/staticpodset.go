package model

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The names of the controllers that upgrade nodes.
const (
	DaemonPodUpdater       = "daemon-pod-updater-controller"
	StaticPodSetController = "static-pod-set-controller"
)

// StaticPodSet is a declared StaticPodSet. It is immutable.
type StaticPodSet struct {
	Named
	Stored[Declaration[v1alpha1.StaticPodSet]]
	// Status is what the controller has found for this spec. It is nil until it has looked.
	Status *v1alpha1.StaticPodSetStatus
}

// has reports whether a record, which may be nil, holds that version of a set's spec.
func (s *StaticPodSet) has(set *v1alpha1.StaticPodSet) bool {
	return s != nil && s.Value != nil && s.Value.Object.UID == set.UID && s.Value.Object.Generation == set.Generation
}

// StaticPodSetNames returns the name of every StaticPodSet.
func (c *Cluster) StaticPodSetNames() sets.Set[string] {
	names := sets.New[string]()
	for set := range c.StaticPodSets.All() {
		names.Insert(set.Name)
	}
	return names
}

// SetDeclaredStaticPodSet replaces a StaticPodSet's declaration.
func (c *Cluster) SetDeclaredStaticPodSet(key types.NamespacedName, record Stored[Declaration[v1alpha1.StaticPodSet]]) {
	before, after := c.StaticPodSets.Get("", key.Name), &StaticPodSet{Named: Named(key), Stored: record}
	if record.Value != nil && before.has(&record.Value.Object) {
		after.Status = before.Status
	}
	if record.Exists() {
		c.StaticPodSets.Set(before, after)
	} else if before != nil {
		c.StaticPodSets.Set(before, nil)
	}
	c.changes.StaticPodSets.Insert(key.Name)
}

// SetStaticPodStatus takes in what was found for a set, unless its spec has changed since.
func (c *Cluster) SetStaticPodStatus(set *v1alpha1.StaticPodSet, status *v1alpha1.StaticPodSetStatus) {
	if before := c.StaticPodSets.Get("", set.Name); before.has(set) {
		c.StaticPodSets.Set(before, &StaticPodSet{before.Named, before.Stored, status})
		c.changes.StaticPodSets.Insert(set.Name)
	}
}

// DraftStaticPodSets returns a draft in which StaticPodSets may be declared.
func (c *Cluster) DraftStaticPodSets(types.NamespacedName) *Cluster {
	draft := *c
	draft.changes = noChanges()
	return &draft
}
