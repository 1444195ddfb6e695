package scaleintent

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/model"
)

// This file deals with bounds that Headroom wrote and that the workload's record does not account for: the record was
// deleted, a write landed after the override had ended, or the autoscaler came from another workload. Its managedFields tell.

const (
	// searchRetry is how soon a search that failed is repeated.
	searchRetry = 5 * time.Second
	// handOverWait is how often a workload looks whether another has let go of an autoscaler.
	handOverWait = time.Second
)

// keepSearching finds what no memo can: records that were deleted before this term.
func (f *follower) keepSearching(ctx context.Context) {
	for ctx.Err() == nil {
		var unread bool
		f.engine.Read(func(c *model.Cluster) { unread = c.Unread().Lacks("", model.InputHPAs) })
		pause := searchRetry
		if !unread {
			if err := f.search(ctx); err == nil {
				pause = warnEvery
			} else if ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot look for autoscalers whose baseline was lost")
			}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (f *follower) search(ctx context.Context) error {
	err := f.searchIn(ctx, func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return f.Kube.AutoscalingV2().HorizontalPodAutoscalers("").List(ctx, options)
	}, func(o runtime.Object) (*autoscaler, error) {
		return fromHPA(o.(*autoscalingv2.HorizontalPodAutoscaler), nil)
	})
	if inUse, forbidden := f.keda(); err != nil || !inUse || forbidden {
		return err
	}
	return f.searchIn(ctx, func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return f.dynamic.Resource(scaledObjects).List(ctx, options)
	}, func(o runtime.Object) (*autoscaler, error) {
		return fromScaledObject(o.(*unstructured.Unstructured), nil)
	})
}

func (f *follower) searchIn(ctx context.Context, list pager.ListPageFunc, read func(runtime.Object) (*autoscaler, error)) error {
	pages := pager.New(list)
	pages.PageBufferSize = 0
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		hpa, _ := read(object) // One that has no target has no workload's bounds.
		if hpa == nil || !written(hpa) {
			return nil
		}
		key := hpa.Intent()
		if s, _ := f.assess(key); s.State.Override == nil {
			f.remember(key, func(m *memo) { m.found = true })
			f.queue.Add(key)
		}
		return nil
	})
}

// forget drops the memory of an override, once no write for it can land any more.
func (p *pass) forget() { p.remember(p.Key, func(m *memo) { m.last = nil }) }

// recall takes up the last override again, if its record is gone while the autoscaler still has its bounds.
func (p *pass) recall(ctx context.Context) error {
	var last *model.IntentState
	p.remember(p.Key, func(m *memo) { last = m.last })
	if last == nil {
		return nil
	}
	live, err := p.get(ctx, last.Override.HPA)
	if err != nil {
		return err
	}
	if live == nil || !written(live) || p.heldByAnother(live.Name) {
		p.forget()
		return nil
	}
	// The copy must be deep, and this is the form in which a state is stored.
	var recalled model.IntentState
	stored, err := json.Marshal(last)
	if err := errors.Join(err, json.Unmarshal(stored, &recalled)); err != nil {
		return err
	}
	p.live, p.State.Override = live, recalled.Override
	if len(p.State.History) == 0 {
		p.State.History = recalled.History
	}
	klog.FromContext(ctx).Info("Storing a baseline again", "intent", p.Key, "baseline", recalled.Override.Baseline.String())
	return p.store(ctx)
}

// heldByAnother reports whether the override of another workload in the namespace is for an autoscaler.
func (p *pass) heldByAnother(name string) (held bool) {
	p.engine.Read(func(c *model.Cluster) {
		for other := range c.Scaling.Subjects.In(p.Key.Namespace) {
			if state := other.State.Value; other.Key() != p.Key && state != nil && state.Override != nil && state.Override.HPA == name {
				held = true
				return
			}
		}
	})
	return held
}

// accountFor makes sure that bounds which Headroom wrote are never taken for the
// autoscaler's own in silence. It reports whether the pass may go on.
func (p *pass) accountFor(ctx context.Context) (free bool, err error) {
	if err := p.fetchFound(ctx); err != nil {
		return false, err
	}
	if p.live != nil && written(p.live) && (p.State.Override == nil || p.State.Override.HPA != p.live.Name) {
		if p.heldByAnother(p.live.Name) {
			p.queue.AddAfter(p.Key, handOverWait)
			return false, nil
		}
		// The other workload may have let go between the two looks.
		again, err := p.get(ctx, p.live.Name)
		if err != nil {
			return false, err
		}
		if again == nil || again.object.GetResourceVersion() != p.live.object.GetResourceVersion() {
			return false, apierrors.NewConflict(autoscalingv2.Resource("horizontalpodautoscalers"), p.live.Name, errors.New("it changed during the pass"))
		}
		p.assumeLost()
	}
	p.remember(p.Key, func(m *memo) { m.found = false })
	return true, nil
}

// fetchFound reads the autoscaler that the search found, where that is one of several.
func (p *pass) fetchFound(ctx context.Context) error {
	if len(p.HPAs) <= 1 || p.State.Override != nil {
		return nil
	}
	for _, hpa := range p.HPAs {
		live, err := p.get(ctx, hpa.Name)
		if err != nil {
			return err
		}
		if live != nil && written(live) {
			p.live = live
			return nil
		}
	}
	return nil
}

// assumeLost starts an override from the bounds that the autoscaler has now, unless it is a renamed copy of the overridden one.
func (p *pass) assumeLost() {
	bounds := p.live.Bounds
	if p.State.Override != nil && p.State.Override.Seen == bounds {
		return
	}
	p.State.Override = nil
	p.begin(p.live.Name, bounds).BaselineLost = true
	// An override that has ended gets its warning as it is undone.
	if !p.Ended() {
		p.warnLost()
	}
}
