package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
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
}

// workload is a question, made ready for placement.
type workload struct {
	Question
	live *model.Workload
	// admitted.Pod is nil if there is no telling what the pods are like.
	admitted admit.Result
	pod      shape.Pod
	// running pods stay where they are, and pending ones exist but have no node.
	running, pending int64
	// dropped are the live pods that make way.
	dropped []*model.Pod
}

func prepare(sim *world.Simulation, q Question) *workload {
	w := &workload{Question: q, live: sim.Workloads[types.NamespacedName{Namespace: q.Namespace, Name: q.Target.IntentName()}]}
	replicas := sim.Replicas(q.Namespace, q.Target)
	sample := world.Newest(replicas)
	switch {
	case q.Template != nil:
		if sample != nil && w.live != nil {
			forget(&sample.Spec, w.live.Template.Pod("", nil), q.Template.Pod("", nil))
		}
		w.admitted, w.dropped, replicas = sim.Admit(q.Namespace, *q.Template, sample), replicas, nil
	case w.live != nil:
		w.admitted = sim.Admit(q.Namespace, w.live.Template, sample)
	case sample != nil:
		// For other kinds, the newest replica stands in for a template.
		w.admitted.Pod = sample
	default:
		return w
	}
	w.pod = shape.Of(w.admitted.Pod)
	for _, pod := range replicas {
		switch {
		case pod.Node == "":
			w.pending++
		case w.running < int64(q.Replicas):
			w.running++
		default:
			w.dropped = append(w.dropped, pod)
		}
	}
	return w
}

// forget takes the containers that a new template drops out of a replica, so that they do not pass for injected ones.
func forget(replica *corev1.PodSpec, before, after *corev1.Pod) {
	has := func(pod *corev1.Pod, name string) bool {
		return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool { return c.Name == name })
	}
	dropped := func(c corev1.Container) bool { return has(before, c.Name) && !has(after, c.Name) }
	replica.InitContainers, replica.Containers = slices.DeleteFunc(replica.InitContainers, dropped), slices.DeleteFunc(replica.Containers, dropped)
}

// makeWay takes the dropped pods off their nodes and out of the quotas.
func (w *workload) makeWay(sim *world.Simulation, quotas *admit.Quotas) {
	counts := map[shape.Pod]int64{}
	for _, pod := range w.dropped {
		if counts[pod.Pod]++; sim.Node(pod.Node) != nil {
			sim.Bind(pod.Pod, sim.Node(pod.Node), -1)
		}
	}
	for pod, count := range counts {
		quotas.Spend(pod.Decode(), -count)
	}
}

// allowance returns how many replicas the API server would let exist, up to those asked for, and what refuses the next.
func (w *workload) allowance(quotas *admit.Quotas) (int64, *admit.Refusal) {
	room, refusal := quotas.Room(w.admitted.Pod)
	if w.admitted.Refusal != nil {
		room, refusal = 0, w.admitted.Refusal
	}
	if allowed := w.running + w.pending + room; allowed < int64(w.Replicas) {
		return allowed, refusal
	}
	return int64(w.Replicas), nil
}

// Missing returns the replicas that a workload would have to add, as far as it may.
func Missing(sim *world.Simulation, q Question) world.Demand {
	w := prepare(sim, q)
	if w.admitted.Pod == nil {
		return world.Demand{}
	}
	allowed, _ := w.allowance(sim.NewQuotas())
	return world.Demand{Pod: w.pod, Count: allowed - w.running - w.pending, Name: q.Namespace + "/" + q.Target.String()}
}
