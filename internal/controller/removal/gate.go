// Package removal holds the gate that every removal of a machine or a Node must pass, and the taint that comes before one.
package removal

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// Kind says what is to be removed.
type Kind int

const (
	// ToDrain is a node that is about to be tainted. It must pass all but the check that it is empty.
	ToDrain Kind = iota
	// Drained is the machine of a node that has been emptied.
	Drained
	// NeverJoined is machines that did not become nodes, and orders that got no machine.
	NeverJoined
	// Gone is a Node whose machine no longer exists.
	Gone
)

// Request asks to remove something from a pool.
type Request struct {
	Kind Kind
	Pool string
	// Group is blank for Gone, and Node is nil for NeverJoined.
	Group string
	Node  *model.Node
	// Instances and Orders are for NeverJoined.
	Instances []string
	Orders    int32
	// ByCloud is for Gone. It says that the answer is the cloud's own, as whose manager Headroom runs: other autoscalers leave Nodes to that.
	ByCloud bool
}

// Facts is what the gate has read.
type Facts struct {
	// Group is as the provider has it, and Target is its target once it shows the earlier removals.
	Group  provider.Group
	Target int32
	// Node is as the host has it.
	Node *corev1.Node

	// current is set while this replica leads and is in step with the host.
	current bool
	// standDown says why the pool is not Headroom's to change, or is empty.
	standDown string
	hold      model.Hold
	floor     int32
	// poolAtMin is set if the pool's other nodes are fewer than its min.
	poolAtMin bool
	removals  map[string]model.Removal
	// ordering is set while the group has an order whose outcome is not known.
	ordering bool
	// pods counts those that must leave the node first. joined is set if one of the request's instances has a Node.
	pods   int
	joined bool
	gone   bool
}

// Refusal is the gate's reason against a removal, as opposed to a read that failed.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrBusy says that the outcome of an earlier change to the group must be known first.
const ErrBusy Refusal = "an earlier change to its group has not shown yet"

// judge is the gate: it returns why a removal must not happen, or nil.
func judge(r Request, f Facts) error {
	instances := r.Instances
	if r.Node != nil {
		instances = []string{r.Node.ProviderID}
	}
	machines := r.Kind != Gone
	switch {
	case !machines && !f.gone:
		return Refusal("its machine is not known to be gone")
	case !f.current:
		return Refusal("the view that Headroom has of the cluster is not current")
	case f.standDown != "":
		return Refusal(f.standDown)
	case f.hold.StopsShrinking(), f.hold.Reason != "" && r.Kind == NeverJoined:
		return Refusal(f.hold.Message)
	case r.Node != nil && (f.Node.UID != r.Node.UID || f.Node.Spec.ProviderID != r.Node.ProviderID):
		return Refusal("another node has taken its name")
	case !machines:
		return nil
	case slices.ContainsFunc(instances, func(id string) bool { return !f.runs(id) }):
		return Refusal("its group does not list it as running")
	case f.ordering || f.inDoubt():
		return ErrBusy
	case f.Target-int32(len(instances))-r.Orders < f.floor:
		return Refusal(fmt.Sprint("its group must keep ", f.floor))
	case r.Kind == NeverJoined && (f.joined || r.Orders > max(f.Target-f.running(), 0)):
		return Refusal("it has arrived after all")
	case r.Kind != NeverJoined && f.poolAtMin:
		return Refusal("its pool is at its min")
	case r.Kind == ToDrain && tainted(f.Node) && !ours(f.Node):
		return Refusal("another autoscaler is removing it")
	case r.Kind == Drained && (!tainted(f.Node) || !ours(f.Node)):
		return Refusal("someone has taken the taint off")
	case r.Kind == Drained && f.pods > 0:
		return Refusal("it has pods that must leave first")
	default:
		return nil
	}
}

func (f Facts) runs(instance string) bool {
	_, removed := f.removals[instance]
	return !removed && slices.ContainsFunc(f.Group.Instances, func(i provider.Instance) bool { return i.ID == instance && !i.Deleting })
}

func (f Facts) running() (count int32) {
	for _, i := range f.Group.Instances {
		if _, removed := f.removals[i.ID]; !removed && !i.Deleting {
			count++
		}
	}
	return count
}

func (f Facts) inDoubt() bool {
	for _, removal := range f.removals {
		if !removal.Accepted && !Shows(removal, f.Group) {
			return true
		}
	}
	return false
}

// Shows reports whether a group's target has gone down for a removal.
func Shows(removal model.Removal, group provider.Group) bool {
	return removal.From == 0 || group.Target < removal.From
}

// Target returns what a group's target will be once it shows all these removals.
func Target(group provider.Group, removals map[string]model.Removal) int32 {
	target := group.Target
	for _, removal := range removals {
		if !Shows(removal, group) {
			target--
		}
	}
	return max(target, 0)
}

// Floor returns the least target that shrinking may leave a group of a pool with.
func Floor(c *model.Cluster, pool string, group provider.Group) int32 {
	spec, floor := c.Pools.Spec(pool), ptr.Deref(group.Min, 0)
	described := spec.Template != nil && len(spec.Template.Capacity)+len(spec.Template.Allocatable) > 0
	if group.KeepOne && !described && spec.Replicas == nil {
		return max(floor, 1)
	}
	return floor
}
