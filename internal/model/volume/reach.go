// Package volume holds what claims, volumes and classes have in common, in a form that those which are alike can share.
package volume

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// Reach says from which nodes some storage can be used. It is an encoded node selector, since thousands
// of local volumes each have their own, and few are ever asked about. The empty Reach is every node.
type Reach string

// nowhere is a selector with one empty term, which matches no node.
var nowhere = ReachOf([]corev1.NodeSelectorTerm{{}})

// ReachOf returns the nodes that match one of some terms, or every node if there are none.
func ReachOf(terms []corev1.NodeSelectorTerm) Reach {
	data, _ := (&corev1.NodeSelector{NodeSelectorTerms: terms}).Marshal() // The generated code cannot fail.
	return Reach(data)
}

// Allowed returns the reach of a StorageClass's allowedTopologies.
func Allowed(topologies []corev1.TopologySelectorTerm) Reach {
	terms := make([]corev1.NodeSelectorTerm, len(topologies))
	for i, topology := range topologies {
		for _, r := range topology.MatchLabelExpressions {
			terms[i].MatchExpressions = append(terms[i].MatchExpressions, in(r.Key, r.Values...))
		}
	}
	return ReachOf(terms)
}

// Selected returns the nodes that a label selector matches. A nil one matches none.
func Selected(selector *metav1.LabelSelector) Reach {
	if selector == nil {
		return nowhere
	}
	var term corev1.NodeSelectorTerm
	for key, value := range selector.MatchLabels {
		term.MatchExpressions = append(term.MatchExpressions, in(key, value))
	}
	slices.SortFunc(term.MatchExpressions, func(a, b corev1.NodeSelectorRequirement) int { return strings.Compare(a.Key, b.Key) })
	for _, r := range selector.MatchExpressions {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values})
	}
	if len(term.MatchExpressions) == 0 {
		return ""
	}
	return ReachOf([]corev1.NodeSelectorTerm{term})
}

// Around returns the nodes that agree with one node's labels in some keys.
func Around(labels map[string]string, keys []string) Reach {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for _, key := range keys {
		if value, labelled := labels[key]; labelled {
			selector.MatchLabels[key] = value
		}
	}
	return Selected(selector)
}

func in(key string, values ...string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

// Terms returns the terms, of which a node must match one.
func (r Reach) Terms() []corev1.NodeSelectorTerm {
	var selector corev1.NodeSelector
	_ = selector.Unmarshal([]byte(r)) // ReachOf wrote it.
	return selector.NodeSelectorTerms
}

// Compile returns a selector for a Reach that is not empty.
func (r Reach) Compile() *nodeaffinity.LazyErrorNodeSelector {
	return nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: r.Terms()})
}

// mostWords keeps a long selector from flooding a message.
const mostWords = 200

// Words describes the nodes, reading on from "nodes with".
func (r Reach) Words() string {
	var terms []string
	for _, term := range r.Terms() {
		var parts []string
		for _, e := range term.MatchExpressions {
			if e.Operator == corev1.NodeSelectorOpIn && len(e.Values) == 1 {
				parts = append(parts, e.Key+"="+e.Values[0])
			} else {
				parts = append(parts, strings.TrimSuffix(e.Key+" "+strings.ToLower(string(e.Operator))+" ("+strings.Join(e.Values, ", ")+")", " ()"))
			}
		}
		terms = append(terms, strings.Join(parts, " and "))
	}
	words := strings.Join(terms, ", or ")
	if len(words) > mostWords {
		return strings.ToValidUTF8(words[:mostWords], "") + "..."
	}
	return words
}
