package answer

import (
	"cmp"
	"context"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/accuracy"
)

// Accuracy compares the simulator's view of every pod with what the scheduler did. It fails with an UnreadError if the nodes or pods are unread.
func Accuracy(ctx context.Context, s *Snapshot) (report accuracy.Report, _ error) {
	if unread := s.Unread.Among("", model.InputNodes, model.InputPods); len(unread) > 0 {
		return report, &UnreadError{"the pods' places", unread}
	}
	err := Guard(func() { report = accuracy.Check(ctx, s.Simulate()) })
	return report, cmp.Or(err, ctx.Err())
}

// Accuracy is that of the whole model.
func (l *Local) Accuracy(ctx context.Context) (accuracy.Report, error) {
	return Accuracy(ctx, l.snapshot)
}
