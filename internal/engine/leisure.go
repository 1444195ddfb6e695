package engine

import (
	"context"
	"sync"
	"time"
)

// Work that no one waits for stops after each stint, and so takes a quarter of a core.
// At full speed it would, with the garbage collector, leave nothing of two cores to the watches.
const (
	stint         = 25 * time.Millisecond
	restsPerStint = 3
)

// leisurely returns a context that slows down a simulation which holds a review's slot, for as long as no review runs or waits beside it.
func (e *Engine) leisurely(ctx context.Context) context.Context {
	return &resting{Context: ctx, engine: e, began: e.Now()}
}

// resting pauses when it is asked whether it has ended, which a simulation does every fraction of a millisecond.
// A context that is derived from it does not ask.
type resting struct {
	context.Context
	engine *Engine

	mu sync.Mutex
	// began is when the present stint did.
	began time.Time
}

func (r *resting) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.engine; e.config.Clock.Since(r.began) >= stint {
		if !e.reviews.crowded() {
			e.pause(r.Context, restsPerStint*stint, nil)
		}
		r.began = e.Now()
	}
	return r.Context.Err()
}
