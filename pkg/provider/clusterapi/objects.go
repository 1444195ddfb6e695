package clusterapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/provider"
)

const apiGroup = "cluster.x-k8s.io"

// object holds the fields that are read of a Machine or a group. They are the same in v1beta1 and v1beta2.
type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ClusterName    string   `json:"clusterName"`
		Replicas       int32    `json:"replicas"`
		ProviderID     string   `json:"providerID"`
		ProviderIDList []string `json:"providerIDList"`
	} `json:"spec"`
	Status struct {
		Phase string `json:"phase"`
	} `json:"status"`
}

// handle is an object with the way to write it.
type handle struct {
	object
	client dynamic.ResourceInterface
}

type group struct {
	provider.Group
	object *handle
	// machines is in the order of Instances. It is empty for a MachinePool that has no Machines.
	machines []*handle
}

func (g *group) paused() bool {
	_, paused := g.object.Annotations["cluster.x-k8s.io/paused"]
	return paused
}

func (g *group) staying() int {
	return len(slices.DeleteFunc(slices.Clone(g.Instances), func(i provider.Instance) bool { return i.Deleting }))
}

func (c *cloud) list(ctx context.Context, resource schema.GroupVersionResource) ([]*handle, error) {
	list, err := c.client.Resource(resource).Namespace(c.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var objects []*handle
	for _, item := range list.Items {
		h := &handle{client: c.client.Resource(resource).Namespace(item.GetNamespace())}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &h.object); err != nil {
			return nil, err
		}
		if c.ClusterName == "" || h.Spec.ClusterName == c.ClusterName {
			objects = append(objects, h)
		}
	}
	return objects, nil
}

func (c *cloud) read(ctx context.Context) (groups []*group, machines []*handle, _ error) {
	var served metav1.APIGroup
	if err := c.discovery.RESTClient().Get().AbsPath("/apis", apiGroup).Do(ctx).Into(&served); err != nil {
		return nil, nil, fmt.Errorf("looking for %s: %w", apiGroup, err)
	}
	version := schema.GroupVersion{Group: apiGroup, Version: served.PreferredVersion.Version}
	deployments, deploymentsErr := c.list(ctx, version.WithResource("machinedeployments"))
	pools, poolsErr := c.list(ctx, version.WithResource("machinepools"))
	if apierrors.IsNotFound(poolsErr) {
		poolsErr = nil // They are optional.
	}
	machines, err := c.list(ctx, version.WithResource("machines"))
	if err := errors.Join(deploymentsErr, poolsErr, err); err != nil {
		return nil, nil, err
	}
	for _, o := range slices.Concat(deployments, pools) {
		groups = append(groups, newGroup(o, machines))
	}
	return groups, machines, nil
}

func newGroup(o *handle, machines []*handle) *group {
	g := &group{object: o, Group: provider.Group{ID: o.Kind + "/" + o.Namespace + "/" + o.Name, Pool: o.Name, Target: o.Spec.Replicas,
		Min: autoscaler.ParseSize(o.Annotations[platform.ClusterAPIMinSize]), Max: autoscaler.ParseSize(o.Annotations[platform.ClusterAPIMaxSize])}}
	owner := map[string]string{"MachineDeployment": platform.ClusterAPIDeploy, "MachinePool": "cluster.x-k8s.io/pool-name"}[o.Kind]
	surplus := -o.Spec.Replicas
	for _, m := range machines {
		if m.Namespace == o.Namespace && m.Labels[owner] == o.Name {
			g.machines = append(g.machines, m)
			if m.DeletionTimestamp == nil {
				surplus++
			}
		}
	}
	for _, m := range g.machines {
		// A marked machine is going only if the replicas have been lowered too.
		_, marked := m.Annotations[deleteAnnotation]
		instance := provider.Instance{ID: cmp.Or(m.Spec.ProviderID, "machine://"+m.Namespace+"/"+m.Name), Deleting: m.DeletionTimestamp != nil || marked && surplus > 0}
		if m.Status.Phase == "Failed" {
			instance.Error = "Machine " + m.Name + " has failed"
		}
		g.Instances = append(g.Instances, instance)
	}
	for _, id := range o.Spec.ProviderIDList {
		if len(g.machines) == 0 {
			g.Instances = append(g.Instances, provider.Instance{ID: id})
		}
	}
	return g
}

// templateFrom reads the annotations by which a group tells Cluster Autoscaler the size of its nodes.
func templateFrom(annotations map[string]string) (*corev1.Node, error) {
	if annotations[autoscaler.CapacityPrefix+"cpu"] == "" || annotations[autoscaler.CapacityPrefix+"memory"] == "" {
		return nil, nil
	}
	return autoscaler.Template(annotations)
}
