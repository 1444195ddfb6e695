package model

import (
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/share"
)

// Catalog holds the inputs that only simulations read. A copy of it is a snapshot.
type Catalog struct {
	Admitters
	Storage
	Devices
	Budgets    Shelf[Budget]
	DaemonSets Shelf[DaemonSet]
	// Controllers holds the built-in objects that can own pods, other than those above and StatefulSets.
	Controllers Shelf[Controller]
	// Prices is nil if the cluster has no table of them.
	Prices *Prices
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

// Controller records that an owner of pods exists. Its name is Kind/name.
type Controller struct {
	Named
	// Revision is that of the Deployment's template which a ReplicaSet was made from, or is empty.
	Revision string
}

// NewController returns the function that compacts owners of one kind.
func NewController(kind string) func(*metav1.PartialObjectMetadata) *Controller {
	return func(object *metav1.PartialObjectMetadata) *Controller {
		return &Controller{Named{share.String(object.Namespace), kind + "/" + object.Name}, share.String(object.Annotations[RevisionKey])}
	}
}
