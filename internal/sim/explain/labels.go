package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// demand is one thing that the pod asks of a node's labels or name.
type demand struct {
	// text reads on from "the pod's".
	text     string
	selector *nodeaffinity.LazyErrorNodeSelector
	// parts holds the requirements in which a slip is looked for.
	parts  []corev1.NodeSelectorRequirement
	byName bool
	weight int
	// met counts the nodes that meet it.
	met int
}

func newDemand(text string, terms ...corev1.NodeSelectorTerm) *demand {
	selector := &corev1.NodeSelector{NodeSelectorTerms: terms}
	d := &demand{text: text, selector: nodeaffinity.NewLazyErrorNodeSelector(selector), weight: 4 * shape.Weight(selector.Size()), byName: true}
	for _, term := range terms {
		d.parts, d.byName = append(d.parts, term.MatchExpressions...), d.byName && len(term.MatchFields) > 0 && len(term.MatchExpressions) == 0
	}
	return d
}

func describe(r corev1.NodeSelectorRequirement) string {
	if len(r.Values) == 0 {
		return fmt.Sprintf("%s %s", excerpt(r.Key), r.Operator)
	}
	return fmt.Sprintf("%s %s (%s)", excerpt(r.Key), r.Operator, excerpt(list(r.Values)))
}

// labelDemands cuts the node selector and the node affinity into the smallest parts that must all hold.
func (e *explainer) labelDemands() (demands []*demand) {
	spec := e.pod.Decode().Spec
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		requirement := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{spec.NodeSelector[key]}}
		demands = append(demands, newDemand("node selector "+excerpt(key+"="+spec.NodeSelector[key]),
			corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}))
	}
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		demands = append(demands, affinityDemands(a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms)...)
	}
	for i := 0; i < len(e.members) && !e.Exhausted(); i++ {
		node := scratchNode(e.members[i])
		for _, d := range demands {
			if e.meets(node, d) {
				d.met++
			}
		}
	}
	slices.SortStableFunc(demands, func(a, b *demand) int { return cmp.Compare(a.met, b.met) })
	return demands
}

func affinityDemands(terms []corev1.NodeSelectorTerm) (demands []*demand) {
	if len(terms) == 1 && len(terms[0].MatchFields) == 0 && len(terms[0].MatchExpressions) > 0 {
		for _, r := range terms[0].MatchExpressions {
			demands = append(demands, newDemand("node affinity "+describe(r), corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{r}}))
		}
		return demands
	}
	var alternatives []string
	for _, term := range terms[:min(len(terms), mostListed)] {
		var parts []string
		for _, r := range slices.Concat(term.MatchFields, term.MatchExpressions) {
			parts = append(parts, describe(r))
		}
		alternatives = append(alternatives, cmp.Or(list(parts), "with an empty term"))
	}
	return []*demand{newDemand("node affinity "+strings.Join(alternatives, ", or "), terms...)}
}

func (e *explainer) meets(node *corev1.Node, d *demand) bool {
	e.Spend(d.weight)
	matches, _ := d.selector.Match(node) // As in the scheduler, a term that does not parse matches nothing.
	return matches
}

// firstUnmet returns the rarest demand that a node fails, or nil.
func (e *explainer) firstUnmet(m *model.Member) *demand {
	node := scratchNode(m)
	if i := slices.IndexFunc(e.demands, func(d *demand) bool { return !e.meets(node, d) }); i >= 0 {
		return e.demands[i]
	}
	return nil
}

// selects reports whether the pod's labels allow one of some nodes.
func (e *explainer) selects(members []*model.Member) bool {
	return slices.ContainsFunc(members, func(m *model.Member) bool { return e.firstUnmet(m) == nil })
}

func (e *explainer) unmet(d *demand) obstacle {
	return obstacle{placement.NodeAffinity, d.text, func([]*model.Member) (message, remedy string) {
		message = "the pod's " + d.text + " does not match"
		switch {
		case d.met > 0 && e.selects(e.members):
			return message, ""
		case d.met > 0:
			return message, "no node meets all of the pod's rules about labels at once; drop one, or add such a node"
		}
		for _, r := range d.parts[:min(len(d.parts), mostListed)] {
			if hint := e.labelHint(r); hint != "" {
				return message, hint
			}
		}
		return message, "no node matches it; correct it, or add such a node"
	}}
}

// labelSets returns the labels of every node, and of those that pools could add.
func (e *explainer) labelSets() (all []map[string]string) {
	for _, m := range e.members {
		all = append(all, m.Labels)
	}
	for _, pool := range e.Pools {
		for _, variant := range e.Template(pool).Variants {
			all = append(all, variant.Labels)
		}
	}
	return all
}

// labelHint looks for a slip in a requirement that no node meets. It is empty if a pool's new nodes would meet it.
func (e *explainer) labelHint(r corev1.NodeSelectorRequirement) string {
	if r.Operator != corev1.NodeSelectorOpIn && r.Operator != corev1.NodeSelectorOpExists {
		return ""
	}
	values, holders := sets.New[string](), sets.New[string]()
	wanted := r.Values[:min(len(r.Values), mostListed)]
	for _, set := range e.labelSets() {
		e.Spend(len(set))
		for key, value := range set {
			if key == r.Key {
				values.Insert(value)
			} else if slices.Contains(wanted, value) && value != "true" && value != "" {
				holders.Insert(key + "=" + value)
			}
		}
	}
	switch {
	case len(values) == 0 && e.keyHint(r.Key) != "":
		return e.keyHint(r.Key)
	case len(values) == 0 && len(holders) > 0:
		return fmt.Sprintf("no node has the label %s; did you mean %s?", excerpt(r.Key), sets.List(holders)[0])
	case len(values) == 0:
		return fmt.Sprintf("no node has the label %s; correct it, or label some nodes", excerpt(r.Key))
	case len(r.Values) == 0 || values.HasAny(r.Values...):
		return ""
	}
	for _, value := range wanted {
		if near := nearest(value, values); near != "" {
			return fmt.Sprintf("no node has %s; did you mean %s=%s?", excerpt(r.Key+"="+value), r.Key, near)
		}
	}
	return fmt.Sprintf("no node has that value; those of %s are %s", r.Key, list(sets.List(values)))
}

// keyHint offers a label key for one that no node has, or is empty.
func (e *explainer) keyHint(key string) string {
	keys := sets.New[string]()
	for _, set := range e.labelSets() {
		e.Spend(len(set))
		for other := range set {
			keys.Insert(other)
		}
	}
	if near := nearest(key, keys); near != "" && !keys.Has(key) {
		return fmt.Sprintf("no node has the label %s; did you mean %s?", excerpt(key), near)
	}
	return ""
}
