package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// AsDaemon returns a template with the tolerations that the DaemonSet controller gives its pods.
func AsDaemon(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	keys := []string{corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable}
	if template.Spec.HostNetwork {
		keys = append(keys, corev1.TaintNodeNetworkUnavailable)
	}
	daemon := *template
	daemon.Spec.Tolerations = slices.Clip(daemon.Spec.Tolerations)
	for _, key := range keys {
		daemon.Spec.Tolerations = append(daemon.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
	}
	return &daemon
}

// oneToANode asks for as many replicas as there are nodes that suit the pod. A host port that no other workload can have keeps them apart.
func (w *Workload) oneToANode(sim *world.Simulation) {
	spec := *w.pod.Spec
	spec.Ports = append(slices.Clip(spec.Ports), shape.Port{Protocol: corev1.Protocol(w.Namespace + "/" + w.Target.String())})
	w.pod.Spec, w.Replicas = &spec, int32(len(w.suited(sim)))
}

func (w *Workload) suited(sim *world.Simulation) []*placement.Node {
	return slices.DeleteFunc(slices.Clone(sim.Nodes()), func(n *placement.Node) bool { return n.Gone() || !sim.Suits(w.pod, &n.NodeInfo) })
}

// crowding says why some of the nodes that suit a daemon have no room for it.
type crowding struct {
	rule  placement.Rule
	pools []string
}

// nextDaemon is next for a workload with a pod on each node, which no new node can help.
func (r *run) nextDaemon(w *Workload, place placer) (*outcome, crowding) {
	probe, tally, pools := r.Probe(w.pod), map[placement.Rule]int{}, sets.New[string]()
	for _, n := range w.suited(r.Simulation) {
		room, rule := probe.Room(n)
		if room > 0 {
			rule = probe.LastingObjection(n)
		}
		if pool, _ := r.Locate(n.Name); rule != "" && pool != nil {
			tally[rule]++
			pools.Insert(pool.Name)
		}
	}
	why := crowding{pools: sets.List(pools)}
	if len(tally) > 0 {
		why.rule = slices.MaxFunc(slices.Sorted(maps.Keys(tally)), func(a, b placement.Rule) int { return cmp.Compare(tally[a], tally[b]) })
	}
	fixed := *r
	fixed.grows = false
	return fixed.next(w, place), why
}

// daemonAnswer words an outcome in nodes. Growth has no part in it.
func daemonAnswer(o *outcome, why crowding) Answer {
	a := o.answer()
	_, doubts, doubted := strings.Cut(a.Message, notCheckedMark)
	switch asked := int64(o.Replicas); {
	case asked == 0:
		a.Message = "it makes no pods, as no node suits its node selector, affinity and tolerations"
	case o.now >= asked:
		a.Message = fmt.Sprintf("%d of %d fit, one on each node that suits it", o.now, asked)
	case o.now < o.allowed && why.rule != "":
		a.LimitedBy = string(why.rule)
		a.Message = fmt.Sprintf("%d of %d fit, one on each node that suits it: on %s of pool %s, %s; ask for less, or give it a priority that lets it preempt",
			o.now, asked, world.Count(o.allowed-o.now, "node"), condition.List(why.pools), why.rule.Explain())
	default:
		return a
	}
	if doubted {
		a.Message += notCheckedMark + doubts
	}
	return a
}

// notCheckedMark is where a message turns from the totals to what they leave out.
const notCheckedMark = "; not checked: "
