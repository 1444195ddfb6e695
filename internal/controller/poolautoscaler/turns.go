package poolautoscaler

import (
	"context"
	"sync"
)

// turns holds a lock for each key. The zero value is ready to use.
type turns struct {
	mu    sync.Mutex
	locks map[string]chan struct{}
}

func (t *turns) lock(key string) chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.locks == nil {
		t.locks = map[string]chan struct{}{}
	}
	if t.locks[key] == nil {
		t.locks[key] = make(chan struct{}, 1)
	}
	return t.locks[key]
}

// await waits for a key's turn.
func (t *turns) await(ctx context.Context, key string) (done func(), _ error) {
	lock := t.lock(key)
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// try returns nil if someone else has the turn.
func (t *turns) try(key string) (done func()) {
	lock := t.lock(key)
	select {
	case lock <- struct{}{}:
		return func() { <-lock }
	default:
		return nil
	}
}
