package fit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Result is what becomes of a Joint's workloads.
type Result struct {
	// Answers has the entries' first, in their order.
	Answers []Named
	// Taken holds the nodes that pools add.
	Taken []world.Taken
}

// Named is an answer with the workload that it is for.
type Named struct {
	Namespace string
	Target    v1alpha1.TargetRef
	Answer
}

// Verdict returns that for all the workloads together.
func (r Result) Verdict() v1alpha1.Verdict {
	verdict := v1alpha1.VerdictFits
	for _, a := range r.Answers {
		verdict = Worse(verdict, a.Verdict)
	}
	return verdict
}

// Short returns how many replicas find no place, or 0 unless it is certain that some do not.
func (a Answer) Short() int32 {
	if a.Verdict != v1alpha1.VerdictDoesNotFit {
		return 0
	}
	return a.Replicas - *cmp.Or(a.ReplicasWithGrowth, a.ReplicasNow, new(int32))
}

// Because returns what the message of an answer that falls short gives as the cause.
func (a Answer) Because() string {
	message, _, _ := strings.Cut(a.Message, notCheckedMark)
	_, because, _ := strings.Cut(message, ": ")
	return because
}

// Merge makes one answer of those for the same workload, whose pods were not all alike. It is worded as the worst of them.
func Merge(answers []Named) (merged []Named) {
	type key struct{ namespace, kind, name string }
	indexes := map[key]int{}
	for _, a := range answers {
		k := key{a.Namespace, a.Target.Kind, a.Target.Name}
		if i, known := indexes[k]; known {
			merged[i].Answer = merged[i].plus(a.Answer)
		} else {
			indexes[k], merged = len(merged), append(merged, a)
		}
	}
	return merged
}

func (a Answer) plus(b Answer) Answer {
	if Compare(b.Verdict, a.Verdict) > 0 {
		a, b = b, a
	}
	sum := func(a, b *int32) *int32 {
		if a == nil || b == nil {
			return nil
		}
		return new(*a + *b)
	}
	a.Replicas, a.ReplicasNow, a.ReplicasWithGrowth = a.Replicas+b.Replicas, sum(a.ReplicasNow, b.ReplicasNow), sum(a.ReplicasWithGrowth, b.ReplicasWithGrowth)
	a.NotChecked = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.NotChecked, b.NotChecked))))
	if _, cause, short := strings.Cut(a.Message, " fit: "); short && a.ReplicasWithGrowth != nil {
		a.Message = fmt.Sprintf("%d of %d fit: %s", *a.ReplicasWithGrowth, a.Replicas, cause)
	}
	return a
}
