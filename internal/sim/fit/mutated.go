package fit

import (
	"context"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// whatIfs is what else admission may make of a workload's pods, where no live pod has shown it.
type whatIfs struct {
	// worse has less room, and better has more.
	worse, better whatIf
	// unseen names the mutators that may add any toleration.
	unseen []string
}

// whatIf has no Workload if there is no such other pod.
type whatIf struct {
	*Workload
	causes []string
}

// imagine prepares the other pods. ready finishes a workload once it has its pod.
func (w *Workload) imagine(admitted admit.Result, ready func(*Workload, admit.Result)) {
	prepare := func(other *admit.WhatIf) whatIf {
		if other == nil {
			return whatIf{}
		}
		copied := *w
		ready(&copied, other.Result)
		return whatIf{&copied, other.Causes}
	}
	w.whatIfs = whatIfs{prepare(admitted.Worse), prepare(admitted.Better), admitted.Unseen}
}

// Passes reports whether a verdict says that replicas fit, now or with growth.
func Passes(verdict v1alpha1.Verdict) bool {
	return verdict == v1alpha1.VerdictFits || verdict == v1alpha1.VerdictFitsWithGrowth
}

// reconsider makes Unknown the verdicts that would be others with what admission may do. again answers for other workloads in their places.
func reconsider(workloads []*Workload, answers []Answer, again func([]*Workload) []Answer) {
	try := func(pick func(*Workload) whatIf, atStake func(Answer) bool) {
		if !slices.ContainsFunc(answers, atStake) || !slices.ContainsFunc(workloads, func(w *Workload) bool { return pick(w).Workload != nil }) {
			return
		}
		others := slices.Clone(workloads)
		var causes []string
		for i, w := range workloads {
			if other := pick(w); other.Workload != nil {
				others[i], causes = other.Workload, append(causes, other.causes...)
			}
		}
		causes = slices.Compact(slices.Sorted(slices.Values(causes)))
		for i, other := range again(others) {
			if atStake(answers[i]) && other.Verdict != answers[i].Verdict {
				answers[i].doubt(causes)
			}
		}
	}
	try(func(w *Workload) whatIf { return w.worse }, func(a Answer) bool { return Passes(a.Verdict) })
	try(func(w *Workload) whatIf { return w.better }, func(a Answer) bool { return a.Verdict == v1alpha1.VerdictDoesNotFit })
	for i, w := range workloads {
		if a := &answers[i]; len(w.unseen) > 0 && a.Verdict == v1alpha1.VerdictDoesNotFit && a.LimitedBy == string(placement.Taints) {
			a.doubt(w.unseen)
		}
	}
}

func (a *Answer) doubt(causes []string) {
	a.Verdict, a.NotChecked = v1alpha1.VerdictUnknown, slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.NotChecked, causes))))
	a.Message += "; admission could change that, and no replica shows how; not checked: " + strings.Join(causes[:min(len(causes), 4)], "; ")
}

// weigh is try, with what else admission may do taken into account.
func (w *Workload) weigh(sim *world.Simulation) Answer {
	answers := []Answer{w.try(sim)}
	reconsider([]*Workload{w}, answers, func(others []*Workload) []Answer { return []Answer{others[0].try(sim)} })
	return answers[0]
}

// weighAll is weigh for the answers that some members have side by side. It reports whether it ran to its end.
func (j *Joint) weighAll(ctx context.Context, members []*member, answers []Answer) (finished bool) {
	finished = true
	reconsider(workloadsOf(members), answers, func(others []*Workload) (again []Answer) {
		changed := make([]*member, len(members))
		done := j.metered(ctx, func() {
			for i, m := range members {
				changed[i] = &member{Workload: new(*others[i]), entry: m.entry}
				if m.entry.OnEachNode && others[i] != m.Workload && others[i].unanswerable == nil {
					changed[i].oneToANode(j.sim)
				}
			}
			p := j.pass(changed, strategiesOf(changed)[0], true)
			if !j.sim.Exhausted() && len(changed) > 1 {
				j.countToday(changed, p)
			}
			again = p.answers
		})
		finished = finished && done
		return again
	})
	return finished
}
