// Package answer runs every simulation on one snapshot.
package answer

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/scaledown"
	"github.com/headroom-dev/headroom/internal/sim/scaleup"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// Input is what a plan is made from. It stays valid when the model moves on.
type Input struct {
	*world.Snapshot
	questions map[types.NamespacedName]fit.Question
	// upcoming holds the mins that schedules ask for now or soon.
	upcoming []fit.Question
}

// Gather takes a snapshot, with the questions that some ScaleIntents ask.
func Gather(c *model.Cluster, intents sets.Set[types.NamespacedName], now time.Time) Input {
	in := Input{Snapshot: world.Take(c, now), questions: map[types.NamespacedName]fit.Question{}}
	if c.Autoscales() && c.Cloud() == nil {
		return in // Fits from before the provider has been asked would change a moment later, and HPAs with them.
	}
	for key := range intents {
		s := intent.Assess(c, key, now)
		if replicas, known := s.LargestMax(); known {
			in.questions[key] = fit.Question{Namespace: key.Namespace, Target: s.Target, Replicas: replicas}
		}
		if replicas := s.ScheduledMin(now, now.Add(c.Settings().LeadTime)); replicas > 0 {
			in.upcoming = append(in.upcoming, fit.Question{Namespace: key.Namespace, Target: s.Target, Replicas: replicas})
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
	up := scaleup.Plan(sim, in.demands(sim))
	plan := &model.Plan{Fits: in.fits(sim), Pools: map[string]*model.PoolPlan{}, Cloud: in.Cloud}
	for name, verdicts := range scaledown.Plan(sim, up.Promised, "") {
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

// Recheck judges a node that has been tainted for removal, as if it had not.
func (in Input) Recheck(node string) model.NodeVerdict {
	for _, pool := range in.Pools {
		if i := slices.IndexFunc(pool.Members, func(m *model.Member) bool { return m.Name == node }); i >= 0 {
			member, record := *pool.Members[i], *pool.Members[i].Node
			record.Taints = slices.DeleteFunc(slices.Clone(record.Taints), func(t corev1.Taint) bool { return t.Key == world.DeletionTaint })
			member.Node, pool.Members[i] = &record, &member
			sim := in.Simulate()
			verdicts := scaledown.Plan(sim, scaleup.Plan(sim, in.demands(sim)).Promised, node)[pool.Name]
			return verdicts[slices.Index(pool.Members, &member)]
		}
	}
	return model.NodeVerdict{}
}
