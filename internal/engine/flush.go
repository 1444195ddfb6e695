package engine

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// waiting reports whether some object is derived but not yet published.
func (e *Engine) waiting() bool {
	e.publishing.Lock()
	defer e.publishing.Unlock()
	return slices.ContainsFunc(e.outputs, func(o *output) bool { return len(o.stale) > 0 })
}

// due reports whether the passing of time has made some object out of date.
func (e *Engine) due() bool {
	e.publishing.Lock()
	defer e.publishing.Unlock()
	return len(e.deadlines.passed(e.Now())) > 0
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
	changes.Intents.Insert(e.deadlines.passed(now)...)
	for _, o := range e.outputs {
		o.stale.Insert(o.touched(changes)...)
		for key := range o.stale {
			drafts = append(drafts, draft{o, key, o.derive(e.cluster, key, now)})
		}
	}
	e.mu.Unlock()

	defer e.subscribers.tell(changes)
	for key := range changes.Intents {
		delete(e.deadlines, key)
	}
	for _, d := range drafts {
		if intent, ok := d.object.(*v1alpha1.ScaleIntent); ok && intent.Status.NextChangeTime != nil {
			e.deadlines[d.key] = intent.Status.NextChangeTime.Time
		}
		if err := d.publish(d.key, d.object, now); err != nil {
			return err
		}
	}
	return nil
}

// deadlines holds the times at which ScaleIntents change by themselves.
type deadlines map[types.NamespacedName]time.Time

func (d deadlines) passed(now time.Time) []types.NamespacedName {
	var keys []types.NamespacedName
	for key, deadline := range d {
		if !now.Before(deadline) {
			keys = append(keys, key)
		}
	}
	return keys
}
