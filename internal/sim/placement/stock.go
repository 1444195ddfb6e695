package placement

import (
	"slices"

	"github.com/headroom-dev/headroom/internal/model"
)

// stock is the storage that claims can still get.
type stock struct {
	defaultClass *model.StorageClass
	byClass      map[string]*classStock
	// reserved holds the volumes that wait for one claim.
	reserved map[model.Named]*model.Volume
}

type classStock struct{ volumes, capacities bins }

// bin is some free volumes that are alike, or the capacity from which a driver makes them.
type bin struct {
	reach *reach
	// left counts volumes if there is an offer, and else the bytes that remain of the capacity.
	left     int64
	offer    *model.Offer
	capacity *model.StorageCapacity
}

// bins finds those that a node can reach without a look at the others, as each node may have its own.
type bins struct {
	all, unanchored []*bin
	anchored        map[label][]*bin
	keys            []string
}

func (b *bins) add(added *bin) {
	b.all = append(b.all, added)
	if added.reach == nil || added.reach.anchors == nil {
		b.unanchored = append(b.unanchored, added)
		return
	}
	if b.anchored == nil {
		b.anchored = map[label][]*bin{}
	}
	for _, anchor := range added.reach.anchors {
		b.anchored[anchor] = append(b.anchored[anchor], added)
		if !slices.Contains(b.keys, anchor.key) {
			b.keys = append(b.keys, anchor.key)
		}
	}
}

// at returns the bins that a node with some labels can reach.
func (b *bins) at(labels map[string]string) (found []*bin) {
	try := func(candidates []*bin) {
		for _, candidate := range candidates {
			if candidate.reach.includes(labels) && (len(b.keys) < 2 || !slices.Contains(found, candidate)) {
				found = append(found, candidate)
			}
		}
	}
	try(b.unanchored)
	for _, key := range b.keys {
		if value, labelled := labels[key]; labelled {
			try(b.anchored[label{key, value}])
		}
	}
	return found
}

var noStock classStock

func (s *stock) of(class string) *classStock {
	if known := s.byClass[class]; known != nil {
		return known
	}
	return &noStock
}

func (c *Cluster) stock() *stock {
	s := &c.storage
	if s.stock != nil {
		return s.stock
	}
	s.stock = &stock{defaultClass: s.DefaultStorageClass(), byClass: map[string]*classStock{}, reserved: map[model.Named]*model.Volume{}}
	of := func(class string) *classStock {
		if s.stock.byClass[class] == nil {
			s.stock.byClass[class] = &classStock{}
		}
		return s.stock.byClass[class]
	}
	alike := map[*model.VolumeKind]*bin{}
	for v := range s.Volumes.All() {
		switch {
		case v.Offer == nil:
		case v.Reserved != nil:
			s.stock.reserved[*v.Reserved] = v
		case alike[v.VolumeKind] != nil:
			alike[v.VolumeKind].left++
		default:
			alike[v.VolumeKind] = &bin{reach: c.reachOf(v.Reach), left: 1, offer: v.Offer}
			of(v.Offer.Class).volumes.add(alike[v.VolumeKind])
		}
	}
	for capacity := range s.Capacities.All() {
		of(capacity.Class).capacities.add(&bin{reach: c.reachOf(capacity.Reach), left: capacity.Bytes, capacity: capacity})
	}
	return s.stock
}

// capacitiesAt returns a class's capacity for a node. A new one has disks of its own, with as much room as those of the member that it copies.
func (c *Cluster) capacitiesAt(n *Node, class string) []*bin {
	all := &c.stock().of(class).capacities
	found := all.at(n.site())
	if !n.trial || n.Copies == "" {
		return found
	}
	c.Spend(len(n.Labels))
	v := n.storage()
	for _, original := range all.at(n.labelsAs(n.Copies)) {
		if slices.Contains(found, original) {
			continue
		}
		if v.disks == nil {
			v.disks = map[*bin]*bin{}
		}
		if v.disks[original] == nil {
			v.disks[original] = &bin{left: original.capacity.Bytes, capacity: original.capacity}
		}
		found = append(found, v.disks[original])
	}
	return found
}

// accepts reports whether a bin has a free volume that the claim can be bound to.
func (c *claim) accepts(b *bin) bool {
	return b.left > 0 && b.offer.Serves(c.request) && c.selector.Matches(b.offer.Labels)
}

// draw is what one claim takes. Its bin is nil for a volume that is made from no known capacity.
type draw struct {
	*claim
	bin    *bin
	amount int64
}

// source finds a claim's volume on a node: the smallest free one that serves it, or else a new one.
func (c *Cluster) source(k *claim, n *Node) (draw, Rule) {
	var smallest *bin
	if k.node != "" && k.node != n.Name {
		return draw{}, VolumeBinding
	} else if k.node == "" {
		near := c.stock().of(k.request.Class).volumes.at(n.site())
		c.Spend(1 + matchSteps*len(near))
		for _, b := range near {
			if (smallest == nil || b.offer.Bytes < smallest.offer.Bytes) && k.accepts(b) {
				smallest = b
			}
		}
	}
	s := &c.storage
	switch {
	case smallest != nil:
		return draw{k, smallest, 1}, ""
	case !k.provisioned() || !c.reachOf(k.class.Allowed).includes(n.site()):
		return draw{}, VolumeBinding
	case !k.tracked || s.unread.Lacks("", model.InputCapacities):
		return draw{claim: k}, ""
	}
	near, size := c.capacitiesAt(n, k.request.Class), k.request.Bytes
	c.Spend(len(near))
	for _, b := range near {
		if b.capacity.Largest < size {
			continue
		}
		// The scheduler compares each claim with what the driver last published. Whether that falls as volumes are made is up to the driver.
		s.guessed = true
		if s.hopeful {
			return draw{claim: k}, ""
		} else if b.left >= size || b.left == b.capacity.Bytes {
			return draw{k, b, size}, ""
		}
	}
	return draw{}, StorageCapacity
}

// Reserved returns the names of a namespace's claims for which a volume waits, whether or not they exist.
func (c *Cluster) Reserved(namespace string) (names []string) {
	for claim := range c.stock().reserved {
		if claim.Namespace == namespace {
			names = append(names, claim.Name)
		}
	}
	return names
}
