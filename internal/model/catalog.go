package model

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/share"
)

// Catalog holds the inputs that only simulations read.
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

// Named is the identity of a record on a Shelf.
type Named struct{ Namespace, Name string }

func (n Named) named() Named { return n }

func nameOf(object metav1.Object) Named {
	return Named{share.String(object.GetNamespace()), object.GetName()}
}

// Shelf holds records by namespace, in order of name. A namespace's slice is never changed, so a shallow copy is a snapshot.
type Shelf[R interface{ named() Named }] map[string][]*R

func (s Shelf[R]) search(key Named) (int, bool) {
	return slices.BinarySearchFunc(s[key.Namespace], key.Name, func(r *R, name string) int { return cmp.Compare((*r).named().Name, name) })
}

// Get returns the record of that name, or nil.
func (s Shelf[R]) Get(namespace, name string) *R {
	if i, found := s.search(Named{namespace, name}); found {
		return s[namespace][i]
	}
	return nil
}

func (s *Shelf[R]) set(before, after *R) {
	if *s == nil {
		*s = Shelf[R]{}
	}
	key := (*cmp.Or(after, before)).named()
	i, found := s.search(key)
	head, tail := (*s)[key.Namespace][:i], (*s)[key.Namespace][i:]
	if found {
		tail = tail[1:]
	}
	if after != nil {
		head = append(slices.Clip(head), after)
	}
	if (*s)[key.Namespace] = slices.Concat(head, tail); len(head)+len(tail) == 0 {
		delete(*s, key.Namespace)
	}
}

// Catalog returns a snapshot.
func (c *Cluster) Catalog() Catalog {
	k := c.catalog
	return Catalog{maps.Clone(k.LimitRanges), maps.Clone(k.Quotas), maps.Clone(k.Budgets), maps.Clone(k.DaemonSets),
		maps.Clone(k.RuntimeClasses), maps.Clone(k.PriorityClasses), maps.Clone(k.Controllers)}
}

// LimitRange is what is kept of a LimitRange.
type LimitRange struct {
	Named
	Limits []corev1.LimitRangeItem
}

// NewLimitRange compacts a LimitRange.
func NewLimitRange(r *corev1.LimitRange) *LimitRange { return &LimitRange{nameOf(r), r.Spec.Limits} }

// SetLimitRange replaces one LimitRange's record.
func (c *Cluster) SetLimitRange(before, after *LimitRange) { c.catalog.LimitRanges.set(before, after) }

// Quota is what is kept of a ResourceQuota.
type Quota struct {
	Named
	Hard, Used corev1.ResourceList
	Scopes     []corev1.ScopedResourceSelectorRequirement
}

// NewQuota compacts a ResourceQuota.
func NewQuota(quota *corev1.ResourceQuota) *Quota {
	q := &Quota{Named: nameOf(quota), Hard: quota.Spec.Hard, Used: quota.Status.Used}
	for _, scope := range quota.Spec.Scopes {
		q.Scopes = append(q.Scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if selector := quota.Spec.ScopeSelector; selector != nil {
		q.Scopes = append(q.Scopes, selector.MatchExpressions...)
	}
	return q
}

// SetQuota replaces one ResourceQuota's record.
func (c *Cluster) SetQuota(before, after *Quota) { c.catalog.Quotas.set(before, after) }

// Budget is what is kept of a PodDisruptionBudget.
type Budget struct {
	Named
	Selector labels.Selector
	Allowed  int32
}

// NewBudget compacts a PodDisruptionBudget.
func NewBudget(pdb *policyv1.PodDisruptionBudget) *Budget {
	return &Budget{nameOf(pdb), shape.Selector(pdb.Spec.Selector), pdb.Status.DisruptionsAllowed}
}

// SetBudget replaces one PodDisruptionBudget's record.
func (c *Cluster) SetBudget(before, after *Budget) { c.catalog.Budgets.set(before, after) }

// DaemonSet is what is kept of a DaemonSet.
type DaemonSet struct {
	Named
	Template shape.Template
}

// NewDaemonSet compacts a DaemonSet.
func NewDaemonSet(set *appsv1.DaemonSet) *DaemonSet {
	return &DaemonSet{nameOf(set), shape.NewTemplate(&set.Spec.Template)}
}

// SetDaemonSet replaces one DaemonSet's record.
func (c *Cluster) SetDaemonSet(before, after *DaemonSet) { c.catalog.DaemonSets.set(before, after) }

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

// SetRuntimeClass replaces one RuntimeClass's record.
func (c *Cluster) SetRuntimeClass(before, after *RuntimeClass) {
	c.catalog.RuntimeClasses.set(before, after)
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

// SetPriorityClass replaces one PriorityClass's record.
func (c *Cluster) SetPriorityClass(before, after *PriorityClass) {
	c.catalog.PriorityClasses.set(before, after)
}

// Controller records that an owner of pods exists. Its name is Kind/name.
type Controller struct{ Named }

// NewController returns the function that compacts owners of one kind.
func NewController(kind string) func(*metav1.PartialObjectMetadata) *Controller {
	return func(object *metav1.PartialObjectMetadata) *Controller {
		return &Controller{Named{share.String(object.Namespace), kind + "/" + object.Name}}
	}
}

// SetController replaces one owner's record.
func (c *Cluster) SetController(before, after *Controller) { c.catalog.Controllers.set(before, after) }

// Workloads returns a snapshot of the Deployments and StatefulSets, by their ScaleIntents' keys.
func (c *Cluster) Workloads() map[types.NamespacedName]*Workload { return maps.Clone(c.workloads) }

// Namespaces returns a snapshot of the namespaces' labels.
func (c *Cluster) Namespaces() map[string]labels.Set {
	all := make(map[string]labels.Set, len(c.namespaces))
	for name, namespace := range c.namespaces {
		all[name] = namespace.Labels
	}
	return all
}
