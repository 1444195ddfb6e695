// Package explain says what keeps a pod off each node, and what to do about it.
//
// Its sentences are made of the pod's own rules and of the nodes' labels, taints and sizes. They name no other pod.
package explain

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// mostCauses bounds a report, since each node can have a taint of its own.
const mostCauses = 16

// obstacle is what keeps the pod off one node. Nodes with equal obstacles are counted together.
type obstacle struct {
	rule placement.Rule
	// subject tells the obstacles of a rule apart, and word makes a message and a remedy for the nodes that share one.
	subject string
	word    func(nodes []*model.Member) (message, remedy string)
}

func fixed(rule placement.Rule, message, remedy string) obstacle {
	return obstacle{rule, message, func([]*model.Member) (string, string) { return message, remedy }}
}

// explainer works on one pod.
type explainer struct {
	*world.Simulation
	pod   shape.Pod
	probe *placement.Probe
	// members holds every node, and demands what the pod asks of their labels, the rarest first.
	members []*model.Member
	demands []*demand
	// offered holds the resources that some node has.
	offered sets.Set[string]
}

// Nodes reports on every node for a pod that has none. The caller meters it, and takes its probe back.
func Nodes(sim *world.Simulation, pod shape.Pod) *v1alpha1.NodeReport {
	e := &explainer{Simulation: sim, pod: pod, probe: sim.Probe(pod)}
	for _, pool := range sim.Pools {
		e.members = append(e.members, pool.Members...)
	}
	e.demands, e.offered = e.labelDemands(), offeredBy(e.members)

	type key struct {
		rule    placement.Rule
		subject string
	}
	report := &v1alpha1.NodeReport{Total: int32(len(e.members))}
	var found []obstacle
	nodes := map[key][]*model.Member{}
	for _, m := range e.members {
		obstacles := e.obstacles(m)
		if sim.Exhausted() {
			return nil
		} else if len(obstacles) == 0 {
			report.Available++
		}
		for _, o := range obstacles {
			k := key{o.rule, o.subject}
			if nodes[k] == nil {
				found = append(found, o)
			}
			nodes[k] = append(nodes[k], m)
		}
	}
	// A label that no node has is worth knowing of, even where every node fails an earlier filter.
	if len(e.demands) > 0 && e.demands[0].met == 0 && len(e.members) > 0 {
		o := e.unmet(e.demands[0])
		if k := (key{o.rule, o.subject}); nodes[k] == nil {
			found, nodes[k] = append(found, o), e.members
		}
	}
	slices.SortFunc(found, func(a, b obstacle) int {
		return cmp.Or(cmp.Compare(len(nodes[key{b.rule, b.subject}]), len(nodes[key{a.rule, a.subject}])), cmp.Compare(a.rule, b.rule), cmp.Compare(a.subject, b.subject))
	})
	for i, o := range found {
		members := nodes[key{o.rule, o.subject}]
		cause := v1alpha1.NodeCause{Rule: string(o.rule), Nodes: int32(len(members))}
		if i < mostCauses {
			cause.Message, cause.Remedy = o.word(members)
			report.Causes = append(report.Causes, cause)
		} else {
			report.Causes = addToRest(report.Causes, cause)
		}
	}
	return report
}

// addToRest counts a rare cause with the others of its rule.
func addToRest(causes []v1alpha1.NodeCause, cause v1alpha1.NodeCause) []v1alpha1.NodeCause {
	cause.Message = "in other ways, " + placement.Rule(cause.Rule).Explain()
	if i := slices.IndexFunc(causes, func(c v1alpha1.NodeCause) bool { return c.Message == cause.Message }); i >= 0 {
		causes[i].Nodes += cause.Nodes
		return causes
	}
	return append(causes, cause)
}

