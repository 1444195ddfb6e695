package engine

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/event"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// A ScaleEvent's status takes a look at a whole namespace and a simulation, so both happen off the model's lock.
// They are apart so that no slow verdict holds back the news that bounds have been written.

const (
	surveyors = 4
	// restPerEventWork is how many times as long as a survey or a round of forecasts took the rest after it is.
	// An event may be booked for months, while the cluster never stops changing.
	restPerEventWork = 4
	// forecastLine is the line in which forecasts wait for a review's slot. No namespace has its name.
	forecastLine = "scale events"
)

// foreseeEvent works out an event's status ahead of its write, so that the answer to that has it.
func (e *Engine) foreseeEvent(ctx context.Context, object kinds.Object) (set func(*model.Cluster)) {
	ctx, cancel := context.WithTimeout(ctx, foresightTime)
	defer cancel()
	key := kinds.KeyOf(object)
	booked := model.NewEvent(key, model.Stored[model.Declaration[v1alpha1.ScaleEvent]]{
		Value: &model.Declaration[v1alpha1.ScaleEvent]{Object: *object.(*v1alpha1.ScaleEvent)},
	})
	var found model.Findings
	_ = e.foresight.run(ctx, key.Namespace, func() { // Without a turn the verdict follows later, which is no fault.
		var r round
		e.Read(func(*model.Cluster) { r = round{Snapshot: e.snapshotLocked(), revision: e.revision} })
		supposed := r.With(func(s *answer.Snapshot) { s.Scaling = s.Booking(booked) })
		found.Forecast, _ = forecast(ctx, answer.NewForecaster(supposed), booked, r.revision)
	})
	surveyor := e.surveyor()
	surveyor.Scaling = surveyor.Scaling.Booking(booked)
	found.Survey = surveyor.Survey(booked, found.Forecast)
	return func(c *model.Cluster) {
		found := found
		if c.Findings(key).Survey != nil {
			found.Survey = nil // That one is from after the write.
		}
		c.SetFindings(key, found)
	}
}

func (e *Engine) surveyor() (s event.Surveyor) {
	e.Read(func(c *model.Cluster) { s.Scaling, s.Now = c.Scaling, e.Now() })
	s.FitOf = func(key kinds.Key) (fit *model.Fit) {
		e.Read(func(c *model.Cluster) { fit = c.Fit(key) })
		return fit
	}
	return s
}

func (e *Engine) findings(key kinds.Key) (found model.Findings) {
	e.Read(func(c *model.Cluster) { found = c.Findings(key) })
	return found
}

// keepSurveying looks at an event's workloads again after a change to it or to them, until ctx ends. Namespaces take turns.
func (e *Engine) keepSurveying(ctx context.Context) {
	due := queue.NewFair("scale-event-surveys", func(key kinds.Key) string { return key.Namespace }, 1)
	e.Subscribe(ctx, func(changes model.Changes) {
		due.AddAll(changes.Events)
		if len(changes.Workloads) == 0 {
			return
		}
		events := e.surveyor().Scaling.ScaleEvents
		for namespace := range changes.Workloads {
			for record := range events.In(namespace) {
				due.Add(record.Key())
			}
		}
	})
	var all sets.Set[kinds.Key]
	e.Read(func(c *model.Cluster) { all = c.Scaling.EventKeys() })
	due.AddAll(all)
	due.Run(ctx, surveyors, func(ctx context.Context, key kinds.Key) error {
		surveyor := e.surveyor()
		record := surveyor.Scaling.ScaleEvents.Get(key.Namespace, key.Name)
		if record == nil || record.Value == nil {
			return nil
		}
		known := e.findings(key).Forecast
		survey := surveyor.Survey(record, known)
		e.settle(func(c *model.Cluster) { c.SetFindings(key, model.Findings{Survey: survey}) })
		if known == nil && survey.Phase != v1alpha1.EventEnded {
			e.unforecast.raise()
		}
		e.pause(ctx, restPerEventWork*e.config.Clock.Since(surveyor.Now), nil)
		return nil
	})
}

// keepForecasting works out events' verdicts again after changes, until ctx ends.
func (e *Engine) keepForecasting(ctx context.Context) {
	for ; ctx.Err() == nil; e.await(ctx, e.unsettled) {
		var booked bool
		e.Read(func(c *model.Cluster) { booked = c.Scaling.ScaleEvents.Len() > 0 })
		var took time.Duration
		if booked {
			took = e.forecastAll(ctx)
		}
		e.pause(ctx, max(took, leastRest), nil)
		e.pause(ctx, max((restPerEventWork-1)*took, freshness-took), e.unforecast)
	}
}

// forecastAll gives each namespace one turn, and returns how long that took. A turn ends once it has had a namespace's share of steps.
func (e *Engine) forecastAll(ctx context.Context) time.Duration {
	var r round
	e.Read(func(*model.Cluster) { r = round{Snapshot: e.snapshotLocked(), revision: e.revision} })
	forecaster := answer.NewForecaster(r.Snapshot)
	for _, events := range answer.InTurn(r.Snapshot, r.revision, func(record *model.Event) *model.Forecast { return e.findings(record.Key()).Forecast }) {
		var spent int64
		for _, record := range events {
			if spent > int64(limits.NamespaceSteps.Max) || ctx.Err() != nil {
				e.unsettled.raise()
				break
			}
			// Each takes a review's slot, and gives it back, so that no review waits for a whole round. That fails only when ctx ends.
			_ = e.reviews.run(ctx, forecastLine, func() {
				result, steps := forecast(ctx, forecaster, record, r.revision)
				e.settle(func(c *model.Cluster) { c.SetFindings(record.Key(), model.Findings{Forecast: result}) })
				spent += steps
			})
		}
	}
	return e.config.Clock.Since(r.Now)
}

func forecast(ctx context.Context, forecaster *answer.Forecaster, record *model.Event, revision uint64) (*model.Forecast, int64) {
	result, steps, err := forecaster.Forecast(ctx, record)
	if err != nil {
		klog.FromContext(ctx).Error(err, "A verdict is Unknown", "event", record.Key())
	}
	if result != nil {
		result.Revision = revision
	}
	return result, steps
}
