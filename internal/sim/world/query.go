package world

import (
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// mostTailorings bounds the sets of labels that are tried on one variant for one pod.
const mostTailorings = 16

// Query asks what the pools can do for pods of one shape. It lasts as long as its probe.
type Query struct {
	sim   *Simulation
	pod   shape.Pod
	probe *placement.Probe
	// rules is nil until it is needed, which for most pools it is not.
	rules *podRules
}

// podRules is what a pod asks of a node's labels.
type podRules struct {
	// terms are alternatives. selects holds their keys, and ties the keys of its spread and its affinity to pods.
	terms         []constraint.Set
	selects, ties []string
}

// Ask starts a query.
func (s *Simulation) Ask(pod shape.Pod, probe *placement.Probe) *Query {
	return &Query{sim: s, pod: pod, probe: probe}
}

func (q *Query) labelRules() *podRules {
	if q.rules != nil {
		return q.rules
	}
	q.sim.Spend(q.pod.Size())
	terms, selects, ties := constraint.OfPod(&q.pod.Decode().Spec), sets.New[string](), sets.New[string]()
	for _, term := range terms {
		selects.Insert(slices.Collect(maps.Keys(term))...)
	}
	for _, term := range slices.Concat(q.pod.Affinity, q.pod.Avoids) {
		ties.Insert(constraint.Key(term.Key))
	}
	for _, spread := range q.pod.Spread {
		ties.Insert(constraint.Key(spread.Key))
	}
	q.rules = &podRules{terms, sets.List(selects), sets.List(ties)}
	return q.rules
}

// selects reports whether the pod's node selector and node affinity can be met, given what each label may be.
func (q *Query) selects(label func(key string) constraint.Values) bool {
	q.sim.Spend(4 * shape.Weight(len(q.pod.Nodes.Key)))
	return !q.sim.Exhausted() && slices.ContainsFunc(q.labelRules().terms, func(term constraint.Set) bool { return term.MetBy(label) })
}

func (q *Query) tolerates(taints []corev1.Taint) bool {
	q.sim.Spend(len(taints) * (1 + len(q.pod.Nodes.Tolerations)))
	return !slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !corev1helpers.TolerationsTolerateTaint(logr.Discard(), q.pod.Nodes.Tolerations, &taint, false)
	})
}

// otherSizes reports whether a pool may launch a node of a size that is not known, which the pod could run on. If not, it may say why.
func (q *Query) otherSizes(pool *Pool) (may bool, rule placement.Rule) {
	t := q.sim.Template(pool)
	for _, o := range t.outlines {
		switch {
		case !q.selects(o.label):
			rule = Closer(rule, placement.NodeAffinity)
		case !q.tolerates(o.taints):
			rule = Closer(rule, placement.Taints)
		case pool.Karpenter == nil:
			return true, ""
		default:
			for _, term := range q.labelRules().terms {
				both := pool.Karpenter.Requirements.And(term)
				q.sim.Spend(len(both))
				types, finite := both[corev1.LabelInstanceTypeStable].Listed()
				if !term.MetBy(o.label) || finite && t.types.HasAll(types...) {
					continue
				}
				short := karpenter.TooSmall(both, q.pod.Requests)
				if short == "" {
					return true, ""
				}
				rule = Closer(rule, placement.Rule(short))
			}
		}
	}
	return false, rule
}

// Closer returns the rule that a pod got further with, and a if they are level.
func Closer(a, b placement.Rule) placement.Rule {
	closeness := map[placement.Rule]int{"": -3, placement.NodeAffinity: -2, placement.Taints: -1}
	if closeness[b] > closeness[a] {
		return b
	}
	return a
}

// Elsewhere lists what could give the pod a node that is in none of the known pools.
func (q *Query) Elsewhere() []string {
	s := q.sim
	unread := s.Unread.Among("", model.SizeInputs...)
	if len(unread)+len(s.Unmatched) == 0 {
		return nil
	}
	if !q.selects(func(key string) constraint.Values {
		switch {
		case key == corev1.LabelHostname:
			return constraint.Exactly(newHost)
		case s.poolKeys.Decides(key) && !slices.Contains(s.Settings.PoolLabels, key):
			return s.strangers
		default:
			return constraint.Values{}
		}
	}) {
		// A declaration can change any pool.
		return s.Unread.Among("", model.InputDeclarations)
	}
	if len(s.Unmatched) > 0 {
		unread = append(unread, "autoscaler groups that match no pool ("+condition.List(s.Unmatched)+"); assign them with --autoscaler-node-group")
	}
	return unread
}

// tailor returns a pool's variants as it would launch them for the pod. Where a NodePool leaves a label's value open, Karpenter takes the pod's.
func (q *Query) tailor(pool *Pool) []*Variant {
	variants := q.sim.Template(pool).Variants
	if !pool.Elastic() {
		return variants
	}
	choices, tied := q.choices(pool.Karpenter)
	if len(choices) == 0 {
		return variants
	}
	var tailored []*Variant
	for _, base := range variants {
		before := len(tailored)
		// A pod that spreads over a label needs each of its values. Any other is content with the first that suits it.
		for i := 0; i < len(choices) && (tied || len(tailored) == before && !q.selects(base.label)); i++ {
			v := *base
			v.Labels = maps.Clone(base.Labels)
			for _, key := range slices.Sorted(maps.Keys(choices[i])) {
				v.Labels[key], v.lane = choices[i][key], v.lane+" "+choices[i][key]
			}
			if q.selects(v.label) {
				q.sim.settle(&v)
				tailored = append(tailored, &v)
			}
		}
		if len(tailored) == before {
			tailored = append(tailored, base)
		}
	}
	return tailored
}

// choices returns the sets of values that a NodePool can give to those of its free labels that the pod cares about.
func (q *Query) choices(k *karpenter.Pool) (choices []map[string]string, tied bool) {
	rules := q.labelRules()
	for _, key := range slices.Sorted(maps.Keys(k.Requirements)) {
		allowed, ties := k.Requirements[key], slices.Contains(rules.ties, key)
		if _, fixed := k.Labels[key]; fixed || karpenter.OfType(key) || karpenter.OfPlace(key) || !ties && !slices.Contains(rules.selects, key) ||
			karpenter.WellKnown(key) && !allowed.Finite() {
			continue
		}
		values := sets.New[string]()
		for _, term := range rules.terms {
			q.sim.Spend(shape.Weight(len(q.pod.Nodes.Key)))
			if q.sim.Exhausted() {
				return nil, false
			}
			values.Insert(allowed.And(term[key]).Examples()...)
		}
		if len(values) == 0 {
			continue
		}
		if choices == nil {
			choices = []map[string]string{{}}
		}
		var product []map[string]string
		for _, value := range sets.List(values) {
			for _, choice := range choices[:min(len(choices), mostTailorings-len(product))] {
				choice = maps.Clone(choice)
				choice[key], product = value, append(product, choice)
			}
		}
		choices, tied = product, tied || ties
	}
	return choices, tied
}
