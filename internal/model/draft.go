package model

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// A draft is a copy of the model in which a declaration can be tried, so that a dry run changes nothing, not even
// for a moment. It shares what it does not change, so it lasts only as long as the model stays as it is.

// DraftIntent returns a draft in which one ScaleIntent's declaration and fit may be set.
func (c *Cluster) DraftIntent(key types.NamespacedName) *Cluster {
	draft := *c
	draft.changes, draft.fits = noChanges(), map[types.NamespacedName]*Fit{key: c.fits[key]}
	return &draft
}

// DraftFleet returns a draft in which pools and ranges may be declared. It takes a step for each node.
func (c *Cluster) DraftFleet(types.NamespacedName) *Cluster {
	draft := *c
	draft.changes, draft.joined, draft.members = noChanges(), nil, maps.Clone(c.members)
	draft.pools, draft.outbid, draft.selectors = c.pools.clone(), c.outbid.clone(), slices.Clone(c.selectors)
	draft.declaredPools, draft.declaredRanges = maps.Clone(c.declaredPools), maps.Clone(c.declaredRanges)
	draft.clues, draft.byMachineOwner = maps.Clone(c.clues), c.byMachineOwner.clone()
	draft.blocks, draft.blockSizes = c.blocks.Clone(), maps.Clone(c.blockSizes)
	return &draft
}
