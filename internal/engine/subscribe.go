package engine

import (
	"context"
	"sync"

	"github.com/headroom-dev/headroom/internal/model"
)

// listeners holds functions to call with each T, one at a time.
type listeners[T any] struct {
	mu  sync.Mutex
	all map[*func(T)]struct{}
}

// add keeps notify until ctx ends.
func (l *listeners[T]) add(ctx context.Context, notify func(T)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all == nil {
		l.all = map[*func(T)]struct{}{}
	}
	l.all[&notify] = struct{}{}
	context.AfterFunc(ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.all, &notify)
	})
}

func (l *listeners[T]) tell(news T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for notify := range l.all {
		(*notify)(news)
	}
}

// Subscribe has notify told of changes to the model until ctx ends. The objects that they
// touch may not be published yet. notify may read and update the model, but must not block.
func (e *Engine) Subscribe(ctx context.Context, notify func(model.Changes)) {
	e.subscribers.add(ctx, notify)
}

// OnJoin has notify called as soon as a node joins with no pod range, until ctx ends. notify must not block, nor use the model.
func (e *Engine) OnJoin(ctx context.Context, notify func(node string)) { e.joiners.add(ctx, notify) }
