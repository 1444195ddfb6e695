// Package poolset is pool-set-controller, which keeps a copy of a PoolSet's workload in each of its pools.
//
// It stores nothing but a record on each copy, and no copy has an owner. A copy is deleted only where
// there is evidence that someone wanted that, so nothing that Headroom loses takes an application with it.
package poolset

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	workers = 4
	// gather is how long changes are left to come together before a set is looked at.
	gather = 200 * time.Millisecond
)

// Definition describes the controller.
func Definition() controller.Definition {
	var grace time.Duration
	verbs := []string{"get", "list", "watch", "create", "update", "delete"}
	return builtin.Define(controller.Definition{
		Aliases: []string{"poolset", "yurtappset", "yurtappdaemon", "yurtappoverrider"}, OffByDefault: true,
		AddFlags: func(flags *pflag.FlagSet) {
			flags.DurationVar(&grace, "pool-set-grace", time.Hour, "How long a PoolSet keeps the workload of a selected pool that went with its last node.")
		},
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"apps"}, Resources: []string{"deployments", "statefulsets"}, Verbs: verbs},
			{APIGroups: []string{""}, Resources: []string{"services"}, Verbs: verbs},
			controller.EventsRule(),
		},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		if grace < 0 {
			return nil, errors.New("--pool-set-grace must not be negative")
		}
		objects, objectsErr := dynamic.NewForConfig(shared.Config)
		names, namesErr := metadata.NewForConfig(shared.Config)
		return &setController{shared, e, objects, names, grace}, errors.Join(objectsErr, namesErr)
	})
}

type setController struct {
	controller.Context
	engine *engine.Engine
	// objects is untyped, so that a copy has the fields that are newer than this build.
	objects dynamic.Interface
	names   metadata.Interface
	grace   time.Duration
}

// run is the controller during one term.
type run struct {
	*setController
	due    queue.Queue[kinds.Key]
	caches map[*kind]*kindCache
	fitter *fitter
	// memos holds a *memo for each set. Only the worker that has the set's key uses it.
	memos sync.Map
}

// Run implements controller.Controller.
func (c *setController) Run(ctx context.Context) error {
	r := &run{setController: c, caches: map[*kind]*kindCache{}, fitter: newFitter(c.engine),
		due: queue.NewFair(model.PoolSetController, func(key kinds.Key) string { return key.Namespace }, workers-1)}
	defer r.due.ShutDown()
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := r.watch(ctx, &running); err != nil || ctx.Err() != nil {
		return err
	}

	poolsChanged := newSignal()
	c.engine.Subscribe(ctx, func(changes model.Changes) {
		for key := range changes.PoolSets {
			r.due.AddAfter(key, gather)
		}
		// An autoscaler may have come or gone.
		sets := r.sets()
		for key := range changes.Intents {
			for set := range sets.In(key.Namespace) {
				r.due.AddAfter(set.Key(), time.Second)
			}
		}
		if len(changes.Pools) > 0 {
			poolsChanged.raise()
		}
		if changes.Planned {
			r.fitter.outdated.raise()
		}
	})
	r.addAll()
	running.Go(func() { r.followPools(ctx, poolsChanged) })
	running.Go(func() { r.fitter.run(ctx) })
	r.due.Run(ctx, workers, r.sync)
	return nil
}

func (r *run) sets() (all model.Shelf[model.PoolSet]) {
	r.engine.Read(func(c *model.Cluster) { all = c.PoolSets.Shelf })
	return all
}

func (r *run) addAll() {
	for set := range r.sets().All() {
		r.due.Add(set.Key())
	}
}

// followPools has every set looked at when the pools have changed in a way that can matter. Most changes are only to their pods.
func (r *run) followPools(ctx context.Context, changed signal) {
	type view struct {
		sites     map[string]*poolset.Site
		withdrawn bool
	}
	for last := (view{}); changed.await(ctx); pause(ctx, gather) {
		var now view
		r.engine.Read(func(c *model.Cluster) {
			if c.PoolSets.Len() > 0 {
				now = view{poolset.Sites(c), c.Scaling.Withdrawn}
			}
		})
		if !reflect.DeepEqual(last, now) {
			last = now
			r.addAll()
		}
	}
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

// await reports false once ctx has ended.
func (s signal) await(ctx context.Context) bool {
	select {
	case <-s:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func pause(ctx context.Context, d time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	<-ctx.Done()
}
