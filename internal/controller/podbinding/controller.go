// Package podbinding is pod-binding-controller, which keeps pods on autonomous nodes that lose touch.
package podbinding

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const workers = 4

// Definition describes the controller.
func Definition() controller.Definition {
	return builtin.Define(controller.Definition{
		Aliases: []string{"podbinding"}, OffByDefault: true,
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get", "patch"}}},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		return &binder{shared, e}, nil
	})
}

type binder struct {
	controller.Context
	engine *engine.Engine
}

// Run implements controller.Controller.
func (b *binder) Run(ctx context.Context) error {
	nodes := queue.New[string](model.PodBindingController)
	// A node's allocation is touched by any change to the node or to its pods.
	b.engine.Subscribe(ctx, func(changes model.Changes) { nodes.AddAll(changes.Allocations) })
	b.engine.Read(func(cluster *model.Cluster) { nodes.AddAll(cluster.NodeNames()) })
	nodes.Run(ctx, workers, b.sync)
	return nil
}

// Withdraw implements controller.Withdrawer. During an uninstall no node is autonomous, so Run restores the pods.
func (b *binder) Withdraw(context.Context) ([]string, error) {
	return builtin.Left(b.engine, model.PodBindingController)
}

func (b *binder) sync(ctx context.Context, node string) error {
	var m *model.Member
	var certain bool
	var limit *int64
	b.engine.Read(func(cluster *model.Cluster) {
		m = cluster.Member(node)
		if m != nil {
			certain, limit = cluster.Pools.Readable() && kube.PoolKnown(cluster, m), cluster.AutonomyLimit(m)
		}
	})
	if m == nil {
		return nil
	}
	var faults []error
	for _, pod := range m.Pods {
		switch pods := b.Kube.CoreV1().Pods; {
		case pod.Terminating || pod.Mirror:
		case limit != nil && !certain: // Its pool may keep pods for ever.
		case m.Autonomous && differs(pod.Nodes.Tolerations, limit, pod.Tethered):
			faults = append(faults, kube.Edit(ctx, pods(pod.Namespace), pod.Name, on(node, func(pod *corev1.Pod) error { return tether(pod, limit) })))
		case !m.Autonomous && pod.Tethered && certain:
			faults = append(faults, kube.Edit(ctx, pods(pod.Namespace), pod.Name, on(node, untether)))
		}
	}
	return errors.Join(faults...)
}

// on skips a pod that has taken the name of the one meant, and is elsewhere.
func on(node string, change func(*corev1.Pod) error) func(*corev1.Pod) error {
	return func(pod *corev1.Pod) error {
		if pod.Spec.NodeName != node {
			return nil
		}
		return change(pod)
	}
}
