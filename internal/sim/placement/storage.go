package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// storage is what a simulation knows about volumes. Claims are looked up only when a question needs them,
// so a cluster's volumes cost nothing to set up, and nothing to the pods that have none.
type storage struct {
	model.Storage
	unread model.Unread
	// pins says where the volumes are that pods placed here have had made or matched. A nil reach is every node.
	pins map[model.Named]*reach
	// users counts the bound pods of each claim. It is nil until a ReadWriteOncePod claim is asked about.
	users map[model.Named]int32
	// shoppers holds the namespaces with an answer that rests on the free volumes or on capacity.
	shoppers sets.Set[string]
	// guessed is set when a count rests on something that only a driver knows, which is then taken at its worst, or with hopeful at its best.
	guessed, hopeful bool

	// These only save work, and are nil until they are needed.
	reaches map[volume.Reach]*reach
	byLabel map[string]map[string][]*Node
	stock   *stock
	typical *[]model.NodeDriver
}

func (s *storage) dropCaches() { s.reaches, s.byLabel, s.stock, s.typical = nil, nil, nil, nil }

// SetStorage gives the cluster its claims and volumes, at first or later. It returns the namespaces and the nodes whose answers a change to claims,
// volumes, capacity or attachments can touch; a change to the rest can touch any. There must be no probe.
func (c *Cluster) SetStorage(next model.Storage, unread model.Unread) (namespaces sets.Set[string], nodes []*Node) {
	s, before := &c.storage, c.storage.Storage
	s.Storage, s.unread = next, unread
	if before == next || len(c.nodes) == 0 {
		return nil, nil
	}
	namespaces = sets.New[string]()
	volumes, stocked := sets.New[string](), before.Capacities != next.Capacities
	for _, v := range before.Volumes.Differences(next.Volumes) {
		volumes.Insert(v.Name)
		stocked = stocked || v.Offer != nil
	}
	if stocked {
		s.stock, namespaces = nil, namespaces.Union(s.shoppers)
	}
	claims, attached := sets.New[model.Named](), sets.New[string]()
	for _, claim := range before.Claims.Differences(next.Claims) {
		claims.Insert(claim.Named)
	}
	if len(volumes) > 0 {
		for claim := range next.Claims.All() {
			if volumes.Has(claim.Volume) {
				claims.Insert(claim.Named)
			}
		}
		for attachment := range next.Attachments.All() {
			if volumes.Has(attachment.Name) {
				attached.Insert(attachment.Namespace)
			}
		}
	}
	owners := sets.New[string]()
	for claim := range claims {
		owners.Insert(claim.Namespace)
	}
	for _, attachment := range before.Attachments.Differences(next.Attachments) {
		attached.Insert(attachment.Namespace)
	}
	all := before.CSINodes != next.CSINodes || before.StorageClasses != next.StorageClasses
	if all {
		s.typical, s.stock = nil, nil
	}
	mountsOne := func(u user) bool {
		return owners.Has(u.Namespace) && slices.ContainsFunc(u.pod().ClaimNames(), func(claim shape.ClaimName) bool {
			return claims.Has(model.Named{Namespace: u.Namespace, Name: claim.Name})
		})
	}
	for _, n := range c.nodes {
		// A node that was never asked about its attachments has had no part in an answer through them.
		if v := n.volumes; v != nil && v.drivers != nil && (all || attached.Has(n.Name) || slices.ContainsFunc(v.users, mountsOne)) {
			v.drivers, v.attached, v.counted = nil, nil, false
			nodes = append(nodes, n)
		}
	}
	return namespaces.Union(owners), nodes
}

// VolumeDoubts lists the unread inputs that could keep a pod off some nodes. Its probe does not heed what they hold.
func (c *Cluster) VolumeDoubts(pod shape.Pod) []string {
	s := &c.storage
	if !pod.HasVolumes() || !s.unread.Lacks("", model.StorageInputs...) {
		return nil
	}
	m := c.mountsOf(pod)
	needed := sets.New[model.Input]()
	for _, claim := range m.claims {
		needed.Insert(claim.unread...)
		if claim.tracked {
			needed.Insert(model.InputCapacities)
		}
	}
	if len(m.drivers) > 0 {
		needed.Insert(model.InputCSINodes, model.InputCSIDrivers)
		if s.CSINodes.Any("") {
			// These tell how much of an attach limit is used, also by other namespaces.
			needed.Insert(model.InputClaims, model.InputVolumes, model.InputAttachments)
		}
	}
	return s.unread.Among("", sets.List(needed)...)
}
