package clusterapi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
)

// management reaches the management cluster.
type management struct {
	dynamic   dynamic.Interface
	discovery rest.Interface
	clock     clock.PassiveClock
}

// view follows the objects of some Clusters, until end is called.
type view struct {
	management
	scope home
	life  context.Context
	end   context.CancelFunc

	mirrorsMu sync.Mutex
	mirrors   map[schema.GroupKind]*mirror
}

func newView(ctx context.Context, m management, scope home) *view {
	life, end := context.WithCancel(ctx)
	return &view{management: m, scope: scope, life: life, end: end, mirrors: map[schema.GroupKind]*mirror{}}
}

func (v *view) mirror(kind schema.GroupKind) *mirror {
	v.mirrorsMu.Lock()
	defer v.mirrorsMu.Unlock()
	if v.mirrors[kind] == nil {
		v.mirrors[kind] = &mirror{view: v, kind: kind}
	}
	return v.mirrors[kind]
}

// inventory is what was read of a Cluster at one time.
type inventory struct {
	clusters, groups, sets, machines []*object
	// doubt says why the clusters or the sets could not be read. A group may grow without them.
	doubt error
}

// lister returns the objects of a kind.
type lister func(*mirror) ([]*object, error)

// read takes stock. The groups come first, so that a write that is conditional on one covers all that was read.
func (v *view) read(of home, list lister) (inv inventory, _ error) {
	get := func(kind schema.GroupKind, optional bool) ([]*object, error) {
		objects, err := list(v.mirror(kind))
		if optional && errors.Is(err, errUnserved) {
			return nil, nil
		}
		objects = slices.DeleteFunc(objects, func(o *object) bool { return !of.covers(o.home()) })
		slices.SortFunc(objects, func(a, b *object) int { return cmp.Compare(a.Name, b.Name) })
		return objects, err
	}
	deployments, deploymentsErr := get(deploymentKind, false)
	pools, poolsErr := get(poolKind, true)
	machines, machinesErr := get(machineKind, false)
	if err := cmp.Or(deploymentsErr, poolsErr, machinesErr); err != nil {
		return inv, err
	}
	sets, setsErr := get(setKind, true)
	clusters, clustersErr := get(clusterKind, true)
	return inventory{clusters, slices.Concat(deployments, pools), sets, machines, cmp.Or(clustersErr, setsErr)}, nil
}

func cached(ctx context.Context) lister {
	return func(m *mirror) ([]*object, error) { return m.cached(ctx) }
}

func fresh(ctx context.Context) lister {
	return func(m *mirror) ([]*object, error) { return m.fresh(ctx, metav1.ListOptions{}) }
}

// freshGroup is fresh for only what bears on one group.
func freshGroup(ctx context.Context, of home, kind, name string) lister {
	named := func(name string) metav1.ListOptions {
		return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
	}
	return func(m *mirror) ([]*object, error) {
		switch {
		case m.kind.Kind == kind:
			return m.fresh(ctx, named(name))
		case m.kind == clusterKind:
			return m.fresh(ctx, named(of.name))
		case m.kind == deploymentKind, m.kind == poolKind:
			return nil, nil
		case len(content.IsLabelValue(name)) > 0:
			return m.fresh(ctx, metav1.ListOptions{}) // Such a name is hashed in labels.
		default:
			return m.fresh(ctx, metav1.ListOptions{LabelSelector: ownerLabel(kind) + "=" + name})
		}
	}
}
