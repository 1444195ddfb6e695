package scaleup

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/expander"
)

// serves reports whether a pool's autoscaler would grow it for a demand.
func serves(pool *world.Pool, d *world.Demand) bool {
	return (d.Pool == "" || d.Pool == pool.Name) && (!d.Pending || !world.Expendable(d.Pod) || pool.Elastic())
}

// blind reports whether a demand's volumes or devices could not be read. Headroom's own autoscaler orders nothing on a guess.
func (p *planner) blind(d *world.Demand) bool {
	return p.Unread.Lacks(d.Namespace, model.StorageInputs...) && len(p.VolumeDoubts(d.Pod)) > 0 ||
		p.Unread.Lacks(d.Namespace, model.DeviceInputs...) && len(p.DeviceDoubts(d.Pod)) > 0
}

// untroubled leaves out the groups that an autoscaler passes over for now.
func untroubled(offer world.Offer) bool { return offer.Trouble == "" }

// try packs the demands onto new nodes of a pool, largest first, and makes that part of the plan if keep is set.
func (p *planner) try(pool *world.Pool, keep bool) expander.Option {
	option := expander.Option{Pool: pool.Name, Priority: ptr.Deref(pool.Spec.Priority, 0)}
	template := p.Template(pool)
	if !p.stock.CanGrow(pool) || len(template.Variants) == 0 {
		return option
	}
	size := template.Variants[0].Allocatable
	p.sort(func(d world.Demand) float64 {
		return float64(d.Requests.CPU)/float64(size.CPU) + float64(d.Requests.Memory)/float64(max(size.Memory, 1))
	})
	var grown world.Growth
	var cpu, memory, cpuCapacity, memoryCapacity float64
	var status v1alpha1.ScaleUpStatus
	var doubts []string
	allowance, stock, ahead := p.orders, p.stock, p.batches(pool)
	if !keep {
		allowance, stock = p.trials, stock.Clone()
	}
	p.Try(func() bool {
		for i := range p.demands {
			d := &p.demands[i]
			if !serves(pool, d) || pool.Provided != nil && p.blind(d) {
				continue
			}
			if pool.Elastic() {
				grown.Ahead = ahead[d.Nodes.Key].Minus(total(d))
				ahead[d.Nodes.Key] = grown.Ahead
			}
			var placed int64
			p.charge(allowance, d, func(probe *placement.Probe) {
				if placed = probe.Pack(grown.Nodes, d.Count); placed == d.Count || !stock.CanGrow(pool) {
					return
				}
				query := p.Ask(d.Pod, probe)
				outlook := query.SurveyNew(pool)
				placed += stock.Grow(&grown, outlook, untroubled, d.Count-placed)
				if keep && outlook.Added > 0 {
					doubts = slices.Concat(doubts, outlook.Doubts, p.otherChoices(query, outlook))
				}
			})
			option.Pods, cpu, memory = option.Pods+placed, cpu+float64(placed)*float64(d.Requests.CPU), memory+float64(placed)*float64(d.Requests.Memory)
			if keep && placed > 0 {
				d.Count, doubts = d.Count-placed, slices.Concat(doubts, d.NotChecked, p.VolumeDoubts(d.Pod), p.DeviceDoubts(d.Pod))
				if d.Pending {
					status.PendingPods += int32(placed)
				}
			}
		}
		return keep
	})
	for _, variant := range grown.Variants {
		cpuCapacity, memoryCapacity = cpuCapacity+float64(variant.Capacity.CPU), memoryCapacity+float64(variant.Capacity.Memory)
	}
	option.Nodes, option.Waste = int64(len(grown.Nodes)), 2-cpu/max(cpuCapacity, 1)-memory/max(memoryCapacity, 1)
	if declared := pool.Spec.Template; declared != nil && declared.Price != nil {
		option.Price = new(declared.Price.AsApproximateFloat64())
	}
	if keep {
		status.NodesNeeded = int32(option.Nodes)
		p.ByPool[pool.Name], p.Additions[pool.Name] = p.qualify(status, pool, doubts), additions(grown.Variants)
		p.dropMet()
	}
	return option
}

// batches adds up the demands that Karpenter would launch machines for together: those with the same rules about nodes.
func (p *planner) batches(pool *world.Pool) map[string]resources.List {
	batches := map[string]resources.List{}
	for i := range p.demands {
		if d := &p.demands[i]; pool.Elastic() && serves(pool, d) {
			batches[d.Nodes.Key] = batches[d.Nodes.Key].Plus(total(d))
		}
	}
	return batches
}

func total(d *world.Demand) resources.List {
	return resources.List{CPU: resources.Times(d.Requests.CPU, d.Count), Memory: resources.Times(d.Requests.Memory, d.Count)}
}

// otherChoices lists what Karpenter may launch for some pods in place of the nodes that the plan has for them.
func (p *planner) otherChoices(query *world.Query, chosen *world.Outlook) (doubts []string) {
	if !chosen.Elastic() {
		return nil
	}
	if chosen.HasChoiceOfSize() {
		doubts = append(doubts, "which instance types Karpenter picks, as it goes by price")
	}
	for _, other := range p.Pools {
		if other.Elastic() && other.Weight() > chosen.Weight() {
			if outlook := query.SurveyNew(other); len(outlook.Offers) == 0 && p.stock.Unknown(outlook, p.stock.Most(outlook)) != "" {
				doubts = append(doubts, "pool "+other.Name+", which Karpenter tries first")
			}
		}
	}
	return doubts
}

func additions(variants []*world.Variant) (list []v1alpha1.PoolAddition) {
	counts := map[v1alpha1.PoolAddition]int32{}
	for _, v := range variants {
		kind := v1alpha1.PoolAddition{Zone: v.Labels[corev1.LabelTopologyZone], InstanceType: v.Labels[corev1.LabelInstanceTypeStable]}
		if v.Group != nil {
			kind.Group = v.Group.Name
		}
		counts[kind]++
	}
	for _, kind := range slices.SortedFunc(maps.Keys(counts), func(a, b v1alpha1.PoolAddition) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.InstanceType, b.InstanceType))
	}) {
		kind.Nodes = counts[kind]
		list = append(list, kind)
	}
	return list
}
