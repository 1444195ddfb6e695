// Package queue runs workers on one of client-go's work queues.
package queue

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// Queue holds keys that need work. No two workers have the same key at once.
type Queue[K comparable] struct {
	workqueue.TypedRateLimitingInterface[K]
	name string
	// finished is told of each key that a worker is done with.
	finished func(K)
}

// New returns an empty queue that is first in, first out. Its name labels its metrics and its log lines.
func New[K comparable](name string) Queue[K] {
	return newQueue(name, workqueue.DefaultQueue[K](), func(K) {})
}

// NewFair returns an empty queue in which groups of keys take turns. One group occupies
// at most limit workers, so neither many keys nor slow ones hold up another group's.
func NewFair[K comparable](name string, groupOf func(K) string, limit int) Queue[K] {
	order := &turns[K]{groupOf: groupOf, limit: limit, groups: map[string]*group[K]{}}
	return newQueue(name, order, order.finish)
}

func newQueue[K comparable](name string, order workqueue.Queue[K], finished func(K)) Queue[K] {
	plain := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[K]{Name: name, Queue: order})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[K]{Name: name, Queue: plain})
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[K](20*time.Millisecond, 30*time.Second)
	return Queue[K]{workqueue.NewTypedRateLimitingQueueWithConfig(backoff, workqueue.TypedRateLimitingQueueConfig[K]{DelayingQueue: delaying}), name, finished}
}

// AddAll adds a set of keys.
func (q Queue[K]) AddAll(keys sets.Set[K]) {
	for key := range keys {
		q.Add(key)
	}
}

// Run works on keys until ctx ends. A key whose work fails or panics is tried again, with backoff.
func (q Queue[K]) Run(ctx context.Context, workers int, work func(context.Context, K) error) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for {
				key, shutDown := q.Get()
				if shutDown || ctx.Err() != nil {
					return
				}
				q.workOn(ctx, key, work)
			}
		})
	}
	<-ctx.Done()
	q.ShutDown()
	running.Wait()
}

func (q Queue[K]) workOn(ctx context.Context, key K, work func(context.Context, K) error) {
	defer q.Done(key)
	defer q.finished(key)
	err := Guard(ctx, func() error { return work(ctx, key) })
	if err == nil {
		q.Forget(key)
		return
	}
	q.AddRateLimited(key)
	if ctx.Err() == nil && !apierrors.IsConflict(err) {
		klog.FromContext(ctx).Error(err, "Will try again", "queue", q.name, "key", key)
	}
}

// Guard turns a panic in work into an error, and logs its stack. An object that trips a bug then costs only its own work.
func Guard(ctx context.Context, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug in Headroom, which its log shows: %v", cause)
			klog.FromContext(ctx).Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
		}
	}()
	return work()
}
