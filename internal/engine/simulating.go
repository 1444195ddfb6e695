package engine

import (
	"cmp"
	"context"
	"time"

	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
)

const (
	// After a round, a simulation rests for restPerRound times as long as that took, but no longer than
	// lets a change that just missed the round show within freshness. It always rests for a quarter of the round.
	restPerRound = 20
	leastRest    = 50 * time.Millisecond
	freshness    = time.Second
	// redoEvery serves the rules that go by age.
	redoEvery = 30 * time.Second
	// Fits are handed to the model every handOver. After slice, the rest wait for a look at newer changes.
	handOver = 25 * time.Millisecond
	slice    = 400 * time.Millisecond
)

// backlog tracks how far one kind of simulation is behind the model. Engine.mu guards its times.
type backlog struct {
	outdated signal
	// waiting is when the oldest change came that is in no snapshot of its yet, and working the oldest that it is still working on.
	waiting, working time.Time
}

func (b *backlog) note(clock clock.PassiveClock) {
	if b.waiting.IsZero() {
		b.restart(clock.Now())
	}
}

func (b *backlog) restart(now time.Time) {
	b.waiting = now
	b.outdated.raise()
}

// PlanAge returns how long the oldest change has waited that some fit, or the pools' plan, does not show yet.
func (e *Engine) PlanAge() (age time.Duration) {
	e.Read(func(*model.Cluster) {
		now := e.Now()
		for _, b := range []*backlog{&e.fitting, &e.planning} {
			age = max(age, now.Sub(cmp.Or(b.working, b.waiting, now)))
		}
	})
	return age
}

// round is a snapshot that a simulation has taken up.
type round struct {
	*answer.Snapshot
	revision uint64
	// since is when its oldest change came.
	since time.Time
}

func (e *Engine) begin(b *backlog) (r round) {
	e.Read(func(*model.Cluster) {
		r = round{e.snapshotLocked(), e.revision, cmp.Or(b.waiting, e.Now())}
		b.working, b.waiting = cmp.Or(b.working, r.since), time.Time{}
		select {
		case <-b.outdated:
		default:
		}
	})
	return r
}

// rest follows a round, and then waits for a change. early cuts the rest short, and may be nil.
func (e *Engine) rest(ctx context.Context, b *backlog, r round, early signal) {
	took := e.config.Clock.Since(r.Now)
	e.pause(ctx, leastRest, nil)
	e.pause(ctx, min(restPerRound*took, max(freshness-2*took, took/4))-leastRest, early)
	e.pause(ctx, redoEvery, b.outdated)
}

// keepPlanning plans the pools again after each change, until ctx ends.
func (e *Engine) keepPlanning(ctx context.Context) {
	var planner answer.Planner
	for ctx.Err() == nil {
		r := e.begin(&e.planning)
		plan, err := planner.Plan(ctx, r.Snapshot)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			klog.FromContext(ctx).Error(err, "The pools have no plan")
		}
		e.settle(func(c *model.Cluster) {
			c.SetPlan(plan)
			e.planning.working = time.Time{}
		})
		e.rest(ctx, &e.planning, r, e.urgent)
	}
}

// keepFitting works out the fits that changes have touched, and publishes them as they are ready, until ctx ends.
func (e *Engine) keepFitting(ctx context.Context) {
	var fitter answer.Fitter
	for ctx.Err() == nil {
		r := e.begin(&e.fitting)
		if err := fitter.Advance(r.Snapshot, r.since); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot set up the simulation of fits")
		}
		more := true
		for began := e.Now(); more && e.config.Clock.Since(began) < slice; {
			more = e.fitSome(ctx, &fitter, r.revision)
		}
		if more {
			e.pause(ctx, leastRest, nil)
		} else {
			e.rest(ctx, &e.fitting, r, nil)
		}
	}
}

// fitSome works out fits for a moment and puts them in the model. It reports whether more may be waiting.
func (e *Engine) fitSome(ctx context.Context, fitter *answer.Fitter, revision uint64) (more bool) {
	var batch []answer.Fitted
	more = true
	for began := e.Now(); more && e.config.Clock.Since(began) < handOver; {
		var fitted answer.Fitted
		fitted, more = fitter.Next(ctx)
		if more {
			batch = append(batch, fitted)
		}
		if fitted.Err != nil {
			klog.FromContext(ctx).Error(fitted.Err, "A fit is Unknown", "intent", fitted.Subject.Key())
		}
	}
	oldest := fitter.Oldest()
	e.settle(func(c *model.Cluster) {
		for _, fitted := range batch {
			// A write works out its own fit, which may be for a later declaration or from a later snapshot.
			key := fitted.Subject.Key()
			if known := c.Fit(key); !fitted.Subject.SameDeclarations(new(c.Scaling.Subject(key))) || known != nil && known.Revision > revision {
				continue
			}
			if fitted.Fit != nil {
				fitted.Fit.Revision = revision
			}
			c.SetFit(key, fitted.Fit)
		}
		e.fitting.working = oldest
	})
	return more
}
