package answer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The reasons of a DrainBlocker.
const (
	notReplicated = "NotReplicated"
	multiplePDBs  = "MultiplePdbs"
	notEnoughPDB  = "NotEnoughPdb"
)

// drainBlockers returns the pods that "kubectl drain --ignore-daemonsets" would not get off some nodes, and what that could not be checked for.
// A budget that allows one disruption allows the next once the pod runs again, so it holds a drain up only if too many find no place.
func drainBlockers(s *Snapshot, drained []*model.Member, answers []fit.Named) (blockers []v1alpha1.DrainBlocker, doubts []string) {
	type workload struct{ namespace, name string }
	short, budgets, down := map[workload]int32{}, map[shape.Pod][]*model.Budget{}, map[*model.Budget]int32{}
	for _, a := range answers {
		short[workload{a.Namespace, a.Target.IntentName()}] = a.Short()
	}
	for _, m := range drained {
		for _, pod := range slices.SortedFunc(slices.Values(m.Pods), func(a, b *model.Pod) int { return cmp.Compare(a.Key(), b.Key()) }) {
			if pod.Daemon || pod.Mirror || pod.Terminating {
				continue
			}
			if _, known := budgets[pod.Pod]; !known {
				budgets[pod.Pod], doubts = budgetsOf(s, pod.Pod), append(doubts, s.Unread.Among(pod.Namespace, model.InputBudgets)...)
			}
			b := v1alpha1.DrainBlocker{Node: m.Name, Namespace: pod.Namespace, Pod: pod.Name}
			switch covering, w := budgets[pod.Pod], (workload{pod.Namespace, fit.TargetOf(pod).IntentName()}); {
			case pod.Owner.Kind == "":
				b.Reason, b.Message = notReplicated, "no controller would replace it; run it under one, or drain with --force and lose it"
			case len(covering) > 1:
				b.Reason, b.Budget, b.Message = multiplePDBs, covering[0].Name, "the PodDisruptionBudgets "+budgetNames(covering)+" all cover it, so the eviction API refuses it; narrow their selectors"
			case len(covering) == 0:
			case covering[0].Allowed <= 0:
				b.Reason, b.Budget, b.Message = notEnoughPDB, covering[0].Name, "PodDisruptionBudget "+covering[0].Name+" allows no disruption; add replicas or loosen it"
			case short[w] > 0:
				budget := covering[0]
				short[w]--
				if down[budget]++; down[budget] > budget.Allowed {
					b.Reason, b.Budget = notEnoughPDB, budget.Name
					b.Message = fmt.Sprintf("PodDisruptionBudget %s allows %s, and more of its pods find no other node; make room first",
						budget.Name, world.Count(int64(budget.Allowed), "disruption"))
				}
			}
			if b.Reason != "" {
				blockers = append(blockers, b)
			}
		}
	}
	return blockers, slices.Compact(slices.Sorted(slices.Values(doubts)))
}

func budgetsOf(s *Snapshot, pod shape.Pod) (budgets []*model.Budget) {
	for budget := range s.Budgets.In(pod.Namespace) {
		if budget.Selector.Matches(pod.AllLabels()) {
			budgets = append(budgets, budget)
		}
	}
	return budgets
}

func budgetNames(budgets []*model.Budget) string {
	var names []string
	for _, budget := range budgets {
		names = append(names, budget.Name)
	}
	return condition.List(names)
}

// unblock returns a remedy for each pod or budget that would hold a drain up however much room there were.
func unblock(s *Snapshot, blockers []v1alpha1.DrainBlocker) (remedies []v1alpha1.Remedy) {
	for _, b := range blockers {
		remedy := v1alpha1.Remedy{Kind: v1alpha1.RemedyWorkload, Namespace: b.Namespace, Name: cmp.Or(b.Budget, b.Pod), Field: b.Reason, Message: b.Message}
		switch b.Reason {
		case notReplicated:
			remedy.Message = "pod " + b.Pod + " stays, as " + b.Message
		case multiplePDBs:
			remedy.Message = "narrow the selector of PodDisruptionBudget " + b.Budget + ": the eviction API refuses a pod that several cover"
		}
		roomHelps := b.Reason == notEnoughPDB && s.Budgets.Get(b.Namespace, b.Budget).Allowed > 0
		if !roomHelps && len(remedies) < mostListed && !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
	}
	return remedies
}
