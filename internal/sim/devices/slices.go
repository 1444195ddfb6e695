package devices

import (
	"cmp"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// sliceCache keeps the slices of the last node that was asked about. Those of all nodes would take too much memory.
type sliceCache struct {
	node   *placement.Node
	slices []*resourcev1.ResourceSlice
	// shared holds those that are not one node's. It is nil until it is made.
	shared []*resourcev1.ResourceSlice
}

// slicesFor returns the slices whose devices a node might reach. A new node has devices like those of the node that it copies.
func (v *Inventory) slicesFor(n *placement.Node) []*resourcev1.ResourceSlice {
	cache := &v.slices
	if cache.node == n {
		return cache.slices
	}
	if cache.shared == nil {
		cache.shared = []*resourcev1.ResourceSlice{}
		for record := range v.DeviceSlices.In("") {
			cache.shared = append(cache.shared, v.decodeSlice(record))
		}
	}
	var own []*resourcev1.ResourceSlice
	for record := range v.DeviceSlices.In(cmp.Or(n.Copies, n.Name)) {
		own = append(own, v.decodeSlice(record))
		v.cluster.Spend(len(record.Encoded) / 4)
	}
	if n.Copies != "" {
		own = copiesFor(n.Name, own)
	} else {
		own = append(own, v.restOfPools(n.Name, own)...)
	}
	cache.node, cache.slices = n, slices.Concat(own, cache.shared)
	return cache.slices
}

type poolID struct{ driver, name string }

func poolOf(slice *resourcev1.ResourceSlice) poolID {
	return poolID{slice.Spec.Driver, slice.Spec.Pool.Name}
}

func countByPool(all []*resourcev1.ResourceSlice) map[poolID]int64 {
	counts := map[poolID]int64{}
	for _, slice := range all {
		counts[poolOf(slice)]++
	}
	return counts
}

// copiesFor moves slices to a new node, in pools of their own.
func copiesFor(node string, originals []*resourcev1.ResourceSlice) []*resourcev1.ResourceSlice {
	counts := countByPool(originals)
	for _, slice := range originals {
		pool := &slice.Spec.Pool
		pool.ResourceSliceCount = min(pool.ResourceSliceCount, counts[poolOf(slice)])
		slice.Spec.NodeName, pool.Name = &node, node+"/"+pool.Name
	}
	return originals
}

// restOfPools returns other nodes' slices in the pools of a node's own. The allocator uses no pool that it sees only a part of.
func (v *Inventory) restOfPools(node string, own []*resourcev1.ResourceSlice) (rest []*resourcev1.ResourceSlice) {
	counts := countByPool(own)
	if !slices.ContainsFunc(own, func(s *resourcev1.ResourceSlice) bool { return counts[poolOf(s)] < s.Spec.Pool.ResourceSliceCount }) {
		return nil
	}
	for record := range v.DeviceSlices.All() {
		v.cluster.Spend(2)
		if record.Namespace != node && record.Namespace != "" && counts[poolID{record.Driver, record.Pool}] > 0 {
			rest = append(rest, v.decodeSlice(record))
			v.cluster.Spend(len(record.Encoded) / 4)
		}
	}
	return rest
}

// decodeSlice adds the taints that rules put on the devices.
func (v *Inventory) decodeSlice(record *model.DeviceSlice) *resourcev1.ResourceSlice {
	slice := record.Decode()
	picks := func(wanted *string, name string) bool { return ptr.Deref(wanted, name) == name }
	for rule := range v.DeviceTaintRules.All() {
		if !picks(rule.Selector.Driver, record.Driver) || !picks(rule.Selector.Pool, record.Pool) {
			continue
		}
		for i := range slice.Spec.Devices {
			if device := &slice.Spec.Devices[i]; picks(rule.Selector.Device, device.Name) {
				device.Taints = append(device.Taints, rule.Taint)
			}
		}
	}
	return slice
}
