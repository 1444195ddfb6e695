package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/model"
)

// StandBy waits until this replica has won the election or ctx ends, and reports which.
func (e *Engine) StandBy(ctx context.Context, won <-chan struct{}) bool {
	for {
		// No flush takes the changes meanwhile, so those of objects that are gone would pile up.
		select {
		case <-e.config.Clock.After(time.Hour):
			e.settle((*model.Cluster).Reconsider)
		case <-won:
			e.settle((*model.Cluster).Reconsider)
			return true
		case <-ctx.Done():
			return false
		}
	}
}

// Run loads the tables, and publishes and simulates until ctx ends. Call it once the inputs have filled the model.
func (e *Engine) Run(ctx context.Context) {
	var running, loading sync.WaitGroup
	defer running.Wait()
	for _, load := range e.loaders {
		loading.Add(1)
		loaded := sync.OnceFunc(loading.Done)
		running.Go(func() {
			defer loaded()
			load(ctx, loaded)
		})
	}
	loading.Wait()
	e.Read(func(*model.Cluster) {
		e.fitting.restart(e.Now())
		e.planning.restart(e.Now())
	})
	running.Go(func() { e.keepFitting(ctx) })
	running.Go(func() { e.keepPlanning(ctx) })
	running.Go(func() { e.keepSurveying(ctx) })
	running.Go(func() { e.keepForecasting(ctx) })
	if !e.persist(ctx, "Cannot start serving; does Headroom's namespace exist?", e.open) {
		return
	}
	close(e.ready)
	running.Go(func() { e.keepTime(ctx) })
	running.Go(func() { e.keepAuditing(ctx) })
	running.Go(func() { e.keepStanding(ctx) })
	// Identities are stored apart, so that a slow host delays new objects and no others.
	running.Go(func() {
		for e.await(ctx, e.flushed) && e.persist(ctx, "Cannot store identities; new objects wait for that", e.identities.Sync) {
			if e.awaitsIdentities() {
				e.changed.raise()
			}
		}
	})
	e.keepFlushing(ctx)
}

// open fills the stores. The first flush finds out which identities are needed, and the second uses them.
func (e *Engine) open(ctx context.Context) error {
	if !e.opened {
		if err := e.identities.Load(ctx); err != nil {
			return err
		}
		for _, o := range e.outputs {
			if err := o.store.Open(); err != nil {
				return err
			}
		}
		e.opened = true
	}
	if err := e.Publish(); err != nil {
		return err
	}
	e.identities.ReleaseUnclaimed()
	return errors.Join(e.identities.Sync(ctx), e.Publish())
}

// persist tries until it succeeds or ctx ends, and reports which.
func (e *Engine) persist(ctx context.Context, complaint string, try func(context.Context) error) bool {
	for ctx.Err() == nil {
		err := try(ctx)
		if err == nil {
			return true
		}
		klog.FromContext(ctx).Error(err, complaint)
		e.pause(ctx, retryAfter, nil)
	}
	return false
}

func (e *Engine) await(ctx context.Context, s signal) bool {
	select {
	case <-s:
		return true
	case <-ctx.Done():
		return false
	}
}

// pause waits for a while, or until ctx ends or early is raised. early may be nil.
func (e *Engine) pause(ctx context.Context, d time.Duration, early signal) {
	timer := e.config.Clock.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C():
	case <-early:
	case <-ctx.Done():
	}
}
