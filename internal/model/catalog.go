package model

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/share"
)

// Catalog holds the inputs that only simulations read. A copy of it is a snapshot.
type Catalog struct {
	LimitRanges     Shelf[LimitRange]
	Quotas          Shelf[Quota]
	Budgets         Shelf[Budget]
	DaemonSets      Shelf[DaemonSet]
	RuntimeClasses  Shelf[RuntimeClass]
	PriorityClasses Shelf[PriorityClass]
	// Controllers holds the built-in objects that can own pods, other than those above and StatefulSets.
	Controllers Shelf[Controller]
}

// LimitRange is what is kept of a LimitRange.
type LimitRange struct {
	Named
	Limits []corev1.LimitRangeItem
}

// NewLimitRange compacts a LimitRange.
func NewLimitRange(r *corev1.LimitRange) *LimitRange {
	items := r.Spec.DeepCopy().Limits
	for _, item := range items {
		for _, list := range []corev1.ResourceList{item.Min, item.Max, item.Default, item.DefaultRequest, item.MaxLimitRequestRatio} {
			resources.Tame(list)
		}
	}
	return &LimitRange{nameOf(r), items}
}

// Quota is what is kept of a ResourceQuota.
type Quota struct {
	Named
	Hard, Used corev1.ResourceList
	Scopes     []corev1.ScopedResourceSelectorRequirement
}

// NewQuota compacts a ResourceQuota.
func NewQuota(quota *corev1.ResourceQuota) *Quota {
	q := &Quota{Named: nameOf(quota), Hard: resources.Tame(quota.Spec.Hard.DeepCopy()), Used: resources.Tame(quota.Status.Used.DeepCopy())}
	for _, scope := range quota.Spec.Scopes {
		q.Scopes = append(q.Scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if selector := quota.Spec.ScopeSelector; selector != nil {
		q.Scopes = append(q.Scopes, selector.MatchExpressions...)
	}
	return q
}

// Budget is what is kept of a PodDisruptionBudget.
type Budget struct {
	Named
	Selector labels.Selector
	Allowed  int32
	// Weight is about how many comparisons it takes to match a pod.
	Weight int
}

// NewBudget compacts a PodDisruptionBudget.
func NewBudget(pdb *policyv1.PodDisruptionBudget) *Budget {
	return &Budget{nameOf(pdb), shape.Selector(pdb.Spec.Selector), pdb.Status.DisruptionsAllowed, shape.Weight(pdb.Spec.Selector.Size())}
}

// DaemonSet is what is kept of a DaemonSet.
type DaemonSet struct {
	Named
	Template shape.Template
}

// NewDaemonSet compacts a DaemonSet.
func NewDaemonSet(set *appsv1.DaemonSet) *DaemonSet {
	return &DaemonSet{nameOf(set), shape.NewTemplate(&set.Spec.Template)}
}

// RuntimeClass is what is kept of a RuntimeClass.
type RuntimeClass struct {
	Named
	Overhead   *nodev1.Overhead
	Scheduling *nodev1.Scheduling
}

// NewRuntimeClass compacts a RuntimeClass.
func NewRuntimeClass(class *nodev1.RuntimeClass) *RuntimeClass {
	return &RuntimeClass{nameOf(class), class.Overhead, class.Scheduling}
}

// PriorityClass is what is kept of a PriorityClass.
type PriorityClass struct {
	Named
	Value      int32
	Default    bool
	Preemption *corev1.PreemptionPolicy
}

// NewPriorityClass compacts a PriorityClass.
func NewPriorityClass(class *schedulingv1.PriorityClass) *PriorityClass {
	return &PriorityClass{nameOf(class), class.Value, class.GlobalDefault, class.PreemptionPolicy}
}

// Controller records that an owner of pods exists. Its name is Kind/name.
type Controller struct{ Named }

// NewController returns the function that compacts owners of one kind.
func NewController(kind string) func(*metav1.PartialObjectMetadata) *Controller {
	return func(object *metav1.PartialObjectMetadata) *Controller {
		return &Controller{Named{share.String(object.Namespace), kind + "/" + object.Name}}
	}
}
