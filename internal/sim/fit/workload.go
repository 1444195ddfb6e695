package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Question asks whether a workload reaches a number of replicas.
type Question struct {
	Namespace string
	// Target is the live workload, which need not exist if there is a Template.
	Target v1alpha1.TargetRef
	// Template replaces the live workload's pods. It may be nil.
	Template *shape.Template
	Replicas int32
	// Sees reports whether the asker may learn about the pods of another namespace, or with "" of all. It is nil if that holds for none.
	Sees func(namespace string) bool
	// Unread lists the inputs without which Replicas is a guess.
	Unread []string
}

// Workload is a question, made ready for placement. It holds for as long as its namespace's pods, quotas and limit ranges stay the same.
type Workload struct {
	Question
	// unanswerable is set if there is no telling what the pods are like, or where they could go. Nothing below is then set.
	unanswerable *Answer
	pod          shape.Pod
	// refusal is nil if the API server would create the pod, quota aside.
	refusal *admit.Refusal
	charge  admit.Charge
	// doubts and hopes list what is not modelled, and could make fewer or more pods fit.
	doubts, hopes []string
	surge         int32
	// running pods stay where they are, and pending ones exist but have no node.
	running, pending int64
	// dropped are the live pods that make way.
	dropped []*model.Pod
	claims  claims
	// line holds the claims of pods that exist or are lost, in place of claims. inOrder is set if each waits for those before it.
	line    []placement.Batch
	inOrder bool
	whatIfs
}

// Prepare makes the pod that a question is about, and finds its replicas.
func Prepare(sim *world.Simulation, q Question) *Workload {
	w, live, replicas := &Workload{Question: q}, sim.Workload(q.Namespace, q.Target), sim.Replicas(q.Namespace, q.Target)
	w.unanswerable = obstacle(sim, q, live, replicas)
	if w.unanswerable != nil {
		return w
	}
	var admitted admit.Result
	template := q.Template
	switch {
	case q.Template != nil:
		admitted, w.dropped, replicas = admitTemplate(sim, q.Namespace, *q.Template, live, replicas), replicas, nil
	case live != nil:
		template = &live.Template
		admitted = admitTemplate(sim, q.Namespace, live.Template, live, replicas)
		surge, _ := intstr.GetScaledValueFromIntOrPercent(&live.Surge, int(q.Replicas), true)
		w.surge = int32(max(min(surge, math.MaxInt32-int(q.Replicas)), 0))
	default:
		// For other kinds, the newest replica stands in for a template.
		admitted.Pod = world.Newest(replicas)
	}
	ready := func(w *Workload, admitted admit.Result) {
		w.take(sim, admitted)
		w.countReplicas(sim, replicas)
		w.findClaims(sim, template, replicas)
	}
	w.imagine(admitted, ready)
	ready(w, admitted)
	return w
}

// obstacle returns the answer to a question that cannot be simulated, or nil.
func obstacle(sim *world.Simulation, q Question, live *model.Workload, replicas []*model.Pod) *Answer {
	unread := slices.Concat(q.Unread, sim.Unread.Among("", model.InputNodes, model.InputPods))
	if input, ok := model.WorkloadInputs[q.Target.Kind]; ok && q.Template == nil && q.Target.Group() == appsv1.GroupName {
		unread = append(unread, sim.Unread.Among(q.Namespace, input)...)
	}
	template := q.Template
	if template == nil && live != nil {
		template = &live.Template
	}
	switch {
	case len(unread) > 0:
		return new(Unknown(q, "could not read "+strings.Join(unread, "; "), unread...))
	case template != nil && template.Excess != "":
		return tooLarge(q, template.Excess)
	case template != nil:
		return nil
	case len(replicas) == 0:
		return new(Unknown(q, fmt.Sprintf("%s was not found, or has no pod to learn from; check its name, or give a template in a FitReview", q.Target), "the workload's pods"))
	}
	if i := slices.IndexFunc(replicas, func(pod *model.Pod) bool { return pod.Excess != "" }); i >= 0 {
		return tooLarge(q, replicas[i].Excess)
	}
	return nil
}

func tooLarge(q Question, limit string) *Answer {
	return new(Unknown(q, "its pods are past "+limit+", so they are not simulated; simplify them", "a pod past "+limit))
}

