// Package engine turns changes in the model into versioned objects.
//
//	feeds -> Update -> model notes what is touched -> flush derives just that -> stores
//
// One goroutine flushes, at most every flushGap, so a burst of changes to a pool
// makes one event. Readers go to the stores and never wait for any of this.
package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/bookkeeping"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/store"
)

const (
	flushGap   = 100 * time.Millisecond
	retryAfter = time.Second
	// history covers a change to every node of the largest supported cluster, twice over.
	history = 10_000
)

// Config holds what an engine needs.
type Config struct {
	Settings    model.Settings
	Identities  *bookkeeping.Identities
	NextVersion func() (uint64, error)
	Clock       clock.Clock
}

// Engine owns the model and the stores.
type Engine struct {
	config  Config
	outputs []*output
	opened  bool

	// publishing orders flushes, and is taken before mu.
	publishing sync.Mutex
	mu         sync.Mutex
	cluster    *model.Cluster

	changed, flushed signal
	ready            chan struct{}
}

// signal wakes one goroutine, and never blocks the sender.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New returns an engine with an empty model.
func New(config Config) *Engine {
	return &Engine{
		config:  config,
		outputs: newOutputs(config),
		cluster: model.NewCluster(config.Settings),
		changed: make(signal, 1),
		flushed: make(signal, 1),
		ready:   make(chan struct{}),
	}
}

// Store returns the store of a resource, such as "nodepools".
func (e *Engine) Store(resource string) *store.Store { return e.output(resource).store }

func (e *Engine) output(resource string) *output {
	return e.outputs[slices.IndexFunc(e.outputs, func(o *output) bool { return o.resource == resource })]
}

// Ready is closed once the stores hold every object.
func (e *Engine) Ready() <-chan struct{} { return e.ready }

// Update changes the model.
func (e *Engine) Update(change func(*model.Cluster)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change(e.cluster)
	e.changed.raise()
}

// Run publishes until ctx ends. Call it once the model is complete.
func (e *Engine) Run(ctx context.Context) {
	if !e.persist(ctx, "Cannot start serving; does Headroom's namespace exist?", e.open) {
		return
	}
	close(e.ready)

	// Identities are stored apart, so that a slow host delays new objects and no others.
	var syncing sync.WaitGroup
	defer syncing.Wait()
	syncing.Go(func() {
		for e.await(ctx, e.flushed) && e.persist(ctx, "Cannot store identities; new objects wait for that", e.config.Identities.Sync) {
			if e.waiting() {
				e.changed.raise()
			}
		}
	})
	for e.await(ctx, e.changed) && e.persist(ctx, "Cannot publish", func(context.Context) error { return e.flush() }) {
		e.pause(ctx, flushGap)
	}
}

// open fills the stores. The first flush finds out which identities are needed, and the second uses them.
func (e *Engine) open(ctx context.Context) error {
	if !e.opened {
		if err := e.config.Identities.Load(ctx); err != nil {
			return err
		}
		for _, o := range e.outputs {
			if err := o.store.Open(); err != nil {
				return err
			}
		}
		e.opened = true
	}
	if err := e.flush(); err != nil {
		return err
	}
	e.config.Identities.ReleaseUnclaimed()
	return errors.Join(e.config.Identities.Sync(ctx), e.flush())
}

// persist tries until it succeeds or ctx ends, and reports which.
func (e *Engine) persist(ctx context.Context, complaint string, try func(context.Context) error) bool {
	for ctx.Err() == nil {
		err := try(ctx)
		if err == nil {
			return true
		}
		klog.FromContext(ctx).Error(err, complaint)
		e.pause(ctx, retryAfter)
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

func (e *Engine) pause(ctx context.Context, d time.Duration) {
	select {
	case <-e.config.Clock.After(d):
	case <-ctx.Done():
	}
}

// waiting reports whether some object is derived but not yet published.
func (e *Engine) waiting() bool {
	e.publishing.Lock()
	defer e.publishing.Unlock()
	return slices.ContainsFunc(e.outputs, func(o *output) bool { return len(o.stale) > 0 })
}

// flush derives and publishes whatever the model's changes touched.
func (e *Engine) flush() error {
	e.publishing.Lock()
	defer e.publishing.Unlock()
	defer e.flushed.raise()

	type draft struct {
		*output
		key    types.NamespacedName
		object Object
	}
	var drafts []draft
	now := e.config.Clock.Now()
	e.mu.Lock()
	changes := e.cluster.TakeChanges()
	for _, o := range e.outputs {
		o.stale.Insert(o.touched(changes)...)
		for key := range o.stale {
			drafts = append(drafts, draft{o, key, o.derive(e.cluster, key)})
		}
	}
	e.mu.Unlock()

	for _, d := range drafts {
		if err := d.publish(d.key, d.object, now); err != nil {
			return err
		}
	}
	return nil
}
