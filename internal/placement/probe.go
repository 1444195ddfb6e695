package placement

import (
	"math"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/headroom-dev/headroom/internal/shape"
)

// Rule is what keeps a pod off a node: one of the constants, or the name of a resource.
type Rule string

// The rules other than resources.
const (
	NoNodes         Rule = "NoNodes"
	NodeAffinity    Rule = "NodeAffinity"
	Taints          Rule = "Taints"
	Cordoned        Rule = "Cordoned"
	HostPorts       Rule = "HostPorts"
	PodAffinity     Rule = "PodAffinity"
	PodAntiAffinity Rule = "PodAntiAffinity"
	TopologySpread  Rule = "TopologySpread"
)

// Explain says in words how the rule stands in a pod's way.
func (r Rule) Explain() string {
	switch r {
	case NoNodes:
		return "there are no nodes"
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
	case Rule(corev1.ResourcePods):
		return "there are not enough pod slots"
	default:
		return "there is not enough " + string(r)
	}
}

// nodeRules caches how the nodes fare under one set of rules, which many shapes have in common.
type nodeRules struct {
	shape.NodeRules
	// verdicts is by node index, and is filled in on demand.
	verdicts []verdict
	// scratch is what the libraries are given, which take a whole Node.
	scratch corev1.Node
}

type verdict uint8

const (
	judged verdict = 1 << iota
	wrongLabels
	tainted
	cordoned
)

func (v verdict) rule() Rule {
	switch {
	case v&wrongLabels != 0:
		return NodeAffinity
	case v&cordoned != 0:
		return Cordoned
	case v&tainted != 0:
		return Taints
	default:
		return ""
	}
}

var cordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

func (c *Cluster) rulesOf(spec *shape.Spec) *nodeRules {
	if c.nodeRules[spec.Nodes.Key] == nil {
		c.nodeRules[spec.Nodes.Key] = &nodeRules{NodeRules: spec.Nodes}
	}
	return c.nodeRules[spec.Nodes.Key]
}

func (r *nodeRules) on(n *Node) verdict {
	if missing := int(n.index) + 1 - len(r.verdicts); missing > 0 {
		r.verdicts = append(r.verdicts, make([]verdict, missing)...)
	}
	if r.verdicts[n.index] == 0 {
		r.verdicts[n.index] = r.judge(&n.NodeInfo)
	}
	return r.verdicts[n.index]
}

func (r *nodeRules) judge(n *NodeInfo) verdict {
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
	return v
}

// Suits reports whether a node's labels and taints let a pod run there, as a DaemonSet asks.
func (c *Cluster) Suits(pod shape.Pod, n *NodeInfo) bool {
	return c.rulesOf(pod.Spec).judge(n) == judged
}

// Probe answers where pods of one shape can go. It stays right as the cluster changes.
type Probe struct {
	cluster *Cluster
	group   *group
	rules   *nodeRules
	// attracted counts the pods that match every affinity term, by each term's key.
	attracted []*counter
	// repelled counts the pods that this shape avoids, and those that avoid it.
	repelled []*counter
	spreads  []spread
	// followsItself is set if its own pods meet its affinity, and avoidsItself holds the keys on which they repel each other.
	followsItself bool
	avoidsItself  []*topology
}

type spread struct {
	*counter
	shape.Spread
	// self is 1 if the constraint counts pods of this shape, and else 0.
	self int32
}

// Probe returns the probe for a shape.
func (c *Cluster) Probe(pod shape.Pod) *Probe {
	g := c.group(pod)
	if g.probe != nil {
		return g.probe
	}
	p := &Probe{cluster: c, group: g, rules: c.rulesOf(pod.Spec)}
	g.probe, c.probes = p, append(c.probes, p)

	meetsAffinity := func(other shape.Pod) bool {
		return !slices.ContainsFunc(pod.Affinity, func(t shape.Term) bool { return !c.matches(t, other) })
	}
	p.followsItself = len(pod.Affinity) > 0 && meetsAffinity(pod)
	for _, term := range pod.Affinity {
		p.attracted = append(p.attracted, c.newCounter(term.Key, namespacesOf(term), nil, meetsAffinity))
	}
	for _, term := range pod.Avoids {
		p.repelled = append(p.repelled, c.newCounter(term.Key, namespacesOf(term), nil, func(other shape.Pod) bool { return c.matches(term, other) }))
		if c.matches(term, pod) && !slices.Contains(p.avoidsItself, c.topology(term.Key)) {
			p.avoidsItself = append(p.avoidsItself, c.topology(term.Key))
		}
	}
	for spec := range c.repellers {
		p.heed(spec)
	}
	for _, constraint := range pod.Spread {
		counts := func(other shape.Pod) bool {
			return other.Namespace == pod.Namespace && !other.Terminating && !constraint.Selector.Empty() && constraint.Selector.Matches(other.Labels)
		}
		s := spread{c.newCounter(constraint.Key, []string{pod.Namespace}, c.domainSet(pod.Spec, constraint), counts), constraint, 0}
		if counts(pod) {
			s.self = 1
		}
		p.spreads = append(p.spreads, s)
	}
	return p
}

