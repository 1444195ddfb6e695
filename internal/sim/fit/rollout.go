package fit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const hangRemedy = "; make room, or let old pods go first with maxUnavailable"

// flagRollouts finds the rollouts that lack room: that of today's pods, and one with every workload at its total.
func flagRollouts(ctx context.Context, sim *world.Simulation, members []*member, answers map[*member]*Reviewed) {
	var rolling []*member
	allFit := true
	for _, m := range members {
		fits := answers[m].Verdict != v1alpha1.VerdictDoesNotFit
		allFit = allFit && fits
		if fits && m.entry.Rollout != nil && m.unanswerable == nil && m.Replicas > 0 {
			rolling = append(rolling, m)
		}
	}
	left := int64(limits.NamespaceSteps.Max)
	// metered gives the members that work has no steps left for an unknown rollout, unless worse is known.
	metered := func(most int64, subjects []*member, work func() map[*member]*v1alpha1.RolloutFit) {
		sim.Aside(func() {
			var found map[*member]*v1alpha1.RolloutFit
			taken, finished := sim.Metered(ctx, min(most, left), func() { found = work() })
			left -= taken
			for _, m := range subjects {
				flag := found[m]
				if !finished {
					flag = &v1alpha1.RolloutFit{Outcome: v1alpha1.RolloutUnknown, Message: "its rollout takes too many steps to simulate"}
				}
				if gravity(flag) > gravity(answers[m].Rollout) {
					answers[m].Rollout = flag
				}
			}
		})
	}
	for _, m := range rolling {
		metered(int64(limits.FitSteps.Max), []*member{m}, func() map[*member]*v1alpha1.RolloutFit {
			return map[*member]*v1alpha1.RolloutFit{m: m.rolloutToday(sim)}
		})
	}
	// Where one workload falls short there is no room left for any, which says nothing about the rollouts.
	if allFit && len(rolling) > 0 {
		metered(left, rolling, func() map[*member]*v1alpha1.RolloutFit { return rolloutsAtMax(sim, members, rolling) })
	}
}

func gravity(flag *v1alpha1.RolloutFit) int {
	if flag == nil {
		return -1
	}
	return slices.Index([]v1alpha1.RolloutOutcome{v1alpha1.RolloutSlowed, v1alpha1.RolloutUnknown, v1alpha1.RolloutHangsAtMax, v1alpha1.RolloutHangs}, flag.Outcome)
}

