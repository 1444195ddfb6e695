package store

import "time"

// To wake a watcher costs more than to send it an event. So with many watchers the store wakes each less often, and it takes a batch.
const (
	// unpacedWatchers are woken at every change.
	unpacedWatchers = 50
	gapPerWatcher   = 800 * time.Microsecond
	longestGap      = 400 * time.Millisecond
	// cohorts take turns within a gap. Woken all at once, watchers would queue for their connections, each holding its batch.
	cohorts = 10
	// burstChanges end the gap early.
	burstChanges = 2 * readAhead
)

// pacing is what the watchers have yet to hear of.
type pacing struct {
	// untold is by cohort, and turn is the cohort that is woken next.
	untold [cohorts]struct{ changes, bytes int }
	turn   int
	// joined counts the watchers that were given a cohort.
	joined int
	woken  time.Time
	// turning is set while a goroutine wakes the cohorts in turn.
	turning bool
}

func (p *pacing) join() (cohort int) {
	p.joined++
	return p.joined % cohorts
}

func (s *Store) gapLocked() time.Duration {
	if len(s.watchers) <= unpacedWatchers {
		return 0
	}
	return min(time.Duration(len(s.watchers))*gapPerWatcher, longestGap)
}

// announceLocked has the watchers hear of a change: at once after a quiet time, or else each at its cohort's next turn.
func (s *Store) announceLocked(c change) {
	p := &s.pacing
	for i := range p.untold {
		p.untold[i].changes++
		p.untold[i].bytes += max(c.before.bytes, c.after.bytes)
	}
	gap, longest := s.gapLocked(), p.untold[p.turn]
	// A burst must not move the history past watchers that were never told.
	burst := longest.changes >= min(burstChanges, s.config.History/2) || longest.bytes >= min(sharedBytes, s.config.HistoryBytes)/2
	switch {
	case gap == 0 || burst || !p.turning && s.config.Clock.Since(p.woken) >= gap:
		clear(p.untold[:])
		s.wakeLocked(func(*watcher) bool { return true })
	case !p.turning:
		p.turning = true
		go s.wakeInTurns(s.config.Clock.After(gap / cohorts))
	}
}

// wakeInTurns goes on until every cohort has heard of every change.
func (s *Store) wakeInTurns(due <-chan time.Time) {
	for due != nil {
		<-due
		due = s.takeTurn()
	}
}

// takeTurn wakes one cohort, and returns when the next is due, or nil.
func (s *Store) takeTurn() <-chan time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &s.pacing
	s.wakeLocked(func(w *watcher) bool { return w.cohort == p.turn })
	clear(p.untold[p.turn : p.turn+1])
	p.turn = (p.turn + 1) % cohorts
	p.turning = p.untold[p.turn].changes > 0
	if !p.turning {
		return nil
	}
	return s.config.Clock.After(s.gapLocked() / cohorts)
}

func (s *Store) wakeLocked(due func(*watcher) bool) {
	s.pacing.woken = s.config.Clock.Now()
	for w := range s.watchers {
		if !due(w) {
			continue
		}
		if w.cursor < s.history.floor {
			w.cancel()
		}
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}
