package admit

import (
	"iter"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// Revision says whether a replica was made from its workload's present template.
type Revision int

// The revisions. Unsure is for a workload whose controller has not said.
const (
	Unsure Revision = iota
	Present
	Earlier
)

// Witness is a live workload that shows what admission does to a pod.
type Witness struct {
	Template shape.Template
	// Replica is trimmed, and has its creation time if that is known. It may be nil.
	Replica  *corev1.Pod
	Revision Revision
}

// Evidence is what the cluster shows of how a template will be admitted.
type Evidence struct {
	// Own is the live workload, whose template may be another.
	Own Witness
	// Neighbours yields some of the namespace's other workloads. It is called only if Own leaves something open, and may be nil.
	Neighbours iter.Seq[Witness]
}

// revisionLabels returns the labels that rules which go by the revision see on a new pod.
func (w Witness) revisionLabels() labels.Set {
	revision := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: "next", appsv1.StatefulSetRevisionLabel: "next"}
	if w.Replica != nil && w.Revision != Earlier {
		for key := range revision {
			revision[key] = w.Replica.Labels[key]
		}
	}
	return revision
}

// study sets a witness's replica against its template. sure is false if what they differ in may be that template's own history.
func (a Admission) study(namespace string, w Witness, mutators []mutator) (l lesson, sure bool) {
	l = lesson{before: w.Template.Pod(namespace, w.revisionLabels()), after: w.Replica}
	defaultRequests(l.before)
	// What a RuntimeClass or a default PriorityClass adds is worked out afresh for the new pod.
	if name := w.Replica.Spec.RuntimeClassName; name != nil {
		if class := a.RuntimeClasses.Get("", *name); class != nil && class.Scheduling != nil {
			l.before.Spec.NodeSelector = labels.Merge(l.before.Spec.NodeSelector, class.Scheduling.NodeSelector)
			l.before.Spec.Tolerations = append(l.before.Spec.Tolerations, class.Scheduling.Tolerations...)
		}
	}
	if name := w.Replica.Spec.PriorityClassName; name != "" && l.before.Spec.PriorityClassName == "" {
		if class := a.PriorityClasses.Get("", name); class == nil || class.Default {
			l.before.Spec.PriorityClassName = name
		}
	}
	l.rewrites = slices.ContainsFunc(mutators, func(m mutator) bool {
		return m.rewrites && m.saw(l) || len(m.matches) == 0 && w.Revision == Present
	})
	if w.Revision == Unsure {
		return l, !l.renamed() && (l.rewrites || !l.owned() || !l.contradicts())
	}
	return l, w.Revision == Present
}
