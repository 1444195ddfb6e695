package store

import "time"

// To wake a watcher costs more than to send it an event. So with many watchers the store wakes them less often, and each takes a batch.
const (
	// unpacedWatchers are woken at every change.
	unpacedWatchers = 50
	gapPerWatcher   = 500 * time.Microsecond
	longestGap      = 250 * time.Millisecond
	// burstChanges end the gap early.
	burstChanges = 2 * readAhead
)

// pacing is what has happened since the watchers were last woken.
type pacing struct {
	woken          time.Time
	changes, bytes int
	// waiting is set while a goroutine is due to wake them.
	waiting bool
}

func (s *Store) gapLocked() time.Duration {
	if len(s.watchers) <= unpacedWatchers {
		return 0
	}
	return min(time.Duration(len(s.watchers))*gapPerWatcher, longestGap)
}

// announceLocked has the watchers hear of a change: at once after a quiet time, or else when the gap is over.
func (s *Store) announceLocked(c change) {
	s.pacing.changes++
	s.pacing.bytes += max(c.before.bytes, c.after.bytes)
	gap := s.gapLocked()
	rest := gap - s.config.Clock.Since(s.pacing.woken)
	// A burst must not move the history past watchers that were never told.
	burst := s.pacing.changes >= min(burstChanges, s.config.History/2) || s.pacing.bytes >= min(sharedBytes, s.config.HistoryBytes)/2
	switch {
	case gap == 0 || rest <= 0 || burst:
		s.wakeWatchersLocked()
	case !s.pacing.waiting:
		s.pacing.waiting = true
		go s.wakeWatchersAt(s.config.Clock.After(min(rest, gap)))
	}
}

func (s *Store) wakeWatchersAt(due <-chan time.Time) {
	<-due
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pacing.waiting = false
	if s.pacing.changes > 0 {
		s.wakeWatchersLocked()
	}
}

func (s *Store) wakeWatchersLocked() {
	s.pacing = pacing{woken: s.config.Clock.Now(), waiting: s.pacing.waiting}
	for w := range s.watchers {
		if w.cursor < s.history.floor {
			w.cancel()
		}
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}
