package simulated

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/headroom-dev/headroom/internal/controller/kube"
)

// balancerAddresses is part of the range that is set aside for benchmarks. Nothing answers there.
var balancerAddresses = netip.MustParsePrefix("198.19.0.0/16")

// balancers implements cloudprovider.LoadBalancer.
type balancers struct {
	shelf
	// allocating is held from the choice of an address until it is stored.
	allocating sync.Mutex
}

func (*balancers) GetLoadBalancerName(_ context.Context, _ string, service *corev1.Service) string {
	return balancerID(service)
}

func balancerID(service *corev1.Service) string {
	return cloudprovider.DefaultLoadBalancerName(service)
}

func statusOf(address string) *corev1.LoadBalancerStatus {
	return &corev1.LoadBalancerStatus{Ingress: []corev1.LoadBalancerIngress{{IP: address}}}
}

func backends(nodes []*corev1.Node) string {
	var names []string
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (b *balancers) GetLoadBalancer(ctx context.Context, _ string, service *corev1.Service) (*corev1.LoadBalancerStatus, bool, error) {
	balancer, err := b.get(ctx, balancerID(service))
	if err != nil {
		return nil, false, kube.IgnoreNotFound(err)
	}
	return statusOf(balancer.Data["address"]), true, nil
}

func (b *balancers) EnsureLoadBalancer(ctx context.Context, cluster string, service *corev1.Service, nodes []*corev1.Node) (*corev1.LoadBalancerStatus, error) {
	address, err := b.setBackends(ctx, service, nodes)
	if apierrors.IsNotFound(err) {
		address, err = b.create(ctx, cluster, service, nodes)
	}
	if err != nil {
		return nil, err
	}
	return statusOf(address), nil
}

func (b *balancers) UpdateLoadBalancer(ctx context.Context, _ string, service *corev1.Service, nodes []*corev1.Node) error {
	_, err := b.setBackends(ctx, service, nodes)
	return err
}

func (b *balancers) EnsureLoadBalancerDeleted(ctx context.Context, _ string, service *corev1.Service) error {
	return b.remove(ctx, balancerID(service))
}

func (b *balancers) setBackends(ctx context.Context, service *corev1.Service, nodes []*corev1.Node) (address string, _ error) {
	balancer, err := b.get(ctx, balancerID(service))
	if err != nil {
		return "", err
	}
	balancer.Data = labels.Merge(balancer.Data, labels.Set{"backends": backends(nodes)})
	_, err = b.configMaps.Update(ctx, balancer, metav1.UpdateOptions{})
	return balancer.Data["address"], err
}

func (b *balancers) create(ctx context.Context, cluster string, service *corev1.Service, nodes []*corev1.Node) (address string, _ error) {
	b.allocating.Lock()
	defer b.allocating.Unlock()
	all, err := b.list(ctx)
	if err != nil {
		return "", err
	}
	taken := sets.New[string]()
	for _, other := range all {
		taken.Insert(other.Data["address"])
	}
	for free := balancerAddresses.Addr().Next(); balancerAddresses.Contains(free); free = free.Next() {
		if address = free.String(); !taken.Has(address) {
			return address, b.add(ctx, balancerID(service), map[string]string{
				"cluster": cluster, "service": service.Namespace + "/" + service.Name, "address": address, "backends": backends(nodes)})
		}
	}
	return "", errors.New("every address for load balancers is taken")
}
