package poolset

import (
	"context"
	"maps"
	"reflect"
	"sync"

	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	// fitLine is the line in which fits wait for a review's slot. No namespace has its name.
	fitLine = "pool sets"
	// restPerRound is how many times as long as a round of fits took the rest after it is.
	restPerRound = 4
)

// questions asks whether one set fits. It is immutable.
type questions struct {
	of                 model.EventVersion
	templateGeneration int64
	pools              []answer.PoolQuestion
	// leftOut names the pools whose workload is missing or is not as the set asks.
	leftOut []string
}

// fitter keeps the sets' fits up to date, apart from the writes so that it holds none of them back.
type fitter struct {
	engine   *engine.Engine
	outdated signal

	mu    sync.Mutex
	asked map[kinds.Key]*questions
}

func newFitter(e *engine.Engine) *fitter {
	return &fitter{engine: e, outdated: newSignal(), asked: map[kinds.Key]*questions{}}
}

// ask replaces a set's questions, or with nil forgets them.
func (f *fitter) ask(key kinds.Key, q *questions) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if q == nil {
		delete(f.asked, key)
	} else if !reflect.DeepEqual(f.asked[key], q) {
		f.asked[key] = q
		f.outdated.raise()
	}
}

// retract takes back a set's answer if that is for another generation of its template.
func (f *fitter) retract(key kinds.Key, of model.EventVersion, templateGeneration int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if q := f.asked[key]; q != nil && q.templateGeneration != templateGeneration {
		delete(f.asked, key)
		f.engine.SetPoolSetForecast(key, &model.Forecast{Of: of, Verdict: v1alpha1.VerdictUnknown, Message: "the fit of the new template is being worked out"})
	}
}

// publish passes over an answer that has been retracted meanwhile.
func (f *fitter) publish(key kinds.Key, q *questions, forecast *model.Forecast) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if latest := f.asked[key]; latest != nil && latest.templateGeneration == q.templateGeneration {
		forecast.Of = q.of
		f.engine.SetPoolSetForecast(key, forecast)
	}
}

func (f *fitter) run(ctx context.Context) {
	for f.outdated.await(ctx) {
		began := f.engine.Now()
		f.round(ctx)
		pause(ctx, max(gather, restPerRound*f.engine.Now().Sub(began)))
	}
}

// round answers for all sets in one snapshot. Each takes a review's slot and gives it back, so that no review waits for a whole round.
func (f *fitter) round(ctx context.Context) {
	f.mu.Lock()
	asked := maps.Clone(f.asked)
	f.mu.Unlock()
	var forecaster *answer.Forecaster
	for key, q := range asked {
		_ = f.engine.Reviewing(ctx, fitLine, func(s *answer.Snapshot) { // That fails only when ctx ends.
			if forecaster == nil {
				forecaster = answer.NewForecaster(s)
			}
			forecast, err := forecaster.ForecastPools(ctx, q.pools)
			if err != nil {
				klog.FromContext(ctx).Error(err, "A verdict is Unknown", "poolSet", key)
			}
			if forecast == nil {
				return
			}
			if len(q.leftOut) > 0 && fit.Compare(forecast.Verdict, v1alpha1.VerdictUnknown) < 0 {
				forecast.Verdict = v1alpha1.VerdictUnknown
				forecast.Message = "what the set asks for in " + condition.List(q.leftOut) + " has not been applied, and was not checked"
			}
			f.publish(key, q, forecast)
		})
	}
}
