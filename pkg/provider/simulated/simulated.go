// Package simulated is a provider whose machines are only Node objects, for demos and tests. kwok can run their pods.
//
// It takes no configuration. Each pool with spec.maxSize is a group, whose nodes are made from spec.template.
// It is a cloud too, whose load balancers and routes are ConfigMaps in Headroom's namespace.
package simulated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	headroomclient "github.com/headroom-dev/headroom/pkg/generated/clientset/versioned/typed/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/provider"
)

const (
	// An instance's ID is scheme + POOL/NODE.
	scheme = "simulated://"
	// ownLabel marks the provider's nodes, so that it need not list all others.
	ownLabel = "headroom.dev/simulated"
)

func init() {
	provider.Register("simulated", func(_ context.Context, config provider.Config) (provider.Provider, error) {
		client, err := kubernetes.NewForConfig(config.Host)
		if err != nil {
			return nil, err
		}
		return groups{client.CoreV1().Nodes(), config.Headroom.HeadroomV1alpha1().NodePools(), config.Uninitialized}, nil
	})
	provider.RegisterCloud("simulated", openCloud)
}

type groups struct {
	nodes corev1client.NodeInterface
	pools headroomclient.NodePoolInterface
	// uninitialized has nodes join as a kubelet with an external cloud provider registers them.
	uninitialized bool
}

func (groups) ClusterID() string { return "simulated" }

func (c groups) Groups(ctx context.Context) ([]provider.Group, error) {
	pools, poolsErr := c.pools.List(ctx, metav1.ListOptions{})
	nodes, nodesErr := c.nodes.List(ctx, metav1.ListOptions{LabelSelector: ownLabel})
	if err := errors.Join(poolsErr, nodesErr); err != nil {
		return nil, err
	}
	var all []provider.Group
	for _, pool := range pools.Items {
		group := provider.Group{ID: pool.Name, Pool: pool.Name}
		for _, node := range nodes.Items {
			if id := instanceID(&node); strings.HasPrefix(id, scheme+pool.Name+"/") && node.Annotations[stateKey] != terminated {
				group.Instances = append(group.Instances, provider.Instance{ID: id, Deleting: node.DeletionTimestamp != nil})
				if node.DeletionTimestamp == nil {
					group.Target++
				}
			}
		}
		if pool.Spec.MaxSize != nil {
			all = append(all, group)
		}
	}
	return all, nil
}

func (c groups) Resize(ctx context.Context, group string, from, to int32) error {
	all, err := c.Groups(ctx)
	if err != nil {
		return err
	}
	switch i := slices.IndexFunc(all, func(g provider.Group) bool { return g.ID == group }); {
	case i < 0:
		return fmt.Errorf("there is no pool %s with spec.maxSize", group)
	case all[i].Target != from:
		return provider.ErrTargetMoved
	case to < from:
		return errors.New("every order has its instance")
	}
	template, err := c.Template(ctx, group)
	for i := from; i < to && err == nil; i++ {
		node := template.DeepCopy()
		node.Name = strings.ToLower(strings.Trim(strings.ReplaceAll(fmt.Sprintf("%.40s", group), "_", "-"), "-")) + "-" + rand.String(5)
		node.Labels[corev1.LabelHostname], node.Spec.ProviderID = node.Name, scheme+group+"/"+node.Name
		if c.uninitialized {
			uninitialize(node)
		}
		_, err = c.nodes.Create(ctx, node, metav1.CreateOptions{})
	}
	return err
}

func (c groups) DeleteInstance(ctx context.Context, group, instance string, _ *corev1.Node) error {
	if !strings.HasPrefix(instance, scheme+group+"/") {
		return nil
	}
	return kube.IgnoreNotFound(c.nodes.Delete(ctx, path.Base(instance), metav1.DeleteOptions{}))
}

func (c groups) Template(ctx context.Context, group string) (*corev1.Node, error) {
	pool, err := c.pools.Get(ctx, group, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	declared := cmp.Or(pool.Spec.Template, &v1alpha1.NodeTemplate{})
	size := resources.From(declared.Capacity).Minus(resources.From(declared.Reserved))
	if len(declared.Allocatable) > 0 {
		size = resources.From(declared.Allocatable)
	} else if len(declared.Capacity) == 0 {
		size = resources.List{CPU: 4000, Memory: 16 << 30}
	}
	size.Pods = cmp.Or(size.Pods, 110)

	// The label that puts a node in the pool is the one that its members have, and else the least specific that Headroom knows.
	own := labels.Set{corev1.LabelOSStable: "linux", ownLabel: "true"}
	if c.uninitialized {
		maps.Copy(own, defaultLabels)
	}
	if selector := pool.Spec.NodeSelector; selector != nil {
		maps.Copy(own, selector.MatchLabels)
	} else {
		own[cmp.Or(cmp.Or(pool.Status.Source, &v1alpha1.PoolSource{}).Key, platform.AKSLegacyPool)] = group
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: labels.Merge(own, declared.Labels), Annotations: map[string]string{"kwok.x-k8s.io/node": "fake"}},
		Spec:       corev1.NodeSpec{Taints: declared.Taints},
		Status: corev1.NodeStatus{Capacity: size.ResourceList(), Allocatable: size.ResourceList(),
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}, nil
}

func (c groups) Exists(ctx context.Context, node *corev1.Node) (bool, error) {
	if !strings.HasPrefix(node.Spec.ProviderID, scheme) {
		return false, provider.ErrUnmanaged
	}
	return instances{c.nodes}.InstanceExists(ctx, node)
}
