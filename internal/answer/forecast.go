package answer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/event"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Forecaster works out whether ScaleEvents fit, in one snapshot and with one simulation.
// An event's answer takes other namespaces as they are now, and tells nothing of their events.
type Forecaster struct {
	snapshot *Snapshot
	sim      *world.Simulation
}

// NewForecaster sets nothing up until it is asked.
func NewForecaster(s *Snapshot) *Forecaster { return &Forecaster{snapshot: s} }

// Forecast answers for an event of the snapshot, and returns the steps that it took. The forecast is nil if the event
// has ended, if ctx has, or if it is too soon after a start to tell. With an error, which is ErrBug, it is Unknown.
func (f *Forecaster) Forecast(ctx context.Context, e *model.Event) (forecast *model.Forecast, steps int64, err error) {
	if phase, _ := e.Phase(f.snapshot.Now); phase == v1alpha1.EventEnded || awaitsProvider(f.snapshot) {
		return nil, 0, nil
	}
	budget := int64(limits.EventSteps.Max)
	if err = Guard(func() { forecast, steps = f.work(ctx, e, budget) }); err != nil {
		// The simulation may be in any state.
		forecast, steps, f.sim = unforeseen(ErrBug.Error()+"; please report it, with the server's log"), budget, nil
	}
	if ctx.Err() != nil {
		return nil, steps, err
	}
	forecast.Of = e.Version()
	return forecast, steps, err
}

func unforeseen(why string) *model.Forecast {
	return &model.Forecast{Verdict: v1alpha1.VerdictUnknown, Message: why}
}

func pastLimit(limit limits.Limit) *model.Forecast {
	return unforeseen("the event is too large to simulate, as " + limit.String() + `; ask "kubectl headroom what-if --event"`)
}

func (f *Forecaster) work(ctx context.Context, e *model.Event, budget int64) (_ *model.Forecast, steps int64) {
	s := f.snapshot
	if unread := s.Unread.Among(e.Namespace, event.Inputs...); len(unread) > 0 {
		return unforeseen("could not read " + strings.Join(unread, "; ")), 0
	}
	var entries []fit.Entry
	for peak := range event.During(s.Scaling, e, s.Now) {
		entries = append(entries, fit.Entry{Question: fit.Question{Namespace: e.Namespace, Target: peak.Target, Replicas: peak.Replicas}})
		if steps += overhead + int64(peak.Steps); steps > budget || ctx.Err() != nil {
			return pastLimit(limits.EventSteps), steps
		}
		if len(entries) > limits.ReviewWorkloads.Max {
			return unforeseen(fmt.Sprintf("more than %d workloads are too many to simulate together", limits.ReviewWorkloads.Max)), steps
		}
	}
	if len(entries) == 0 {
		return &model.Forecast{Verdict: v1alpha1.VerdictFits, Message: "the event raises no workload"}, steps
	}
	if f.sim == nil {
		f.sim = s.Simulate()
	}
	var answers []fit.Reviewed
	var err error
	taken := f.sim.Capped(budget-steps, func() { answers, err = fit.Together(ctx, f.sim, entries) })
	switch steps += taken; {
	case steps >= budget:
		return pastLimit(limits.EventSteps), steps
	case err != nil:
		return unforeseen(err.Error()), steps
	default:
		return sumUp(entries, answers), steps
	}
}

// sumUp gives the verdict for some workloads together, and names those that stand in the way.
func sumUp(entries []fit.Entry, answers []fit.Reviewed) *model.Forecast {
	order := make([]int, len(answers))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return fit.Compare(answers[b].Verdict, answers[a].Verdict) })
	first := answers[order[0]]
	forecast := &model.Forecast{Verdict: first.Verdict, Fits: map[string]*model.Fit{}}
	var worst []string
	for n, i := range order {
		name, a := entries[i].Target.IntentName(), answers[i]
		if a.Verdict == first.Verdict {
			worst = append(worst, name)
		}
		if fit.Compare(a.Verdict, v1alpha1.VerdictFitsWithGrowth) <= 0 {
			a.Message = ""
		}
		if n < limits.EventListed.Max {
			forecast.Fits[name] = &model.Fit{Fit: a.Fit, Message: a.Message}
		}
	}
	all := event.Count(len(answers)) + " at the highest max"
	example := fmt.Sprintf("%s; for %s: %s", condition.List(worst), worst[0], first.Message)
	if len(worst) == 1 {
		example = worst[0] + ": " + first.Message
	}
	forecast.Message = map[v1alpha1.Verdict]string{
		v1alpha1.VerdictFits:           "there is room for " + all,
		v1alpha1.VerdictFitsWithGrowth: "there is room for " + all + " once pools have grown",
		v1alpha1.VerdictUnknown:        "with " + all + ", it is not known whether there is room for " + example,
		v1alpha1.VerdictDoesNotFit:     "with " + all + ", there is not enough room for " + example,
	}[forecast.Verdict]
	return forecast
}

// InTurn returns the events that have not ended and whose forecast is from before a revision, by namespace. Those
// without one come first, and then the stalest. forecastOf returns an event's latest, or nil.
func InTurn(s *Snapshot, revision uint64, forecastOf func(*model.Event) *model.Forecast) (namespaces [][]*model.Event) {
	var due []*model.Event
	age := map[*model.Event]uint64{}
	for e := range s.ScaleEvents.All() {
		if phase, _ := e.Phase(s.Now); phase == v1alpha1.EventEnded {
			continue
		}
		if forecast := forecastOf(e); forecast != nil {
			age[e] = forecast.Revision + 1
		}
		if age[e] <= revision {
			due = append(due, e)
		}
	}
	slices.SortStableFunc(due, func(a, b *model.Event) int { return cmp.Compare(age[a], age[b]) })
	place := map[string]int{}
	for _, e := range due {
		if _, seen := place[e.Namespace]; !seen {
			place[e.Namespace], namespaces = len(namespaces), append(namespaces, nil)
		}
		namespaces[place[e.Namespace]] = append(namespaces[place[e.Namespace]], e)
	}
	return namespaces
}

// findOutEvents puts in the model what the events of a namespace, or with "" of all, do and whether they fit.
func (l *Local) findOutEvents(ctx context.Context, namespace string) error {
	forecaster := NewForecaster(l.snapshot)
	surveyor := event.Surveyor{Scaling: l.snapshot.Scaling, Now: l.snapshot.Now, FitOf: l.cluster.Fit}
	for e := range l.snapshot.ScaleEvents.All() {
		if e.Value == nil || namespace != "" && e.Namespace != namespace || l.cluster.Findings(e.Key()).Survey != nil {
			continue
		}
		forecast, _, _ := forecaster.Forecast(ctx, e) // The forecast tells of a bug.
		if ctx.Err() != nil {
			break
		}
		l.cluster.SetFindings(e.Key(), model.Findings{Survey: surveyor.Survey(e, forecast), Forecast: forecast})
	}
	return ctx.Err()
}
