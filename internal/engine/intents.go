package engine

import (
	"context"
	"errors"
	"time"

	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/event"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// foresightTime is how long a write may spend on its own fit. Past that it goes ahead, and the fit follows.
const foresightTime = 500 * time.Millisecond

// hookIntents adds what is particular to writing a ScaleIntent or a ScaleEvent.
func (e *Engine) hookIntents() {
	e.Declarations(event.Kind.Plural).foresee = e.foreseeEvent
	intents := e.Declarations(intent.Kind.Plural)
	intents.foresee, intents.deleting = e.foreseeFit, e.noteIntentEnded
}

// foreseeFit works out an intent's fit ahead of its write, so that the answer to that has it.
func (e *Engine) foreseeFit(ctx context.Context, object kinds.Object) (set func(*model.Cluster)) {
	ctx, cancel := context.WithTimeout(ctx, foresightTime)
	defer cancel()
	key := model.SubjectKey(object.(*v1alpha1.ScaleIntent))
	var fit *model.Fit
	_ = e.foresight.run(ctx, key.Namespace, func() { // Without a turn there is no fit, which is no fault.
		var r round
		e.Read(func(*model.Cluster) { r = round{Snapshot: e.snapshotLocked(), revision: e.revision} })
		var err error
		if fit, err = answer.Foresee(ctx, r.Snapshot, object.(*v1alpha1.ScaleIntent)); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot foresee a fit", "intent", key)
		} else if fit != nil {
			fit.Revision = r.revision
		}
	})
	return func(c *model.Cluster) {
		if known := c.Fit(key); fit != nil && (known == nil || known.Replicas != fit.Replicas || known.Revision < fit.Revision) {
			c.SetFit(key, fit)
		}
	}
}

// noteIntentEnded keeps the user's name for the history entry that the controller writes later.
func (e *Engine) noteIntentEnded(ctx context.Context, key kinds.Key, user string) error {
	e.Read(func(c *model.Cluster) { key = c.Scaling.SubjectBehind(key) })
	err := e.IntentStates.Edit(ctx, key, func(state *model.IntentState, save records.Save[model.IntentState]) error {
		if state == nil || state.Override == nil {
			return nil
		}
		state.Override.EndedBy = user
		return save(state)
	})
	if _, unreadable := errors.AsType[*records.UnreadableError](err); unreadable {
		return nil
	}
	return err
}
