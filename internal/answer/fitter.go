package answer

import (
	"context"
	"time"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	// overhead is the steps that an answer is taken to cost, whatever it simulates.
	overhead = 2_000
	// keptBytes is the size of the largest template whose prepared pod is kept between answers.
	keptBytes = 8 << 10
	// costlyRest is how long a fit that ran out of steps is not tried again for changes outside its namespace.
	costlyRest = 30 * time.Second
)

// Fitter keeps the fits of all ScaleIntents up to date, from one snapshot to the next.
//
// Advance notes which fits a snapshot can have changed, and Next works one of those out. Namespaces take
// turns by the work that each has had, so a costly one delays another by one fit at most. The zero value is ready to use.
type Fitter struct {
	snapshot *Snapshot
	sim      *world.Simulation
	entries  map[kinds.Key]*entry
	turns    turns
}

// entry is what a Fitter remembers about one ScaleIntent.
type entry struct {
	subject *model.Subject
	// workload is nil if it has to be prepared again, as it does from until on, unless that is zero.
	workload *fit.Workload
	until    time.Time
	// stale is set while it waits its turn, for a change that came at since.
	stale bool
	since time.Time
	// suspects holds the changes to nodes' pods, if nothing else has changed. It may then be unaffected.
	suspects []placement.Shift
	// restsUntil is set after it ran out of steps, and missed once it has let a change pass meanwhile.
	restsUntil time.Time
	missed     bool
	// hurried is set while it is in its namespace's fast lane.
	hurried bool
}

// Fitted is the fit of one ScaleIntent.
type Fitted struct {
	// Subject is the workload as it was in the snapshot.
	Subject *model.Subject
	// Fit is nil if the intent has no single max.
	Fit *model.Fit
	// Err is set if a bug made the fit Unknown.
	Err error
}

// Advance moves on to a later snapshot, whose oldest change came at since.
func (f *Fitter) Advance(s *Snapshot, since time.Time) error {
	if awaitsProvider(s) {
		return nil
	}
	change := world.Change{Everything: true}
	var err error
	if f.sim != nil { // Else the first fit sets it up.
		err = Guard(func() { f.sim, change = f.sim.Advance(s) })
	}
	if err != nil {
		f.sim = nil
	}
	before := f.entries
	if before == nil || f.snapshot.Subjects != s.Subjects {
		f.entries = make(map[kinds.Key]*entry, len(before))
	}
	f.snapshot = s
	for subject := range s.Subjects.All() {
		if !subject.HasIntent() {
			continue
		}
		e := before[subject.Key()]
		if e == nil {
			e = &entry{}
		}
		f.entries[subject.Key()] = e
		f.review(e, subject, change, since)
	}
	return err
}

// review puts an entry in line if a change can have touched it.
func (f *Fitter) review(e *entry, subject *model.Subject, change world.Change, since time.Time) {
	now := f.snapshot.Now
	edited := e.subject == nil || !e.subject.SameDeclarations(subject) || e.subject.Workload != subject.Workload
	own := e.subject != subject || change.Namespaces.Has(subject.Namespace) || !e.until.IsZero() && !now.Before(e.until)
	e.subject = subject
	change.Everything = change.Everything || change.Devices && (e.workload == nil || e.workload.MayClaimDevices())
	if own || change.Everything {
		e.workload = nil
	}
	e.missed = e.missed || change.Everything || len(change.Nodes) > 0
	if !own && (!e.missed || now.Before(e.restsUntil)) {
		return
	}
	e.suspects = nil
	if !e.stale {
		if e.restsUntil.IsZero() {
			e.suspects = change.Nodes
		}
		e.stale, e.since = true, since
		f.turns.add(e, edited)
	} else if edited && !e.hurried {
		f.turns.add(e, true)
	}
	e.missed = false
}

