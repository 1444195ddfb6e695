package engine

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/bookkeeping"
	"github.com/headroom-dev/headroom/internal/storage/store"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Object is an object of one of Headroom's kinds.
type Object interface {
	runtime.Object
	metav1.Object
}

type outputConfig struct {
	identities  *bookkeeping.Identities
	nextVersion func() (uint64, error)
	clock       clock.Clock
}

// newOutputs ties each resource to its derivation.
func newOutputs(config outputConfig) []*output {
	return []*output{
		newOutput(config, "nodepools",
			func(c model.Changes) []types.NamespacedName { return clusterScoped(c.Pools) },
			func(c *model.Cluster, key types.NamespacedName, _ time.Time) *v1alpha1.NodePool {
				return pool.Derive(c, key.Name)
			},
			func(o *v1alpha1.NodePool) []metav1.Condition { return o.Status.Conditions }),
		newOutput(config, "ipamallocations",
			func(c model.Changes) []types.NamespacedName { return clusterScoped(c.Allocations) },
			func(c *model.Cluster, key types.NamespacedName, _ time.Time) *v1alpha1.IPAMAllocation {
				return ipam.Allocation(c, key.Name)
			},
			func(o *v1alpha1.IPAMAllocation) []metav1.Condition { return o.Status.Conditions }),
		newOutput(config, "ipamranges",
			func(c model.Changes) []types.NamespacedName { return clusterScoped(c.Ranges) },
			func(c *model.Cluster, key types.NamespacedName, _ time.Time) *v1alpha1.IPAMRange {
				return ipam.Range(c, key.Name)
			},
			func(o *v1alpha1.IPAMRange) []metav1.Condition { return o.Status.Conditions }),
		newOutput(config, "scaleintents",
			func(c model.Changes) []types.NamespacedName { return c.Intents.UnsortedList() },
			intent.Derive,
			func(o *v1alpha1.ScaleIntent) []metav1.Condition { return o.Status.Conditions }),
	}
}

func clusterScoped(names sets.Set[string]) []types.NamespacedName {
	keys := make([]types.NamespacedName, 0, len(names))
	for name := range names {
		keys = append(keys, types.NamespacedName{Name: name})
	}
	return keys
}

// Pointer is a pointer to one of Headroom's kinds.
type Pointer[T any] interface {
	*T
	Object
}

func newOutput[T any, P Pointer[T]](config outputConfig, resource string, touched func(model.Changes) []types.NamespacedName,
	derive func(*model.Cluster, types.NamespacedName, time.Time) P, conditions func(P) []metav1.Condition) *output {
	return &output{
		resource:   resource,
		identities: config.identities,
		touched:    touched,
		stale:      sets.New[types.NamespacedName](),
		conditions: func(o Object) []metav1.Condition { return conditions(o.(P)) },
		derive: func(c *model.Cluster, key types.NamespacedName, now time.Time) Object {
			if object := derive(c, key, now); object != nil {
				return object
			}
			return nil
		},
		store: store.New(store.Config{
			Prefix: "/" + resource, New: func() runtime.Object { return P(new(T)) },
			NextVersion: config.nextVersion, History: history, HistoryBytes: historyBytes, Clock: config.clock,
		}),
	}
}
