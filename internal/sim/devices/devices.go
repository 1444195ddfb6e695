// Package devices gives devices to the pods in a simulation, with the scheduler's own allocator.
//
// The devices of pods that exist are those of their claims. A pod that is placed in a Try is given
// devices until that is taken back, and one that is taken off its node gives its own up.
package devices

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// Inventory knows which devices are taken. It reads nothing until a pod claims one. It is not safe for concurrent use.
type Inventory struct {
	model.Devices
	cluster *placement.Cluster
	podsOn  func(node string) []*model.Pod

	// taken and owned are made by load. owned holds the allocations that go with a pod.
	taken structured.AllocatedState
	owned map[model.Named][]*model.DeviceAllocation
	// holders is by node and shape, and has an item for each pod.
	holders map[seat][]holding
	shared  map[model.Named]*sharedClaim
	demands map[*shape.Spec]*demand
	slices  sliceCache
	// changes counts, by node, what has been taken or given up and not yet undone. Those of all nodes are under nil.
	changes map[*placement.Node]int
}

type seat struct {
	node *placement.Node
	spec *shape.Spec
}

// holding is the allocations that go with one pod.
type holding []*model.DeviceAllocation

// New returns the inventory for a simulation. podsOn gives the pods that a real node has.
func New(devices model.Devices, cluster *placement.Cluster, podsOn func(node string) []*model.Pod) *Inventory {
	return &Inventory{Devices: devices, cluster: cluster, podsOn: podsOn}
}

// load is no one question's work, so it is not metered.
func (v *Inventory) load() {
	if v.owned != nil {
		return
	}
	v.taken = structured.AllocatedState{
		AllocatedDevices: sets.New[structured.DeviceID](), AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
		AggregatedCapacity: structured.NewConsumedCapacityCollection(),
	}
	v.owned, v.holders, v.changes = map[model.Named][]*model.DeviceAllocation{}, map[seat][]holding{}, map[*placement.Node]int{}
	v.shared, v.demands = map[model.Named]*sharedClaim{}, map[*shape.Spec]*demand{}
	for claim := range v.DeviceClaims.All() {
		if claim.Allocation == nil {
			continue
		}
		v.mark(claim.Allocation, true)
		if claim.Pod != "" {
			pod := model.Named{Namespace: claim.Namespace, Name: claim.Pod}
			v.owned[pod] = append(v.owned[pod], claim.Allocation)
		}
	}
}

// mark notes an allocation's devices as taken, or as free.
func (v *Inventory) mark(allocation *model.DeviceAllocation, taken bool) {
	for _, held := range allocation.Held {
		device := structured.MakeDeviceID(held.Driver, held.Pool, held.Device)
		if held.Share == "" {
			include(v.taken.AllocatedDevices, device, taken)
			continue
		}
		include(v.taken.AllocatedSharedDeviceIDs, structured.MakeSharedDeviceID(device, new(types.UID(held.Share))), taken)
		if consumed := structured.NewDeviceConsumedCapacity(device, held.Consumed); taken {
			v.taken.AggregatedCapacity.Insert(consumed)
		} else {
			v.taken.AggregatedCapacity.Remove(consumed)
		}
	}
}

func include[T comparable](set sets.Set[T], item T, in bool) {
	if in {
		set.Insert(item)
	} else {
		set.Delete(item)
	}
}

// change is mark, for as long as the Try under way holds.
func (v *Inventory) change(n *placement.Node, allocation *model.DeviceAllocation, taken bool) {
	v.mark(allocation, taken)
	v.note(n)
	v.cluster.OnUndo(func() { v.mark(allocation, !taken) })
}

// note counts a change on a node.
func (v *Inventory) note(n *placement.Node) {
	v.changes[n]++
	v.changes[nil]++
	v.cluster.OnUndo(func() {
		v.changes[nil]--
		v.changes[n]--
		if v.changes[n] == 0 {
			delete(v.changes, n)
		}
	})
}

// holdings returns what each pod of a shape holds on a node.
func (v *Inventory) holdings(at seat) []holding {
	if changed, ok := v.holders[at]; ok {
		return changed
	}
	var found []holding
	for _, pod := range v.podsOn(at.node.Name) {
		if pod.Spec == at.spec {
			found = append(found, v.owned[model.Named{Namespace: pod.Namespace, Name: pod.Name}])
		}
	}
	return found
}

func (v *Inventory) setHoldings(at seat, now []holding) {
	before, changed := v.holders[at]
	v.holders[at] = now
	v.cluster.OnUndo(func() {
		if changed {
			v.holders[at] = before
		} else {
			delete(v.holders, at)
		}
	})
}
