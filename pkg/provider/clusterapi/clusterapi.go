// Package clusterapi is a provider for Cluster API's MachineDeployments and MachinePools.
package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/provider"
)

const deleteAnnotation = "cluster.x-k8s.io/delete-machine"

// settings is the format of --cloud-config.
type settings struct {
	// ClusterName picks the Cluster whose groups are scaled. Without it, all are.
	ClusterName string `json:"clusterName"`
	Namespace   string `json:"namespace"`
	// Kubeconfig reaches the management cluster, if that is another.
	Kubeconfig string `json:"kubeconfig"`
}

type cloud struct {
	settings
	client    dynamic.Interface
	discovery *discovery.DiscoveryClient
}

func init() {
	provider.Register("clusterapi", func(_ context.Context, config provider.Config) (_ provider.Provider, err error) {
		c, management := &cloud{}, config.Host
		if err := yaml.UnmarshalStrict(config.File, &c.settings); err != nil {
			return nil, fmt.Errorf("it takes clusterName, namespace and kubeconfig: %w", err)
		}
		if c.Kubeconfig != "" {
			management, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
			if err != nil {
				return nil, err
			}
			management.QPS, management.Burst, management.WrapTransport = config.Host.QPS, config.Host.Burst, config.Host.WrapTransport
		}
		c.client, err = dynamic.NewForConfig(management)
		if err != nil {
			return nil, err
		}
		c.discovery, err = discovery.NewDiscoveryClientForConfig(management)
		return c, err
	})
}

func (c *cloud) ClusterID() string { return c.ClusterName }

func (c *cloud) Groups(ctx context.Context) ([]provider.Group, error) {
	groups, _, err := c.read(ctx)
	var all []provider.Group
	for _, g := range groups {
		all = append(all, g.Group)
	}
	return all, err
}

func (c *cloud) find(ctx context.Context, id string) (*group, error) {
	groups, _, err := c.read(ctx)
	if i := slices.IndexFunc(groups, func(g *group) bool { return g.ID == id }); i >= 0 {
		return groups[i], nil
	}
	return nil, errors.Join(fmt.Errorf("the group %s was not found", id), err)
}

func (c *cloud) Resize(ctx context.Context, id string, from, to int32) error {
	g, err := c.find(ctx, id)
	switch {
	case err != nil:
		return err
	case g.Target != from:
		return provider.ErrTargetMoved
	case to < from && int(to) < g.staying():
		return fmt.Errorf("%s has %d machines, and Cluster API would choose which to delete", id, g.staying())
	}
	return c.scale(ctx, g, to)
}

// scale fails if the group has changed since it was read.
func (c *cloud) scale(ctx context.Context, g *group, replicas int32) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"replicas":%d}}`, g.object.ResourceVersion, replicas)
	_, err := g.object.client.Patch(ctx, g.object.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "scale")
	switch {
	case apierrors.IsConflict(err):
		return provider.ErrTargetMoved
	case apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err):
		return fmt.Errorf("%w: %w", context.DeadlineExceeded, err)
	default:
		return err
	}
}

// DeleteInstance marks the machine, then lowers the replicas. Those are two writes, and it is safe to stop between them.
func (c *cloud) DeleteInstance(ctx context.Context, id, instance string, _ *corev1.Node) error {
	g, err := c.find(ctx, id)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(g.Instances, func(i provider.Instance) bool { return i.ID == instance })
	switch {
	case i < 0 || g.Instances[i].Deleting:
		return nil
	case len(g.machines) == 0:
		return fmt.Errorf("%s has no Machine objects, so a particular instance cannot be removed", id)
	}
	mark := func(m *handle, value string) error {
		_, err := m.client.Patch(ctx, m.Name, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, deleteAnnotation, value), metav1.PatchOptions{})
		return err
	}
	// A mark left from an earlier try would have the wrong machine go.
	for j, other := range g.machines {
		if other.Annotations[deleteAnnotation] == "headroom" && j != i && !g.Instances[j].Deleting {
			err = errors.Join(err, mark(other, "null"))
		}
	}
	if err := errors.Join(err, mark(g.machines[i], `"headroom"`)); err != nil {
		return err
	}
	if err = c.scale(ctx, g, g.Target-1); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(err, mark(g.machines[i], "null"))
	}
	return err
}

func (c *cloud) Template(ctx context.Context, id string) (*corev1.Node, error) {
	g, err := c.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return templateFrom(g.object.Annotations)
}

func (c *cloud) Exists(ctx context.Context, node *corev1.Node) (bool, error) {
	cluster, namespace := node.Annotations[platform.ClusterAPICluster], node.Annotations[platform.ClusterAPINamespace]
	groups, machines, err := c.read(ctx)
	switch {
	case err != nil:
		return false, err
	case slices.ContainsFunc(machines, func(m *handle) bool {
		return m.Spec.ProviderID == node.Spec.ProviderID || m.Name == node.Annotations["cluster.x-k8s.io/machine"]
	}),
		slices.ContainsFunc(groups, func(g *group) bool { return slices.Contains(g.object.Spec.ProviderIDList, node.Spec.ProviderID) }):
		return true, nil
	// While a cluster moves to another management cluster, its objects vanish from this one and its machines do not.
	case !slices.ContainsFunc(groups, func(g *group) bool {
		return g.object.Spec.ClusterName == cluster && g.object.Namespace == namespace && !g.paused()
	}):
		return false, provider.ErrUnmanaged
	default:
		return false, nil
	}
}
