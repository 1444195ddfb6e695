package fit

import (
	"context"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/sim/explain"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Causes says what keeps a live Pod off each node. It is nil for any other question, for a pod that has a node, and past the limit on steps.
// The pod is the one that a fit places, so the report heeds no affinity to namespaces that the asker may not see.
func Causes(ctx context.Context, sim *world.Simulation, q Question) (report *v1alpha1.NodeReport) {
	if q.Target.Kind != "Pod" || q.Template != nil {
		return nil
	}
	sim.Aside(func() {
		w := Prepare(sim, q)
		if w.unanswerable != nil || w.pending == 0 {
			return
		}
		if _, finished := sim.Metered(ctx, int64(limits.FitSteps.Max), func() { report = explain.Nodes(sim, w.pod) }); !finished {
			report = nil
		}
	})
	return report
}
