package answer

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/event"
	"github.com/headroom-dev/headroom/internal/model"
)

// booked raises the totals to the highest max that each workload has during the review's events.
func (sc *scenario) booked(totals map[kinds.Key]int32) error {
	s := sc.sim.Snapshot
	for i, ref := range sc.spec.Events {
		peaks, found := event.Peaks(s.Scaling, ref.Namespace, ref.Name, s.Now)
		if !found && !s.Unread.Lacks(ref.Namespace, model.InputDeclarations) {
			var names []string
			for e := range s.ScaleEvents.All() {
				names = append(names, e.Key().String())
			}
			return field.Invalid(specPath.Child("events").Index(i).Child("name"), ref.Name, noSuch("ScaleEvent", ref.Name, names))
		}
		sc.doubts = append(sc.doubts, s.Unread.Among(ref.Namespace, growthInputs...)...)
		for _, peak := range peaks {
			totals[peak.Key] = max(totals[peak.Key], peak.Replicas, int32(len(sc.sim.Replicas(peak.Key.Namespace, peak.Target))))
		}
	}
	return nil
}
