// Package engine turns changes in the model into versioned objects.
//
//	feeds -> Update -> model notes what is touched -> flush derives just that -> stores
//
// One goroutine flushes, a few times a second at most, so a burst of changes to a pool
// makes one event. Readers go to the stores and never wait for any of this.
package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/bookkeeping"
	"github.com/headroom-dev/headroom/internal/storage/store"
)

const (
	// The gap between flushes grows with the watchers, each of whom is sent every event.
	shortestGap   = 100 * time.Millisecond
	longestGap    = 450 * time.Millisecond
	gapPerWatcher = 900 * time.Microsecond
	retryAfter    = time.Second
	dueEvery      = 250 * time.Millisecond
	// history covers a change to every node of the largest supported cluster, twice over.
	history = 10_000
	// historyBytes keeps one large declaration that changes often from using up the memory.
	historyBytes = 32 << 20
)

// Config holds what an engine needs.
type Config struct {
	Settings model.Settings
	// ConfigMaps is Headroom's own namespace.
	ConfigMaps corev1client.ConfigMapInterface
	Clock      clock.Clock
	// Current reports whether this replica leads, and its model is in step with the host.
	Current func() bool
}

// Engine owns the model and the stores.
type Engine struct {
	Tables
	config     Config
	identities *bookkeeping.Identities
	outputs    []*output
	// loaders follow the tables.
	loaders []func(ctx context.Context, loaded func())
	opened  bool

	// publishing orders flushes, and is taken before mu.
	publishing sync.Mutex
	mu         sync.Mutex
	cluster    *model.Cluster
	// unplanned is when the oldest change came that no plan has started on, and planning that of the plan under way.
	unplanned, planning time.Time
	// subscribers and deadlines are guarded by publishing.
	deadlines   deadlines
	subscribers listeners[model.Changes]
	joiners     listeners[string]

	// changed calls for a flush, outdated for a new plan, and urgent for one without a rest.
	changed, outdated, urgent, flushed signal
	simulations                        chan struct{}
	ready                              chan struct{}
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
	e := &Engine{
		config:      config,
		identities:  bookkeeping.NewIdentities(config.ConfigMaps),
		cluster:     model.NewCluster(config.Settings),
		deadlines:   deadlines{},
		changed:     make(signal, 1),
		outdated:    make(signal, 1),
		urgent:      make(signal, 1),
		simulations: make(chan struct{}, simulationSlots),
		flushed:     make(signal, 1),
		ready:       make(chan struct{}),
	}
	e.outputs = newOutputs(outputConfig{e.identities, bookkeeping.NewVersions(config.ConfigMaps, config.Clock).Next, config.Clock})
	e.Tables = e.newTables()
	return e
}

// Now returns the time on the engine's clock.
func (e *Engine) Now() time.Time { return e.config.Clock.Now() }

// Store returns the store of a resource, such as "nodepools".
func (e *Engine) Store(resource string) *store.Store { return e.output(resource).store }

func (e *Engine) output(resource string) *output {
	return e.outputs[slices.IndexFunc(e.outputs, func(o *output) bool { return o.resource == resource })]
}

// Ready is closed once the stores hold every object.
func (e *Engine) Ready() <-chan struct{} { return e.ready }

// Update changes the model.
func (e *Engine) Update(change func(*model.Cluster)) {
	e.settle(func(c *model.Cluster) {
		if change(c); e.unplanned.IsZero() {
			e.unplanned = e.Now()
		}
		if c.TakeUrgent() {
			e.urgent.raise()
		}
		for _, node := range c.TakeJoined() {
			e.joiners.tell(node)
		}
	})
	e.outdated.raise()
}

// settle changes the model in a way that calls for no new plan.
func (e *Engine) settle(change func(*model.Cluster)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change(e.cluster)
	e.changed.raise()
}

// Read is a model.Reader.
func (e *Engine) Read(read func(*model.Cluster)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	read(e.cluster)
}

// Publish brings the stores up to date with the model, ahead of the next flush.
func (e *Engine) Publish() error { return e.flush() }

// Current reports whether it is safe to act on the model.
func (e *Engine) Current() bool { return e.config.Current() }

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

// Run loads the tables and publishes until ctx ends. Call it once the feeds have filled the model.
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
	if loading.Wait(); !e.persist(ctx, "Cannot start serving; does Headroom's namespace exist?", e.open) {
		return
	}
	close(e.ready)

	running.Go(func() {
		// Windows open and intents expire by the wall clock, which a timer would not follow through a suspend or a step.
		for ctx.Err() == nil {
			if e.pause(ctx, dueEvery); e.due() {
				e.changed.raise()
				e.outdated.raise()
			}
		}
	})
	running.Go(func() { e.keepPlanning(ctx) })
	// Identities are stored apart, so that a slow host delays new objects and no others.
	running.Go(func() {
		for e.await(ctx, e.flushed) && e.persist(ctx, "Cannot store identities; new objects wait for that", e.identities.Sync) {
			if e.waiting() {
				e.changed.raise()
			}
		}
	})
	for e.await(ctx, e.changed) && e.persist(ctx, "Cannot publish", func(context.Context) error { return e.flush() }) {
		e.pause(ctx, min(max(time.Duration(e.Store("nodepools").Watchers())*gapPerWatcher, shortestGap), longestGap))
	}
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
		e.replan()
		e.opened = true
	}
	if err := e.flush(); err != nil {
		return err
	}
	e.identities.ReleaseUnclaimed()
	return errors.Join(e.identities.Sync(ctx), e.flush())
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
