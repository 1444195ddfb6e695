// Package clusterapi is a provider for Cluster API's MachineDeployments and MachinePools.
//
// It follows the objects with watches, and reads a group afresh before it changes it.
package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// settings is the format of --cloud-config.
type settings struct {
	// ClusterName and Namespace name this cluster's Cluster. Its Nodes tell what is left out.
	ClusterName string `json:"clusterName"`
	Namespace   string `json:"namespace"`
	// Kubeconfig reaches the management cluster, if that is another.
	Kubeconfig string `json:"kubeconfig"`
}

type cloud struct {
	finder
	deleting sync.Mutex
}

func init() { provider.Register("clusterapi", open) }

func open(ctx context.Context, config provider.Config) (_ provider.Provider, err error) {
	var s settings
	if err := yaml.UnmarshalStrict(config.File, &s); err != nil {
		return nil, fmt.Errorf("it takes clusterName, namespace and kubeconfig: %w", err)
	}
	reach := config.Host
	if s.Kubeconfig != "" {
		reach, err = clientcmd.BuildConfigFromFlags("", s.Kubeconfig)
		if err != nil {
			return nil, err
		}
		reach.QPS, reach.Burst, reach.WrapTransport = config.Host.QPS, config.Host.Burst, config.Host.WrapTransport
	}
	objects, objectsErr := dynamic.NewForConfig(reach)
	kinds, kindsErr := discovery.NewDiscoveryClientForConfig(reach)
	host, hostErr := corev1client.NewForConfig(config.Host)
	if err := errors.Join(objectsErr, kindsErr, hostErr); err != nil {
		return nil, err
	}
	configured := home{s.Namespace, s.ClusterName}
	return &cloud{finder: finder{
		life: ctx, nodes: host.Nodes(), configured: configured,
		view: newView(ctx, management{objects, kinds.RESTClient(), clock.RealClock{}}, configured),
	}}, nil
}

func (c *cloud) ClusterID() string { return c.configured.name }

// read takes stock of this cluster's objects.
func (c *cloud) read(ctx context.Context, list func(home) lister) (*view, inventory, error) {
	v, ours, err := c.find(ctx)
	if err != nil || !ours.whole() {
		return v, inventory{}, err
	}
	inv, err := v.read(ours, list(ours))
	return v, inv, err
}

func (c *cloud) Groups(ctx context.Context) ([]provider.Group, error) {
	v, inv, err := c.read(ctx, func(home) lister { return cached(ctx) })
	var groups []provider.Group
	for _, o := range inv.groups {
		groups = append(groups, v.group(ctx, inv, o).Group)
	}
	return groups, err
}

// group completes a group with what its template tells.
func (v *view) group(ctx context.Context, inv inventory, o *object) *group {
	g := inv.group(o)
	node, err := v.template(ctx, o)
	g.KeepOne = node == nil || err != nil
	return g
}

// Reread implements provider.Rereader.
func (c *cloud) Reread(ctx context.Context, id string) (provider.Group, error) {
	_, g, err := c.reread(ctx, id)
	if err != nil {
		return provider.Group{}, err
	}
	return g.Group, nil
}

func (c *cloud) reread(ctx context.Context, id string) (*view, *group, error) {
	kind, _, _ := strings.Cut(id, "/")
	name := id[strings.LastIndex(id, "/")+1:]
	v, inv, err := c.read(ctx, func(ours home) lister { return freshGroup(ctx, ours, kind, name) })
	if err != nil {
		return nil, nil, err
	}
	o, err := inv.named(id)
	if err != nil {
		return nil, nil, err
	}
	return v, v.group(ctx, inv, o), nil
}

func (inv inventory) named(id string) (*object, error) {
	if i := slices.IndexFunc(inv.groups, func(o *object) bool { return o.id() == id }); i >= 0 {
		return inv.groups[i], nil
	}
	return nil, fmt.Errorf("this cluster has no group %s", id)
}

func (c *cloud) Template(ctx context.Context, id string) (*corev1.Node, error) {
	v, inv, err := c.read(ctx, func(home) lister {
		return func(m *mirror) ([]*object, error) {
			if m.kind != deploymentKind && m.kind != poolKind {
				return nil, nil
			}
			return m.cached(ctx)
		}
	})
	if err != nil {
		return nil, err
	}
	o, err := inv.named(id)
	if err != nil {
		return nil, err
	}
	return v.template(ctx, o)
}

// Exists takes the watches' word for it that a machine exists, but not that it is gone.
func (c *cloud) Exists(ctx context.Context, node *corev1.Node) (bool, error) {
	for _, list := range []lister{cached(ctx), fresh(ctx)} {
		_, inv, err := c.read(ctx, func(home) lister { return list })
		if err != nil {
			return false, err
		}
		if exists, err := inv.exists(node); exists || err != nil {
			return exists, err
		}
	}
	return false, nil
}

func (inv inventory) exists(node *corev1.Node) (bool, error) {
	id, theirs := node.Spec.ProviderID, homeOf(node)
	if slices.ContainsFunc(inv.machines, func(m *object) bool {
		return m.Spec.ProviderID == id || m.home() == theirs && m.Name == node.Annotations[machineAnnotation]
	}) || slices.ContainsFunc(inv.groups, func(g *object) bool { return slices.Contains(g.Spec.ProviderIDList, id) }) {
		return true, nil
	}
	// While a cluster moves to another management cluster, its objects vanish from this one and its machines do not.
	if len(inv.groups) == 0 || inv.groups[0].home() != theirs {
		return false, provider.ErrUnmanaged
	}
	owner := node.Annotations[platform.ClusterAPIOwnerName]
	var anyPaused bool
	for _, o := range inv.groups {
		g := inv.group(o)
		paused := g.pause().Reason != "" || inv.doubt != nil
		anyPaused = anyPaused || paused
		if owner != o.Name && !slices.ContainsFunc(g.sets, func(set *object) bool { return set.Name == owner }) {
			continue
		}
		if paused || g.rollout().Reason != "" {
			return false, provider.ErrUnmanaged
		}
		return false, nil
	}
	if anyPaused {
		return false, provider.ErrUnmanaged
	}
	return false, nil
}
