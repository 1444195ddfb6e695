package scaleintent

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
)

// memo is what is remembered about a workload but need not outlast the term.
type memo struct {
	// missingSince is when an intent was first found to have no autoscaler.
	missingSince time.Time
	// annotations and unrestored are the warnings that were last sent as events.
	annotations, unrestored notice
	// last is the latest stored state that had an override, until the autoscaler is known to be rid of that. It must not be changed.
	last *model.IntentState
	// found is set while an autoscaler that Headroom has written, with no record of it, waits to be looked at.
	found bool
}

// observe takes note of a situation, and reports whether an autoscaler may have bounds that no record accounts for.
func (m *memo) observe(s intent.Situation) (suspect bool) {
	if len(s.HPAs) > 0 || !s.Asks() {
		m.missingSince = time.Time{}
	}
	if s.State.Override != nil {
		m.keep(s.State)
		return m.found
	}
	if m.last == nil {
		if s.Unreadable == "" {
			m.unrestored = notice{}
		}
		return m.found
	}
	hpa, override := s.HPA(), m.last.Override
	return m.found || hpa == nil || hpa.Name != override.HPA || hpa.Bounds != override.Baseline
}

func (m *memo) keep(stored model.IntentState) {
	if stored.Override != nil {
		m.last = &stored
	}
}

// notice is a warning that was sent.
type notice struct {
	text string
	sent time.Time
}

// renew reports whether a warning is news or has not been sent for a while, and if so counts it as sent.
func (n *notice) renew(text string, now time.Time) (due bool) {
	due = text != n.text || now.Sub(n.sent) >= warnEvery
	if due {
		*n = notice{text, now}
	}
	return due
}

type memos struct {
	mu    sync.Mutex
	byKey map[types.NamespacedName]memo
}

func (all *memos) remember(key types.NamespacedName, change func(*memo)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	m := all.byKey[key]
	change(&m)
	if m == (memo{}) {
		delete(all.byKey, key)
	} else {
		all.byKey[key] = m
	}
}