// leeway resolves a strategy for a number of replicas, as the Deployment controller does.
func leeway(strategy *v1alpha1.RolloutStrategy, replicas int) (surge, unavailable int) {
	// The review's validation has parsed both.
	surge, _ = intstr.GetScaledValueFromIntOrPercent(&strategy.MaxSurge, replicas, true)
	unavailable, _ = intstr.GetScaledValueFromIntOrPercent(&strategy.MaxUnavailable, replicas, false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	// No rollout starts more new pods than the replicas.
	return min(surge, replicas), min(unavailable, replicas)
}

// shortfall is how far some new pods fell short, and why.
type shortfall struct {
	room, wanted       int
	limitedBy, because string
}

// shortfallOf returns nil unless it is certain that not all of the pods fit.
func shortfallOf(a Answer) *shortfall {
	if a.Verdict != v1alpha1.VerdictDoesNotFit {
		return nil
	}
	return &shortfall{int(a.Replicas - a.Short()), int(a.Replicas), a.LimitedBy, a.Because()}
}

func (s *shortfall) flag(outcome v1alpha1.RolloutOutcome, format string, args ...any) *v1alpha1.RolloutFit {
	message := fmt.Sprintf(format, args...) + ": " + s.because
	if outcome != v1alpha1.RolloutSlowed {
		message += hangRemedy
	}
	return &v1alpha1.RolloutFit{Outcome: outcome, LimitedBy: s.limitedBy, Message: message}
}

// rolloutToday replaces the live pods step by step: new ones start as far as the surge allows, and old ones go as far as enough stay.
func (m *member) rolloutToday(sim *world.Simulation) *v1alpha1.RolloutFit {
	// The controller gives up the pods that have no node first.
	waiting := slices.DeleteFunc(slices.Clone(m.anew.dropped), func(pod *model.Pod) bool { return pod.Node != "" })
	old := slices.DeleteFunc(slices.Clone(m.anew.dropped), func(pod *model.Pod) bool { return pod.Node == "" })
	if len(old) == 0 {
		return nil
	}
	if m.entry.OnEachNode {
		return m.daemonRollout(sim)
	}
	slices.SortFunc(old, func(a, b *model.Pod) int { return strings.Compare(a.Name, b.Name) })
	size := int(min(ptr.Deref(m.entry.Rollout.Replicas, int32(len(m.anew.dropped))), m.Replicas))
	surge, unavailable := leeway(m.entry.Rollout, size)
	var first *shortfall
	for staying := min(len(old), size-unavailable); staying > 0 && !sim.Exhausted(); {
		step := *m.anew
		step.dropped, step.Replicas = slices.Concat(waiting, old[staying:]), int32(min(size, size+surge-staying))
		started, short := int(step.Replicas), shortfallOf(step.try(sim))
		if short != nil {
			started = short.room
		}
		if first == nil {
			first = short
		}
		needed := size - unavailable - started
		if short != nil && (needed >= staying || m.entry.Rollout.AllAtOnce) {
			return short.flag(v1alpha1.RolloutHangs, "a rollout of today's %s would hang after %d new, with no room to surge", world.Count(int64(len(old)), "pod"), started)
		}
		staying = min(needed, staying-1)
	}
	if first == nil {
		return nil
	}
	return first.flag(v1alpha1.RolloutSlowed, "a rollout of today's pods would lack room to surge, with %d of %d new pods started at one step", first.room, first.wanted)
}

// daemonRollout starts each new pod beside the old one, which goes only afterwards.
func (m *member) daemonRollout(sim *world.Simulation) (flag *v1alpha1.RolloutFit) {
	if surge, _ := leeway(m.entry.Rollout, int(m.Replicas)); surge == 0 {
		return nil
	}
	sim.Try(func() bool {
		o, why := newRun(sim, false, nil).nextDaemon(m.anew, nil)
		// One pod's worth of quota serves all the nodes in turn.
		if short := shortfallOf(o.answer()); short != nil && o.allowed == 0 {
			flag = short.flag(v1alpha1.RolloutHangs, "a rollout would hang, with no room to surge")
		} else if why.rule != "" && len(o.mayRaise) == 0 && o.now < o.allowed {
			short = &shortfall{limitedBy: string(why.rule), because: why.rule.Explain()}
			flag = short.flag(v1alpha1.RolloutHangs, "a rollout would hang on %s, with no room to surge", world.Count(o.allowed-o.now, "node"))
		}
		return false
	})
	return flag
}

// rolloutsAtMax places every workload, and then tries each one's surge on what is left.
func rolloutsAtMax(sim *world.Simulation, members, rolling []*member) map[*member]*v1alpha1.RolloutFit {
	flags := map[*member]*v1alpha1.RolloutFit{}
	full := newRun(sim, true, workloadsOf(members))
	full.placeAll(inOrder(members, -1), (*placement.Probe).Scatter)
	for _, m := range rolling {
		surge, unavailable := leeway(m.entry.Rollout, int(m.Replicas))
		if surge == 0 || m.entry.OnEachNode || sim.Exhausted() {
			continue
		}
		extra := *m.anew
		extra.Replicas = int32(surge)
		var short *shortfall
		sim.Try(func() bool {
			short = shortfallOf(full.fork().next(&extra, nil).answer())
			return false
		})
		switch pods := world.Count(int64(surge), "pod"); {
		case short == nil:
		case short.room == 0 && unavailable == 0, m.entry.Rollout.AllAtOnce:
			flags[m] = short.flag(v1alpha1.RolloutHangsAtMax, "at its full size a rollout would hang, with room for %d of its surge of %s", short.room, pods)
		default:
			flags[m] = short.flag(v1alpha1.RolloutSlowed, "at its full size a rollout has room for only %d of its surge of %s", short.room, pods)
		}
	}
	return flags
}

// fork returns a run that starts where this one is, and spends none of its quotas or allowances.
func (r *run) fork() *run {
	r.Spend(len(r.quotas))
	fork := *r
	fork.quotas, fork.allowances = maps.Clone(r.quotas), r.clone()
	return &fork
}

func (a allowances) clone() allowances { return allowances{a.stock.Clone()} }
