// Package queue runs workers on one of client-go's work queues.
package queue

import (
	"context"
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
}

// New returns an empty queue. Its name labels its metrics and its log lines.
func New[K comparable](name string) Queue[K] {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[K](20*time.Millisecond, 30*time.Second)
	return Queue[K]{workqueue.NewTypedRateLimitingQueueWithConfig(backoff, workqueue.TypedRateLimitingQueueConfig[K]{Name: name}), name}
}

// AddAll adds a set of keys.
func (q Queue[K]) AddAll(keys sets.Set[K]) {
	for key := range keys {
		q.Add(key)
	}
}

// Run works on keys until ctx ends. A key whose work fails is tried again, with backoff.
func (q Queue[K]) Run(ctx context.Context, workers int, work func(context.Context, K) error) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for key, done := q.Get(); !done && ctx.Err() == nil; key, done = q.Get() {
				if err := work(ctx, key); err == nil {
					q.Forget(key)
				} else if q.AddRateLimited(key); ctx.Err() == nil && !apierrors.IsConflict(err) {
					klog.FromContext(ctx).Error(err, "Will try again", "queue", q.name, "key", key)
				}
				q.Done(key)
			}
		})
	}
	<-ctx.Done()
	q.ShutDown()
	running.Wait()
}
