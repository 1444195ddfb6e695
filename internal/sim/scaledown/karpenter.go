package scaledown

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// consolidation is one of Karpenter's NodePools, as the plan removes its nodes.
type consolidation struct {
	*karpenter.Pool
	// nodes counts those in service. going names those that use up its budgets: the unready, the leaving and the removable.
	nodes int
	going []string
	// allowed holds what the budgets allow now, once that is asked.
	allowed map[karpenter.Reason]int
}

// consolidationOf returns the NodePool whose rules hold for a member, and counts the member in. It is nil unless Karpenter made the member.
func (p *planner) consolidationOf(m *model.Member) *consolidation {
	name := m.Labels[platform.KarpenterPool]
	if name == "" {
		return nil
	}
	k := p.consolidations[name]
	if k == nil {
		k = &consolidation{Pool: p.KarpenterPools[name], allowed: map[karpenter.Reason]int{}}
		if k.Pool == nil {
			k.Pool = &karpenter.Pool{Name: name}
		}
		p.consolidations[name] = k
	}
	if !p.IsStarting(m) {
		k.nodes++
		if !m.Ready || world.Leaving(m) {
			k.going = append(k.going, m.Name)
		}
	}
	return k
}

// karpenterBlockers applies Karpenter's rules about the node itself. It has no threshold of use: any node goes whose pods fit elsewhere.
func (p *planner) karpenterBlockers(c *candidate) (blockers []model.Blocker) {
	k := c.karpenter
	block := func(reason, message string) {
		blockers = append(blockers, model.Blocker{Reason: reason, Message: message})
	}
	if c.Annotations[model.DoNotDisrupt] == "true" {
		block(doNotDisrupt, "remove the node's annotation "+model.DoNotDisrupt)
	}
	switch {
	case k.Replicas != nil:
	case k.Disruption.Never:
		block("ConsolidationDisabled", "Karpenter's NodePool "+k.Name+" has consolidateAfter: Never; set a duration there")
	case k.Disruption.Policy == karpenter.WhenEmpty && reasonFor(c) != karpenter.Empty:
		block("NotEmpty", "Karpenter's NodePool "+k.Name+" removes only empty nodes; set its consolidationPolicy to WhenEmptyOrUnderutilized")
	}
	return blockers
}

const doNotDisrupt = "DoNotDisrupt"

func reasonFor(c *candidate) karpenter.Reason {
	if slices.ContainsFunc(c.Pods, func(pod *model.Pod) bool { return reschedules(pod.Pod) }) {
		return karpenter.Underutilized
	}
	return karpenter.Empty
}

func reschedules(pod shape.Pod) bool { return !pod.Daemon && !pod.Mirror && !pod.Terminating }

// karpenterVerdict adds the blocker of a NodePool's budgets, given the nodes that go before this one, and returns what is in doubt.
func (p *planner) karpenterVerdict(c *candidate) (doubts []model.Blocker) {
	k, reason := c.karpenter, reasonFor(c)
	if p.Unread.Lacks("", model.InputKarpenterPools) || k.Fault != "" {
		return []model.Blocker{{Reason: notChecked, Message: "the disruption rules of Karpenter's NodePool " + k.Name + " could not be read"}}
	}
	if k.Replicas != nil {
		return nil // A static pool sheds the nodes beyond its replicas, whatever its budgets.
	}
	allowed, known := k.allowed[reason]
	if !known {
		allowed = k.Disruption.Allowed(reason, k.nodes, p.Now)
		k.allowed[reason] = allowed
	}
	if len(k.going) >= allowed && len(c.Blockers) == 0 || allowed == 0 && !p.IsStarting(c.Member) {
		message := fmt.Sprintf("Karpenter's NodePool %s lets no %s node go now; see its spec.disruption.budgets", k.Name, reason)
		if allowed > 0 {
			message = fmt.Sprintf("Karpenter's NodePool %s lets %s go at a time, and that is used up by %s; wait, or raise its spec.disruption.budgets",
				k.Name, world.Count(int64(allowed), "node"), condition.List(k.going))
		}
		c.Blockers = append(c.Blockers, model.Blocker{Reason: "DisruptionBudget", Message: message})
	}
	if k.Disruption.Policy == karpenter.Balanced && reason != karpenter.Empty {
		doubts = append(doubts, model.Blocker{Reason: notChecked, Message: "under consolidationPolicy Balanced it depends on prices, which only Karpenter knows"})
	}
	return doubts
}

// protection returns the blocker of a pod that Karpenter must not disrupt. The pod's creation stands in for its start.
func (p *planner) protection(pod *model.Pod) (model.Blocker, bool) {
	blocker := model.Blocker{Reason: doNotDisrupt, Pod: pod, Message: "remove its annotation " + shape.DoNotDisruptKey}
	if pod.DoNotDisrupt != "true" {
		blocker.Message = "its annotation " + shape.DoNotDisruptKey + " protects it for a time from its start; wait for that"
	}
	return blocker, !pod.Terminating && karpenter.Protects(pod.DoNotDisrupt, p.Now.Sub(time.Unix(pod.Created, 0)))
}
