package pool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func ofKarpenter(c *model.Cluster, name string, namer *model.Member) bool {
	return namer.Source != nil && namer.Source.Platform == platform.Karpenter || namer.Labels[platform.KarpenterPool] == name ||
		namer.Name == "" && c.Autoscalers.KarpenterPool(name) != nil
}

func karpenterBounds(c *model.Cluster, name string, members []*model.Member) Bounds {
	pool, theirs := c.Autoscalers.KarpenterPool(name), " of Karpenter's NodePool "+name
	switch {
	case pool == nil:
		return unknownBounds("KarpenterPoolNotFound",
			fmt.Sprintf("Karpenter labelled these nodes, but its NodePool %s was not found; check that it exists and that Headroom may list it", name))
	case pool.Fault != "":
		return unknownBounds("UnreadableNodePool", "check the fields"+theirs+": "+pool.Fault)
	}
	b := Bounds{Karpenter: pool, Owner: "Karpenter", Size: &v1alpha1.PoolSize{Min: new(int32(0)), Max: pool.MaxNodes()}, MaxIn: "spec.limits.nodes" + theirs}
	b.countMachines(c, members)
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(pool.Limits)) {
		keys = append(keys, "spec.limits."+string(key))
	}
	switch {
	case pool.Replicas != nil:
		if b.Size.Max == nil || *pool.Replicas <= *b.Size.Max {
			b.Size.Max, b.MaxIn = pool.Replicas, "spec.replicas"+theirs
		}
		b.Size.Min, b.Size.Target, b.Known = b.Size.Max, b.Size.Max, condition.True(sizeKnown, "Karpenter", "fixed by "+b.MaxIn)
	case b.Size.Max != nil:
		b.Known = condition.True(sizeKnown, "Karpenter", "from "+strings.Join(keys, ", ")+theirs)
	case len(keys) > 0:
		b.Endless, b.Known = true, condition.False(sizeKnown, "NoNodeLimit",
			"no number of nodes stops the pool, but "+strings.Join(keys, ", ")+theirs+" does; see status.limits")
	default:
		b.Endless, b.Known = true, condition.False(sizeKnown, "NoNodeLimit", "Karpenter's NodePool "+name+" has no spec.limits, so it grows without bound")
	}
	return b
}

// countMachines finds what counts against the limits. Karpenter's own sum is up to five seconds old, and covers nodes in other pools, so the larger holds.
func (b *Bounds) countMachines(c *model.Cluster, members []*model.Member) {
	pool, sum := b.Karpenter, karpenter.Amounts{}
	claims, byID := c.Autoscalers.KarpenterClaims(pool.Name), map[string]string{}
	for _, m := range members {
		if !m.Terminating {
			pool.Count(sum, m.Capacity, m.Allocatable)
		}
		if len(claims) > 0 && m.ProviderID != "" {
			byID[m.ProviderID] = m.Name
		}
	}
	for _, claim := range claims {
		// A node joins a moment before Karpenter notes that in its claim.
		if node := byID[claim.ProviderID]; node != "" && claim.Node == "" {
			joined := *claim
			joined.Node, claim = node, &joined
		}
		if claim.Node == "" {
			pool.Count(sum, claim.Capacity, claim.Allocatable)
		}
		b.Claims = append(b.Claims, claim)
	}
	if pool.Used[karpenter.Nodes] > sum[karpenter.Nodes] {
		b.ClaimsUnread = c.Unread().Among("", model.InputKarpenterClaims)
	}
	b.Used = karpenter.Amounts{}
	for key := range pool.Limits {
		b.Used[key] = max(sum[key], pool.Used[key])
	}
}

// limits returns status.limits.
func (b *Bounds) limits() (limits []v1alpha1.PoolLimit) {
	for _, key := range slices.Sorted(maps.Keys(b.Used)) {
		limits = append(limits, b.Limit(key))
	}
	return limits
}

// Limit returns one of Karpenter's limits.
func (b *Bounds) Limit(key corev1.ResourceName) v1alpha1.PoolLimit {
	return v1alpha1.PoolLimit{Resource: key, Limit: *resources.Quantity(key, b.Karpenter.Limits[key]), Used: *resources.Quantity(key, b.Used[key])}
}
