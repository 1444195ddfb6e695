package event

import (
	"iter"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Peak is the highest max that a workload has during an event.
type Peak struct {
	Key      types.NamespacedName
	Target   v1alpha1.TargetRef
	Replicas int32
	// Steps is the work that it took to find, in those of a simulation.
	Steps int
}

// During yields the workloads that events raise in what is left of one event's time: its own, and those of others in its namespace.
func During(scaling model.Scaling, e *model.Event, now time.Time) iter.Seq[Peak] {
	scaling.Withdrawn = false
	return func(yield func(Peak) bool) {
		for subject := range scaling.Subjects.In(e.Namespace) {
			if !subject.HasIntent() {
				continue
			}
			highest, steps := intent.Highest(scaling, subject.Key(), onset(e, now), e.Spec().End.Time)
			if highest.MaxReplicas > 0 && !yield(Peak{subject.Key(), intent.Read(scaling, subject.Key(), now).Target, highest.MaxReplicas, steps}) {
				return
			}
		}
	}
}

// Peaks returns what During yields for the events of some name, and whether there is one that can be read. namespace is
// empty for all. An event that has ended is supposed to be active now.
func Peaks(scaling model.Scaling, namespace, name string, now time.Time) (peaks []Peak, found bool) {
	for e := range scaling.ScaleEvents.All() {
		if e.Name != name || namespace != "" && e.Namespace != namespace || e.Value == nil {
			continue
		}
		if phase, _ := e.Phase(now); phase == v1alpha1.EventEnded {
			revived := *e.Value
			revived.Object.Spec.End.Time = now.Add(time.Second)
			e = model.NewEvent(e.Key(), model.Stored[model.Declaration[v1alpha1.ScaleEvent]]{Value: &revived})
		}
		found = true
		for peak := range During(scaling.Booking(e), e, now) {
			peaks = append(peaks, peak)
		}
	}
	return peaks, found
}
