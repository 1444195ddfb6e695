package model

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Namespace is what is kept of a Namespace.
type Namespace struct {
	Name        string
	Labels      map[string]string
	Terminating bool
}

// NewNamespace compacts a Namespace.
func NewNamespace(namespace *corev1.Namespace) *Namespace {
	return &Namespace{Name: namespace.Name, Labels: share.Strings(namespace.Labels), Terminating: namespace.DeletionTimestamp != nil}
}

// scaling is the part of Cluster that ScaleIntents come from. All but namespaces are by the intent's key.
type scaling struct {
	namespaces      map[string]*Namespace
	hpas            index[types.NamespacedName, *HPA]
	workloads       map[types.NamespacedName]*Workload
	declaredIntents map[types.NamespacedName]Stored[Declaration[v1alpha1.ScaleIntent]]
	intentStates    map[types.NamespacedName]Stored[IntentState]
}

func newScaling() scaling {
	return scaling{
		namespaces:      map[string]*Namespace{},
		hpas:            index[types.NamespacedName, *HPA]{},
		workloads:       map[types.NamespacedName]*Workload{},
		declaredIntents: map[types.NamespacedName]Stored[Declaration[v1alpha1.ScaleIntent]]{},
		intentStates:    map[types.NamespacedName]Stored[IntentState]{},
	}
}

// IntentKeys returns the key of every ScaleIntent that may exist, or has left state behind.
func (c *Cluster) IntentKeys() sets.Set[types.NamespacedName] {
	keys := sets.KeySet(c.hpas).Insert(slices.Collect(maps.Keys(c.declaredIntents))...).Insert(slices.Collect(maps.Keys(c.intentStates))...)
	for key, workload := range c.workloads {
		if workload.Annotations != nil {
			keys.Insert(key)
		}
	}
	return keys
}

// SetNamespace replaces one namespace's record.
func (c *Cluster) SetNamespace(before, after *Namespace) {
	name := cmp.Or(after, before).Name
	setOrDelete(c.namespaces, name, after)
	for key := range c.IntentKeys() {
		if key.Namespace == name {
			c.changes.Intents.Insert(key)
		}
	}
}

// Namespace returns the namespace of that name, or nil.
func (c *Cluster) Namespace(name string) *Namespace { return c.namespaces[name] }

// NamespaceActive reports whether a namespace exists and is not being deleted.
func (c *Cluster) NamespaceActive(name string) bool {
	namespace := c.namespaces[name]
	return namespace != nil && !namespace.Terminating
}

// SetHPA replaces one autoscaler's record.
func (c *Cluster) SetHPA(before, after *HPA) {
	if before != nil {
		c.hpas.remove(before.Intent(), before)
		c.changes.Intents.Insert(before.Intent())
	}
	if after != nil {
		c.hpas.add(after.Intent(), after)
		c.changes.Intents.Insert(after.Intent())
	}
}

// HPAs returns the autoscalers of a ScaleIntent's workload, oldest first.
func (c *Cluster) HPAs(intent types.NamespacedName) []*HPA {
	return slices.SortedFunc(maps.Keys(c.hpas[intent]), func(a, b *HPA) int {
		return cmp.Or(a.Created.Compare(b.Created.Time), cmp.Compare(a.Name, b.Name))
	})
}

// SetWorkload replaces one workload's record.
func (c *Cluster) SetWorkload(before, after *Workload) {
	key := cmp.Or(after, before).Intent()
	setOrDelete(c.workloads, key, after)
	c.changes.Intents.Insert(key)
}

// Workload returns a ScaleIntent's Deployment or StatefulSet, or nil.
func (c *Cluster) Workload(intent types.NamespacedName) *Workload { return c.workloads[intent] }
