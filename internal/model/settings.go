package model

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/pkg/expander"
)

// Settings are the operator's flags that bear on the model.
type Settings struct {
	// PoolLabels are node labels that name a pool, ahead of every platform's.
	PoolLabels []string
	// GroupPools maps Cluster Autoscaler's group names to pools.
	GroupPools map[string]string
	Network    NetworkSettings
	// AnnotationPrefix is where workloads' annotations are read.
	AnnotationPrefix annotation.Prefix
	Expanders        expander.Chain
	// LeadTime is how long before a window opens its min counts as demand.
	LeadTime time.Duration
	// Controllers holds the names of those that are on.
	Controllers sets.Set[string]
}

// The names of the built-in controllers.
const (
	ScaleIntentController   = "scale-intent-controller"
	NodePoolController      = "node-pool-controller"
	NodeIPAMController      = "node-ipam-controller"
	PodBindingController    = "pod-binding-controller"
	PoolAutoscaler          = "pool-autoscaler"
	NodeLifecycleController = "cloud-node-lifecycle-controller"
	CloudNodeController     = "cloud-node-controller"
	ServiceLBController     = "service-lb-controller"
	NodeRouteController     = "node-route-controller"
)

// FieldManager is the name under which Headroom writes to the host's objects.
const FieldManager = "headroom"
