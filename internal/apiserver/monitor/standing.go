package monitor

import (
	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var (
	standingVerdict = describe("standing_verdict", "1 for the verdict on whether all fit at their max (Peak), and on the loss of the worst zone (ZoneLoss).", "question", "verdict")
	standingShort   = describe("standing_pods_short", "How many pods find no place in a standing answer.", "question")
	standingTime    = describe("standing_timestamp_seconds", "The time of the cluster's state that a standing answer is from.", "question")
)

func (g gauges) standing(e *engine.Engine) {
	for _, question := range answer.StandingQuestions {
		status := e.Standing(question)
		if status == nil {
			continue
		}
		for _, verdict := range []v1alpha1.Verdict{v1alpha1.VerdictFits, v1alpha1.VerdictFitsWithGrowth, v1alpha1.VerdictDoesNotFit, v1alpha1.VerdictUnknown} {
			g.set(standingVerdict, map[bool]float64{true: 1}[verdict == status.Verdict], string(question), string(verdict))
		}
		g.set(standingShort, float64(status.PodsShort), string(question))
		g.set(standingTime, float64(status.Time.Unix()), string(question))
	}
}
