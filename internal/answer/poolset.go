package answer

import (
	"context"
	"fmt"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// PoolQuestion asks whether a PoolSet's workload fits in one pool.
type PoolQuestion struct {
	Pool, Namespace string
	Target          v1alpha1.TargetRef
	Replicas        int32
	// Rolling says that some of its pods may be of an earlier template, and so prove nothing.
	Rolling bool
}

// ForecastPools answers for all of a PoolSet's pools together, since they share a quota. The forecast is nil if ctx
// has ended, or if it is too soon after a start to tell. With an error, which is ErrBug, it is Unknown.
func (f *Forecaster) ForecastPools(ctx context.Context, questions []PoolQuestion) (forecast *model.Forecast, err error) {
	if awaitsProvider(f.snapshot) {
		return nil, nil
	}
	if err = Guard(func() { forecast = f.workPools(ctx, questions) }); err != nil {
		// The simulation may be in any state.
		forecast, f.sim = unforeseen(ErrBug.Error()+"; please report it, with the server's log"), nil
	}
	if ctx.Err() != nil {
		return nil, err
	}
	return forecast, err
}

func (f *Forecaster) workPools(ctx context.Context, questions []PoolQuestion) *model.Forecast {
	if len(questions) == 0 {
		return unforeseen("there is no workload to place")
	}
	if f.sim == nil {
		f.sim = f.snapshot.Simulate()
	}
	entries := make([]fit.Entry, len(questions))
	for i, q := range questions {
		entries[i].Question = fit.Question{Namespace: q.Namespace, Target: q.Target, Replicas: q.Replicas}
		if live := f.sim.Workload(q.Namespace, q.Target); live != nil && q.Rolling {
			entries[i].Template = &live.Template
		}
	}
	var answers []fit.Reviewed
	var err error
	budget := int64(limits.PoolSetSteps.Max)
	if f.sim.Capped(budget, func() { answers, err = fit.Together(ctx, f.sim, entries) }) >= budget {
		return unforeseen("the set is too large to simulate, as " + limits.PoolSetSteps.String())
	}
	if err != nil {
		return unforeseen(err.Error())
	}
	forecast := &model.Forecast{Verdict: v1alpha1.VerdictFits, Fits: map[string]*model.Fit{}}
	byVerdict := map[v1alpha1.Verdict][]string{}
	for i, a := range answers {
		pool := questions[i].Pool
		if fit.Compare(a.Verdict, v1alpha1.VerdictFitsWithGrowth) <= 0 {
			a.Message = ""
		}
		forecast.Verdict, forecast.Fits[pool] = fit.Worse(forecast.Verdict, a.Verdict), &model.Fit{Fit: a.Fit, Message: a.Message}
		byVerdict[a.Verdict] = append(byVerdict[a.Verdict], pool)
	}
	worst := byVerdict[forecast.Verdict]
	example := fmt.Sprintf("%s; in %s: %s", condition.List(worst), worst[0], forecast.Fits[worst[0]].Message)
	if len(worst) == 1 {
		example = worst[0] + ": " + forecast.Fits[worst[0]].Message
	}
	forecast.Message = map[v1alpha1.Verdict]string{
		v1alpha1.VerdictFits:           "there is room in each pool",
		v1alpha1.VerdictFitsWithGrowth: "there is room in each pool, after growth in " + condition.List(worst),
		v1alpha1.VerdictUnknown:        "it is not known whether there is room in " + example,
		v1alpha1.VerdictDoesNotFit:     "there is not enough room in " + example,
	}[forecast.Verdict]
	return forecast
}
