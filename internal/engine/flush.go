package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
)

const (
	// An object rests after it is published, so that a burst of changes makes few events. The rest grows with its
	// watchers, each of whom is sent every event, and with the time that it takes to derive.
	shortestRest   = 50 * time.Millisecond
	longestRest    = 250 * time.Millisecond
	restPerWatcher = 500 * time.Microsecond
	restPerWork    = 10
	// flushGap lets the changes of a busy cluster gather.
	flushGap = 5 * time.Millisecond
	// dueEvery is how late a window can open.
	dueEvery = 250 * time.Millisecond
)

// Publish brings the stores up to date with the model, ahead of any rest.
func (e *Engine) Publish() error {
	_, err := e.flush(func(*output, kinds.Key) bool { return true })
	return err
}

func (e *Engine) keepFlushing(ctx context.Context) {
	var next time.Time
	flush := func(context.Context) (err error) {
		next, err = e.flush(func(*output, kinds.Key) bool { return false })
		return err
	}
	for e.persist(ctx, "Cannot publish", flush) {
		e.pause(ctx, flushGap, nil)
		if next.IsZero() {
			e.await(ctx, e.changed)
		} else {
			e.pause(ctx, next.Sub(e.Now()), e.changed)
		}
	}
}

// flush tells the subscribers of the model's changes, and publishes the objects that they touched. One that is
// resting is left for later unless it is pressing. It returns when the first of those is due, or zero.
func (e *Engine) flush(pressing func(*output, kinds.Key) bool) (next time.Time, err error) {
	e.publishing.Lock()
	defer e.publishing.Unlock()
	defer e.flushed.raise()
	var changes model.Changes
	e.Read(func(c *model.Cluster) { changes = c.TakeChanges() })
	for _, o := range e.outputs {
		o.stale.Insert(o.Touched(changes)...)
	}
	e.subscribers.tell(changes)

	for _, o := range e.outputs {
		now := e.Now()
		maps.DeleteFunc(o.resting, func(_ kinds.Key, until time.Time) bool { return !now.Before(until) || until.Sub(now) > longestRest })
		for key := range o.stale {
			until, rests := o.resting[key]
			if !rests || pressing(o, key) {
				err = e.refresh(o, key)
			} else if next.IsZero() || until.Before(next) {
				next = until
			}
			if err != nil {
				e.changed.raise()
				return next, err
			}
		}
	}
	if !next.IsZero() && e.nextFlush != next {
		// The caller may be a write, and the flusher asleep.
		e.nextFlush = next
		e.changed.raise()
	}
	return next, nil
}

// refresh derives one object and publishes it. The model is locked for just that object.
func (e *Engine) refresh(o *output, key kinds.Key) error {
	var object kinds.Object
	var began time.Time
	if err := answer.Guard(func() {
		e.Read(func(c *model.Cluster) {
			began = e.Now()
			object = o.Derive(c, key, began)
		})
	}); err != nil {
		klog.Background().Error(err, "The object stays as it was", "resource", o.Plural, "key", key)
		o.stale.Delete(key)
		o.unidentified.Delete(key)
		return nil
	}
	now := e.Now()
	if err := o.publish(key, object, now); err != nil || o.unidentified.Has(key) {
		return err
	}
	rest := max(time.Duration(o.store.Watchers())*restPerWatcher, restPerWork*now.Sub(began), shortestRest)
	o.resting[key] = now.Add(min(rest, longestRest))
	return nil
}

// awaitsIdentities reports whether some object is derived but cannot be published yet.
func (e *Engine) awaitsIdentities() bool {
	e.publishing.Lock()
	defer e.publishing.Unlock()
	return slices.ContainsFunc(e.outputs, func(o *output) bool { return len(o.unidentified) > 0 })
}

// keepTime touches the objects that time has changed. Windows open and intents expire
// by the wall clock, which a timer would not follow through a suspend or a step.
func (e *Engine) keepTime(ctx context.Context) {
	for ctx.Err() == nil {
		e.pause(ctx, dueEvery, nil)
		e.publishing.Lock()
		now := e.Now()
		for _, o := range e.outputs {
			for key, deadline := range o.deadlines {
				if !now.Before(deadline) {
					delete(o.deadlines, key)
					e.Update(func(c *model.Cluster) { o.Touch(c, key) })
				}
			}
		}
		e.publishing.Unlock()
	}
}
