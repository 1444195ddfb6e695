package fit

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// A namespace can have any number of workloads, so only the first few that have small pods are asked what admission does.
const (
	mostNeighbours    = 8
	mostLookedAt      = 64
	mostNeighbourSize = 16 << 10
)

// admitTemplate makes the pod of a template. live is the workload that it belongs to or replaces, and may be nil.
func admitTemplate(sim *world.Simulation, namespace string, template shape.Template, live *model.Workload, replicas []*model.Pod) admit.Result {
	evidence := admit.Evidence{Neighbours: neighbours(sim, namespace, live)}
	if live == nil {
		// The template of any other kind is not known, so the one at hand has to stand in for it.
		evidence.Own = witness(sim, &model.Workload{Template: template}, replicas)
	} else if live.Template.Excess == "" {
		evidence.Own = witness(sim, live, replicas)
	}
	return sim.AdmitWith(namespace, template, evidence)
}

func neighbours(sim *world.Simulation, namespace string, own *model.Workload) iter.Seq[admit.Witness] {
	return func(yield func(admit.Witness) bool) {
		var lookedAt, found int
		for subject := range sim.Subjects.In(namespace) {
			if lookedAt++; lookedAt > mostLookedAt || found == mostNeighbours {
				return
			}
			w := subject.Workload
			if w == nil || w == own || w.Template.Excess != "" {
				continue
			}
			replicas := sim.Replicas(namespace, w.Ref)
			if len(replicas) == 0 || slices.ContainsFunc(replicas, func(pod *model.Pod) bool { return pod.Size() > mostNeighbourSize }) {
				continue
			}
			if next := witness(sim, w, replicas); next.Replica != nil {
				if found++; !yield(next) {
					return
				}
			}
		}
	}
}

// witness picks the newest replica of a workload's present template, or failing that the newest of all.
func witness(sim *world.Simulation, w *model.Workload, replicas []*model.Pod) admit.Witness {
	found := admit.Witness{Template: w.Template}
	if len(replicas) == 0 {
		return found
	}
	byAge := func(a, b *model.Pod) int {
		if a.Created != b.Created {
			return cmp.Compare(a.Created, b.Created)
		}
		return cmp.Compare(a.Name, b.Name)
	}
	newest := slices.MaxFunc(replicas, byAge)
	if revisionOf(sim, w, newest) == admit.Earlier {
		if present := slices.DeleteFunc(slices.Clone(replicas), func(pod *model.Pod) bool { return revisionOf(sim, w, pod) != admit.Present }); len(present) > 0 {
			newest = slices.MaxFunc(present, byAge)
		}
	}
	if newest.Excess != "" {
		return found
	}
	found.Replica, found.Revision = newest.Decode(), revisionOf(sim, w, newest)
	found.Replica.CreationTimestamp = metav1.NewTime(time.Unix(newest.Created, 0))
	// A label that its twins lack, such as a leader's, was put on later.
	for _, twin := range replicas[:min(len(replicas), mostNeighbours)] {
		if twin.Spec == newest.Spec && twin.Labels != newest.Labels {
			maps.DeleteFunc(found.Replica.Labels, func(key, value string) bool {
				return twin.Labels.Get(key) != value && key != appsv1.StatefulSetRevisionLabel
			})
		}
	}
	return found
}

func revisionOf(sim *world.Simulation, w *model.Workload, pod *model.Pod) admit.Revision {
	var revision string
	if pod.Owner.Kind == "StatefulSet" {
		revision = pod.Labels.Get(appsv1.StatefulSetRevisionLabel)
	} else if set := sim.Controllers.Get(pod.Namespace, pod.Owner.Kind+"/"+pod.Owner.Name); set != nil {
		revision = set.Revision
	}
	switch {
	case revision == "" || w.Revision == "":
		return admit.Unsure
	case revision == w.Revision:
		return admit.Present
	default:
		return admit.Earlier
	}
}
