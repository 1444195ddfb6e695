package fit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var severity = []v1alpha1.Verdict{v1alpha1.VerdictFits, v1alpha1.VerdictFitsWithGrowth, v1alpha1.VerdictUnknown, v1alpha1.VerdictDoesNotFit}

// Compare orders verdicts from best to worst.
func Compare(a, b v1alpha1.Verdict) int { return slices.Index(severity, a) - slices.Index(severity, b) }

// Worse returns the verdict for two taken together.
func Worse(a, b v1alpha1.Verdict) v1alpha1.Verdict {
	return slices.MaxFunc([]v1alpha1.Verdict{a, b}, Compare)
}

func worst(answers []Answer) v1alpha1.Verdict {
	return slices.MaxFunc(answers, func(a, b Answer) int { return Compare(a.Verdict, b.Verdict) }).Verdict
}

// ErrTooLarge says that some workloads have more rules than can be held in memory together.
var ErrTooLarge = errors.New("the workloads have too many different placement rules to be simulated together")

// Together answers for workloads that all scale up at once. It fails if ctx ends, or with ErrTooLarge.
func Together(ctx context.Context, sim *world.Simulation, entries []Entry) ([]Reviewed, error) {
	j, err := NewJoint(ctx, sim, entries)
	if err != nil {
		return nil, err
	}
	return j.Review(ctx)
}

// Review is Answer for a Joint of entries, with their rollouts.
func (j *Joint) Review(ctx context.Context) ([]Reviewed, error) {
	result, err := j.Answer(ctx, true)
	if err != nil {
		return nil, err
	}
	reviewed, byMember := make([]Reviewed, len(j.members)), map[*member]*Reviewed{}
	for i, m := range j.members {
		reviewed[i].Answer, byMember[m] = result.Answers[i].Answer, &reviewed[i]
	}
	flagRollouts(ctx, j.sim, slices.DeleteFunc(slices.Clone(j.members), func(m *member) bool { return m.entry.Apart }), byMember)
	return reviewed, ctx.Err()
}

func workloadsOf(members []*member) []*Workload {
	workloads := make([]*Workload, len(members))
	for i, m := range members {
		workloads[i] = m.Workload
	}
	return workloads
}

// inOrder returns the members that can be placed, with small pods first or, if direction is -1, large ones.
func inOrder(members []*member, direction int) []*member {
	order := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.unanswerable != nil })
	first := map[bool]int{true: -1}
	slices.SortStableFunc(order, func(a, b *member) int {
		// Daemons have no other node to go to. Pods that need others beside them wait for those, as the scheduler would make them.
		return cmp.Or(first[a.entry.OnEachNode]-first[b.entry.OnEachNode], cmp.Compare(len(a.pod.Affinity), len(b.pod.Affinity)),
			direction*cmp.Or(cmp.Compare(a.pod.Requests.CPU, b.pod.Requests.CPU), cmp.Compare(a.pod.Requests.Memory, b.pod.Requests.Memory)))
	})
	return order
}

// placed is what became of a member in one run.
type placed struct {
	*outcome
	crowding crowding
}

func (r *run) placeAll(order []*member, place placer) map[*member]placed {
	results := make(map[*member]placed, len(order))
	for i := 0; i < len(order) && !r.Exhausted(); i++ {
		var p placed
		if m := order[i]; m.entry.OnEachNode {
			p.outcome, p.crowding = r.nextDaemon(m.Workload, place)
		} else {
			p.outcome = r.next(m.Workload, place)
		}
		results[order[i]] = p
	}
	return results
}
