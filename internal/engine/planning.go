package engine

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	// After a plan, planning rests for six times as long as that took, unless a
	// change that just missed the plan would then take longer than oldest to show, or pool-autoscaler waits for it.
	shortestRest = 100 * time.Millisecond
	oldest       = 4 * time.Second
	// replanEvery serves the rules that go by age.
	replanEvery = 30 * time.Second
	// simulationSlots is how many requests may simulate at once. Each holds a copy of the cluster.
	simulationSlots = 2
)

// replan simulates a snapshot. The model is locked only to take that, and to hand the result back.
func (e *Engine) replan() {
	var input answer.Input
	e.Read(func(c *model.Cluster) {
		input, e.planning, e.unplanned = answer.Gather(c, c.IntentKeys(), e.Now()), e.unplanned, time.Time{}
	})
	made := input.Make()
	e.settle(func(c *model.Cluster) {
		c.SetPlan(made, input.Number)
		e.planning = time.Time{}
	})
}

// PlanAge returns how long the oldest change that the plan does not show has waited.
func (e *Engine) PlanAge() (age time.Duration) {
	e.Read(func(*model.Cluster) { age = e.config.Clock.Since(cmp.Or(e.planning, e.unplanned, e.Now())) })
	return age
}

// keepPlanning plans again after each change, until ctx ends.
func (e *Engine) keepPlanning(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-e.outdated:
		case <-e.config.Clock.After(replanEvery):
		case <-ctx.Done():
			return
		}
		began := e.Now()
		e.replan()
		took := e.config.Clock.Since(began)
		e.pause(ctx, shortestRest)
		select {
		case <-e.config.Clock.After(min(6*took, oldest-2*took) - shortestRest):
		case <-e.urgent:
		case <-ctx.Done():
		}
	}
}

// Simulating calls simulate, once few enough other requests are doing so.
func (e *Engine) Simulating(ctx context.Context, simulate func() error) error {
	select {
	case e.simulations <- struct{}{}:
		defer func() { <-e.simulations }()
		return simulate()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// foreseeFit works out an intent's fit ahead of the next plan, so that the answer to its write has it.
func (e *Engine) foreseeFit(ctx context.Context, intent *v1alpha1.ScaleIntent) (set func(*model.Cluster) (undo func())) {
	key := types.NamespacedName{Namespace: intent.Namespace, Name: intent.Name}
	var fit *model.Fit
	// If the caller has given up, the plan catches up later.
	_ = e.Simulating(ctx, func() error {
		var input answer.Input
		e.Intents.Suppose(intent, func(c *model.Cluster) { input = answer.Gather(c, sets.New(key), e.Now()) })
		fit = input.Fits()[key]
		return nil
	})
	return func(c *model.Cluster) func() {
		before := c.Fit(key)
		c.SetFit(key, fit)
		return func() { c.SetFit(key, before) }
	}
}
