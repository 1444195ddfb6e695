package model

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/platform"
)

// MachineGroup is what is kept of a Cluster API MachineDeployment, MachineSet or MachinePool.
type MachineGroup struct {
	Kind string
	types.NamespacedName
	Cluster string
	// Deployment is the MachineDeployment that owns a MachineSet, if one does.
	Deployment         string
	Min, Max, Replicas *int32
}

// NewMachineGroup compacts a Cluster API MachineDeployment, MachineSet or MachinePool.
func NewMachineGroup(object *unstructured.Unstructured) *MachineGroup {
	group := &MachineGroup{
		Kind:           object.GetKind(),
		NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()},
		Min:            autoscaler.ParseSize(object.GetAnnotations()[platform.ClusterAPIMinSize]),
		Max:            autoscaler.ParseSize(object.GetAnnotations()[platform.ClusterAPIMaxSize]),
		Replicas:       countAt(object, "spec", "replicas"),
	}
	group.Cluster, _, _ = unstructured.NestedString(object.Object, "spec", "clusterName")
	if group.Kind == "MachineSet" {
		group.Deployment = object.GetLabels()[platform.ClusterAPIDeploy]
		for _, owner := range object.GetOwnerReferences() {
			if owner.Kind == "MachineDeployment" {
				group.Deployment = owner.Name
			}
		}
	}
	return group
}

// MachineGroupOf returns the one Cluster API object of that kind and name which
// the node can belong to. A management cluster also holds other clusters'.
func (a *Autoscalers) MachineGroupOf(node *Node, kind, name string) *MachineGroup {
	namespace, cluster := node.Annotations[platform.ClusterAPINamespace], node.Annotations[platform.ClusterAPICluster]
	var found *MachineGroup
	for group := range a.machineGroups[name] {
		if group.Kind != kind || namespace != "" && namespace != group.Namespace ||
			cluster != "" && group.Cluster != "" && cluster != group.Cluster {
			continue
		}
		if found != nil {
			return nil
		}
		found = group
	}
	return found
}

// SetMachineGroup replaces one Cluster API record. Either side may be nil.
func (c *Cluster) SetMachineGroup(before, after *MachineGroup) {
	if before != nil {
		c.Autoscalers.machineGroups.remove(before.Name, before)
	}
	if after != nil {
		c.Autoscalers.machineGroups.add(after.Name, after)
	}
	name := cmp.Or(after, before).Name
	c.changes.Pools.Insert(name)
	for _, node := range c.Autoscalers.byMachineOwner[name].UnsortedList() {
		c.SetNode(node, node)
	}
}
