package answer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/remedy"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// scenario is a CapacityReview's question, set up as a simulation. Each of its cases loses other nodes.
type scenario struct {
	spec *v1alpha1.CapacityReviewSpec
	// today is the snapshot before any supposition.
	today  *Snapshot
	sim    *world.Simulation
	prices remedy.Prices
	// entries are the workloads that are given, and those that grow.
	entries []fit.Entry
	// pending are the pods without a node that count.
	pending []*model.Pod
	// replaced holds the members that give way to another size.
	replaced []*model.Member
	// doubts lists what was not read and could make the verdict worse.
	doubts, notes []string
}

// trial is what became of one case.
type trial struct {
	outage
	fit.Result
	replacements []world.Taken
	blockers     []v1alpha1.DrainBlocker
	doubts       []string
	remedies     []v1alpha1.Remedy
	withRemedies *v1alpha1.RemedyOutcome
}

func whatIf(ctx context.Context, s *Snapshot, spec *v1alpha1.CapacityReviewSpec) (v1alpha1.CapacityReviewStatus, error) {
	if unread := s.Unread.Among("", model.InputNodes, model.InputPods); len(unread) > 0 {
		return unknownCapacity("could not read "+strings.Join(unread, "; "), unread...), nil
	}
	sc := &scenario{spec: spec, today: s, prices: pricesOf(s, spec.Prices)}
	outages, err := outagesOf(s, spec)
	if err == nil {
		err = sc.setUp(ctx)
	}
	if err == nil {
		err = sc.checkSize(outages)
	}
	if err != nil {
		return v1alpha1.CapacityReviewStatus{}, err
	}
	worst, cases := &trial{outage: outages[0]}, []v1alpha1.ReviewCase(nil)
	if worst.name != "" {
		if worst, cases, err = sc.tryEach(ctx, outages); err != nil {
			return v1alpha1.CapacityReviewStatus{}, err
		}
	}
	if worst.Answers == nil || !spec.SkipRemedies && worst.Verdict() == v1alpha1.VerdictDoesNotFit {
		if worst, err = sc.try(ctx, worst.outage, true); err != nil {
			return v1alpha1.CapacityReviewStatus{}, err
		}
	}
	return sc.status(worst, cases), nil
}

func (sc *scenario) setUp(ctx context.Context) error {
	s, err := sc.supposePools()
	if err != nil {
		return err
	}
	objects, _ := readObjects(asFitReview(sc.spec)) // CompleteCapacity has found no fault.
	sc.sim = objects.simulate(s, sc.spec.Workloads)
	for _, w := range sc.spec.Workloads {
		e := entryOf(s, w, seesAll)
		e.Doubts, e.Rollout = append(e.Doubts, objects.doubts(s, w.Namespace)...), nil
		sc.entries = append(sc.entries, e)
	}
	if err := sc.addGrowth(); err != nil {
		return err
	}
	return sc.findPending(ctx)
}

func seesAll(string) bool { return true }

// checkSize refuses at once what would run out of time.
func (sc *scenario) checkSize(outages []outage) error {
	var replicas int64
	for _, e := range sc.entries {
		replicas += int64(e.Replicas)
	}
	limit := limits.WhatIfReplicas
	if total := (replicas + int64(len(sc.pending))) * int64(len(outages)); total > int64(limit.Max) {
		return field.Invalid(specPath, field.OmitValueType{}, fmt.Sprintf("asks for %d replicas in each of %s, and %s; ask about fewer workloads, nodes or replicas",
			replicas+int64(len(sc.pending)), world.Count(int64(len(outages)), "case"), limit))
	}
	return nil
}

// findPending leaves out the pods that fit nowhere as things are, since they would fail every question, unless they are all that it asks about.
func (sc *scenario) findPending(ctx context.Context) error {
	spec, covered := sc.spec, map[*model.Pod]bool{}
	for i := 0; i < len(sc.entries) && len(sc.sim.Unbound) > 0; i++ {
		for _, pod := range sc.sim.Replicas(sc.entries[i].Namespace, sc.entries[i].Target) {
			if pod.Node == "" && !sc.entries[i].Apart {
				covered[pod] = true
			}
		}
	}
	pending := slices.DeleteFunc(slices.Clone(sc.sim.Unbound), func(pod *model.Pod) bool { return covered[pod] || !needsRoom(pod) })
	if len(spec.Lose)+len(spec.Drain)+len(spec.Workloads)+len(spec.Events)+len(sc.replaced) == 0 && spec.Scale == nil {
		sc.pending = pending
		return nil
	}
	var stuck int64
	for _, alike := range fit.Alike(pending) {
		j, err := fit.NewWhole(ctx, sc.sim, nil, alike)
		if err != nil {
			return err
		}
		result, err := j.Answer(ctx, false)
		if err != nil {
			return err
		}
		if fit.Passes(result.Verdict()) {
			sc.pending = append(sc.pending, alike...)
		} else {
			stuck += int64(len(alike))
		}
	}
	if stuck > 0 {
		sc.notes = append(sc.notes, fmt.Sprintf(`left out: %s of workloads that may not fit even today; see "kubectl headroom what-if" with no flags`, world.Count(stuck, "pending pod")))
	}
	return nil
}

