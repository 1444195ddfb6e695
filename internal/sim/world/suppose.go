package world

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// editPool has change work on a copy of a pool, which must exist, and of its spec.
func editPool(name string, change func(*Pool)) Edit {
	return func(s *Snapshot) {
		before := s.Pool(name)
		pool := *before
		pool.Spec, s.Pools = new(*before.Spec), slices.Clone(s.Pools)
		change(&pool)
		s.Pools[slices.Index(s.Pools, before)] = &pool
	}
}

// SetMax supposes that a pool can have so many nodes, in whichever of its groups they are needed.
func SetMax(name string, most int32) Edit {
	return editPool(name, func(p *Pool) {
		p.Size.Max, p.Spec.MaxSize, p.Spec.Replicas = &most, nil, nil
		p.MaxIn = cmp.Or(p.OwnerMaxIn, p.MaxIn, "spec.maxSize")
		p.Fixed, p.Endless, p.Unverified, p.SizeUnread, p.OwnerMax = false, false, false, false, nil
		p.Known = condition.True(v1alpha1.ConditionSizeKnown, "Supposed", "from the question")
		p.Groups = slices.Clone(p.Groups)
		for i := range p.Groups {
			p.Groups[i].Max = nil
		}
		if p.Karpenter != nil {
			p.setLimits(func(limits karpenter.Amounts) { delete(limits, karpenter.Nodes) })
		}
	})
}

// SetLimits supposes that a pool of Karpenter's has other limits on some resources.
func SetLimits(name string, limits corev1.ResourceList) Edit {
	return editPool(name, func(p *Pool) {
		p.setLimits(func(amounts karpenter.Amounts) {
			for name, limit := range limits {
				amounts[name] = resources.Count(name, limit)
			}
		})
	})
}

func (p *Pool) setLimits(change func(karpenter.Amounts)) {
	p.Karpenter = new(*p.Karpenter)
	limits, sum := karpenter.Amounts{}, karpenter.Amounts{}
	maps.Copy(limits, p.Karpenter.Limits)
	change(limits)
	p.Karpenter.Limits = limits
	for _, m := range p.Members {
		p.Karpenter.Count(sum, m.Capacity, m.Allocatable)
	}
	used := karpenter.Amounts{}
	for name := range limits {
		used[name] = max(p.Used[name], sum[name])
	}
	p.Used = used
}

// SetTemplate supposes that a pool's new nodes are of another size. The labels and taints that it declares today stay.
func SetTemplate(name string, template *v1alpha1.NodeTemplate) Edit {
	return editPool(name, func(p *Pool) {
		declared := cmp.Or(p.Spec.Template, &v1alpha1.NodeTemplate{})
		p.Spec.Template = new(*template)
		p.Spec.Template.Labels, p.Spec.Template.Taints = labels.Merge(declared.Labels, template.Labels), slices.Concat(declared.Taints, template.Taints)
	})
}
