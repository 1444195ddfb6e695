// Package constraint reasons about the labels of a node that does not exist yet: which values a pool
// may give it, and whether some of those would satisfy a pod.
package constraint

import (
	"cmp"
	"maps"
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Values is what one label may be. The zero value allows anything, and the label's absence too. It is immutable.
type Values struct {
	// only is nil unless the values are listed.
	only, except sets.Set[string]
	// numeric is set if the value must be a whole number from least to most.
	numeric     bool
	least, most int64
	required    bool
}

// Exactly allows one value.
func Exactly(value string) Values { return Values{only: sets.New(value), required: true} }

// Absent allows no value.
func Absent() Values { return Values{only: sets.New[string]()} }

// OrAbsent also allows the label's absence.
func (v Values) OrAbsent() Values {
	v.required = false
	return v
}

// Parse reads one requirement of a node selector, or of Karpenter, which also has Gte and Lte. One that makes no sense allows nothing.
func Parse(operator corev1.NodeSelectorOperator, values []string) Values {
	switch operator {
	case corev1.NodeSelectorOpIn:
		return Values{only: sets.New(values...), required: true}
	case corev1.NodeSelectorOpNotIn:
		return Values{except: sets.New(values...)}
	case corev1.NodeSelectorOpExists:
		return Values{required: true}
	case corev1.NodeSelectorOpDoesNotExist:
		return Absent()
	}
	nothing := Values{only: sets.New[string](), required: true}
	if len(values) != 1 {
		return nothing
	}
	n, err := strconv.ParseInt(values[0], 10, 63)
	span, known := map[corev1.NodeSelectorOperator][2]int64{
		corev1.NodeSelectorOpGt: {n + 1, math.MaxInt64}, "Gte": {n, math.MaxInt64},
		corev1.NodeSelectorOpLt: {math.MinInt64, n - 1}, "Lte": {math.MinInt64, n},
	}[operator]
	if err != nil || !known {
		return nothing
	}
	return Values{numeric: true, least: span[0], most: span[1], required: true}
}

// And returns what both allow.
func (v Values) And(other Values) Values {
	both := v
	both.required = v.required || other.required
	switch {
	case v.only == nil:
		both.only = other.only
	case other.only != nil:
		both.only = v.only.Intersection(other.only)
	}
	switch {
	case v.except == nil:
		both.except = other.except
	case other.except != nil:
		both.except = v.except.Union(other.except)
	}
	switch {
	case !v.numeric:
		both.numeric, both.least, both.most = other.numeric, other.least, other.most
	case other.numeric:
		both.least, both.most = max(v.least, other.least), min(v.most, other.most)
	}
	return both
}

// Allows reports whether the label may have a value.
func (v Values) Allows(value string) bool {
	if v.only != nil && !v.only.Has(value) || v.except.Has(value) {
		return false
	}
	if !v.numeric {
		return true
	}
	n, err := strconv.ParseInt(value, 10, 64)
	return err == nil && v.least <= n && n <= v.most
}

// Required reports whether the label must be there.
func (v Values) Required() bool { return v.required }

// Finite reports whether the allowed values can be listed.
func (v Values) Finite() bool { return v.only != nil }

// Listed returns the allowed values in order. finite is unset if they cannot be listed.
func (v Values) Listed() (values []string, finite bool) {
	for _, value := range sets.List(v.only) {
		if v.Allows(value) {
			values = append(values, value)
		}
	}
	return values, v.only != nil
}

// Examples returns the allowed values, or one of them if they cannot be listed.
func (v Values) Examples() []string {
	values, finite := v.Listed()
	for n := max(v.least, 0); !finite && n-max(v.least, 0) <= int64(len(v.except)); n++ {
		if value := strconv.FormatInt(n, 10); v.Allows(value) {
			return []string{value}
		}
	}
	return values
}

// Possible reports whether some value, or the label's absence, is allowed.
func (v Values) Possible() bool {
	if v.only == nil || !v.required {
		return !v.required || !v.numeric || v.least <= v.most
	}
	for value := range v.only {
		if v.Allows(value) {
			return true
		}
	}
	return false
}

// Most returns the largest number that is allowed, or the largest integer if that has no bound.
func (v Values) Most() int64 {
	values, finite := v.Listed()
	switch {
	case !finite && v.numeric:
		return v.most
	case len(values) == 0:
		return math.MaxInt64
	}
	var most int64
	for _, value := range values {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return math.MaxInt64
		}
		most = max(most, n)
	}
	return most
}

// Set holds what each label may be. A key that it lacks is free.
type Set map[string]Values

// deprecated maps the old names of labels to those that replaced them. A node has the same value under both.
var deprecated = map[string]string{
	corev1.LabelFailureDomainBetaZone: corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	corev1.LabelInstanceType: corev1.LabelInstanceTypeStable, "beta.kubernetes.io/arch": corev1.LabelArchStable, "beta.kubernetes.io/os": corev1.LabelOSStable,
}

// Key returns the name under which a Set holds a label.
func Key(label string) string { return cmp.Or(deprecated[label], label) }

// Of returns what some labels and requirements allow together.
func Of(labels map[string]string, requirements []corev1.NodeSelectorRequirement) Set {
	s := Set{}
	for key, value := range labels {
		s[Key(key)] = s[Key(key)].And(Exactly(value))
	}
	for _, r := range requirements {
		s[Key(r.Key)] = s[Key(r.Key)].And(Parse(r.Operator, r.Values))
	}
	return s
}

// mostRequirements bounds the work of OfPod.
const mostRequirements = 1024

// OfPod returns the alternatives of a pod's node selector and required node affinity, for a node whose name is new.
// Of a pod with very many rules it leaves the affinity out, which only allows more.
func OfPod(spec *corev1.PodSpec) []Set {
	selector := Of(spec.NodeSelector, nil)
	if a := spec.Affinity; a == nil || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return []Set{selector}
	}
	var terms []Set
	var size int
	for _, term := range spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		if size += 1 + len(selector) + len(term.MatchExpressions); size > mostRequirements {
			return []Set{selector}
		}
		possible := len(term.MatchExpressions)+len(term.MatchFields) > 0
		for _, field := range term.MatchFields {
			possible = possible && field.Operator != corev1.NodeSelectorOpIn
		}
		if possible {
			terms = append(terms, selector.And(Of(nil, term.MatchExpressions)))
		}
	}
	return terms
}

// And returns what both allow.
func (s Set) And(other Set) Set {
	both := make(Set, len(s)+len(other))
	maps.Copy(both, s)
	for key, values := range other {
		both[key] = both[key].And(values)
	}
	return both
}

// MetBy reports whether a node can satisfy the set, given what each of its labels may be.
func (s Set) MetBy(node func(key string) Values) bool {
	for key, values := range s {
		if !values.And(node(key)).Possible() {
			return false
		}
	}
	return true
}
