// Package pool derives NodePools.
package pool

import (
	"cmp"
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/derive/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/platform"
	"github.com/headroom-dev/headroom/internal/resources"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Derive returns the pool of that name, or nil if there is none. Its creation
// time is that of its oldest node. The work is one step for each member.
func Derive(c *model.Cluster, name string) *v1alpha1.NodePool {
	members := c.PoolMembers(name)
	if len(members) == 0 {
		return nil
	}
	pool := &v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: members[0].Created}}
	// The namer is the member whose key takes precedence. It speaks for the pool.
	namer := members[0]
	var allocatable, requested, free resources.List
	for _, m := range members {
		allocatable, requested = allocatable.Plus(m.Allocatable), requested.Plus(m.Requested)
		if m.Ready && !m.Unschedulable {
			free = free.Plus(m.Free())
		}
		if m.Created.Before(&pool.CreationTimestamp) {
			pool.CreationTimestamp = m.Created
		}
		if cmp.Or(cmp.Compare(rank(m), rank(namer)), cmp.Compare(m.Name, namer.Name)) < 0 {
			namer = m
		}
	}

	status, zeros := &pool.Status, allocatable.Plus(requested).Zeroed()
	status.Allocatable = allocatable.Plus(zeros).ResourceList()
	status.Requested = requested.Plus(zeros).ResourceList()
	status.Free = free.Plus(zeros).ResourceList()
	if source := namer.Source; source != nil {
		status.Source = &v1alpha1.PoolSource{Platform: string(source.Platform), Key: source.Key}
		pool.Labels = map[string]string{v1alpha1.LabelPlatform: status.Source.Platform}
	}
	var sizeKnown, capacityKnown metav1.Condition
	status.Size, sizeKnown = size(c, name, namer)
	status.Nodes, capacityKnown = count(members)
	status.Conditions = []metav1.Condition{sizeKnown, capacityKnown}
	return pool
}

func rank(m *model.Member) int {
	if m.Source == nil {
		return math.MaxInt
	}
	return m.Source.Rank
}

func count(members []*model.Member) (v1alpha1.NodeCounts, metav1.Condition) {
	counts := v1alpha1.NodeCounts{Total: int32(len(members))}
	var spot, unmarked int32
	for _, m := range members {
		if m.Ready {
			counts.Ready++
		}
		if m.Unschedulable {
			counts.Unschedulable++
		}
		switch m.Capacity {
		case platform.Spot:
			spot++
		case platform.Unknown:
			unmarked++
		}
		tally(&counts.ByZone, cmp.Or(m.Labels[corev1.LabelTopologyZone], m.Labels[corev1.LabelFailureDomainBetaZone]))
		tally(&counts.ByInstanceType, cmp.Or(m.Labels[corev1.LabelInstanceTypeStable], m.Labels[corev1.LabelInstanceType]))
		tally(&counts.ByKubeletVersion, m.KubeletVersion)
	}
	if unmarked == 0 || unmarked < counts.Total {
		counts.Spot = &spot
	}
	if unmarked > 0 {
		return counts, condition.False(v1alpha1.ConditionCapacityTypeKnown, "NoCapacityLabel", fmt.Sprintf(
			"%d of %d nodes have no label that says spot or on-demand; set karpenter.sh/capacity-type or your cloud's label to have them counted",
			unmarked, counts.Total))
	}
	return counts, condition.True(v1alpha1.ConditionCapacityTypeKnown, "Labelled", "every node is known to be spot or on-demand")
}

func tally(counts *map[string]int32, key string) {
	if key == "" {
		return
	}
	if *counts == nil {
		*counts = map[string]int32{}
	}
	(*counts)[key]++
}
