package answer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// outage is the nodes that one case loses or drains.
type outage struct {
	world.Loss
	drained []*model.Member
	// name is that of the zone, pool or node that "each" stands for, and noun says which. They are empty without "each".
	name, noun string
	// pods counts those on the nodes.
	pods int
}

func (o outage) has(m *model.Member) bool {
	_, found := slices.BinarySearchFunc(o.Members, m, byName)
	return found
}

func byName(a, b *model.Member) int { return cmp.Compare(a.Name, b.Name) }

func zoneOf(m *model.Member) string {
	return cmp.Or(m.Labels[corev1.LabelTopologyZone], m.Labels[corev1.LabelFailureDomainBetaZone])
}

// with returns the outage with the members of a set added, in order of name.
func (o outage) with(set v1alpha1.NodeSet, members []*model.Member, drain bool) outage {
	union := func(a []*model.Member) []*model.Member {
		return slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(a, members)), byName))
	}
	o.Members, o.pods = union(o.Members), 0
	if drain {
		o.drained = union(o.drained)
	}
	for _, m := range o.Members {
		o.pods += len(m.Pods)
	}
	if set.Node == "" {
		o.Closed = append(slices.Clip(o.Closed), siteOf(set))
	}
	return o
}

func siteOf(set v1alpha1.NodeSet) world.Site {
	required := map[string]string{}
	var requirements []corev1.NodeSelectorRequirement
	if selector := set.NodeSelector; selector != nil {
		maps.Copy(required, selector.MatchLabels)
		for _, r := range selector.MatchExpressions {
			requirements = append(requirements, corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values})
		}
	}
	if set.Zone != "" {
		required[corev1.LabelTopologyZone] = set.Zone
	}
	return world.Site{Pool: set.Pool, Labels: constraint.Of(required, requirements)}
}

// dimension is a field of a NodeSet that takes a name.
type dimension struct {
	noun  string
	field func(*v1alpha1.NodeSet) *string
	of    func(*model.Member) string
}

var dimensions = []dimension{
	{"zone", func(s *v1alpha1.NodeSet) *string { return &s.Zone }, zoneOf},
	{"pool", func(s *v1alpha1.NodeSet) *string { return &s.Pool }, func(m *model.Member) string { return m.Pool }},
	{"node", func(s *v1alpha1.NodeSet) *string { return &s.Node }, func(m *model.Member) string { return m.Name }},
}

// outagesOf returns the cases of a review. There is one unless a set says "each".
func outagesOf(s *Snapshot, spec *v1alpha1.CapacityReviewSpec) ([]outage, error) {
	var fixed outage
	var each func(outage) []outage
	for _, list := range []struct {
		name string
		sets []v1alpha1.NodeSet
	}{{"lose", spec.Lose}, {"drain", spec.Drain}} {
		for i, set := range list.sets {
			members, err := pick(s, set, specPath.Child(list.name).Index(i))
			if err != nil {
				return nil, err
			}
			if at := slices.IndexFunc(dimensions, func(d dimension) bool { return *d.field(&set) == v1alpha1.Each }); at >= 0 {
				each = func(rest outage) []outage { return dimensions[at].split(rest, set, members, list.name == "drain") }
			} else {
				fixed = fixed.with(set, members, list.name == "drain")
			}
		}
	}
	if each == nil {
		return []outage{fixed}, nil
	}
	return each(fixed), nil
}

// split returns an outage for each value that some members have, on top of another.
func (d dimension) split(rest outage, set v1alpha1.NodeSet, members []*model.Member, drain bool) (outages []outage) {
	byValue := map[string][]*model.Member{}
	for _, m := range members {
		byValue[d.of(m)] = append(byValue[d.of(m)], m)
	}
	for _, value := range slices.Sorted(maps.Keys(byValue)) {
		*d.field(&set) = value
		o := rest.with(set, byValue[value], drain)
		o.name, o.noun = value, d.noun
		outages = append(outages, o)
	}
	return outages
}

// pick returns the members that a set matches. It fails if there are none, unless the set is a pool that is at zero.
func pick(s *Snapshot, set v1alpha1.NodeSet, path *field.Path) ([]*model.Member, error) {
	var members []*model.Member
	for _, p := range s.Pools {
		members = append(members, p.Members...)
	}
	all := slices.Clone(members)
	for _, d := range dimensions {
		want := *d.field(&set)
		if want == "" {
			continue
		}
		matches := func(m *model.Member) bool { return d.of(m) == want || want == v1alpha1.Each && d.of(m) != "" }
		if d.noun == "pool" && s.Pool(want) != nil && set == (v1alpha1.NodeSet{Pool: want}) {
			return s.Pool(want).Members, nil
		}
		if !slices.ContainsFunc(all, matches) {
			return nil, field.Invalid(path.Child(d.noun), want, d.missing(all, want))
		}
		members = slices.DeleteFunc(members, func(m *model.Member) bool { return !matches(m) })
	}
	if set.NodeSelector != nil {
		selector := shape.Selector(set.NodeSelector)
		members = slices.DeleteFunc(members, func(m *model.Member) bool { return !selector.Matches(labels.Set(m.Labels)) })
	}
	if len(members) == 0 {
		return nil, field.Invalid(path, field.OmitValueType{}, `matches no node; see "kubectl headroom get nodes"`)
	}
	return members, nil
}

func (d dimension) missing(members []*model.Member, want string) string {
	known := sets.New[string]()
	for _, m := range members {
		known.Insert(d.of(m))
	}
	names := sets.List(known.Delete(""))
	switch {
	case len(members) == 0:
		return "the cluster has no nodes"
	case len(names) == 0:
		return "no node has the label " + corev1.LabelTopologyZone
	default:
		return noSuch(d.noun, want, names)
	}
}

// noSuch says that there is nothing of some name, and offers the names that there are, or those most like it.
func noSuch(noun, want string, names []string) string {
	alike := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(strings.ToLower(name), strings.ToLower(want)) })
	switch {
	case len(alike) > 0:
		return fmt.Sprintf("there is no such %s; did you mean %s?", noun, condition.List(alike))
	case len(names) > 0:
		return fmt.Sprintf("there is no such %s; there are %s", noun, condition.List(names))
	default:
		return "there is no such " + noun
	}
}