// needsRoom reports whether a pod that has no node, or has lost it, must get another.
func needsRoom(pod *model.Pod) bool {
	return !pod.Daemon && !pod.Mirror && !pod.Terminating && !fit.GivesWay(pod.Pod)
}

// tryEach returns the worst trial, and all the cases with the worst first. Of those that fare alike, that is the one which moves the most pods.
func (sc *scenario) tryEach(ctx context.Context, outages []outage) (worst *trial, cases []v1alpha1.ReviewCase, _ error) {
	moved := map[string]int{}
	worseFirst := func(a, b v1alpha1.ReviewCase) int {
		return cmp.Or(fit.Compare(b.Verdict, a.Verdict), cmp.Compare(b.PodsShort, a.PodsShort), cmp.Compare(b.Blockers, a.Blockers),
			cmp.Compare(b.NodesAdded, a.NodesAdded), cmp.Compare(moved[b.Name], moved[a.Name]))
	}
	for _, o := range outages {
		t, err := sc.try(ctx, o, false)
		if err != nil {
			return nil, nil, err
		}
		cases, moved[o.name] = append(cases, t.asCase()), o.pods
		if worst == nil || worseFirst(t.asCase(), worst.asCase()) < 0 {
			worst = t
		}
	}
	slices.SortStableFunc(cases, worseFirst)
	return worst, cases, nil
}

func (t *trial) asCase() v1alpha1.ReviewCase {
	return v1alpha1.ReviewCase{Name: t.name, Verdict: t.verdict(), PodsShort: t.podsShort(), NodesAdded: nodesIn(t.Taken), Blockers: int32(len(t.blockers))}
}

// try simulates one case, and leaves the simulation unchanged. Unless full is set it finds no remedies, and no answers where all clearly fit.
func (sc *scenario) try(ctx context.Context, o outage, full bool) (t *trial, err error) {
	t, sim := &trial{outage: o}, sc.sim
	o.Replaced = slices.DeleteFunc(slices.Clone(sc.replaced), o.has)
	t.Replaced = o.Replaced
	sim.Aside(func() {
		t.replacements = sim.Lose(o.Loss)
		pods := slices.Clone(sc.pending)
		for _, m := range slices.Concat(o.Members, o.Replaced) {
			for _, pod := range m.Pods {
				if needsRoom(pod) {
					pods = append(pods, pod)
				}
			}
		}
		var j *fit.Joint
		if j, err = fit.NewWhole(ctx, sim, sc.entries, pods); err != nil {
			return
		}
		if full || !j.Easy(ctx) {
			if t.Result, err = j.Answer(ctx, false); err != nil {
				return
			}
		}
		t.Answers = fit.Merge(t.Answers)
		t.blockers, t.doubts = drainBlockers(sim.Snapshot, o.drained, t.Answers)
		t.doubts = append(t.doubts, sc.doubts...)
		if full && !sc.spec.SkipRemedies && t.Verdict() == v1alpha1.VerdictDoesNotFit {
			t.remedies, t.withRemedies = remedies(ctx, sim, j, sc.prices, sc.goal())
		}
	})
	return t, cmp.Or(err, ctx.Err())
}

// goal reads on from "workloads".
func (sc *scenario) goal() string {
	if scale := sc.spec.Scale; scale != nil && scale.Factor == nil && len(sc.spec.Lose)+len(sc.spec.Drain) == 0 {
		return "reach their max"
	}
	return "fit"
}

func (t *trial) verdict() v1alpha1.Verdict {
	switch {
	case len(t.blockers) > 0:
		return v1alpha1.VerdictDoesNotFit
	case len(t.doubts) > 0:
		return fit.Worse(t.Verdict(), v1alpha1.VerdictUnknown)
	default:
		return t.Verdict()
	}
}

func (t *trial) podsShort() (pods int64) {
	for _, a := range t.Answers {
		pods += int64(a.Short())
	}
	return pods
}

func nodesIn(all []world.Taken) (nodes int32) {
	for _, taken := range all {
		nodes += int32(taken.Nodes)
	}
	return nodes
}
