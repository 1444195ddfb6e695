package engine

import (
	"context"
	"errors"
	"time"

	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/sim/accuracy"
)

// A comparison with the scheduler looks at every pod, so the more there are, the longer the rest before one: 10 minutes for 150,000.
const (
	leastAuditRest  = 10 * time.Second
	auditRestPerPod = 4 * time.Millisecond
)

// Accuracy counts pods by how the simulator's view of them compares with the scheduler's. It is immutable.
type Accuracy struct {
	Bound, Pending map[accuracy.Outcome]int
	// Time is that of the snapshot.
	Time time.Time
}

// Accuracy returns the latest comparison. It is nil before the first, and while the nodes or pods are unread.
func (e *Engine) Accuracy() *Accuracy { return e.accuracy.Load() }

// keepAuditing compares again once the model has changed and the rest is over, until ctx ends.
func (e *Engine) keepAuditing(ctx context.Context) {
	last := e.Now()
	var audited uint64
	for e.pause(ctx, leastAuditRest, nil); ctx.Err() == nil; e.pause(ctx, leastAuditRest, nil) {
		pods, revision := e.size()
		if revision != audited && e.config.Clock.Since(last) >= pods*auditRestPerPod {
			// It takes a review's slot, so that no more copies of the cluster are held at once than without it.
			_ = e.Reviewing(ctx, "", func(s *answer.Snapshot) { e.audit(e.leisurely(ctx), s) }) // If it gets no turn, the last one stands.
			last, audited = e.Now(), revision
		}
	}
}

func (e *Engine) audit(ctx context.Context, s *answer.Snapshot) {
	report, err := answer.Accuracy(ctx, s)
	if errors.Is(err, answer.ErrBug) {
		klog.FromContext(ctx).Error(err, "Cannot compare with the scheduler")
	}
	if err != nil {
		e.accuracy.Store(nil)
		return
	}
	e.accuracy.Store(&Accuracy{report.Bound, report.Pending, s.Now})
}