// obstacles goes through the filters in the scheduler's order, so that the counts are those of its own message.
func (e *explainer) obstacles(m *model.Member) []obstacle {
	node := e.Node(m.Name)
	volumeRule, volumeFault := e.probe.VolumeObjection(node)
	unmet := e.firstUnmet(m)
	switch {
	case volumeRule == placement.VolumeClaim:
		return []obstacle{fixed(volumeRule, volumeFault, remedies[volumeRule])}
	case e.probe.DeviceFault() != "":
		return []obstacle{fixed(placement.DeviceClaims, e.probe.DeviceFault(), "create it, or correct the pod's resourceClaims")}
	case unmet != nil && unmet.byName:
		return []obstacle{e.unmet(unmet)}
	}
	if o, tainted := e.taintOn(m); tainted {
		return []obstacle{o}
	} else if unmet != nil {
		return []obstacle{e.unmet(unmet)}
	}
	room, rule := e.probe.Room(node)
	if room > 0 {
		if rule = e.probe.Objection(node); rule == "" {
			return nil
		}
		return []obstacle{e.otherPods(rule, m)}
	}
	switch short := e.shortages(m, rule); {
	case rule == placement.HostPorts:
		return []obstacle{fixed(rule, "one of the pod's host ports is taken: "+e.ports(), "add a node, or use a Service in place of the host port")}
	case len(short) > 0:
		return short
	case rule == placement.DeclaredFeatures:
		return []obstacle{fixed(rule, rule.Explain()+": "+list(e.pod.Nodes.Features), "upgrade the kubelets or turn the feature on, or do without it")}
	case volumeRule != "":
		return []obstacle{fixed(volumeRule, volumeFault, remedies[volumeRule])}
	default:
		return []obstacle{fixed(rule, rule.Explain(), remedies[rule])}
	}
}

// remedies holds the next step for the rules that have the same one for every pod.
var remedies = map[placement.Rule]string{
	placement.VolumeClaim:     `create or repair the claim; see "kubectl describe pvc"`,
	placement.VolumeAffinity:  "make room or add a node where the volume is, or move the data to a new claim",
	placement.VolumeBinding:   "add a node where the StorageClass can provide a volume, or add a volume that suits the claim",
	placement.StorageCapacity: "ask for a smaller volume, or add storage",
	placement.VolumeDriver:    "run the volume's CSI driver on these nodes",
	placement.AttachLimit:     "add a node, or move pods with volumes off these",
	placement.DeviceClaims:    `free a device or add a node that has one; see "kubectl get resourceslices"`,
	placement.PodAddresses:    "add a node, or give new nodes larger pod ranges",
	placement.VolumeInUse:     "stop the pod that uses the volume, or give this one its own",
}

func (e *explainer) ports() string {
	var ports []string
	for _, port := range e.pod.Ports {
		ports = append(ports, fmt.Sprintf("%d/%s", port.Number, port.Protocol))
	}
	return list(ports)
}

// otherPods words the rules about where other pods are.
func (e *explainer) otherPods(rule placement.Rule, m *model.Member) obstacle {
	terms := func(terms []shape.Term) string {
		var texts []string
		for _, t := range terms[:min(len(terms), mostListed+1)] {
			texts = append(texts, fmt.Sprintf("pods with %s in the same %s", excerpt(cmp.Or(t.Selector.String(), "any labels")), excerpt(t.Key)))
		}
		return list(texts)
	}
	switch {
	case rule == placement.PodAffinity:
		return fixed(rule, "its pod affinity needs "+terms(e.pod.Affinity), "start those pods or make room beside them, or make the rule preferred")
	case rule == placement.PodAntiAffinity && len(e.pod.Avoids) == 0:
		return fixed(rule, "the anti-affinity of a pod that runs there keeps it away", "add a node, or change the labels that the other pod avoids")
	case rule == placement.PodAntiAffinity:
		return fixed(rule, "its anti-affinity rules out "+terms(e.pod.Avoids)+", or another pod's rules it out", "add a node in a new domain, or make the rule preferred")
	case rule != placement.TopologySpread:
		return fixed(rule, rule.Explain(), remedies[rule])
	}
	var skews []string
	for _, spread := range e.pod.Spread {
		if _, labelled := m.Labels[spread.Key]; !labelled {
			return obstacle{rule, spread.Key, func([]*model.Member) (string, string) {
				return "the label " + excerpt(spread.Key) + ", which the pod spreads over, is missing", cmp.Or(e.keyHint(spread.Key), "label these nodes")
			}}
		}
		skews = append(skews, fmt.Sprintf("%d over %s", spread.MaxSkew, excerpt(spread.Key)))
	}
	return fixed(rule, "topology spread would pass its maxSkew of "+list(skews), "make room or add a node in the domain with the fewest replicas, or raise maxSkew")
}

// scratchNode returns what the libraries that match nodes take.
func scratchNode(m *model.Member) *corev1.Node {
	node := &corev1.Node{}
	node.Name, node.Labels = m.Name, m.Labels
	return node
}
