package model

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// A draft is a copy of the model in which a declaration can be tried, so that a dry run changes nothing, not even
// for a moment. It shares what it does not change, so it lasts only as long as the model stays as it is.

// DraftScaling returns a draft in which one ScaleIntent or ScaleEvent may be declared, with what is worked out for it.
func (c *Cluster) DraftScaling(key types.NamespacedName) *Cluster {
	draft := *c
	draft.changes, draft.fits, draft.findings = noChanges(), maps.Clone(c.fits), map[types.NamespacedName]Findings{key: c.findings[key]}
	return &draft
}

// DraftFleet returns a draft in which pools and ranges may be declared. It takes a step for each node.
func (c *Cluster) DraftFleet(types.NamespacedName) *Cluster {
	draft := *c
	draft.changes, draft.joined, draft.members = noChanges(), nil, maps.Clone(c.members)
	draft.Pools.pools, draft.Pools.outbid, draft.Pools.selectors = c.Pools.pools.clone(), c.Pools.outbid.clone(), slices.Clone(c.Pools.selectors)
	draft.Pools.declaredPools, draft.Network.declaredRanges = maps.Clone(c.Pools.declaredPools), maps.Clone(c.Network.declaredRanges)
	draft.Autoscalers.clues, draft.Autoscalers.byMachineOwner = maps.Clone(c.Autoscalers.clues), c.Autoscalers.byMachineOwner.clone()
	draft.Autoscalers.machineOwners = maps.Clone(c.Autoscalers.machineOwners)
	draft.Network.blocks, draft.Network.blockSizes = c.Network.blocks.Clone(), maps.Clone(c.Network.blockSizes)
	return &draft
}
