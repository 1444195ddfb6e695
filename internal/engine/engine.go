// Package engine turns changes in the model into versioned objects.
//
//	inputs -> Update -> the model notes what is touched -> flush derives just that -> stores
//	                 -> snapshots -> fits and plans, off the lock -> back into the model
//
// A change is published at once, unless its object was published a moment ago. Readers go to the stores, and wait for none of this.
package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/all"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/internal/storage/bookkeeping"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/internal/storage/store"
)

const retryAfter = time.Second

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
	// IntentStates and ScalingStates are what controllers remember.
	IntentStates  *records.Table[model.IntentState]
	ScalingStates *records.Table[model.ScalingState]

	config     Config
	identities *bookkeeping.Identities
	outputs    []*output
	// declarations is by the plural name of the kind.
	declarations map[string]*Declarations
	// loaders follow the tables.
	loaders []func(ctx context.Context, loaded func())
	opened  bool
	ready   chan struct{}

	// publishing orders flushes, and is taken before mu. It guards the outputs.
	publishing sync.Mutex
	// nextFlush is when the flusher was last told that a resting object is due.
	nextFlush time.Time
	// changed calls for a flush, and flushed for the identities to be stored.
	changed, flushed signal

	mu      sync.Mutex
	cluster *model.Cluster
	// revision counts the updates, and snapshot is the latest that was taken, at the revision snapped.
	revision, snapped uint64
	snapshot          *answer.Snapshot
	fitting, planning backlog

	// urgent calls for a plan without a rest.
	urgent signal
	// unsettled calls for a round of forecasts, and unforecast for one with little rest.
	unsettled, unforecast signal
	reviews, foresight    *slots
	accuracy              atomic.Pointer[Accuracy]
	standing              atomic.Pointer[standingAnswers]

	subscribers listeners[model.Changes]
	joiners     listeners[string]
}

// signal wakes one goroutine, and never blocks the sender.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New returns an engine with an empty model.
func New(config Config) *Engine {
	e := &Engine{
		config: config, cluster: model.NewCluster(config.Settings), identities: bookkeeping.NewIdentities(config.ConfigMaps),
		declarations: map[string]*Declarations{}, ready: make(chan struct{}),
		changed: newSignal(), flushed: newSignal(), urgent: newSignal(), unsettled: newSignal(), unforecast: newSignal(),
		fitting: backlog{outdated: newSignal()}, planning: backlog{outdated: newSignal()},
		reviews: newSlots(), foresight: newSlots(),
	}
	e.IntentStates, e.ScalingStates = newTable(e, records.IntentStates), newTable(e, records.ScalingStates)
	versions := bookkeeping.NewVersions(config.ConfigMaps, config.Clock)
	for _, kind := range all.Kinds {
		o := newOutput(kind, e.identities, versions.Next, config.Clock)
		e.outputs = append(e.outputs, o)
		if kind.Writable != nil {
			e.declarations[kind.Plural] = newDeclarations(e, o)
		}
	}
	e.hookIntents()
	e.hookPoolSets()
	return e
}

// newTable returns a table whose records are kept in the model.
func newTable[V any](e *Engine, schema records.Schema[V]) *records.Table[V] {
	t := records.NewTable(schema.Name, e.config.ConfigMaps, func(key kinds.Key, value *V, fault string) {
		e.Update(schema.Change(key, model.Stored[V]{Value: value, Fault: fault}))
	})
	t.Check = schema.Check
	e.loaders = append(e.loaders, t.Run)
	return t
}

// Now returns the time on the engine's clock.
func (e *Engine) Now() time.Time { return e.config.Clock.Now() }

// Store returns the store of a resource, such as "nodepools".
func (e *Engine) Store(resource string) *store.Store {
	return e.outputs[slices.IndexFunc(e.outputs, func(o *output) bool { return o.Plural == resource })].store
}

// Declarations returns the storage of a writable resource.
func (e *Engine) Declarations(resource string) *Declarations { return e.declarations[resource] }

// Ready is closed once the stores hold every object. Their fits and plans follow.
func (e *Engine) Ready() <-chan struct{} { return e.ready }

// Current reports whether it is safe to act on the model.
func (e *Engine) Current() bool { return e.config.Current() }

// Update changes the model.
func (e *Engine) Update(change func(*model.Cluster)) {
	e.settle(func(c *model.Cluster) {
		change(c)
		e.revision++
		e.fitting.note(e.config.Clock)
		e.planning.note(e.config.Clock)
		e.unsettled.raise()
		if c.TakeUrgent() {
			e.urgent.raise()
		}
		for _, node := range c.TakeJoined() {
			e.joiners.tell(node)
		}
	})
}

// settle changes the model in a way that calls for no simulation.
func (e *Engine) settle(change func(*model.Cluster)) {
	e.Read(change)
	e.changed.raise()
}

// Read is a model.Reader.
func (e *Engine) Read(read func(*model.Cluster)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	read(e.cluster)
}

// Snapshot returns the model as it is now. Callers share one copy until the next update.
func (e *Engine) Snapshot() (snapshot *answer.Snapshot) {
	e.Read(func(*model.Cluster) { snapshot = e.snapshotLocked() })
	return snapshot
}

// snapshotLife serves what a snapshot holds by age: which nodes are starting, and whether an autoscaler's status is current.
const snapshotLife = 10 * time.Second

func (e *Engine) snapshotLocked() *answer.Snapshot {
	now := e.Now()
	if e.snapshot == nil || e.snapped != e.revision || now.Sub(e.snapshot.Now).Abs() >= snapshotLife {
		e.snapshot, e.snapped = world.Take(e.cluster, now, e.snapshot), e.revision
	}
	return e.snapshot.With(world.At(now))
}
