package model

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/headroom-dev/headroom/internal/model/resources"
)

// Admitters is the part of the Catalog that changes or refuses new pods.
type Admitters struct {
	LimitRanges     Shelf[LimitRange]
	Quotas          Shelf[Quota]
	RuntimeClasses  Shelf[RuntimeClass]
	PriorityClasses Shelf[PriorityClass]
	Webhooks        Shelf[Webhooks]
	Policies        Shelf[Policy]
	PolicyBindings  Shelf[PolicyBinding]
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
