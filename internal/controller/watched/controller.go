// Package watched runs a controller on objects that the model does not hold. It caches a small record of each, and only while it works.
package watched

import (
	"context"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	workers = 4
	// glanceEvery is how soon an uninstall is noticed, or that Headroom is in step with the host again.
	glanceEvery = 250 * time.Millisecond
	// askEvery is how often Controller.Needed is called.
	askEvery = 5 * time.Second
	// warnEvery is less than the hour for which the host keeps an event.
	warnEvery      = 30 * time.Minute
	warningsKept   = 1000
	longestWarning = 1000
)

// Sync brings about what one key calls for. Keys with the same text before their first "/" are never worked on at once.
type Sync func(ctx context.Context, key string) error

// Controller is a controller.Controller and a controller.Withdrawer. It stops work during an uninstall, and starts afresh if that is called off.
type Controller struct {
	Name   string
	Shared controller.Context
	Engine *engine.Engine
	// Needed, unless nil, keeps it idle while it returns false. An error changes nothing.
	Needed func(context.Context) (bool, error)
	// SetUp adds the caches to a loop that lasts as long as ctx. Sync is not called until all are filled.
	SetUp func(ctx context.Context, loop *Loop) Sync
	// Undo removes what the controller has added, and names what it found. No Sync runs beside it.
	Undo func(context.Context) (found []string, err error)

	// busy is held by a loop, or by Undo.
	busy sync.Mutex
}

// Loop is one spell of a controller's work.
type Loop struct {
	queue.Queue[string]
	informers []cache.SharedIndexInformer
	events    record.EventRecorder
	warned    *utilcache.LRUExpireCache
}

// Warn records an event, unless it has done so lately.
func (l *Loop) Warn(object *corev1.ObjectReference, reason, message string) {
	if len(message) > longestWarning {
		message = strings.ToValidUTF8(message[:longestWarning], "") + "..."
	}
	key := string(object.UID) + message
	if _, lately := l.warned.Get(key); !lately {
		l.warned.Add(key, struct{}{}, warnEvery)
		l.events.Event(object, corev1.EventTypeWarning, reason, message)
	}
}

// Run implements controller.Controller.
func (c *Controller) Run(ctx context.Context) error {
	during(ctx, glanceEvery, func(context.Context) (bool, error) { return !c.withdrawn(), nil }, func(ctx context.Context) {
		if c.Needed == nil {
			c.work(ctx)
		} else {
			during(ctx, askEvery, c.Needed, c.work)
		}
	})
	return nil
}

// Withdraw implements controller.Withdrawer.
func (c *Controller) Withdraw(ctx context.Context) ([]string, error) {
	if !c.busy.TryLock() {
		return []string{"whatever " + c.Name + " is still doing"}, nil
	}
	defer c.busy.Unlock()
	return c.Undo(ctx)
}

func (c *Controller) withdrawn() (withdrawn bool) {
	c.Engine.Read(func(cluster *model.Cluster) { withdrawn = cluster.Scaling.Withdrawn })
	return withdrawn
}

func (c *Controller) work(ctx context.Context) {
	c.busy.Lock()
	defer c.busy.Unlock()
	groupOf := func(key string) string {
		group, _, _ := strings.Cut(key, "/")
		return group
	}
	loop := &Loop{Queue: queue.NewFair(c.Name, groupOf, 1), events: c.Shared.Events, warned: utilcache.NewLRUExpireCache(warningsKept)}
	syncKey := c.SetUp(ctx, loop)

	var running sync.WaitGroup
	defer running.Wait()
	var filled []cache.InformerSynced
	for _, informer := range loop.informers {
		running.Go(func() { informer.RunWithContext(ctx) })
		filled = append(filled, informer.HasSynced)
	}
	// This gives up only when ctx ends, and Run then does no work.
	cache.WaitForCacheSync(ctx.Done(), filled...)
	loop.Run(ctx, workers, func(ctx context.Context, key string) error {
		if !c.Shared.Term.Current() || c.withdrawn() {
			loop.AddAfter(key, glanceEvery)
			return nil
		}
		return syncKey(ctx, key)
	})
}

// during calls work each time that a condition comes to hold, with a context that ends when it no longer does.
func during(ctx context.Context, every time.Duration, holds func(context.Context) (bool, error), work func(context.Context)) {
	await := func(ctx context.Context, want bool) bool {
		return wait.PollUntilContextCancel(ctx, every, true, func(ctx context.Context) (bool, error) {
			got, err := holds(ctx)
			if err != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot tell whether there is work to do")
			}
			return err == nil && got == want, nil
		}) == nil && ctx.Err() == nil
	}
	for await(ctx, true) {
		spell, end := context.WithCancel(ctx)
		go func() {
			defer end()
			await(spell, false)
		}()
		work(spell)
	}
}
