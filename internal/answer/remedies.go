package answer

import (
	"context"
	"errors"
	"time"

	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/remedy"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// replyTime is kept from the search for remedies, so that a verdict is not lost to it.
const replyTime = time.Second

// pricesOf takes a review's own table, or else the cluster's.
func pricesOf(s *Snapshot, given []v1alpha1.InstancePrice) remedy.Prices {
	if len(given) > 0 {
		return remedy.Prices{Table: price.NewTable(given)}
	}
	return remedy.Prices{Table: s.PriceTable()}
}

// remedies finds the least change for workloads that do not fit. goal is as for remedy.Outcome. If the search fails, the outcome says why.
func remedies(ctx context.Context, sim *world.Simulation, j *fit.Joint, prices remedy.Prices, goal string) ([]v1alpha1.Remedy, *v1alpha1.RemedyOutcome) {
	if deadline, limited := ctx.Deadline(); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-replyTime))
		defer cancel()
	}
	relief, err := j.Relieve(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the search ran out of time")
	}
	if err != nil {
		return nil, &v1alpha1.RemedyOutcome{Verdict: v1alpha1.VerdictUnknown, Message: "no remedy was found: " + err.Error() + "; ask about fewer workloads"}
	}
	relief.Result.Answers = fit.Merge(relief.Result.Answers)
	return remedy.List(sim, relief, prices), remedy.Outcome(relief.Result.Answers, goal)
}
