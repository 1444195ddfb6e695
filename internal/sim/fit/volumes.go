package fit

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/volume"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// claims is what a workload's replicas have, or would get, in the way of claims.
type claims struct {
	// set is nil unless it is a StatefulSet with claim templates. known then holds, in order, the
	// ordinals that have a claim or a volume already, and bound and waiting those of its live pods.
	set            *shape.Set
	known          []int64
	bound, waiting sets.Set[int64]
	// each is what the claims of a new pod take from the quotas, and partly what those of each known ordinal still do.
	each   admit.Charge
	partly map[int64]admit.Charge
	// supposed is for the namespace's claims that come with the question. needsSupposed is set if the pods have one of those.
	supposed      admit.Charge
	needsSupposed bool
}

// findClaims follows take and countReplicas. template is nil if a replica stands in for one.
func (w *Workload) findClaims(sim *world.Simulation, template *shape.Template, replicas []*model.Pod) {
	if w.unanswerable != nil || !w.pod.HasVolumes() {
		return
	}
	if template == nil {
		w.learnClaims(replicas)
	}
	var requests []*volume.Request
	for i, name := range w.pod.ClaimNames() {
		switch live := sim.Claims.Get(w.Namespace, name.Name); {
		case w.pod.Mounts[i].Template != nil:
			requests = append(requests, w.pod.Mounts[i].Template)
		case live != nil && name.Anew:
			requests = append(requests, live.Request)
		case live != nil && live.State == model.ClaimSupposed:
			w.claims.needsSupposed = true
		}
	}
	w.claims.each, w.claims.supposed = sim.ChargeOfClaims(w.Namespace, requests), supposedCharge(sim, w.Namespace)
	w.doubts = append(w.doubts, sim.VolumeDoubts(w.pod)...)
	if template != nil && template.Set != nil {
		w.findOrdinals(sim, template.Set, replicas)
	}
}

func supposedCharge(sim *world.Simulation, namespace string) admit.Charge {
	if !sim.Quotas.Any(namespace) && !sim.LimitRanges.Any(namespace) {
		return admit.Charge{}
	}
	var requests []*volume.Request
	for claim := range sim.Claims.In(namespace) {
		if claim.State == model.ClaimSupposed {
			requests = append(requests, claim.Request)
		}
	}
	return sim.ChargeOfClaims(namespace, requests)
}

// learnClaims tells the claims that an operator makes for each pod from those that its pods share. A Pod keeps just its own.
func (w *Workload) learnClaims(replicas []*model.Pod) {
	if w.Target.Kind == "Pod" {
		w.pod.Claims = replicas[0].Claims
		return
	}
	names, users := w.pod.ClaimNames(), map[string]int{}
	for _, pod := range replicas {
		for _, claim := range pod.ClaimNames() {
			if !strings.Contains(claim.Name, pod.Name) {
				users[claim.Name]++
			}
		}
	}
	for i := range names {
		names[i].Anew = names[i].Name != "" && users[names[i].Name] < min(len(replicas), 2)
	}
	w.pod.Claims = shape.JoinClaims(names)
}

// claimSteps is about the steps that placement takes for each claim of each ordinal.
const claimSteps = 32

func (w *Workload) findOrdinals(sim *world.Simulation, set *shape.Set, replicas []*model.Pod) {
	c := &w.claims
	c.set, c.bound, c.waiting, c.partly = set, sets.New[int64](), sets.New[int64](), map[int64]admit.Charge{}
	for _, pod := range replicas {
		if ordinal, ok := ordinalIn(pod.Name, w.Target.Name+"-"); ok && pod.Node == "" {
			c.waiting.Insert(ordinal)
		} else if ok && !sim.Lost(pod.Node) {
			c.bound.Insert(ordinal)
		}
	}
	w.doubts = append(w.doubts, sim.Unread.Among(w.Namespace, model.InputClaims)...)
	known, reserved := sets.New[int64](), sim.Reserved(w.Namespace)
	for _, template := range set.Templates {
		prefix, names := template+"-"+w.Target.Name+"-", slices.Clone(reserved)
		for claim := range sim.Claims.WithPrefix(w.Namespace, prefix) {
			names = append(names, claim.Name)
		}
		for _, name := range names {
			if ordinal, ok := ordinalIn(name, prefix); ok && ordinal >= set.First && !c.bound.Has(ordinal) {
				known.Insert(ordinal)
			}
		}
	}
	// What follows is not metered, and to place so many would be past the budget anyway.
	if budget := limits.FitSteps; len(known)*len(w.pod.Mounts) > budget.Max/claimSteps {
		w.unanswerable = tooLarge(w.Question, fmt.Sprintf("the limit of %d %s", budget.Max, budget.Of))
		return
	}
	c.known = sets.List(known)
	for _, ordinal := range c.known {
		pod := w.pod
		pod.Claims = w.claimsOf(ordinal)
		var missing []*volume.Request
		for i, name := range pod.ClaimNames() {
			if request := pod.Mounts[i].Template; request != nil && sim.Claims.Get(w.Namespace, name.Name) == nil {
				missing = append(missing, request)
			}
		}
		if len(missing) > 0 {
			c.partly[ordinal] = sim.ChargeOfClaims(w.Namespace, missing)
		}
	}
}

