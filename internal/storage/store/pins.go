package store

import (
	"maps"
	"slices"
	"time"
)

// A paged list pins its snapshot, so that a slow reader can finish however
// much changes meanwhile. kubectl does not start again after an expired token.
const (
	pinFor  = 5 * time.Minute
	maxPins = 64
)

type pinned struct {
	objects *tree
	until   time.Time
	// bytes is the size of the objects in it that have since been replaced.
	bytes int
}

func (s *Store) pin(version uint64, objects *tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pages[version]
	if p == nil {
		if version < s.history.floor {
			return
		}
		p = &pinned{objects: objects}
		for _, c := range s.history.since(version) {
			p.note(version, c.before)
		}
		s.pages[version] = p
	}
	p.until = s.config.Clock.Now().Add(pinFor)
	s.trimPinsLocked()
}

// note counts a replaced entry, if the snapshot at version has it.
func (p *pinned) note(version uint64, replaced entry) {
	if replaced.version <= version {
		p.bytes += replaced.bytes
	}
}

// trimPinsLocked drops the pins that have run out, and then the oldest until they keep no more in memory than the history may.
func (s *Store) trimPinsLocked() {
	if len(s.pages) == 0 {
		return
	}
	now := s.config.Clock.Now()
	maps.DeleteFunc(s.pages, func(_ uint64, p *pinned) bool { return now.After(p.until) })
	bytes := 0
	for _, p := range s.pages {
		bytes += p.bytes
	}
	for len(s.pages) > maxPins || bytes > s.config.HistoryBytes {
		oldest := slices.Min(slices.Collect(maps.Keys(s.pages)))
		bytes -= s.pages[oldest].bytes
		delete(s.pages, oldest)
	}
}
