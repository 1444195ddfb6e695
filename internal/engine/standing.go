package engine

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// A standing answer places a good part of all pods anew, so the more there are, the longer the rest between two: 2½ minutes for 150,000.
const (
	leastStandingRest  = 2 * time.Second
	standingRestPerPod = time.Millisecond
	// mostStandingAge has an answer made again in a quiet cluster too, since time alone opens windows and ages statuses.
	mostStandingAge = 5 * time.Minute
)

type standingAnswers map[v1alpha1.StandingQuestion]*v1alpha1.CapacityReviewStatus

// Standing returns the latest answer to a question, which the caller must not change. It is nil before the first, and for no question.
func (e *Engine) Standing(question v1alpha1.StandingQuestion) *v1alpha1.CapacityReviewStatus {
	if latest := e.standing.Load(); latest != nil {
		return (*latest)[question]
	}
	return nil
}

// keepStanding answers the standing questions again once the model has changed and the rest is over, until ctx ends.
func (e *Engine) keepStanding(ctx context.Context) {
	var last time.Time
	var answered uint64
	for e.pause(ctx, leastStandingRest, nil); ctx.Err() == nil; e.pause(ctx, leastStandingRest, nil) {
		pods, revision := e.size()
		if age := e.config.Clock.Since(last); age < pods*standingRestPerPod || revision == answered && age < mostStandingAge {
			continue
		}
		answers := standingAnswers{}
		for _, question := range answer.StandingQuestions {
			answers[question] = e.renewStanding(ctx, question)
		}
		e.standing.Store(&answers)
		last, answered = e.Now(), revision
	}
}

// renewStanding makes the first answer at full speed, since there is none to show meanwhile. If it gets no turn, it returns the last.
func (e *Engine) renewStanding(ctx context.Context, question v1alpha1.StandingQuestion) *v1alpha1.CapacityReviewStatus {
	latest := e.Standing(question)
	// It takes a review's slot, so that no more copies of the cluster are held at once than without it.
	_ = e.Reviewing(ctx, "", func(s *answer.Snapshot) {
		limit := answer.CapacityTime
		if latest != nil {
			limit *= 1 + restsPerStint
		}
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		if latest != nil {
			ctx = e.leisurely(ctx)
		}
		latest = stand(ctx, s, question)
	})
	return latest
}

func stand(ctx context.Context, s *answer.Snapshot, question v1alpha1.StandingQuestion) *v1alpha1.CapacityReviewStatus {
	status, err := answer.Capacity(ctx, s, &v1alpha1.CapacityReview{Spec: v1alpha1.CapacityReviewSpec{Standing: question}})
	if errors.Is(err, answer.ErrBug) {
		klog.FromContext(ctx).Error(err, "Cannot answer a standing question", "question", question)
		err = answer.ErrBug
	}
	if err != nil {
		return &v1alpha1.CapacityReviewStatus{Verdict: v1alpha1.VerdictUnknown, Message: err.Error(), Time: metav1.NewTime(s.Now), NotChecked: []string{"the simulation, which failed"}}
	}
	return &status
}

// size returns the number of bound pods, as a multiplier for a rest, and the model's revision.
func (e *Engine) size() (pods time.Duration, revision uint64) {
	e.Read(func(c *model.Cluster) {
		revision = e.revision
		for m := range c.Members() {
			pods += time.Duration(len(m.Pods))
		}
	})
	return pods, revision
}
