package placement

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// Probe answers where pods of one shape can go. It stays right as the cluster changes.
type Probe struct {
	*shapeProbe
	// The pods that it places are like pod, and go in the group seat.
	pod  shape.Pod
	seat *group
	// mounts is nil if the pods have no volumes. If those differ from pod to pod, line has them instead.
	mounts *mounts
	line   *line
}

// shapeProbe is the part of a Probe that all pods which are alike share.
type shapeProbe struct {
	cluster *Cluster
	group   *group
	rules   *nodeRules
	// plain is the one probe for the pods that have no volumes and no ordinal.
	plain *Probe
	// devices is nil if the pods claim none.
	devices DeviceDemand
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

// Probe returns a probe for a shape.
func (c *Cluster) Probe(pod shape.Pod) *Probe {
	seat := c.group(pod.Alike())
	g := seat
	if c.tellsOrdinals && pod.Ordinal != 0 {
		numbered := seat.Pod
		numbered.Ordinal = pod.Ordinal
		g = c.group(numbered)
	}
	shared := c.shapeProbe(g)
	if pod != seat.Pod || pod.HasVolumes() {
		return &Probe{shapeProbe: shared, pod: pod, seat: seat, mounts: c.mountsOf(pod)}
	}
	if shared.plain == nil {
		shared.plain = &Probe{shapeProbe: shared, pod: pod, seat: seat}
	}
	return shared.plain
}

// bare returns a probe that heeds no volumes.
func (p *Probe) bare() *Probe { return &Probe{shapeProbe: p.shapeProbe, pod: p.pod, seat: p.seat} }

// ProbeKey is the same for probes that give the same answers.
type ProbeKey struct {
	shape *shapeProbe
	// Volumes is the same for probes with the same node rules that have the same Nodes.
	Volumes string
}

// Key returns the key of a probe that is not for a line. It lasts as long as the probe.
func (p *Probe) Key() ProbeKey { return ProbeKey{p.shapeProbe, p.mounts.key()} }

func (c *Cluster) shapeProbe(g *group) *shapeProbe {
	pod := g.Pod
	if g.probe != nil {
		return g.probe
	}
	p := &shapeProbe{cluster: c, group: g, rules: c.rulesOf(pod.Spec), devices: c.demandOf(pod.Spec)}
	g.probe, c.probed = p, append(c.probed, g)

	meetsAffinity := func(other shape.Pod) bool {
		return !slices.ContainsFunc(pod.Affinity, func(t shape.Term) bool { return !c.matches(t, other) })
	}
	p.followsItself = len(pod.Affinity) > 0 && meetsAffinity(pod)
	for _, term := range pod.Affinity {
		p.attracted = append(p.attracted, p.newCounter(term.Key, anchorOf(term.Selector), nil, meetsAffinity))
	}
	for _, term := range pod.Avoids {
		p.repelled = append(p.repelled, p.newCounter(term.Key, anchorOf(term.Selector), nil, func(other shape.Pod) bool { return c.matches(term, other) }))
		if c.matches(term, pod) && !slices.Contains(p.avoidsItself, c.topology(term.Key)) {
			p.avoidsItself = append(p.avoidsItself, c.topology(term.Key))
		}
	}
	for l := range labelsOf(pod.Labels) {
		for _, namespace := range []string{pod.Namespace, anyNamespace} {
			for _, r := range c.repellers[post{namespace, l}] {
				if !c.Exhausted() {
					p.heed(r)
				}
			}
		}
	}
	for _, constraint := range pod.Spread {
		counts := func(other shape.Pod) bool {
			if other.Namespace != pod.Namespace || other.Terminating || constraint.Selector.Empty() {
				return false
			}
			c.Spend(constraint.Weight)
			return constraint.Selector.Matches(c.labelsFor(other))
		}
		s := spread{p.newCounter(constraint.Key, anchorOf(constraint.Selector), c.domainSet(pod.Spec, constraint), counts), constraint, 0}
		if counts(pod) {
			s.self = 1
		}
		p.spreads = append(p.spreads, s)
	}
	if c.Exhausted() {
		g.probe = nil // It has not counted everything.
	}
	return p
}

func (c *Cluster) matches(term shape.Term, pod shape.Pod) bool {
	c.Spend(term.Weight)
	return (slices.Contains(term.Namespaces, pod.Namespace) || term.NamespaceSelector != nil && term.NamespaceSelector.Matches(c.labelsOf(pod.Namespace))) &&
		term.Selector.Matches(c.labelsFor(pod))
}

// labelsFor returns all of a pod's labels. Only a rule that tells ordinals is given a pod that has one.
func (c *Cluster) labelsFor(pod shape.Pod) labels.Set {
	if pod.Ordinal != 0 {
		c.Spend(matchSteps * len(*pod.Labels))
	}
	return pod.AllLabels()
}

// Nodes returns the nodes that the shape's node selector and node affinity allow, less some that cannot reach its volumes.
// The slice lasts until a node is added or taken back.
func (p *Probe) Nodes() []*Node {
	if p.mounts != nil {
		if k := p.mounts.narrowest(); k != nil {
			return p.reachable(p.mounts.where(k))
		}
	}
	return p.selected()
}

func (p *shapeProbe) selected() []*Node {
	r := p.rules
	for ; r.scanned < len(p.cluster.nodes) && !p.cluster.Exhausted(); r.scanned++ {
		if n := p.cluster.nodes[r.scanned]; !r.lacksAnchor(n) && r.on(n)&wrongLabels == 0 {
			r.selected = append(r.selected, n)
			p.cluster.held += 8
		}
	}
	return slices.Clip(r.selected)
}

// Refuses returns the rule by which a node's labels or taints keep the shape off it, or "". A node with no name is a new one.
func (p *Probe) Refuses(n *NodeInfo) Rule {
	rule := p.rules.judge(n).rule()
	if rule != "" || p.mounts == nil && p.line == nil {
		return rule
	}
	site := n.Labels
	if n.Name == "" {
		site = n.labelsAs("new")
	}
	if p.line == nil {
		return p.mounts.refuses(site).rule
	}
	_, rule = p.line.best(func(kind *Probe) (int64, Rule) {
		if rule := kind.mounts.refuses(site).rule; rule != "" {
			return 0, rule
		}
		return 1, ""
	})
	return rule
}

// Independent reports whether a node's room for the shape depends on nothing but that node.
func (p *Probe) Independent() bool {
	return p.alone() && p.line == nil && (p.mounts == nil || !p.mounts.coupled) && (p.devices == nil || !p.devices.Coupled())
}

// alone reports whether no rule ties the shape to other pods.
func (p *shapeProbe) alone() bool { return len(p.attracted)+len(p.repelled)+len(p.spreads) == 0 }

func (p *shapeProbe) spreadsItself() bool {
	return slices.ContainsFunc(p.spreads, func(s spread) bool { return s.self == 1 })
}

// Room returns how many pods a node could take if no other node mattered, and what then stops the next.
func (p *Probe) Room(n *Node) (int64, Rule) {
	if p.line != nil {
		return p.line.best(func(kind *Probe) (int64, Rule) { return kind.Room(n) })
	}
	room, rule := p.ownRoom(n)
	if m := p.mounts; m != nil && (room > 0 || m.faulty != nil) {
		if pods, stop := m.room(n, room); stop.rule != "" {
			return pods, stop.rule
		}
	}
	return room, rule
}

// ownRoom leaves volumes out.
func (p *Probe) ownRoom(n *Node) (int64, Rule) {
	p.cluster.Spend(1 + len(p.group.Requests.Other) + len(p.group.Ports)*len(n.ports))
	if p.cluster.Exhausted() {
		return 0, Rule(corev1.ResourcePods)
	}
	if rule := p.rules.on(n).rule(); rule != "" {
		return 0, rule
	} else if n.draining {
		return 0, Taints
	}
	room, rule := max(n.free.Pods, 0), Rule(corev1.ResourcePods)
	limit := func(name corev1.ResourceName, free, request int64) {
		if n.absurd > 1000 {
			free = 0
		}
		if request > 0 && max(free, 0)/request < room {
			room, rule = max(free, 0)/request, Rule(name)
		}
	}
	requests := &p.group.Requests
	limit(corev1.ResourceCPU, n.free.CPU, requests.CPU)
	limit(corev1.ResourceMemory, n.free.Memory, requests.Memory)
	for _, request := range requests.Other {
		switch free := n.freeOf(request.Name); {
		case p.devices != nil && p.devices.Serves(request.Name, n):
		case free != nil:
			limit(request.Name, *free, request.Value)
		default:
			limit(request.Name, 0, request.Value)
		}
	}
	if p.cluster.BlocksBind && n.Addresses > 0 && !p.group.HostNetwork {
		limit(corev1.ResourceName(PodAddresses), n.Addresses-n.addressed, 1)
	}
	for _, port := range p.group.Ports {
		if slices.ContainsFunc(n.ports, port.Conflicts) {
			return 0, HostPorts
		} else if room > 1 {
			room, rule = 1, HostPorts
		}
	}
	room = min(room, math.MaxInt32)
	if p.devices != nil && room > 0 {
		if served := p.devices.Room(n, room); served < room {
			return served, DeviceClaims
		}
	}
	return room, rule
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
	p.cluster.Spend(len(p.attracted) + len(p.repelled) + 2*len(p.spreads))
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
	domains := s.within.size()
	if len(s.counts) < domains || domains < int(s.MinDomains) || domains == 0 {
		return 0
	}
	return s.lowestLevel()
}
