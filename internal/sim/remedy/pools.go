package remedy

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	maxSize = "maxSize"
	ownSpec = "the pool's spec"
)

// poolRemedies words the lifts of one pool.
type poolRemedies struct {
	sim *world.Simulation
	*world.Pool
	relief *fit.Relief
	prices Prices
}

func (p poolRemedies) list(knobs []world.Knob) (remedies []v1alpha1.Remedy) {
	var byGroups int64
	// Several of a pool's bounds may stand in the way of the same nodes, which are priced once.
	var whole []world.Taken
	wholeAt := -1
	for _, knob := range knobs {
		if knob.Pool != p.Pool {
			continue
		}
		extra := p.relief.Extra[knob]
		allowed := p.allowedBy(knob, extra)
		if knob.Group != nil {
			remedy := p.ofGroup(knob, extra)
			remedy.AddedCost = p.prices.OfNew(allowed)
			remedies, byGroups = append(remedies, remedy), byGroups+extra
			continue
		}
		if wholeAt < 0 || countNodes(allowed) > countNodes(whole) {
			whole, wholeAt = allowed, len(remedies)
		}
		switch {
		case knob.Resource != "":
			remedies = append(remedies, p.ofLimit(knob.Resource, extra))
		case p.Fixed:
			remedies = append(remedies, p.ofFixed(extra, allowed))
		default:
			remedies = append(remedies, p.ofMax(extra)...)
		}
	}
	if wholeAt >= 0 && (byGroups == 0 || !p.MaxDeclared()) {
		remedies[wholeAt].AddedCost = p.prices.OfNew(whole)
	}
	if !p.MaxDeclared() && p.Size.Max != nil {
		remedies = append(remedies, p.ofIdleSpec(int64(*p.Size.Max)+byGroups+p.relief.Extra[world.Knob{Pool: p.Pool}])...)
	}
	return remedies
}

func (p poolRemedies) raise(field string, from, to int64, setIn, where string) v1alpha1.Remedy {
	return v1alpha1.Remedy{Kind: v1alpha1.RemedyNodePool, Name: p.Name, Field: field, From: number(from), To: number(to), SetIn: setIn,
		Message: fmt.Sprintf("raise the max of pool %s from %d to %d nodes, in %s", p.Name, from, to, where)}
}

// ofMax also raises the autoscaler's max, where a declared one hides it.
func (p poolRemedies) ofMax(extra int64) []v1alpha1.Remedy {
	from := int64(ptr.Deref(p.Size.Max, 0))
	if !p.MaxDeclared() {
		return []v1alpha1.Remedy{p.raise(maxSize, from, from+extra, p.Owner, p.MaxIn)}
	}
	remedies := []v1alpha1.Remedy{p.raise(maxSize, from, from+extra, ownSpec, p.MaxIn+" of its NodePool")}
	if p.OwnerMax != nil && int64(*p.OwnerMax) < from+extra && !p.Split() {
		remedies = append(remedies, p.raise(maxSize, int64(*p.OwnerMax), from+extra, p.Owner, p.OwnerMaxIn))
	}
	return remedies
}

// ofIdleSpec raises a declared max that is above the autoscaler's today, but would be below it.
func (p poolRemedies) ofIdleSpec(to int64) []v1alpha1.Remedy {
	declared, where := p.Spec.MaxSize, "spec.maxSize"
	if p.Spec.Replicas != nil {
		declared, where = p.Spec.Replicas, "spec.replicas"
	}
	if declared == nil || int64(*declared) >= to {
		return nil
	}
	return []v1alpha1.Remedy{p.raise(maxSize, int64(*declared), to, ownSpec, where+" of its NodePool")}
}

func (p poolRemedies) ofGroup(knob world.Knob, extra int64) v1alpha1.Remedy {
	g := knob.Group
	name, from := path.Base(g.Name), int64(ptr.Deref(g.Max, 0))
	remedy := p.raise("groups["+name+"]."+maxSize, from, from+extra, p.Owner, "")
	if g.Zone != "" && !g.Guessed {
		name += ", in zone " + g.Zone + ","
	}
	remedy.Message = fmt.Sprintf("raise the max of pool %s's node group %s from %d to %d nodes, in %s", p.Name, name, from, from+extra, p.Owner)
	return remedy
}

func (p poolRemedies) ofLimit(name corev1.ResourceName, extra int64) v1alpha1.Remedy {
	limit := p.Karpenter.Limits[name]
	from, to := resources.Quantity(name, limit), resources.Quantity(name, resources.Add(limit, extra))
	return v1alpha1.Remedy{Kind: v1alpha1.RemedyNodePool, Name: p.Name, Field: "limits." + string(name), From: from, To: to, SetIn: p.Owner,
		Message: fmt.Sprintf("raise spec.limits.%s from %s to %s in Karpenter's NodePool %s", name, from, to, p.Name)}
}

// ofFixed counts from the nodes that are left, since nothing replaces those that are lost.
func (p poolRemedies) ofFixed(extra int64, added []world.Taken) v1alpha1.Remedy {
	var from int64
	for _, m := range p.Members {
		if !p.sim.Lost(m.Name) {
			from++
		}
	}
	from += p.sim.Replacements(p.Pool)
	zones := map[string]int64{}
	for _, taken := range added {
		zones[taken.Labels[corev1.LabelTopologyZone]] += taken.Nodes
	}
	var shares []string
	for _, zone := range slices.Sorted(maps.Keys(zones)) {
		if zone != "" {
			shares = append(shares, fmt.Sprintf("%d in %s", zones[zone], zone))
		}
	}
	where := ""
	if len(shares) > 0 {
		where = " (" + condition.List(shares) + ")"
	}
	remedy := p.raise(maxSize, from, from+extra, cmp.Or(p.Owner, "no autoscaler"), "")
	remedy.Message = fmt.Sprintf("add %s%s to pool %s, which nothing grows, or let an autoscaler take it to %d", world.Count(extra, "node"), where, p.Name, from+extra)
	return remedy
}

// allowedBy returns the last nodes that were added under a bound, as many as a lift makes room for, in the order of placement that adds the most.
func (p poolRemedies) allowedBy(knob world.Knob, extra int64) (most []world.Taken) {
	var mostAdded int64
	for _, all := range p.relief.Taken {
		own := slices.DeleteFunc(slices.Clone(all), func(t world.Taken) bool { return t.Pool != p.Pool || knob.Group != nil && t.Group != knob.Group })
		if added := countNodes(own); added > mostAdded {
			most, mostAdded = own, added
		}
	}
	var allowed []world.Taken
	for i := len(most) - 1; i >= 0 && extra > 0; i-- {
		taken, each := most[i], int64(1)
		if knob.Resource != "" {
			each = max(taken.Capacity.Of(knob.Resource), 1)
		}
		taken.Nodes = min(taken.Nodes, (extra+each-1)/each)
		allowed, extra = append(allowed, taken), extra-taken.Nodes*each
	}
	return allowed
}

func countNodes(all []world.Taken) (nodes int64) {
	for _, taken := range all {
		nodes += taken.Nodes
	}
	return nodes
}
