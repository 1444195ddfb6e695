package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/internal/testing/harness"
)

const balancers = 10

// cloudFlags add the cloud's controllers. The fleet's groups stay with the provider that the other measurements use.
var cloudFlags = []string{"--controllers=cloud-node,service,route", "--cloud-provider=simulated", "--cloud-config=",
	"--node-group-provider=externalgrpc", "--node-group-config=" + cloudConfig}

// cloud reports Headroom's peak memory without the cloud's controllers, and then with them, once every node has a route and is behind some load balancers.
func (b *bench) cloud(ctx context.Context) (err error) {
	b.stop()
	if err := b.serve(ctx); err != nil {
		return err
	}
	without, err := peakMemory(b.server.PID())
	if err != nil {
		return err
	}
	b.stop()

	defer func() { err = errors.Join(err, b.emptyCloud(ctx)) }()
	for i := range balancers {
		if err := b.Create(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "team-0", Name: fmt.Sprint("front-", i)},
			Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}}}); err != nil {
			return err
		}
	}
	if err := b.serve(ctx, cloudFlags...); err != nil {
		return err
	}
	if err := wait.PollUntilContextTimeout(ctx, 3*time.Second, 10*time.Minute, true, b.routedAndBalanced); err != nil {
		return fmt.Errorf("waiting for the routes and load balancers: %w", err)
	}
	with, err := peakMemory(b.server.PID())
	report(fmt.Sprintf("Peak resident memory with cloud-node, service and route, after %d routes and %d load balancers, %s", b.nodes, balancers, b.hostKind()),
		"%d MiB, against %d MiB without them", with, without)
	return err
}

func (b *bench) routedAndBalanced(ctx context.Context) (bool, error) {
	services, err := b.Kube.CoreV1().Services("team-0").List(ctx, metav1.ListOptions{})
	if err != nil || slices.ContainsFunc(services.Items, func(s corev1.Service) bool { return len(s.Status.LoadBalancer.Ingress) == 0 }) {
		return false, err
	}
	routes, err := b.Kube.CoreV1().ConfigMaps(harness.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "headroom.dev/simulated=route"})
	if err != nil || len(routes.Items) < b.nodes {
		return false, err
	}
	nodes, err := b.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	return err == nil && !slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool {
		return !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Reason == "RouteCreated" })
	}), err
}

// emptyCloud stops Headroom, and removes the Services and the routes.
func (b *bench) emptyCloud(ctx context.Context) error {
	_, services := b.Kubectl(ctx, "", "delete", "services", "--all", "--namespace=team-0", "--timeout=1m")
	b.stop()
	return errors.Join(services, b.Kube.CoreV1().ConfigMaps(harness.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{},
		metav1.ListOptions{LabelSelector: "headroom.dev/simulated"}))
}
