package externalgrpc

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/pkg/provider"
	"github.com/headroom-dev/headroom/pkg/provider/externalgrpc/internal/wire"
)

// sightingLife is how long an instance is remembered after it was last listed.
const sightingLife = 24 * time.Hour

// sightings holds when each instance was last listed.
type sightings struct {
	clock clock.RealClock
	mu    sync.Mutex
	last  map[string]time.Time
}

func (s *sightings) note(instances []provider.Instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last == nil {
		s.last = map[string]time.Time{}
	}
	now := s.clock.Now()
	for _, instance := range instances {
		s.last[instance.ID] = now
	}
}

func (s *sightings) has(instance string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.last[instance].IsZero()
}

func (s *sightings) forgetOld() {
	s.mu.Lock()
	defer s.mu.Unlock()
	oldest := s.clock.Now().Add(-sightingLife)
	maps.DeleteFunc(s.last, func(_ string, last time.Time) bool { return last.Before(oldest) })
}

// GroupOf implements provider.Locator.
func (c *cloud) GroupOf(ctx context.Context, node *corev1.Node) (string, error) {
	var owner wire.GroupResponse
	if err := c.call(ctx, "NodeGroupForNode", &wire.NodeRequest{Node: onWire(node)}, &owner); err != nil {
		return "", err
	}
	if owner.GetNodeGroup().GetId() == "" {
		return "", provider.ErrUnmanaged
	}
	return owner.NodeGroup.Id, nil
}

// Exists goes by the group's list, as the protocol has no call for it. Nor does it promise
// that an instance's ID is its node's providerID, so only an ID that was listed once can be missed.
func (c *cloud) Exists(ctx context.Context, node *corev1.Node) (bool, error) {
	id, err := c.GroupOf(ctx, node)
	if err != nil {
		return false, err
	}
	listedBefore := c.listed.has(node.Spec.ProviderID)
	group, err := c.Reread(ctx, id)
	switch {
	case err != nil:
		return false, err
	case slices.ContainsFunc(group.Instances, func(i provider.Instance) bool { return i.ID == node.Spec.ProviderID }):
		return true, nil
	case !listedBefore:
		return false, provider.ErrNeverListed
	default:
		return false, nil
	}
}
