// Package pool derives NodePools.
package pool

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Derive returns the pool of that name, or nil if there is none. Unless it is declared,
// its creation time is that of its oldest node. The work is one step for each member.
func Derive(c *model.Cluster, name string, now time.Time) *v1alpha1.NodePool {
	members, declaration := c.PoolMembers(name), c.Pools.Declared(types.NamespacedName{Name: name})
	pool := &v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	switch {
	case declaration.Value != nil:
		pool = declaration.Value.Object.DeepCopy()
		declared.Mark(pool)
	case len(members) == 0 && !c.PoolNames().Has(name) && declaration.Fault == "":
		return nil
	case len(members) > 0:
		pool.CreationTimestamp = slices.MinFunc(members, func(a, b *model.Member) int { return a.Created.Compare(b.Created.Time) }).Created
	}
	var allocatable, requested, free resources.List
	for _, m := range members {
		allocatable, requested = allocatable.Plus(m.Allocatable), requested.Plus(m.Requested)
		if m.Ready && !m.Unschedulable {
			free = free.Plus(m.Free())
		}
	}

	requested = requested.Within(allocatable)
	status, zeros := &pool.Status, allocatable.Plus(requested).Zeroed()
	status.Allocatable = allocatable.Plus(zeros).ResourceList()
	if !c.Unread().Lacks("", model.InputPods) {
		status.Requested, status.Free = requested.Plus(zeros).ResourceList(), free.Plus(zeros).ResourceList()
	}
	namer := namerOf(members)
	status.Source = sourceOf(c, name, namer)
	if status.Source != nil {
		metav1.SetMetaDataLabel(&pool.ObjectMeta, v1alpha1.LabelPlatform, status.Source.Platform)
	}
	status.Type = pool.Spec.Type
	if status.Type == "" && status.Source != nil && status.Source.Platform == string(platform.OpenYurt) && !c.Unread().Lacks("", model.InputYurtPools) {
		status.Type = c.Pools.YurtType(name)
	}
	if plan := c.PoolPlan(name); plan != nil && !c.Unread().Lacks("", model.InputPods) {
		status.ScaleUp, status.Additions, status.ScaleDown = new(plan.ScaleUp), slices.Clone(plan.Additions), new(plan.ScaleDown)
	}
	bounds := BoundsOf(c, name, members, now)
	status.Size, status.Limits = bounds.Size, bounds.limits()
	var capacityKnown metav1.Condition
	status.Nodes, capacityKnown = count(members)
	status.Conditions = slices.Concat([]metav1.Condition{bounds.Known, capacityKnown}, rollout(c, pool, members), overlap(c, pool, members),
		declared.Readable(cmp.Or(declaration.Fault, c.ScalingState(name).Fault)), condition.InputsRead(c.Unread().Among("", slices.Concat(inputs, podInputs)...)))
	if c.Cloud() != nil {
		status.Conditions = append(status.Conditions, autoscaled(c, name, namer, bounds.Size))
	}
	status.Conditions = append(status.Conditions, condition.CloudReady(c.CloudHealth())...)
	if state := c.ScalingState(name).Value; state != nil {
		status.Actions = state.Actions
	}
	return pool
}

// sourceOf says what named a pool, or returns nil.
func sourceOf(c *model.Cluster, name string, namer *model.Member) *v1alpha1.PoolSource {
	switch {
	case namer.Source != nil:
		return &v1alpha1.PoolSource{Platform: string(namer.Source.Platform), Key: namer.Source.Key}
	case namer.Name != "":
		return nil
	case c.Autoscalers.KarpenterPool(name) != nil:
		return &v1alpha1.PoolSource{Platform: string(platform.Karpenter), Key: platform.KarpenterPool}
	default:
		return nil
	}
}

// inputs lists what a pool's totals, size and plan are from.
var inputs = slices.Concat([]model.Input{model.InputNodes, model.InputPods, model.InputDaemonSets, model.InputBudgets,
	model.InputReplicaSets, model.InputStatefulSets, model.InputJobs, model.InputReplicationControllers}, model.SizeInputs)

// podInputs lists what the plan needs for some pods only.
var podInputs = slices.Concat(model.StorageInputs, model.DeviceInputs, []model.Input{
	model.InputKarpenterClaims, model.InputWebhooks, model.InputPolicies, model.InputPolicyBindings,
})

// namerOf returns the first member whose key takes precedence, which speaks for the pool. members is in order of name. For an empty pool it is blank.
func namerOf(members []*model.Member) *model.Member {
	if len(members) == 0 {
		return &model.Member{Node: &model.Node{}}
	}
	return slices.MinFunc(members, func(a, b *model.Member) int { return cmp.Compare(rank(a), rank(b)) })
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
		zone := cmp.Or(m.Labels[corev1.LabelTopologyZone], m.Labels[corev1.LabelFailureDomainBetaZone])
		if m.Ready {
			counts.Ready++
		} else {
			tally(&counts.NotReadyByZone, zone)
		}
		if m.Unschedulable {
			counts.Unschedulable++
		}
		switch m.CapacityType {
		case platform.Spot:
			spot++
		case platform.Unknown:
			unmarked++
		}
		tally(&counts.ByZone, zone)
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
