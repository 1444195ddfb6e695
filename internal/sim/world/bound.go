package world

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/karpenter"
)

// The values of a fit's limitedBy that are about pools.
const (
	ByPoolMaxSize = "PoolMaxSize"
	ByPodRanges   = "PodRanges"
)

// Bound is something that keeps a pool from adding a node.
type Bound struct {
	// By is one of the constants, or empty if no number is in the way.
	By string
	// Message reads on from the pool's name.
	Message string
}

// Bounds returns what keeps a pool from adding, in some zone or at all, a node that the pods could use.
func (st *Stock) Bounds(o *Outlook) (bounds []Bound) {
	open := map[string]bool{}
	offers := slices.DeleteFunc(slices.Clone(o.Offers), Offer.Arriving)
	if len(offers) == 0 {
		offers = o.maybe
	}
	for _, offer := range offers {
		open[offer.lane] = open[offer.lane] || st.left(o.Pool, offer.Variant, st.hopeful) > 0
	}
	// The smallest size of each lane is the last that a limit stops.
	for _, offer := range slices.Backward(offers) {
		if !open[offer.lane] {
			open[offer.lane] = true
			if bound := st.boundOf(o, offer.Variant); !slices.Contains(bounds, bound) {
				bounds = slices.Insert(bounds, 0, bound)
			}
		}
	}
	if len(offers) == 0 && o.otherSizes && !o.Fixed {
		if pods, _ := st.withinLimits(o.Pool, o.query.pod.Requests, false); pods == 0 || !o.MaxUnknown() && !st.CanGrow(o.Pool) {
			bounds = []Bound{st.boundOf(o, nil)}
		}
	}
	return bounds
}

// boundOf says why there can be no more of a variant or, with nil, no node of any size.
func (st *Stock) boundOf(o *Outlook, v *Variant) Bound {
	p, t := o.Pool, st.sim.Template(o.Pool)
	limited, limit := st.withinLimits(p, o.query.pod.Requests, false)
	if v != nil {
		limited, limit = st.withinLimits(p, v.Capacity, true)
	}
	switch added := st.added(p) + t.awaited - t.unranged; {
	case p.stopped() != "":
		return Bound{Message: p.stopped()}
	case p.Fixed:
		return Bound{Message: "has no autoscaler and no maxSize"}
	case p.MaxUnknown() && !st.hopeful:
		return Bound{Message: "has a max size that is not known: " + p.Known.Message}
	case t.unranged > 0:
	case limited == 0 && limit != karpenter.Nodes:
		return Bound{ByPoolMaxSize, st.limitMessage(p, limit)}
	case limited == 0:
		return Bound{ByPoolMaxSize, fmt.Sprintf("stops at its max of %s, set in spec.limits.nodes of Karpenter's NodePool %s", Count(p.Karpenter.Limits[limit], "node"), p.Name)}
	case p.Size.Max != nil && st.room(p, false) == 0:
		return Bound{ByPoolMaxSize, fmt.Sprintf("stops at its max of %s, set in %s", Count(int64(*p.Size.Max), "node"), p.MaxIn)}
	case v != nil && st.groupRoom(p, v.Group) == 0:
		where := ""
		if zone := v.Labels[corev1.LabelTopologyZone]; zone != "" {
			where = " in zone " + zone
		}
		return Bound{ByPoolMaxSize, fmt.Sprintf("stops%s at the max of %s of its node group %s", where, Count(int64(*v.Group.Max), "node"), path.Base(v.Group.Name))}
	case p.Size.Max == nil:
		return Bound{ByPodRanges, "could grow, but pod ranges remain for " + Count(added, "node")}
	}
	could := st.room(p, false) + st.added(p) + t.awaited
	return Bound{ByPodRanges, fmt.Sprintf("could add %s, but pod ranges remain for %d", Count(could, "node"), st.added(p)+t.awaited-t.unranged)}
}

func (st *Stock) limitMessage(p *Pool, name corev1.ResourceName) string {
	limit := p.Limit(name)
	return fmt.Sprintf("stops at its limit of %s %s (%s in use today), set in spec.limits of Karpenter's NodePool %s", &limit.Limit, name, &limit.Used, p.Name)
}

// Unknown says what is not known by which a pool could take more pods than it was given, or returns "". most is from before it was given any.
func (st *Stock) Unknown(o *Outlook, most int64) string {
	if most <= o.gained {
		return ""
	}
	bound := len(st.Bounds(o)) > 0
	switch {
	case o.MaxUnknown() && !st.hopeful && len(o.Offers) > 0:
		return "the max size of pool " + o.Name
	case o.otherSizes && (bound || !o.suited) && o.Karpenter != nil:
		return "the instance types that Karpenter could launch for pool " + o.Name
	case o.otherSizes && (bound || !o.suited):
		return "the node size of pool " + o.Name
	case len(o.maybe) > 0:
		return o.unsure
	case bound && o.Elastic() && o.severalSizes():
		return "the mix of instance types that Karpenter would launch for pool " + o.Name
	default:
		return ""
	}
}

// Count writes a number of things.
func Count(n int64, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