func ordinalIn(name, prefix string) (int64, bool) {
	text, found := strings.CutPrefix(name, prefix)
	ordinal, err := strconv.ParseUint(text, 10, 32)
	return int64(ordinal), found && err == nil && strconv.FormatUint(ordinal, 10) == text
}

// claimsOf returns the claims of the StatefulSet's pod with an ordinal.
func (w *Workload) claimsOf(ordinal int64) shape.Claims {
	names := w.pod.ClaimNames()
	for i, mount := range w.pod.Mounts {
		if _, kept := slices.BinarySearch(w.claims.set.Templates, mount.Name); kept {
			names[i].Name = mount.Name + "-" + w.Target.Name + "-" + strconv.FormatInt(ordinal, 10)
		}
	}
	return shape.JoinClaims(names)
}

// newOrdinal stands for any ordinal that has no claim yet.
const newOrdinal = -1

// lacking yields, in order, the first want ordinals that have no bound pod, or with absent no pod at all. New ones come many at a time.
func (w *Workload) lacking(want int64, absent bool) iter.Seq2[int64, int64] {
	return func(yield func(ordinal, count int64) bool) {
		c := &w.claims
		skipped := c.bound
		if absent {
			skipped = skipped.Union(c.waiting)
		}
		var next int64
		if c.set != nil {
			next = c.set.First
		}
		for _, ordinal := range sets.List(skipped.Union(sets.New(c.known...))) {
			if gap := min(ordinal-next, want); gap > 0 {
				if want -= gap; !yield(newOrdinal, gap) {
					return
				}
			}
			if next = max(next, ordinal+1); want > 0 && !skipped.Has(ordinal) {
				if want--; !yield(ordinal, 1) {
					return
				}
			}
		}
		if want > 0 {
			yield(newOrdinal, want)
		}
	}
}

// batches returns the claims of the next pods.
func (w *Workload) batches(want int64, absent bool) (batches []placement.Batch) {
	for ordinal, count := range w.lacking(want, absent) {
		switch last := len(batches) - 1; {
		case ordinal != newOrdinal:
			batches = append(batches, placement.Batch{Claims: w.claimsOf(ordinal), Count: count})
		case last >= 0 && batches[last].Claims == w.pod.Claims:
			batches[last].Count += count
		default:
			batches = append(batches, placement.Batch{Claims: w.pod.Claims, Count: count})
		}
	}
	return batches
}

// probe returns the probe for the workload's next pods.
func (w *Workload) probe(sim *world.Simulation, want int64) *placement.Probe {
	if w.line != nil {
		return sim.ProbeLine(w.pod, w.line, !w.inOrder)
	}
	if len(w.claims.known) == 0 {
		return sim.Probe(w.pod)
	}
	sim.Spend(len(w.claims.known) + len(w.claims.bound))
	return sim.ProbeLine(w.pod, w.batches(want, false), w.claims.set.Parallel)
}

// createClaims takes from the quotas the claims of as many of want new pods as they allow. It also returns what refuses the next, or nil.
func (w *Workload) createClaims(quotas admit.Ledger, want int64) (pods int64, _ *admit.Refusal) {
	c := &w.claims
	if len(w.pod.Mounts) == 0 || w.line != nil || want <= 0 {
		return want, nil
	}
	if room, refusal := quotas.Room(c.supposed); room == 0 && c.needsSupposed {
		return 0, refusal
	}
	// Every workload of a review finds the same supposed claims, so none may leave them in the ledger.
	quotas.Spend(c.supposed, 1)
	defer quotas.Spend(c.supposed, -1)
	for ordinal, count := range w.lacking(want, true) {
		charge := c.each
		if ordinal != newOrdinal {
			charge = c.partly[ordinal]
		}
		room, refusal := quotas.Room(charge)
		quotas.Spend(charge, min(room, count))
		if pods += min(room, count); room < count {
			return pods, refusal
		}
	}
	return pods, nil
}

// ephemeralCharge returns what the claims that go with a live pod take from the quotas.
func ephemeralCharge(sim *world.Simulation, pod shape.Pod) admit.Charge {
	var requests []*volume.Request
	for _, mount := range pod.Mounts {
		if mount.Template != nil {
			requests = append(requests, mount.Template)
		}
	}
	return sim.ChargeOfClaims(pod.Namespace, requests)
}
