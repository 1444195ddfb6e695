package records

import (
	"context"
	"sync"
)

// locks has one lock for each name in use. With a fixed number of them, one tenant's stalled write could hold up another's.
type locks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

// lock waits until no one else has a name, or ctx ends.
func (l *locks) lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		released, taken := l.take(name)
		if taken {
			return func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.held, name)
				close(released)
			}, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// take returns a channel that is closed when the name's holder lets go, and whether that is the caller.
func (l *locks) take(name string) (released chan struct{}, taken bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if released := l.held[name]; released != nil {
		return released, false
	}
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	l.held[name] = make(chan struct{})
	return l.held[name], true
}
