package model

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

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
	// Template is what its annotations say of a new node. It is nil if they cannot be read.
	Template *Node
}

// NewMachineGroup compacts a Cluster API MachineDeployment, MachineSet or MachinePool.
func NewMachineGroup(object *unstructured.Unstructured) *MachineGroup {
	group := &MachineGroup{
		Kind:           object.GetKind(),
		NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()},
		Min:            autoscaler.ParseSize(object.GetAnnotations()[platform.ClusterAPIMinSize]),
		Max:            autoscaler.ParseSize(object.GetAnnotations()[platform.ClusterAPIMaxSize]),
		Replicas:       replicasOf(object),
	}
	group.Cluster, _, _ = unstructured.NestedString(object.Object, "spec", "clusterName")
	if node, err := autoscaler.Template(object.GetAnnotations()); err == nil {
		group.Template = NewNode(node)
		group.Template.Taints = append(group.Template.Taints, machineTaints(object)...)
		if zone, _, _ := unstructured.NestedString(object.Object, "spec", "template", "spec", "failureDomain"); zone != "" {
			group.Template.Labels = labels.Merge(labels.Set{corev1.LabelTopologyZone: zone}, group.Template.Labels)
		}
	}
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

// machineTaints returns the taints that Cluster API keeps on a group's nodes. Those that it sets only once are for start-up.
func machineTaints(object *unstructured.Unstructured) (taints []corev1.Taint) {
	listed, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "taints")
	items, _ := listed.([]any)
	for _, item := range items {
		fields, _ := item.(map[string]any)
		text := func(name string) string {
			value, _ := fields[name].(string)
			return value
		}
		if text("key") != "" && text("propagation") != "OnInitialization" {
			taints = append(taints, corev1.Taint{Key: text("key"), Value: text("value"), Effect: corev1.TaintEffect(text("effect"))})
		}
	}
	return taints
}

// replicasOf reads spec.replicas.
func replicasOf(object *unstructured.Unstructured) *int32 {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "replicas")
	return autoscaler.ParseSize(fmt.Sprint(value))
}

// machineOwner is what a node's annotations say of the Cluster API object that it is from.
type machineOwner struct{ namespace, cluster, name string }

// idleMachineGroups returns the groups that may grow and have no node. Only nodes tell which of a management cluster's are this cluster's.
func (a *Autoscalers) idleMachineGroups() map[string]*MachineGroup {
	clusters, busy := sets.New[machineOwner](), sets.New[string]()
	for owner := range a.machineOwners {
		clusters.Insert(machineOwner{namespace: owner.namespace, cluster: owner.cluster})
		deployment := platform.DeploymentOfSet(owner.name)
		for set := range a.machineGroups[owner.name] {
			if set.Cluster == owner.cluster {
				deployment = set.Deployment
			}
		}
		busy.Insert(owner.name, deployment)
	}
	idle := map[string]*MachineGroup{}
	for name, groups := range a.machineGroups {
		for g := range groups {
			ours := clusters.HasAny(machineOwner{namespace: g.Namespace, cluster: g.Cluster}, machineOwner{cluster: g.Cluster})
			if ours && !busy.Has(name) && g.Deployment == "" && g.Min != nil && g.Max != nil && *g.Max > 0 &&
				(idle[name] == nil || g.Kind+g.Namespace < idle[name].Kind+idle[name].Namespace) {
				idle[name] = g
			}
		}
	}
	return idle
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
	c.Autoscalers.groups = nil
	if len(c.Autoscalers.byMachineOwner[name]) > 0 {
		c.groupsChanged() // Its nodes may now count for another deployment.
	}
	for _, node := range c.Autoscalers.byMachineOwner[name].UnsortedList() {
		c.SetNode(node, node)
	}
}
