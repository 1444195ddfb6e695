package simulated

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// cloud implements cloudprovider.Interface. It keeps nothing in memory, so a new leader finds what the last one made.
type cloud struct {
	instances instances
	balancers *balancers
	routes    routes
}

func openCloud(_ context.Context, config provider.CloudConfig) (cloudprovider.Interface, error) {
	client, err := kubernetes.NewForConfig(config.Host)
	if err != nil {
		return nil, err
	}
	configMaps := client.CoreV1().ConfigMaps(config.Namespace)
	return cloud{instances{client.CoreV1().Nodes()}, &balancers{shelf: shelf{configMaps, "balancer"}}, routes{shelf{configMaps, "route"}}}, nil
}

func (cloud) Initialize(cloudprovider.ControllerClientBuilder, <-chan struct{}) {}

func (cloud) ProviderName() string                               { return "simulated" }
func (cloud) HasClusterID() bool                                 { return true }
func (c cloud) InstancesV2() (cloudprovider.InstancesV2, bool)   { return c.instances, true }
func (c cloud) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return c.balancers, true }
func (c cloud) Routes() (cloudprovider.Routes, bool)             { return c.routes, true }
func (cloud) Instances() (cloudprovider.Instances, bool)         { return nil, false }
func (cloud) Zones() (cloudprovider.Zones, bool)                 { return nil, false }
func (cloud) Clusters() (cloudprovider.Clusters, bool)           { return nil, false }

// shelf holds the cloud's things of one kind, each in a ConfigMap whose ownLabel names that kind.
type shelf struct {
	configMaps corev1client.ConfigMapInterface
	kind       string
}

func (s shelf) name(id string) string { return "simulated-" + s.kind + "-" + id }

func (s shelf) list(ctx context.Context) ([]corev1.ConfigMap, error) {
	list, err := s.configMaps.List(ctx, metav1.ListOptions{LabelSelector: ownLabel + "=" + s.kind})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (s shelf) add(ctx context.Context, id string, data map[string]string) error {
	_, err := s.configMaps.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: s.name(id), Labels: map[string]string{ownLabel: s.kind}}, Data: data}, metav1.CreateOptions{})
	return err
}

func (s shelf) get(ctx context.Context, id string) (*corev1.ConfigMap, error) {
	return s.configMaps.Get(ctx, s.name(id), metav1.GetOptions{})
}

func (s shelf) remove(ctx context.Context, id string) error {
	return kube.IgnoreNotFound(s.configMaps.Delete(ctx, s.name(id), metav1.DeleteOptions{}))
}
