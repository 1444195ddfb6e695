// Package remedy words the least change that makes workloads fit, and prices it.
package remedy

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// mostRules bounds the remedies that name a workload's rule.
const mostRules = 100

// List returns the remedies in the order of the chain: quotas, pools, pod ranges, and then the rules that no bound helps with.
func List(sim *world.Simulation, relief *fit.Relief, prices Prices) (remedies []v1alpha1.Remedy) {
	for _, need := range relief.Quotas {
		remedies = append(remedies, ofQuota(need))
	}
	knobs := slices.SortedFunc(maps.Keys(relief.Extra), world.CompareKnobs)
	for i := 0; i < len(knobs) && knobs[i].Pool != nil; i++ {
		if i == 0 || knobs[i].Pool != knobs[i-1].Pool {
			remedies = append(remedies, poolRemedies{sim, knobs[i].Pool, relief, prices}.list(knobs)...)
		}
	}
	if extra := relief.Extra[world.Knob{}]; extra > 0 {
		remedies = append(remedies, ofRanges(sim, relief, extra))
	}
	var rules int
	for _, a := range relief.Result.Answers {
		if a.Verdict == v1alpha1.VerdictDoesNotFit && rules < mostRules {
			remedies, rules = append(remedies, ofRule(a)), rules+1
		}
	}
	return remedies
}

func number(n int64) *resource.Quantity { return resource.NewQuantity(n, resource.DecimalSI) }

func ofQuota(need admit.Need) v1alpha1.Remedy {
	from, to := need.Hard[need.Resource].DeepCopy(), need.Limit()
	return v1alpha1.Remedy{Kind: v1alpha1.RemedyResourceQuota, Namespace: need.Namespace, Name: need.Name, Field: string(need.Resource), From: &from, To: to,
		Message: fmt.Sprintf("raise %s from %s to %s in spec.hard of ResourceQuota %s/%s", need.Resource, &from, to, need.Namespace, need.Name)}
}

func ofRanges(sim *world.Simulation, relief *fit.Relief, extra int64) v1alpha1.Remedy {
	var pool string
	for _, taken := range relief.Taken {
		if len(taken) > 0 {
			pool = taken[len(taken)-1].Pool.Name
		}
	}
	// The nodes that wait for a range already would be served first.
	extra += sim.Unranged()
	last, left := sim.Supply.Scarcest(pool)
	return v1alpha1.Remedy{Kind: v1alpha1.RemedyIPAMRange, Name: last.Name, Field: "nodesLeft", From: number(left), To: number(left + extra),
		Message: fmt.Sprintf("add pod ranges for %s, such as an IPAMRange that is a /%d cut into /%d blocks; range %s runs out",
			world.Count(extra, "more node"), max(last.NodeBits-bits.Len64(uint64(extra-1)), 0), last.NodeBits, last.Name)}
}

// advice says what to do about each rule that no bound helps with.
var advice = map[string]string{
	string(placement.NoNodes):          "add a pool",
	string(placement.NodesLost):        "widen its node selector or affinity, or add a pool elsewhere that matches",
	string(placement.NodeAffinity):     "correct its node selector or affinity, or add a pool that matches",
	string(placement.Taints):           "tolerate the taint, or add a pool without it",
	string(placement.Cordoned):         "uncordon the nodes",
	string(placement.HostPorts):        "drop the host port",
	string(placement.PodAffinity):      "make its pod affinity a preference, or run the pods that it follows in more places",
	string(placement.PodAntiAffinity):  "make its anti-affinity a preference, or run fewer replicas",
	string(placement.TopologySpread):   "raise maxSkew, lower minDomains, or set whenUnsatisfiable to ScheduleAnyway",
	string(placement.VolumeAffinity):   "use storage that spans zones, or restore the volume where there are nodes",
	string(placement.DeviceClaims):     "add nodes with such devices, or claim fewer",
	string(placement.DeclaredFeatures): "upgrade the kubelets, or do without the feature",
	"ResourceQuota":                    "set the requests and limits that the quota asks for",
	"LimitRange":                       "keep its requests and limits within the LimitRange, or widen that",
	"PodSecurity":                      "meet the namespace's Pod Security level, or lower that",
}

func ofRule(a fit.Named) v1alpha1.Remedy {
	next, known := advice[a.LimitedBy]
	switch {
	case known:
	case a.LimitedBy == strings.ToLower(a.LimitedBy):
		next = "ask for less " + a.LimitedBy + " in each pod, or add a pool of larger nodes"
	default:
		next = "change that rule"
	}
	return v1alpha1.Remedy{Kind: v1alpha1.RemedyWorkload, Namespace: a.Namespace, Name: a.Target.IntentName(), Field: a.LimitedBy,
		Message: fmt.Sprintf("no bound helps %s, which stays at %d of %d, as %s; %s",
			a.Target, ptr.Deref(a.ReplicasWithGrowth, ptr.Deref(a.ReplicasNow, 0)), a.Replicas, strings.TrimSuffix(a.Because(), fit.NoPoolHelps), next)}
}

// Outcome sums up the answer with the remedies applied. goal reads on from "workloads", as in "reach their max".
func Outcome(answers []fit.Named, goal string) *v1alpha1.RemedyOutcome {
	outcome := &v1alpha1.RemedyOutcome{Verdict: fit.Result{Answers: answers}.Verdict()}
	var unknown int64
	var doubts []string
	for _, a := range answers {
		switch a.Verdict {
		case v1alpha1.VerdictFits, v1alpha1.VerdictFitsWithGrowth:
			outcome.WorkloadsFitting++
		case v1alpha1.VerdictUnknown:
			unknown, doubts = unknown+1, append(doubts, a.NotChecked...)
		case v1alpha1.VerdictDoesNotFit:
		}
	}
	outcome.Message = fmt.Sprintf("%d of %d workloads %s", outcome.WorkloadsFitting, len(answers), goal)
	if unknown > 0 {
		outcome.Message += fmt.Sprintf("; for %d that depends on %s", unknown, condition.List(slices.Compact(slices.Sorted(slices.Values(doubts)))))
	}
	return outcome
}