// Next works out the fit whose turn it is. It returns false if all are up to date, or if ctx has ended.
func (f *Fitter) Next(ctx context.Context) (Fitted, bool) {
	for ctx.Err() == nil {
		e := f.turns.next()
		if e == nil {
			break
		}
		e.stale = false
		if f.entries[e.subject.Key()] != e {
			continue
		}
		result, touched := Fitted{Subject: e.subject}, true
		result.Err = Guard(func() { result.Fit, touched = f.work(ctx, e) })
		if result.Err != nil {
			// The simulation may be in any state.
			result.Fit, f.sim, e.workload, e.restsUntil = failed(f.snapshot, e.subject), nil, nil, f.snapshot.Now.Add(costlyRest)
			f.turns.charge(e, int64(limits.FitSteps.Max))
		}
		if touched && ctx.Err() == nil {
			return result, true
		}
	}
	return Fitted{}, false
}

func (f *Fitter) work(ctx context.Context, e *entry) (_ *model.Fit, touched bool) {
	if f.sim == nil {
		f.sim = f.snapshot.Simulate()
		for _, other := range f.entries {
			other.suspects = nil // They are nodes of the old simulation.
		}
	}
	f.turns.charge(e, overhead)
	w := e.workload
	if w != nil && e.suspects != nil && !w.Touches(f.sim, e.suspects) {
		return nil, false
	}
	if w == nil {
		question, until, asks := ask(f.snapshot, e.subject.Key())
		e.until = until
		if !asks {
			return nil, true
		}
		w = fit.Prepare(f.sim, question)
		f.turns.charge(e, int64(w.Size()))
		if w.Size() <= keptBytes {
			e.workload = w
		}
	}
	answer, steps := w.Alone(ctx, f.sim)
	f.turns.charge(e, steps)
	e.restsUntil, e.suspects = time.Time{}, nil
	if steps >= int64(limits.FitSteps.Max) {
		e.restsUntil = f.snapshot.Now.Add(costlyRest)
	}
	return &model.Fit{Fit: answer.Fit, Message: answer.Message}, true
}

// Oldest returns when the oldest change came that some fit still waits for. It is zero if none waits.
func (f *Fitter) Oldest() (oldest time.Time) {
	for _, e := range f.entries {
		if e.stale && (oldest.IsZero() || e.since.Before(oldest)) {
			oldest = e.since
		}
	}
	return oldest
}

// ask returns the question that a ScaleIntent asks, if it has a single max, and when that may next change by itself.
func ask(s *Snapshot, key kinds.Key) (_ fit.Question, until time.Time, asks bool) {
	situation := intent.Read(s.Scaling, key, s.Now)
	replicas, known := situation.LargestMax()
	question := fit.Question{Namespace: key.Namespace, Target: situation.Target, Replicas: replicas, Unread: s.Unread.Among(key.Namespace, model.InputHPAs)}
	return question, situation.NextChange, known
}

// failed returns the fit of an intent whose simulation panicked.
func failed(s *Snapshot, subject *model.Subject) *model.Fit {
	var question fit.Question
	if Guard(func() { question, _, _ = ask(s, subject.Key()) }) != nil {
		return nil
	}
	answer := fit.Unknown(question, ErrBug.Error()+"; please report it, with the server's log", "the simulation, which failed")
	return &model.Fit{Fit: answer.Fit, Message: answer.Message}
}

// Foresee works out the fit that a ScaleIntent would have if it were declared. It is nil if that takes longer than ctx lasts, or if there is none.
func Foresee(ctx context.Context, s *Snapshot, declared *v1alpha1.ScaleIntent) (result *model.Fit, err error) {
	s = s.With(world.Declare(declared))
	err = Guard(func() {
		question, _, asks := ask(s, model.SubjectKey(declared))
		if !asks || awaitsProvider(s) {
			return
		}
		sim := s.Simulate()
		if answer, _ := fit.Prepare(sim, question).Alone(ctx, sim); ctx.Err() == nil {
			result = &model.Fit{Fit: answer.Fit, Message: answer.Message}
		}
	})
	return result, err
}