// take keeps what placement needs of an admitted pod.
func (w *Workload) take(sim *world.Simulation, admitted admit.Result) {
	w.refusal, w.charge, w.hopes = admitted.Refusal, sim.ChargeOf(admitted.Pod), admitted.Hopes
	w.doubts = slices.Concat(admitted.Doubts, w.charge.Doubts)
	if shape.Confine(&admitted.Spec, func(namespace string) bool { return namespace == w.Namespace || w.Sees != nil && w.Sees(namespace) }) {
		w.doubts = append(w.doubts, foreignAffinity)
	}
	if sim.Incomplete(w.Namespace) {
		w.doubts = append(w.doubts, "the host ports and anti-affinity of a pod in this namespace that is past the limits")
	}
	w.pod = shape.Of(admitted.Pod)
	w.doubts, w.hopes = slices.Concat(w.doubts, w.pod.NotChecked, sim.DeviceDoubts(w.pod)), slices.Concat(w.hopes, sim.DeviceHopes(w.pod))
	if w.pod.Excess != "" {
		w.unanswerable = tooLarge(w.Question, w.pod.Excess)
	}
}

const foreignAffinity = "affinity to pods in other namespaces, which takes a FitReview by someone with rights there"

// countReplicas keeps as many bound replicas as are asked for, in order of name. Those on lost nodes must be made anew.
func (w *Workload) countReplicas(sim *world.Simulation, replicas []*model.Pod) {
	var bound, lost []*model.Pod
	for _, pod := range replicas {
		switch {
		case pod.Node == "":
		case sim.Lost(pod.Node):
			lost = append(lost, pod)
		default:
			bound = append(bound, pod)
		}
	}
	w.pending, w.running = int64(len(replicas)-len(bound)-len(lost)), min(int64(len(bound)), int64(w.Replicas))
	if int64(len(bound)) > w.running {
		slices.SortFunc(bound, func(a, b *model.Pod) int { return cmp.Compare(a.Name, b.Name) })
	}
	w.dropped = slices.Concat(w.dropped, bound[w.running:], lost)
}

// Size returns about the bytes of the workload's pod.
func (w *Workload) Size() int {
	if w.pod.Spec == nil {
		return 0
	}
	return w.pod.Size()
}

// MayClaimDevices reports whether a change to devices can concern the workload.
func (w *Workload) MayClaimDevices() bool { return w.pod.Spec != nil && w.pod.MayClaimDevices() }

// Touches reports whether some changes to the pods of other namespaces can have changed the workload's answer.
func (w *Workload) Touches(sim *world.Simulation, shifts []placement.Shift) bool {
	return slices.ContainsFunc([]*Workload{w, w.worse.Workload, w.better.Workload}, func(w *Workload) bool {
		return w != nil && w.unanswerable == nil && sim.Feels(w.pod, shifts, len(w.dropped) == 0)
	})
}

// makeWay takes the dropped pods off their nodes and out of the quotas. Those of a line are alike, and their nodes are lost.
func (w *Workload) makeWay(sim *world.Simulation, quotas admit.Ledger) {
	if w.line != nil {
		quotas.Spend(w.charge, -int64(len(w.dropped)))
		return
	}
	counts := map[shape.Pod]int64{}
	for _, pod := range w.dropped {
		counts[pod.Alike()]++
		if node := sim.Node(pod.Node); node != nil && !node.Gone() {
			sim.Bind(pod.Pod, node, -1)
		}
	}
	for pod, count := range counts {
		if sim.Quotas.Any(pod.Namespace) {
			quotas.Spend(sim.ChargeOf(pod.Decode()), -count)
			quotas.Spend(ephemeralCharge(sim, pod), -count)
		}
	}
}

// claim takes from the quotas as many replicas as the API server would let exist, up to those asked for. It also returns what refuses the next.
func (w *Workload) claim(quotas admit.Ledger) (allowed int64, refusal *admit.Refusal) {
	room, refusal := quotas.Room(w.charge)
	if w.refusal != nil {
		room, refusal = 0, w.refusal
	}
	allowed = min(w.running+w.pending+room, int64(w.Replicas))
	if pods, short := w.createClaims(quotas, allowed-w.running-w.pending); short != nil {
		allowed, refusal = w.running+w.pending+pods, short
	}
	quotas.Spend(w.charge, max(allowed-w.running-w.pending, 0))
	return allowed, refusal
}

// Missing returns the replicas that a workload would have to add, as far as it may, and takes them from the quotas.
// The plan is no answer to the workload's owner, so it heeds affinity to any namespace.
func Missing(sim *world.Simulation, quotas admit.Ledger, q Question) (demands []world.Demand) {
	q.Sees = func(string) bool { return true }
	w := Prepare(sim, q)
	sim.Spend(w.Size())
	if w.unanswerable != nil {
		return nil
	}
	allowed, _ := w.claim(quotas)
	for _, batch := range w.batches(allowed-w.running-w.pending, true) {
		d := world.Demand{Pod: w.pod, Count: batch.Count, Name: q.Namespace + "/" + q.Target.String() + string(batch.Claims)}
		d.Claims = batch.Claims
		demands = append(demands, d)
	}
	return demands
}
