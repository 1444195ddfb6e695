package fit

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// GivesWay reports whether a pod is there only to fill room that no other needs, as a priority below zero says.
func GivesWay(pod shape.Pod) bool { return pod.Priority < 0 }

// TargetOf returns the workload that a pod is a replica of. A pod with no controller is its own.
func TargetOf(pod *model.Pod) v1alpha1.TargetRef {
	owner := pod.Owner
	switch i := strings.LastIndexByte(owner.Name, '-'); {
	case owner.Kind == "":
		return v1alpha1.TargetRef{Kind: "Pod", Name: pod.Name}
	case owner.Kind == "ReplicaSet" && i > 0 && pod.Labels.Has(appsv1.DefaultDeploymentUniqueLabelKey):
		return v1alpha1.TargetRef{Kind: "Deployment", Name: owner.Name[:i]}
	default:
		return v1alpha1.TargetRef{Kind: owner.Kind, Name: owner.Name}
	}
}

// Alike groups pods, each of which is pending or on a lost node, into those that can be placed as one workload.
func Alike(pods []*model.Pod) (groups [][]*model.Pod) {
	indexes := map[shape.Pod]int{}
	for _, pod := range pods {
		key := pod.Alike()
		if pod.TellsOrdinals {
			key.Ordinal = pod.Ordinal
		}
		i, known := indexes[key]
		if !known {
			i, groups = len(groups), append(groups, nil)
			indexes[key] = i
		}
		groups[i] = append(groups[i], pod)
	}
	for _, group := range groups {
		slices.SortFunc(group, func(a, b *model.Pod) int {
			return cmp.Or(cmp.Compare(a.Ordinal, b.Ordinal), cmp.Compare(a.Name, b.Name))
		})
	}
	slices.SortFunc(groups, func(a, b []*model.Pod) int {
		return cmp.Or(cmp.Compare(a[0].Namespace, b[0].Namespace), cmp.Compare(a[0].Name, b[0].Name))
	})
	return groups
}

// homeless makes a workload of pods that Alike has grouped. Their replacements are just like them, so admission has nothing more to say.
func homeless(sim *world.Simulation, pods []*model.Pod) *Workload {
	first := pods[0]
	w := &Workload{Question: Question{Namespace: first.Namespace, Target: TargetOf(first)}, pod: first.Pod}
	if first.Owner.Kind != "" && (!first.TellsOrdinals || first.Ordinal == 0) {
		w.running = sim.CountBound(first.Pod)
	}
	for _, pod := range pods {
		if pod.Node == "" {
			w.pending++
		} else {
			w.dropped, w.running = append(w.dropped, pod), max(w.running-1, 0)
		}
		if last := len(w.line) - 1; last >= 0 && w.line[last].Claims == pod.Claims {
			w.line[last].Count++
		} else {
			w.line = append(w.line, placement.Batch{Claims: pod.Claims, Count: 1})
		}
	}
	w.Replicas = int32(w.running) + int32(len(pods))
	if first.Excess != "" {
		w.unanswerable = tooLarge(w.Question, first.Excess)
		return w
	}
	if len(w.dropped) > 0 && sim.Quotas.Any(w.Namespace) {
		w.charge = sim.ChargeOf(first.Decode())
	}
	if live := sim.Workload(w.Namespace, w.Target); live != nil && live.Template.Set != nil {
		w.inOrder = !live.Template.Set.Parallel
	}
	w.doubts, w.hopes = slices.Concat(w.pod.NotChecked, sim.DeviceDoubts(w.pod)), sim.DeviceHopes(w.pod)
	if w.pod.HasVolumes() {
		w.doubts = append(w.doubts, sim.VolumeDoubts(w.pod)...)
	}
	return w
}
