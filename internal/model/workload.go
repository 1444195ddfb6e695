package model

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Workload is what is kept of a Deployment or a StatefulSet.
type Workload struct {
	Namespace string
	Ref       v1alpha1.TargetRef
	UID       types.UID
	Labels    *labels.Set
	Replicas  int32
	Selector  labels.Selector
	Template  shape.Template
	// Revision tells the replicas of Template from older ones. It is empty if the workload's controller has not said.
	Revision string
	// Surge is how many extra pods a rollout starts, as a number or a percentage.
	Surge intstr.IntOrString
	// Annotations is nil if it has none under Headroom's prefix.
	Annotations *annotation.Reading
	// Annotator is the field manager that wrote the deciding annotation.
	Annotator string
}

// NewDeployment compacts a Deployment.
func (s Settings) NewDeployment(d *appsv1.Deployment) *Workload {
	w := s.newWorkload(d, "Deployment", d.Spec.Replicas, d.Spec.Selector, shape.NewTemplate(&d.Spec.Template))
	w.Revision = RevisionOf(d)
	if rolling := d.Spec.Strategy.RollingUpdate; rolling != nil {
		w.Surge = ptr.Deref(rolling.MaxSurge, w.Surge)
	}
	return w
}

// NewStatefulSet compacts a StatefulSet.
func (s Settings) NewStatefulSet(set *appsv1.StatefulSet) *Workload {
	w := s.newWorkload(set, "StatefulSet", set.Spec.Replicas, set.Spec.Selector, shape.NewSetTemplate(&set.Spec))
	w.Revision = set.Status.UpdateRevision
	return w
}

func (s Settings) newWorkload(object metav1.Object, kind string, replicas *int32, selector *metav1.LabelSelector, template shape.Template) *Workload {
	w := &Workload{
		Namespace:   share.String(object.GetNamespace()),
		Ref:         v1alpha1.TargetRef{APIVersion: "apps/v1", Kind: kind, Name: object.GetName()},
		UID:         object.GetUID(),
		Labels:      share.Labels(object.GetLabels()),
		Selector:    shape.Selector(selector),
		Template:    template,
		Replicas:    ptr.Deref(replicas, 1),
		Annotations: s.AnnotationPrefix.Read(object.GetAnnotations()),
	}
	if w.Annotations != nil {
		for _, owner := range OwnersOf(object, fieldpath.MakePathOrDie("metadata", "annotations", w.Annotations.Key)) {
			w.Annotator = owner.Manager
		}
	}
	return w
}

// Intent returns the key of the workload's ScaleIntent.
func (w *Workload) Intent() types.NamespacedName {
	return types.NamespacedName{Namespace: w.Namespace, Name: w.Ref.IntentName()}
}
