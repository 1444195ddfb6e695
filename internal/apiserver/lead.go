package apiserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
)

const (
	// stopTime is how long the hand-over waits for controllers to return. They can write nothing after it.
	stopTime = time.Second
	// lingerTime is how long a controller may outlast its term before the server gives up on it.
	lingerTime = time.Minute
)

// leader runs the controllers in each of this replica's terms.
type leader struct {
	controllers controllers
	term        *term
	// await waits until this replica holds the Lease, and returns a context that ends when it may not, or when ctx does.
	await func(ctx context.Context) context.Context
	// beside runs with the controllers, until its context ends.
	beside func(ctx context.Context)
	clock  clock.Clock
}

// run returns when ctx ends, or with the reason why the server must stop.
func (l *leader) run(ctx context.Context) error {
	for first := true; ; first = false {
		held := l.await(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if once := l.runOnce(); !first && len(once) > 0 {
			return fmt.Errorf("the Lease is back, but the server must restart, since Definition.EachTerm is not set for %s", strings.Join(once, ", "))
		}
		if err := l.serveTerm(ctx, held); err != nil || ctx.Err() != nil {
			return err
		}
		klog.FromContext(ctx).Info("The Lease may have run out, so the controllers have stopped")
	}
}

// runOnce returns the controllers that were promised one call of Run.
func (l *leader) runOnce() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.controllers)), func(name string) bool { return l.controllers[name].eachTerm })
}

// serveTerm runs the controllers until held ends or one of them fails.
func (l *leader) serveTerm(ctx, held context.Context) error {
	held, fail := context.WithCancelCause(held)
	defer fail(nil)
	defer l.term.begin(held)()

	var running errgroup.Group
	running.Go(func() error {
		l.beside(held)
		return nil
	})
	for name, c := range l.controllers {
		running.Go(func() error {
			logger := klog.FromContext(ctx).WithName(name)
			logger.Info("Starting")
			if err := c.Run(klog.NewContext(held, logger)); err != nil {
				fail(controllerError{fmt.Errorf("%s: %w", name, err)})
			}
			return nil
		})
	}
	stopped := make(chan error, 1)
	go func() { stopped <- running.Wait() }()

	<-held.Done()
	failure, failed := errors.AsType[controllerError](context.Cause(held))
	if !failed {
		select {
		case <-stopped:
			return nil
		case <-l.clock.After(lingerTime):
			return fmt.Errorf("a controller still runs %s after its context ended; its Run must return", lingerTime)
		case <-ctx.Done():
		}
	}
	select {
	case <-stopped:
	case <-l.clock.After(stopTime):
	}
	return failure.error
}

// controllerError is what a controller returned while its term still lasted.
type controllerError struct{ error }
