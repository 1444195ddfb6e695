package cloud

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"
)

type balancers struct {
	guard *Guarded
	cloud cloudprovider.LoadBalancer
}

func aboutService(method string, service *corev1.Service, changes bool) call {
	return call{method: method, subject: "Service " + service.Namespace + "/" + service.Name, changes: changes}
}

func (b balancers) GetLoadBalancer(ctx context.Context, cluster string, service *corev1.Service) (*corev1.LoadBalancerStatus, bool, error) {
	type answer struct {
		status *corev1.LoadBalancerStatus
		exists bool
	}
	got, err := ask(ctx, b.guard, aboutService("GetLoadBalancer", service, false), func(ctx context.Context) (a answer, err error) {
		a.status, a.exists, err = b.cloud.GetLoadBalancer(ctx, cluster, service)
		return a, err
	})
	return got.status, got.exists, err
}

func (b balancers) GetLoadBalancerName(ctx context.Context, cluster string, service *corev1.Service) string {
	name, _ := ask(ctx, b.guard, call{method: "GetLoadBalancerName"}, func(ctx context.Context) (string, error) { // The interface has no way to fail.
		return b.cloud.GetLoadBalancerName(ctx, cluster, service), nil
	})
	return name
}

func (b balancers) EnsureLoadBalancer(ctx context.Context, cluster string, service *corev1.Service, nodes []*corev1.Node) (*corev1.LoadBalancerStatus, error) {
	return ask(ctx, b.guard, aboutService("EnsureLoadBalancer", service, true), func(ctx context.Context) (*corev1.LoadBalancerStatus, error) {
		return b.cloud.EnsureLoadBalancer(ctx, cluster, service, nodes)
	})
}

func (b balancers) UpdateLoadBalancer(ctx context.Context, cluster string, service *corev1.Service, nodes []*corev1.Node) error {
	return tell(ctx, b.guard, aboutService("UpdateLoadBalancer", service, true), func(ctx context.Context) error {
		return b.cloud.UpdateLoadBalancer(ctx, cluster, service, nodes)
	})
}

func (b balancers) EnsureLoadBalancerDeleted(ctx context.Context, cluster string, service *corev1.Service) error {
	return tell(ctx, b.guard, aboutService("EnsureLoadBalancerDeleted", service, true), func(ctx context.Context) error {
		return b.cloud.EnsureLoadBalancerDeleted(ctx, cluster, service)
	})
}

type routes struct {
	guard *Guarded
	cloud cloudprovider.Routes
}

func (r routes) ListRoutes(ctx context.Context, cluster string) ([]*cloudprovider.Route, error) {
	return ask(ctx, r.guard, call{method: "ListRoutes"}, func(ctx context.Context) ([]*cloudprovider.Route, error) { return r.cloud.ListRoutes(ctx, cluster) })
}

func (r routes) CreateRoute(ctx context.Context, cluster, nameHint string, route *cloudprovider.Route) error {
	c := call{method: "CreateRoute", subject: route.DestinationCIDR + " on node " + string(route.TargetNode), node: string(route.TargetNode), changes: true}
	return tell(ctx, r.guard, c, func(ctx context.Context) error { return r.cloud.CreateRoute(ctx, cluster, nameHint, route) })
}

func (r routes) DeleteRoute(ctx context.Context, cluster string, route *cloudprovider.Route) error {
	c := call{method: "DeleteRoute", subject: route.DestinationCIDR, changes: true}
	return tell(ctx, r.guard, c, func(ctx context.Context) error { return r.cloud.DeleteRoute(ctx, cluster, route) })
}
