package placement

import (
	"cmp"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// Rule is what keeps a pod off a node: one of the constants, or the name of a resource.
type Rule string

// The rules other than resources.
const (
	NoNodes          Rule = "NoNodes"
	NodeAffinity     Rule = "NodeAffinity"
	Taints           Rule = "Taints"
	Cordoned         Rule = "Cordoned"
	HostPorts        Rule = "HostPorts"
	PodAffinity      Rule = "PodAffinity"
	PodAntiAffinity  Rule = "PodAntiAffinity"
	TopologySpread   Rule = "TopologySpread"
	DeviceClaims     Rule = "DeviceClaims"
	DeclaredFeatures Rule = "DeclaredFeatures"
	NodesLost        Rule = "NodesLost"
	// PodAddresses is not the scheduler's: it binds such a pod, which then cannot start.
	PodAddresses Rule = "PodAddresses"
)

// Explain says in words how the rule stands in a pod's way.
func (r Rule) Explain() string {
	switch r {
	case NoNodes:
		return "there are no nodes"
	case NodesLost:
		return "its node selector or node affinity matches only nodes that are lost"
	case NodeAffinity:
		return "the node selector or node affinity does not match"
	case Taints:
		return "a taint is not tolerated"
	case Cordoned:
		return "the nodes are cordoned"
	case HostPorts:
		return "a host port is taken"
	case PodAffinity:
		return "pod affinity allows no other place"
	case PodAntiAffinity:
		return "pod anti-affinity allows no other place"
	case TopologySpread:
		return "topology spread allows no other place"
	case DeviceClaims:
		return "no free device meets its claims"
	case DeclaredFeatures:
		return "the kubelet does not declare a feature that the pod needs"
	case PodAddresses:
		return "the node's pod range has no address left"
	case Rule(corev1.ResourcePods):
		return "there are not enough pod slots"
	default:
		return cmp.Or(volumeRules[r], "there is not enough "+string(r))
	}
}

// nodeRules caches how the nodes fare under one set of rules, which many shapes have in common.
type nodeRules struct {
	shape.NodeRules
	cluster *Cluster
	// verdicts is by node index, and is filled in on demand.
	verdicts []verdict
	// selected holds those of the first scanned nodes that have the right labels.
	selected []*Node
	scanned  int
	// scratch is what the libraries are given, which take a whole Node.
	scratch corev1.Node
}

type verdict uint8

const (
	judged verdict = 1 << iota
	wrongLabels
	tainted
	cordoned
	undeclared
)

func (v verdict) rule() Rule {
	switch {
	case v&wrongLabels != 0:
		return NodeAffinity
	case v&cordoned != 0:
		return Cordoned
	case v&tainted != 0:
		return Taints
	case v&undeclared != 0:
		return DeclaredFeatures
	default:
		return ""
	}
}

var cordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

func (c *Cluster) rulesOf(spec *shape.Spec) *nodeRules {
	if c.nodeRules[spec.Nodes.Key] == nil {
		c.nodeRules[spec.Nodes.Key] = &nodeRules{NodeRules: spec.Nodes, cluster: c}
		c.held += 1024 + 8*len(spec.Nodes.Key)
	}
	return c.nodeRules[spec.Nodes.Key]
}

func (r *nodeRules) on(n *Node) verdict {
	if missing := int(n.index) + 1 - len(r.verdicts); missing > 0 {
		r.verdicts = append(r.verdicts, make([]verdict, missing)...)
		r.cluster.held += missing
	}
	if r.verdicts[n.index] == 0 {
		r.verdicts[n.index] = r.judge(&n.NodeInfo)
		n.noteIn(r)
	}
	return r.verdicts[n.index]
}

// lacksAnchor rules most nodes out without a look at their labels, which each of a cluster's selectors would otherwise take.
// A node on trial is left to on, which sees to it that the node is forgotten again.
func (r *nodeRules) lacksAnchor(n *Node) bool {
	if r.Anchor.Key == "" || n.trial {
		return false
	}
	r.cluster.Spend(1)
	t := r.cluster.topology(r.Anchor.Key)
	has := t.of(n)
	wanted, known := t.ids[r.Anchor.Value]
	return !known || has != wanted
}

func (r *nodeRules) forget(n *Node) {
	r.verdicts[n.index], r.scanned = 0, min(r.scanned, int(n.index))
	if last := len(r.selected) - 1; last >= 0 && r.selected[last] == n {
		r.selected = r.selected[:last]
		r.cluster.held -= 8
	}
}

func (r *nodeRules) judge(n *NodeInfo) verdict {
	r.cluster.Spend(matchSteps + shape.Weight(len(r.Key))*(1+len(n.Taints)))
	v := judged
	r.scratch.ObjectMeta = metav1.ObjectMeta{Name: n.Name, Labels: n.Labels}
	if matches, _ := r.Affinity.Match(&r.scratch); !matches { // As in the scheduler, a term that does not parse matches nothing.
		v |= wrongLabels
	}
	tolerates := func(taint *corev1.Taint) bool {
		return corev1helpers.TolerationsTolerateTaint(logr.Discard(), r.Tolerations, taint, false)
	}
	for i := range n.Taints {
		if n.Taints[i].Effect != corev1.TaintEffectPreferNoSchedule && !tolerates(&n.Taints[i]) {
			v |= tainted
		}
	}
	if n.Unschedulable && !tolerates(&cordonTaint) {
		v |= cordoned
	}
	if slices.ContainsFunc(r.Features, func(feature string) bool { return !slices.Contains(n.Features, feature) }) {
		v |= undeclared
	}
	return v
}

// Suits reports whether a node's labels and taints let a pod run there, as a DaemonSet asks.
func (c *Cluster) Suits(pod shape.Pod, n *NodeInfo) bool {
	return c.rulesOf(pod.Spec).judge(n) == judged
}
