package cli

import (
	"context"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// standingAnswer is one of the two answers about the whole cluster.
type standingAnswer struct {
	Question  v1alpha1.StandingQuestion `json:"question"`
	Verdict   v1alpha1.Verdict          `json:"verdict"`
	PodsShort int64                     `json:"podsShort"`
	Message   string                    `json:"message"`
	age       time.Duration
}

// askStanding starts on the standing questions, and returns a function that waits for the answers.
// That helps with those still open, so two cores are busy, and no more than two simulations are held at once.
func (s *session) askStanding(ctx context.Context) func() []standingAnswer {
	var answers []func() *standingAnswer
	for _, question := range answer.StandingQuestions {
		answers = append(answers, sync.OnceValue(func() *standingAnswer { return s.answerStanding(ctx, question) }))
	}
	go func() {
		for _, get := range slices.Backward(answers) {
			get()
		}
	}()
	return func() (all []standingAnswer) {
		for _, get := range answers {
			if a := get(); a != nil {
				all = append(all, *a)
			}
		}
		return all
	}
}

// answerStanding returns nil for what the caller has no right to, and what a server of an earlier release does not have.
func (s *session) answerStanding(ctx context.Context, question v1alpha1.StandingQuestion) *standingAnswer {
	review, err := s.answers.capacity(ctx, v1alpha1.CapacityReviewSpec{Standing: question})
	switch {
	case apierrors.IsForbidden(err) || apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return &standingAnswer{Question: question, Verdict: v1alpha1.VerdictUnknown, Message: err.Error()}
	default:
		status := review.Status
		return &standingAnswer{question, status.Verdict, status.PodsShort, status.Message, s.now.Sub(status.Time.Time)}
	}
}

func (s *session) printStanding(answers []standingAnswer) {
	for _, a := range answers {
		subject, flags := "All at their max", "--at-max"
		if a.Question == v1alpha1.StandingZoneLoss {
			subject, flags = "Losing a zone", "--lose zone=each"
		}
		message := a.Message
		if a.age > time.Minute {
			message += ", as of " + duration.HumanDuration(a.age) + " ago"
		}
		if a.Verdict == v1alpha1.VerdictDoesNotFit {
			message += `; see "kubectl headroom what-if ` + flags + `"`
		} else if !fit.Passes(a.Verdict) {
			message = "unknown: " + message
		}
		s.say("%s: %s.", subject, message)
	}
	if len(answers) > 0 {
		s.say("")
	}
}
