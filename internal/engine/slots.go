package engine

import (
	"context"
	"fmt"
	"sync"

	"github.com/headroom-dev/headroom/internal/answer"
)

const (
	// slotCount is how many requests of one sort may simulate at once. Each holds a copy of the cluster.
	slotCount = 2
	// mostInLine is how many of one namespace's may run or wait.
	mostInLine = 16
)

// ErrBusy says that a namespace has too many requests waiting to simulate.
var ErrBusy = fmt.Errorf("%d simulations for this namespace are already running or waiting", mostInLine)

// slots lets a few requests simulate at once. A namespace gets one slot at most, so another always finds one.
type slots struct {
	free chan struct{}

	mu    sync.Mutex
	lines map[string]*line
}

// line is one namespace's requests.
type line struct {
	turn   chan struct{}
	length int
}

func newSlots() *slots {
	return &slots{free: make(chan struct{}, slotCount), lines: map[string]*line{}}
}

// run calls simulate in its turn. It fails with ErrBusy, or if ctx ends first.
func (s *slots) run(ctx context.Context, namespace string, simulate func()) error {
	l := s.join(namespace)
	if l == nil {
		return ErrBusy
	}
	defer s.leave(namespace, l)
	return holding(ctx, l.turn, func() error {
		return holding(ctx, s.free, func() error {
			simulate()
			return nil
		})
	})
}

func holding(ctx context.Context, semaphore chan struct{}, work func() error) error {
	select {
	case semaphore <- struct{}{}:
		defer func() { <-semaphore }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// crowded reports whether more than one request runs or waits.
func (s *slots) crowded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	var requests int
	for _, l := range s.lines {
		requests += l.length
	}
	return requests > 1
}

func (s *slots) join(namespace string) *line {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lines[namespace] == nil {
		s.lines[namespace] = &line{turn: make(chan struct{}, 1)}
	}
	l := s.lines[namespace]
	if l.length == mostInLine {
		return nil
	}
	l.length++
	return l
}

func (s *slots) leave(namespace string, l *line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l.length--
	if l.length == 0 {
		delete(s.lines, namespace)
	}
}

// Reviewing calls review with a snapshot, once it is the namespace's turn. It fails with ErrBusy, or if ctx ends first.
func (e *Engine) Reviewing(ctx context.Context, namespace string, review func(*answer.Snapshot)) error {
	return e.reviews.run(ctx, namespace, func() { review(e.Snapshot()) })
}
