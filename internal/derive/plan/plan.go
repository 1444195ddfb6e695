// Package plan runs every simulation on one snapshot.
package plan

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/derive/fit"
	"github.com/headroom-dev/headroom/internal/derive/intent"
	"github.com/headroom-dev/headroom/internal/derive/scaledown"
	"github.com/headroom-dev/headroom/internal/derive/scaleup"
	"github.com/headroom-dev/headroom/internal/derive/world"
	"github.com/headroom-dev/headroom/internal/model"
)

// Input is what a plan is made from. It stays valid when the model moves on.
type Input struct {
	*world.Snapshot
	questions map[types.NamespacedName]fit.Question
}

// Gather takes a snapshot, with the questions that some ScaleIntents ask.
func Gather(c *model.Cluster, intents sets.Set[types.NamespacedName], now time.Time) Input {
	in := Input{world.Take(c, now), map[types.NamespacedName]fit.Question{}}
	for key := range intents {
		s := intent.Assess(c, key, now)
		if replicas, known := s.LargestMax(); known {
			in.questions[key] = fit.Question{Namespace: key.Namespace, Target: s.Target, Replicas: replicas}
		}
	}
	return in
}

// Fits answers only the intents' questions.
func (in Input) Fits() map[types.NamespacedName]*model.Fit { return in.fits(in.Simulate()) }

func (in Input) fits(sim *world.Simulation) map[types.NamespacedName]*model.Fit {
	fits := make(map[types.NamespacedName]*model.Fit, len(in.questions))
	for key, question := range in.questions {
		answer := fit.Alone(sim, question)
		fits[key] = &model.Fit{Fit: answer.Fit, Message: answer.Message, Snapshot: in.Number}
	}
	return fits
}

// Make works out the whole plan.
func (in Input) Make() *model.Plan {
	sim := in.Simulate()
	up := scaleup.Plan(sim, sim.Waiting())
	plan := &model.Plan{Fits: in.fits(sim), Pools: map[string]*model.PoolPlan{}}
	for name, verdicts := range scaledown.Plan(sim, up.Promised) {
		pool := &model.PoolPlan{ScaleUp: up.ByPool[name], Nodes: verdicts}
		for _, verdict := range verdicts {
			if verdict.Removable != nil && *verdict.Removable {
				pool.ScaleDown.RemovableNodes++
			} else if verdict.Removable != nil {
				pool.ScaleDown.BlockedNodes++
			}
		}
		plan.Pools[name] = pool
	}
	return plan
}
