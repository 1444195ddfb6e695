package clusterapi

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/provider"
)

const (
	reasonPaused = "Paused"
	reasonUnread = "Unread"
	reasonTheirs = "SizedByAnother"
)

// group is a MachineDeployment or a MachinePool, with what belongs to it.
type group struct {
	provider.Group
	object *object
	// cluster may be nil.
	cluster *object
	sets    []*object
	// machines is in the order of Instances. A MachinePool may have more instances than machines.
	machines []*object
}

func (inv inventory) group(o *object) *group {
	foreign := func(other *object) bool { return !other.belongsTo(o) }
	g := &group{
		object: o, sets: slices.DeleteFunc(slices.Clone(inv.sets), foreign), machines: slices.DeleteFunc(slices.Clone(inv.machines), foreign),
		Group: provider.Group{ID: o.id(), Pool: o.Name, Target: o.Spec.Replicas,
			Min: autoscaler.ParseSize(o.Annotations[platform.ClusterAPIMinSize]), Max: autoscaler.ParseSize(o.Annotations[platform.ClusterAPIMaxSize])},
	}
	if len(inv.clusters) > 0 {
		g.cluster = inv.clusters[0]
	}
	g.Instances = g.instances()
	g.Hold = cmp.Or(g.pause(), g.otherOwner(), unread(inv.doubt), g.rollout(), g.wrongMachineMayGo())
	return g
}

func (g *group) instances() (instances []provider.Instance) {
	surplus, listed := -g.Target, sets.New[string]()
	for _, m := range g.machines {
		if m.DeletionTimestamp == nil {
			surplus++
		}
	}
	for _, m := range g.machines {
		name := "machine://" + m.key().String()
		instance := provider.Instance{ID: cmp.Or(m.Spec.ProviderID, name), Name: name, Joined: m.joined(), Deleting: m.DeletionTimestamp != nil}
		// Marked machines go in order of name, and only as far as the replicas have been lowered.
		if !instance.Deleting && m.has(deleteAnnotation) && surplus > 0 {
			instance.Deleting, surplus = true, surplus-1
		}
		if m.Status.Phase == "Failed" {
			instance.Error = "Machine " + m.Name + " has failed"
		}
		instances = append(instances, instance)
		listed.Insert(instance.ID)
	}
	for _, id := range g.object.Spec.ProviderIDList {
		if !listed.Has(id) {
			instances = append(instances, provider.Instance{ID: id})
		}
	}
	return instances
}

func standDown(reason, format string, args ...any) provider.Hold {
	return provider.Hold{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func onlyGrow(reason, format string, args ...any) provider.Hold {
	return provider.Hold{Reason: reason, Message: fmt.Sprintf(format, args...), MayGrow: true}
}

// pause finds what keeps Cluster API from acting. clusterctl move sets that, and then deletes the objects while the machines run on.
func (g *group) pause() provider.Hold {
	for _, o := range slices.Concat([]*object{g.cluster, g.object}, g.sets) {
		switch {
		case o == nil:
		case o.paused():
			return standDown(reasonPaused, "the %s %s is paused", o.Kind, o.Name)
		case o.DeletionTimestamp != nil && o.Kind != setKind.Kind:
			return standDown("Deleting", "the %s %s is being deleted", o.Kind, o.Name)
		}
	}
	return provider.Hold{}
}

// otherOwner finds whoever would write the replicas back.
func (g *group) otherOwner() provider.Hold {
	o := g.object
	if o.has(managedAnnotation) && o.Annotations[managedAnnotation] != "false" {
		return standDown(reasonTheirs, "its annotation %s says that another sets its replicas", managedAnnotation)
	}
	if _, owned := o.Labels[topologyPrefix+"owned"]; !owned && !o.sizedByTopology {
		return provider.Hold{}
	}
	var workers []worker
	name := o.Labels[topologyPrefix+"deployment-name"]
	if g.cluster != nil && g.cluster.Spec.Topology != nil {
		workers = g.cluster.Spec.Topology.Workers.MachineDeployments
		if o.Kind == poolKind.Kind {
			workers, name = g.cluster.Spec.Topology.Workers.MachinePools, o.Labels[topologyPrefix+"pool-name"]
		}
	}
	switch i := slices.IndexFunc(workers, func(w worker) bool { return w.Name == name }); {
	case o.sizedByTopology || i >= 0 && workers[i].Replicas != nil:
		return standDown(reasonTheirs, "the topology of Cluster %s sets its replicas; remove them from spec.topology.workers", o.Spec.ClusterName)
	case i < 0:
		return standDown(reasonTheirs, "the topology of Cluster %s owns it, and its entry there could not be read", o.Spec.ClusterName)
	default:
		return provider.Hold{}
	}
}

func unread(doubt error) provider.Hold {
	if doubt == nil {
		return provider.Hold{}
	}
	return onlyGrow(reasonUnread, "a pause or a rollout would go unseen; grant the role headroom:clusterapi-provider of this release (%.200s)", doubt)
}

// rollout matters because a machine's mark counts only within its MachineSet, and in a rollout another set may be the one to shrink.
func (g *group) rollout() provider.Hold {
	revision := func(o *object) int {
		number, _ := strconv.Atoi(o.Annotations[revisionAnnotation]) // Without one, all are alike.
		return number
	}
	latest, inUse := revision(g.object), sets.New[string]()
	for _, set := range g.sets {
		latest = max(latest, revision(set))
	}
	rolling := g.object.is("RollingOut")
	for _, set := range g.sets {
		if set.Spec.Replicas > 0 || set.Status.Replicas > 0 {
			inUse.Insert(set.Name)
			// The templates show a rollout that Cluster API has yet to begin.
			ours, theirs := g.object.Spec.Template, set.Spec.Template
			outdated := ours != nil && theirs != nil && theirs.Spec.InfrastructureRef.Name != "" && !ours.Spec.makesTheSameAs(theirs.Spec.blueprint)
			rolling = rolling || outdated || revision(set) > 0 && revision(set) < latest
		}
	}
	for _, m := range g.machines {
		if set := m.Labels[setLabel]; m.DeletionTimestamp == nil && set != "" && len(g.sets) == 0 {
			inUse.Insert(set)
		}
	}
	if rolling || inUse.Len() > 1 {
		return onlyGrow("RollingOut", "it is rolling out, so Cluster API might delete another machine than the one that is meant")
	}
	return provider.Hold{}
}

func (b blueprint) makesTheSameAs(other blueprint) bool {
	// A reference's version changes with no rollout.
	b.InfrastructureRef.APIVersion, other.InfrastructureRef.APIVersion = "", ""
	return b == other
}

// wrongMachineMayGo finds the other reasons why lower replicas might not remove just the machine that is meant.
func (g *group) wrongMachineMayGo() provider.Hold {
	if len(g.Instances) > len(g.machines) {
		return onlyGrow("NoMachines", "it has instances with no Machine object, so a particular one cannot be removed")
	}
	if g.object.has(platform.ClusterAPIMinSize) && g.Min == nil {
		return onlyGrow("NoBounds", "set its annotation %s to a whole number", platform.ClusterAPIMinSize)
	}
	for i, m := range g.machines {
		switch {
		case g.Instances[i].Deleting:
		case m.has(pausedAnnotation):
			return onlyGrow(reasonPaused, "the Machine %s is paused", m.Name)
		case m.has(deleteAnnotation) && m.Annotations[deleteAnnotation] != ourMark:
			return onlyGrow("MachineMarked", "the Machine %s would go first; delete it, or remove its annotation %s", m.Name, deleteAnnotation)
		}
	}
	return provider.Hold{}
}