func namespacesOf(term shape.Term) []string {
	if term.NamespaceSelector != nil {
		return nil
	}
	return term.Namespaces
}

func (c *Cluster) matches(term shape.Term, pod shape.Pod) bool {
	return (slices.Contains(term.Namespaces, pod.Namespace) || term.NamespaceSelector != nil && term.NamespaceSelector.Matches(c.namespaces[pod.Namespace])) &&
		term.Selector.Matches(pod.Labels)
}

// heed takes in the anti-affinity that pods of another spec have against this shape.
func (p *Probe) heed(spec *shape.Spec) {
	c := p.cluster
	for i, term := range spec.Avoids {
		if !c.matches(term, p.group.Pod) {
			continue
		}
		if c.repellers[spec][i] == nil {
			c.repellers[spec][i] = c.newCounter(term.Key, []string{spec.Namespace}, nil, func(pod shape.Pod) bool { return pod.Spec == spec })
		}
		p.repelled = append(p.repelled, c.repellers[spec][i])
	}
}

// Refuses returns the rule by which a node's labels or taints keep the shape off it, or "".
func (p *Probe) Refuses(n *NodeInfo) Rule { return p.rules.judge(n).rule() }

// Independent reports whether a node's room for the shape depends on nothing but that node.
func (p *Probe) Independent() bool { return len(p.attracted)+len(p.repelled)+len(p.spreads) == 0 }

// Room returns how many pods a node could take if no other node mattered, and what then stops the next.
func (p *Probe) Room(n *Node) (int64, Rule) {
	if rule := p.rules.on(n).rule(); rule != "" {
		return 0, rule
	} else if n.draining {
		return 0, Taints
	}
	room, rule := max(n.free.Pods, 0), Rule(corev1.ResourcePods)
	limit := func(name corev1.ResourceName, free, request int64) {
		if request > 0 && max(free, 0)/request < room {
			room, rule = max(free, 0)/request, Rule(name)
		}
	}
	requests := &p.group.Requests
	limit(corev1.ResourceCPU, n.free.CPU, requests.CPU)
	limit(corev1.ResourceMemory, n.free.Memory, requests.Memory)
	for _, request := range requests.Other {
		if free := n.freeOf(request.Name); free != nil {
			limit(request.Name, *free, request.Value)
		} else {
			limit(request.Name, 0, request.Value)
		}
	}
	for _, port := range p.group.Ports {
		if slices.ContainsFunc(n.ports, port.Conflicts) {
			return 0, HostPorts
		} else if room > 1 {
			room, rule = 1, HostPorts
		}
	}
	return min(room, math.MaxInt32), rule
}

// Objection returns the rule about other pods that keeps the next pod off a node, or "".
func (p *Probe) Objection(n *Node) Rule {
	if rule := p.LastingObjection(n); rule != "" {
		return rule
	}
	for _, s := range p.spreads {
		if s.self == 1 && s.at(n)+1-s.lowest() > s.MaxSkew {
			return TopologySpread
		}
	}
	return ""
}

// LastingObjection leaves out the rules that more pods of this shape, placed elsewhere, could satisfy.
func (p *Probe) LastingObjection(n *Node) Rule {
	for _, k := range p.attracted {
		if k.of(n) == noDomain || k.at(n) == 0 && !p.leads() {
			return PodAffinity
		}
	}
	for _, k := range p.repelled {
		if k.at(n) > 0 {
			return PodAntiAffinity
		}
	}
	for _, s := range p.spreads {
		if s.of(n) == noDomain || s.self == 0 && s.at(n)-s.lowest() > s.MaxSkew {
			return TopologySpread
		}
	}
	return ""
}

// leads reports whether the next pod is the first of a set that must stay together. That one may go anywhere.
func (p *Probe) leads() bool {
	return p.followsItself && !slices.ContainsFunc(p.attracted, func(k *counter) bool { return len(k.counts) > 0 })
}

// lowest returns the count that skew is measured from.
func (s spread) lowest() int32 {
	domains := len(s.within.nodes)
	if len(s.counts) < domains || domains < int(s.MinDomains) || domains == 0 {
		return 0
	}
	lowest := int32(math.MaxInt32)
	for level := range s.levels {
		lowest = min(lowest, level)
	}
	return lowest
}

// CouldPreempt reports whether evicting pods of lower priority might make room.
func (p *Probe) CouldPreempt() bool {
	return p.group.Preempts && slices.ContainsFunc(p.cluster.nodes, func(n *Node) bool {
		return n.lowestPriority < p.group.Priority && p.rules.on(n) == judged
	})
}
