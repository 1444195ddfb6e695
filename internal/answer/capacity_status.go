package answer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// mostListed bounds each list in a CapacityReview's status.
const mostListed = 500

func firstOf[T any](all []T) []T { return all[:min(len(all), mostListed)] }

func (sc *scenario) status(t *trial, cases []v1alpha1.ReviewCase) v1alpha1.CapacityReviewStatus {
	status := v1alpha1.CapacityReviewStatus{
		Verdict: t.verdict(), WorkloadsPlaced: int32(len(t.Answers)), PodsShort: t.podsShort(), Pools: sc.poolChanges(t), Blockers: firstOf(t.blockers),
		Remedies: t.remedies, WithRemedies: t.withRemedies, CasesTried: int32(len(cases)), Cases: firstOf(cases), Notes: slices.Concat(sc.notes, lossNotes(t.outage)),
	}
	amiss := slices.DeleteFunc(slices.Clone(t.Answers), func(a fit.Named) bool { return fit.Passes(a.Verdict) })
	slices.SortStableFunc(amiss, func(a, b fit.Named) int {
		return cmp.Or(fit.Compare(b.Verdict, a.Verdict), cmp.Compare(b.Short(), a.Short()))
	})
	doubts := sets.New(t.doubts...)
	for _, a := range amiss {
		if a.Verdict == v1alpha1.VerdictUnknown {
			status.WorkloadsUnknown++
			doubts.Insert(a.NotChecked...)
		} else {
			status.WorkloadsShort++
		}
		status.Workloads = append(status.Workloads, v1alpha1.WorkloadFit{Namespace: a.Namespace, Name: sc.nameOf(a), Fit: a.Fit, Message: a.Message})
	}
	status.Workloads, status.NotChecked = firstOf(status.Workloads), firstOf(sets.List(doubts))
	if stubborn := unblock(sc.sim.Snapshot, t.blockers); len(stubborn) > 0 && !sc.spec.SkipRemedies {
		status.Remedies = append(status.Remedies, stubborn...)
		if outcome := status.WithRemedies; outcome != nil {
			outcome.Verdict, outcome.Message = v1alpha1.VerdictDoesNotFit, outcome.Message+", but the drain hangs until its pods may be evicted"
		}
	}
	if gap := sc.today.PriceGap(sc.today.Unread); gap != "" && len(sc.spec.Prices) == 0 && len(status.Pools) > 0 {
		status.Notes = append(status.Notes, gap)
	}
	status.Message = summary(&status, t, cases)
	return status
}

// nameOf returns the name that the review gives a workload, or else that of its ScaleIntent.
func (sc *scenario) nameOf(a fit.Named) string {
	for _, w := range sc.spec.Workloads {
		if w.Namespace == a.Namespace && targetOf(w) == a.Target {
			return w.Name
		}
	}
	return a.Target.IntentName()
}

func (sc *scenario) poolChanges(t *trial) (changes []v1alpha1.PoolChange) {
	added, replacing, replaced := map[string][]world.Taken{}, map[string][]world.Taken{}, map[string][]*model.Member{}
	for _, taken := range t.Taken {
		added[taken.Pool.Name] = append(added[taken.Pool.Name], taken)
	}
	for _, taken := range t.replacements {
		replacing[taken.Pool.Name] = append(replacing[taken.Pool.Name], taken)
	}
	for _, m := range t.Replaced {
		replaced[m.Pool] = append(replaced[m.Pool], m)
	}
	for _, name := range sets.List(sets.KeySet(added).Union(sets.KeySet(replaced))) {
		change := v1alpha1.PoolChange{Name: name, NodesAdded: nodesIn(added[name]), NodesReplaced: int32(len(replaced[name]))}
		if cost, saved := sc.prices.OfNew(slices.Concat(added[name], replacing[name])), sc.prices.OfMembers(sc.today, replaced[name]); cost != nil && saved != nil {
			cost.Sub(*saved)
			change.AddedCost = cost
		}
		changes = append(changes, change)
	}
	return changes
}

// lossNotes tells what room alone does not settle about the pods of lost nodes.
func lossNotes(o outage) (notes []string) {
	var bare, fillers int64
	spreading := map[string]bool{}
	for _, m := range o.Members {
		_, drained := slices.BinarySearchFunc(o.drained, m, byName)
		for _, pod := range m.Pods {
			switch {
			case pod.Daemon || pod.Mirror || pod.Terminating:
			case fit.GivesWay(pod.Pod):
				fillers++
			case pod.Owner.Kind == "" && !drained:
				bare++
			case slices.ContainsFunc(pod.Spread, o.leavesEmpty):
				spreading[pod.Namespace+"/"+fit.TargetOf(pod).IntentName()] = true
			}
		}
	}
	if bare > 0 {
		notes = append(notes, "room is kept for "+world.Count(bare, "pod")+" with no controller, which someone would have to create again")
	}
	if fillers > 0 {
		notes = append(notes, "left out: "+world.Count(fillers, "pod")+" with a priority below zero, which give way to others")
	}
	if len(spreading) > 0 {
		notes = append(notes, "until the zone's Node objects are deleted, a spread over zones can keep pods pending for "+
			condition.List(slices.Sorted(maps.Keys(spreading)))+"; nodeTaintsPolicy: Honor avoids that")
	}
	return notes
}

// leavesEmpty reports whether a spread would go on counting a lost zone for as long as its Nodes are there, tainted.
func (o outage) leavesEmpty(spread shape.Spread) bool {
	return !spread.HonorTaints && constraint.Key(spread.Key) == corev1.LabelTopologyZone &&
		slices.ContainsFunc(o.Closed, func(site world.Site) bool { return site.Labels[corev1.LabelTopologyZone].Required() })
}

func summary(status *v1alpha1.CapacityReviewStatus, t *trial, cases []v1alpha1.ReviewCase) string {
	var message string
	switch added := world.Count(int64(nodesIn(t.Taken)), "node"); {
	case status.WorkloadsShort > 0:
		message = fmt.Sprintf("there is no place for %s, in %d of %s", world.Count(status.PodsShort, "pod"), status.WorkloadsShort, world.Count(int64(status.WorkloadsPlaced), "workload"))
		if len(t.blockers) > 0 {
			message += ", and the drain would hang on " + world.Count(int64(len(t.blockers)), "pod")
		}
	case len(t.blockers) > 0:
		message = "the drain would hang on " + world.Count(int64(len(t.blockers)), "pod")
	case status.Verdict == v1alpha1.VerdictUnknown:
		message = "whether everything fits depends on " + condition.List(status.NotChecked)
	case status.WorkloadsPlaced == 0:
		message = "no pod needs a new place"
	case len(t.Taken) > 0:
		message = "everything fits once pools add " + added
	case status.Verdict == v1alpha1.VerdictFitsWithGrowth:
		message = "everything fits once the nodes that are on their way have started"
	default:
		message = "everything fits with no further node"
	}
	if len(cases) == 0 {
		return message
	}
	var failing int64
	for _, c := range cases {
		if c.Verdict == v1alpha1.VerdictDoesNotFit {
			failing++
		}
	}
	if all := world.Count(int64(len(cases)), t.noun); failing > 0 {
		return fmt.Sprintf("%d of %s cannot be spared; without the worst, %s, %s", failing, all, t.name, message)
	} else if status.Verdict != v1alpha1.VerdictUnknown {
		return fmt.Sprintf("any one of %s can be spared; without the worst, %s, %s", all, t.name, message)
	}
	return fmt.Sprintf("without %s %s, %s", t.noun, t.name, message)
}
