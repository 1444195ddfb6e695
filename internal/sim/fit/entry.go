package fit

import (
	"cmp"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Entry is one workload of a review. OnEachNode, Apart and Rollout are as in a ReviewWorkload.
type Entry struct {
	Question
	OnEachNode, Apart bool
	Rollout           *v1alpha1.RolloutStrategy
	// Doubts lists the unread inputs that could ask for more replicas, or allow fewer.
	Doubts []string
}

// Reviewed is the answer to an Entry.
type Reviewed struct {
	Answer
	// Rollout is nil unless one lacks room.
	Rollout *v1alpha1.RolloutFit
}

// member is an entry, made ready for placement.
type member struct {
	*Workload
	entry Entry
	// anew is the workload with all its live pods replaced, as they are in a rollout.
	anew *Workload
}

func newMember(sim *world.Simulation, e Entry) *member {
	w := Prepare(sim, e.Question)
	w.doubts = slices.Concat(w.doubts, e.Doubts)
	m := &member{Workload: w, entry: e, anew: w}
	switch {
	case w.unanswerable != nil:
	case e.OnEachNode:
		w.oneToANode(sim)
	case len(e.Doubts) == 0 && w.changesNothing(sim):
		e.Template = nil
		if kept := Prepare(sim, e.Question); kept.unanswerable == nil {
			m.Workload, kept.surge = kept, 0
		}
	}
	return m
}

// changesNothing reports whether the live pods are already as the template asks, and would be admitted again.
// They can then stay where they are, though a cordon or a full node might keep them from being placed anew.
func (w *Workload) changesNothing(sim *world.Simulation) bool {
	live := sim.Workload(w.Namespace, w.Target)
	if w.Template == nil || live == nil || len(w.dropped) == 0 || !reflect.DeepEqual(live.Template.Set, w.Template.Set) ||
		!equality.Semantic.DeepEqual(defaulted(live.Template), defaulted(*w.Template)) {
		return false
	}
	// These are the signs of an earlier rollout that has not ended.
	if slices.ContainsFunc(w.dropped, func(pod *model.Pod) bool { return pod.Node == "" || !reflect.DeepEqual(pod.Requests, w.pod.Requests) }) {
		return false
	}
	var allowed int64
	sim.Try(func() bool {
		quotas := admit.Ledger{}
		w.makeWay(sim, quotas)
		allowed, _ = w.claim(quotas)
		return false
	})
	return allowed >= min(int64(len(w.dropped)), int64(w.Replicas))
}

// defaulted returns a template's pod in the one form that a manifest, the API server and a snapshot have in common.
func defaulted(template shape.Template) *corev1.Pod {
	pod := template.Pod("", nil)
	spec := &pod.Spec
	spec.SchedulerName = cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for i := range c.Ports {
			c.Ports[i].Protocol = cmp.Or(c.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
	for _, v := range spec.Volumes {
		if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
			claim := &v.Ephemeral.VolumeClaimTemplate.Spec
			claim.VolumeMode = cmp.Or(claim.VolumeMode, new(corev1.PersistentVolumeFilesystem))
		}
	}
	affinity := cmp.Or(spec.Affinity, &corev1.Affinity{})
	spec.Affinity = &corev1.Affinity{
		NodeAffinity:    cmp.Or(affinity.NodeAffinity, &corev1.NodeAffinity{}),
		PodAffinity:     cmp.Or(affinity.PodAffinity, &corev1.PodAffinity{}),
		PodAntiAffinity: cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{}),
	}
	return pod
}
