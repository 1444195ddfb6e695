package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var podVerdicts = map[v1alpha1.Verdict]string{
	v1alpha1.VerdictFits: "fits, and waits only for the scheduler", v1alpha1.VerdictFitsWithGrowth: "needs a new node",
	v1alpha1.VerdictDoesNotFit: "fits on no node, and no pool can add one for it", v1alpha1.VerdictUnknown: "may or may not fit",
}

func (s *session) whyPod(ctx context.Context, name string) error {
	pod, err := s.answers.findPod(ctx, s.namespace, name)
	if err != nil {
		return err
	}
	review, err := s.review(ctx, v1alpha1.TargetRef{APIVersion: "v1", Kind: "Pod", Name: name})
	if err != nil {
		return err
	}
	return emit(s, review, func() {
		if pod.node != "" {
			s.say("Pod %s is %s on node %s, so it is not waiting for room.", name, cmp.Or(string(pod.phase), "already"), pod.node)
			return
		}
		fit := review.Status.Workloads[0]
		s.say("Pod %s %s (%s).", name, podVerdicts[fit.Verdict], fit.Message)
		if slices.Contains(fit.NotChecked, shape.SchedulingGates) {
			s.say("It has scheduling gates, so the scheduler does not try it until their owner removes them from spec.schedulingGates.")
		}
		if slices.Contains(fit.NotChecked, shape.OtherScheduler) {
			s.say("It names another scheduler in spec.schedulerName; check that this one runs.")
		}
		s.printNodeReport(fit.Nodes, fit.Verdict != v1alpha1.VerdictFits && fit.Verdict != v1alpha1.VerdictFitsWithGrowth)
		if fit.Nodes != nil && slices.ContainsFunc(fit.Pools, func(p v1alpha1.PoolGrowth) bool { return p.Message != "" || p.Nodes > 0 }) {
			s.say("New nodes:")
		}
		s.printPools(fit.Pools)
		s.printRemediesOf(&review.Status)
	})
}

// printNodeReport prints nothing for a server from before there were reports. A pod that is not stuck needs no remedy.
func (s *session) printNodeReport(report *v1alpha1.NodeReport, stuck bool) {
	if report == nil {
		return
	}
	s.say("%d/%d nodes are available%s", report.Available, report.Total, map[bool]string{true: ":", false: "."}[len(report.Causes) > 0])
	for _, cause := range report.Causes {
		s.say("  %s: %s.", counted(cause.Nodes, "node"), cause.Message)
		if stuck && cause.Remedy != "" && report.Available == 0 {
			s.say("    %s", sentence(cause.Remedy))
		}
	}
}

// sentence capitalizes a clause that starts with a plain word, and ends it.
func sentence(clause string) string {
	if !strings.HasSuffix(clause, "?") {
		clause += "."
	}
	return strings.ToUpper(clause[:1]) + clause[1:]
}
