package model

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Namespace is what is kept of a Namespace.
type Namespace struct {
	Name        string
	Terminating bool
}

// NewNamespace compacts a Namespace.
func NewNamespace(namespace *corev1.Namespace) *Namespace {
	return &Namespace{Name: namespace.Name, Terminating: namespace.DeletionTimestamp != nil}
}

// workloads is the part of Cluster that ScaleIntents come from.
type workloads struct {
	namespaces map[string]*Namespace
	// hpas is by the key of their ScaleIntent.
	hpas index[types.NamespacedName, *HPA]
}

func newWorkloads() workloads {
	return workloads{namespaces: map[string]*Namespace{}, hpas: index[types.NamespacedName, *HPA]{}}
}

// SetNamespace replaces one namespace's record.
func (c *Cluster) SetNamespace(before, after *Namespace) {
	name := cmp.Or(after, before).Name
	setOrDelete(c.namespaces, name, after)
	for key := range c.hpas {
		if key.Namespace == name {
			c.changes.Intents.Insert(key)
		}
	}
}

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
