package monitor

import (
	"cmp"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var (
	intents   = describe("intents", "ScaleIntents, by whether their max fits.", "verdict")
	shortfall = describe("scaleintent_replicas_short", "For an intent whose max does not fit, how many replicas do not.", "intent_namespace", "intent", "limited_by")
	// Prometheus renames this one's namespace unless it honours labels. It stays for the queries that were written for it.
	oldShortfall = describe("intent_replicas_short", "The same as headroom_scaleintent_replicas_short, with the label namespace.", "namespace", "intent", "limited_by")
	eventVerdict = describe("scaleevent_verdict", "1 for the phase and the verdict of each ScaleEvent that has not ended.", "event_namespace", "event", "phase", "verdict")
)

func (g gauges) intents(e *engine.Engine) {
	verdicts := map[v1alpha1.Verdict]float64{v1alpha1.VerdictFits: 0, v1alpha1.VerdictFitsWithGrowth: 0, v1alpha1.VerdictDoesNotFit: 0, v1alpha1.VerdictUnknown: 0}
	each(e, "scaleintents", func(i *v1alpha1.ScaleIntent, named bool) bool {
		fit := cmp.Or(i.Status.Fit, &v1alpha1.Fit{Verdict: v1alpha1.VerdictUnknown})
		verdicts[fit.Verdict]++
		if fit.Verdict == v1alpha1.VerdictDoesNotFit && named {
			short := float64(fit.Replicas - *cmp.Or(fit.ReplicasWithGrowth, fit.ReplicasNow))
			g.set(shortfall, short, i.Namespace, i.Name, fit.LimitedBy)
			g.set(oldShortfall, short, i.Namespace, i.Name, fit.LimitedBy)
		}
		return fit.Verdict == v1alpha1.VerdictDoesNotFit
	})
	for verdict, count := range verdicts {
		g.set(intents, count, string(verdict))
	}
}

// events names maxNamed of each verdict, so that those which fit cannot crowd out one that needs an alert.
func (g gauges) events(e *engine.Engine) {
	named := map[v1alpha1.Verdict]int{}
	each(e, "scaleevents", func(event *v1alpha1.ScaleEvent, _ bool) bool {
		if verdict := event.Status.Verdict; verdict != "" && named[verdict] < maxNamed {
			named[verdict]++
			g.set(eventVerdict, 1, event.Namespace, event.Name, string(event.Status.Phase), string(verdict))
		}
		return false
	})
}
