package fit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (o *outcome) verdict() v1alpha1.Verdict {
	asked := int64(o.Replicas)
	switch {
	case o.running >= asked:
		return v1alpha1.VerdictFits
	case o.allowed < asked, o.withGrowth < asked && len(o.mayRaise) == 0:
		return v1alpha1.VerdictDoesNotFit
	case o.withGrowth < asked, len(o.mayLower) > 0:
		return v1alpha1.VerdictUnknown
	case o.now < asked:
		return v1alpha1.VerdictFitsWithGrowth
	default:
		return v1alpha1.VerdictFits
	}
}

func (o *outcome) answer() Answer {
	if o.unanswerable != nil {
		return *o.unanswerable
	}
	a := Answer{Fit: v1alpha1.Fit{Replicas: o.Replicas, Verdict: o.verdict()}}
	a.NotChecked = slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.mayLower, o.mayRaise, o.remarks))))
	a.ReplicasNow = new(int32(o.now))
	if len(o.unknown) == 0 {
		a.ReplicasWithGrowth = new(int32(o.withGrowth))
	}
	var grown, stopped []string
	a.Pools, grown, stopped = o.pools()

	switch asked := int64(o.Replicas); {
	case o.now >= asked:
		a.Message = fmt.Sprintf("%d of %d fit on today's nodes", o.now, asked)
	case o.withGrowth >= asked:
		a.Message = fmt.Sprintf("%d of %d fit on today's nodes, and all once %s", o.now, asked, cmp.Or(condition.List(grown), "pools grow for the other workloads"))
	default:
		var because string
		a.LimitedBy, because = o.limit(stopped)
		a.Message = fmt.Sprintf("%d of %d fit: %s", o.withGrowth, asked, because)
		if most := o.running + o.ceiling; most > o.withGrowth && len(o.mayRaise) == 0 {
			a.Message += fmt.Sprintf("; no other choice of nodes would fit more than %d", most)
		}
	}
	if gained := o.preemption.gained; gained > 0 {
		a.Message += fmt.Sprintf("; %d of them by preempting pods of lower priority", gained)
	}
	if o.outranks {
		a.Message += "; where it can preempt pods of lower priority, those fall short instead"
	}
	if o.oneNodeOnly != "" {
		a.Message += "; the replicas share " + o.oneNodeOnly + ", which is ReadWriteOnce, so only those on one node can start"
	}
	if len(a.NotChecked) > 0 {
		a.Message += "; not checked: " + strings.Join(a.NotChecked[:min(len(a.NotChecked), 8)], "; ")
	}
	return a
}

// pools says what each pool does, those that could help first. grown and stopped say the same in words, for those that grow and that stop.
func (o *outcome) pools() (pools []v1alpha1.PoolGrowth, grown, stopped []string) {
	var useless []v1alpha1.PoolGrowth
	var fixed []string
	for _, p := range o.prospects {
		if p.Started > 0 {
			grown = append(grown, fmt.Sprintf("pool %s has started %s", p.Name, world.Count(p.Started, "node")))
		}
		if p.Added > 0 {
			grown = append(grown, fmt.Sprintf("pool %s adds %s", p.Name, world.Count(p.Added, "node")))
		}
		var bounds []string
		for _, bound := range p.bounds[:min(len(p.bounds), 3)] {
			bounds = append(bounds, bound.Message)
		}
		pool := v1alpha1.PoolGrowth{Name: p.Name, Nodes: int32(p.Added), Message: strings.Join(bounds, ", and ")}
		switch {
		case len(bounds) > 0 && p.Fixed:
			fixed = append(fixed, "pool "+p.Name+" "+pool.Message)
		case len(bounds) > 0:
			stopped = append(stopped, "pool "+p.Name+" "+pool.Message)
		case len(p.Offers) == 0:
			useless = append(useless, v1alpha1.PoolGrowth{Name: p.Name, Message: p.Objection})
			continue
		}
		pools = append(pools, pool)
	}
	slices.SortFunc(useless, func(a, b v1alpha1.PoolGrowth) int { return cmp.Compare(a.Name, b.Name) })
	return append(pools, useless...), grown, append(stopped, fixed...)
}

// NoPoolHelps ends the cause of a shortfall that growth would not mend.
const NoPoolHelps = ", and no pool's new nodes would help"

// limit says what stops the next replica, given why each useful pool stopped growing.
func (o *outcome) limit(stopped []string) (limitedBy, because string) {
	switch pools := strings.Join(stopped[:min(len(stopped), 3)], "; "); {
	case o.withGrowth >= o.allowed:
		return o.refusal.By, o.refusal.Message
	case o.boundBy(world.ByPodRanges):
		return world.ByPodRanges, pools
	case o.boundBy(world.ByPoolMaxSize):
		return world.ByPoolMaxSize, pools
	case len(stopped) > 0:
		return string(o.rule), o.because + ", and " + pools
	case o.rule == placement.NoNodes, o.faulty, len(o.unknown) > 0:
		return string(o.rule), o.because
	default:
		return string(o.rule), o.because + NoPoolHelps
	}
}
