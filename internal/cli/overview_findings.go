package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// unplaceable is the pending pods that no node and no pool can take.
type unplaceable struct {
	Pods int32 `json:"pods"`
	// Examples holds the largest sets of them. It is empty for someone who may not read pools' nodes.
	Examples []v1alpha1.UnplaceablePods `json:"examples,omitempty"`
}

// zoneHealth counts the nodes of a zone that has some which are not ready. Zone is empty for the nodes that name none.
type zoneHealth struct {
	Zone     string `json:"zone"`
	NotReady int32  `json:"notReady"`
	Nodes    int32  `json:"nodes"`
}

// unknowns sums up the answers that are not known.
type unknowns struct {
	// Intents is how many of all intents have a fit that is not known, and Pods how many pending pods may or may not get a node.
	Intents    int   `json:"intents"`
	AllIntents int   `json:"allIntents"`
	Pods       int32 `json:"pods"`
	// Causes holds the commonest first. An intent counts under each of its causes.
	Causes []unknownCause `json:"causes,omitempty"`
}

type unknownCause struct {
	Cause   string `json:"cause"`
	Intents int    `json:"intents"`
	// Example is one of them, as NAMESPACE/NAME.
	Example string `json:"example"`
}

// unplaceableIn reads the counts, which every pool repeats.
func (s *session) unplaceableIn(ctx context.Context, pools []v1alpha1.NodePool) (found unplaceable, undecided int32) {
	planned := slices.DeleteFunc(slices.Clone(pools), func(p v1alpha1.NodePool) bool { return p.Status.ScaleUp == nil })
	if len(planned) == 0 {
		return found, 0
	}
	smallest := slices.MinFunc(planned, func(a, b v1alpha1.NodePool) int { return cmp.Compare(a.Status.Nodes.Total, b.Status.Nodes.Total) })
	found.Pods = smallest.Status.ScaleUp.UnplaceablePods
	if found.Pods > 0 {
		// The examples name pods, and are a courtesy to those with the right.
		if nodes, err := s.answers.poolNodes(ctx, smallest.Name); err == nil {
			found.Examples = nodes.Unplaceable
		}
	}
	return found, smallest.Status.ScaleUp.UndecidedPods
}

func (u unplaceable) risks() (risks []risk) {
	if u.Pods == 0 {
		return nil
	}
	risks = append(risks, risk{"pods", fmt.Sprintf(`no node and no pool can take %s; see "kubectl headroom why pod NAME"`, counted(u.Pods, "pending pod"))})
	for _, set := range u.Examples {
		object := "pod " + set.Pod
		if set.Count > 1 {
			object += fmt.Sprintf(" and %d like it", set.Count-1)
		}
		risks = append(risks, risk{object, set.Message})
	}
	return risks
}

func notReadyIn(pools []v1alpha1.NodePool) (zones []zoneHealth) {
	notReady, all := map[string]int32{}, map[string]int32{}
	add := func(sums, byZone map[string]int32, total int32) {
		for zone, count := range byZone {
			sums[zone], total = sums[zone]+count, total-count
		}
		sums[""] += total
	}
	for _, p := range pools {
		nodes := p.Status.Nodes
		add(all, nodes.ByZone, nodes.Total)
		add(notReady, nodes.NotReadyByZone, nodes.Total-nodes.Ready)
	}
	for _, zone := range slices.Sorted(maps.Keys(notReady)) {
		if notReady[zone] > 0 {
			zones = append(zones, zoneHealth{zone, notReady[zone], max(all[zone], notReady[zone])})
		}
	}
	return zones
}

func zoneRisks(zones []zoneHealth) (risks []risk) {
	for _, z := range zones {
		object := "zone " + z.Zone
		if z.Zone == "" {
			object = "nodes with no zone"
		}
		risks = append(risks, risk{object, fmt.Sprintf("%d of %s not ready", z.NotReady, counted(z.Nodes, "node"))})
	}
	return risks
}

// unknownIn returns the intents whose fit is not known, and sums them up.
func unknownIn(intents []v1alpha1.ScaleIntent) (each []risk, sum unknowns) {
	sum.AllIntents = len(intents)
	for _, i := range intents {
		c := meta.FindStatusCondition(i.Status.Conditions, v1alpha1.ConditionMaxReplicasFit)
		if c == nil || c.Status != metav1.ConditionUnknown {
			continue
		}
		name, causes := i.Namespace+"/"+i.Name, []string{c.Message}
		if fit := i.Status.Fit; fit != nil && len(fit.NotChecked) > 0 {
			causes = fit.NotChecked
		}
		each = append(each, risk{"intent " + name, c.Message})
		for _, cause := range causes {
			at := slices.IndexFunc(sum.Causes, func(known unknownCause) bool { return known.Cause == cause })
			if at < 0 {
				at, sum.Causes = len(sum.Causes), append(sum.Causes, unknownCause{Cause: cause, Example: name})
			}
			sum.Causes[at].Intents++
		}
	}
	sum.Intents = len(each)
	slices.SortFunc(sum.Causes, func(a, b unknownCause) int {
		return cmp.Or(cmp.Compare(b.Intents, a.Intents), strings.Compare(a.Cause, b.Cause))
	})
	return each, sum
}

// causesShown is how many causes of unknown fits the overview prints.
const causesShown = 5

func (s *session) printUnknowns(u unknowns) {
	if u.Pods > 0 {
		s.say(`  whether %s can get a node; see "kubectl headroom why pod NAME"`, counted(u.Pods, "pending pod"))
	}
	if u.Intents == 0 {
		return
	}
	s.say("  whether %d of %s fit, because this was not checked:", u.Intents, counted(int32(u.AllIntents), "intent"))
	for _, c := range u.Causes[:min(len(u.Causes), causesShown)] {
		who := "intent " + c.Example
		if c.Intents > 1 {
			who += fmt.Sprintf(" and %d more", c.Intents-1)
		}
		s.say("    %s: %s", who, c.Cause)
	}
	if more := len(u.Causes) - causesShown; more > 0 {
		s.say("    and %s; -o json lists them all", counted(int32(more), "more cause"))
	}
}
