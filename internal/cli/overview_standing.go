package cli

import (
	"context"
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

// standing leaves out what the caller has no right to, and what a server of an earlier release does not have.
func (s *session) standing(ctx context.Context) (answers []standingAnswer) {
	for _, question := range answer.StandingQuestions {
		review, err := s.answers.capacity(ctx, v1alpha1.CapacityReviewSpec{Standing: question})
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			answers = append(answers, standingAnswer{Question: question, Verdict: v1alpha1.VerdictUnknown, Message: err.Error()})
			continue
		}
		status := review.Status
		answers = append(answers, standingAnswer{question, status.Verdict, status.PodsShort, status.Message, s.now.Sub(status.Time.Time)})
	}
	return answers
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
