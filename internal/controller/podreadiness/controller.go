// Package podreadiness is node-life-cycle-controller, which keeps the pods of an autonomous node ready while only its link is down.
//
// Kubernetes' own node lifecycle controller stays on. It marks a node's pods unready when the node falls silent,
// and again when it starts, but does not insist. So it is enough to set them back.
package podreadiness

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// workers is so many because a site's nodes fall silent together, and their pods are out of service until their turn.
const workers = 16

// Definition describes the controller.
func Definition() controller.Definition {
	return builtin.Define(controller.Definition{
		Aliases: []string{"nodelifecycle"}, OffByDefault: true,
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods/status"}, Verbs: []string{"patch"}}},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		return &keeper{shared, e}, nil
	})
}

type keeper struct {
	controller.Context
	engine *engine.Engine
}

// Run implements controller.Controller.
func (k *keeper) Run(ctx context.Context) error {
	nodes := queue.New[string](model.PodReadinessController)
	// A node's allocation is touched by any change to the node or to its pods.
	k.engine.Subscribe(ctx, func(changes model.Changes) { nodes.AddAll(changes.Allocations) })
	k.engine.Read(func(cluster *model.Cluster) { nodes.AddAll(cluster.NodeNames()) })
	nodes.Run(ctx, workers, func(ctx context.Context, name string) error { return k.sync(ctx, nodes, name) })
	return nil
}

// Withdraw implements controller.Withdrawer. During an uninstall no node is autonomous, so Run restores the pods.
func (k *keeper) Withdraw(context.Context) ([]string, error) {
	return builtin.Left(k.engine, model.PodReadinessController)
}

func (k *keeper) sync(ctx context.Context, nodes queue.Queue[string], name string) error {
	var m *model.Member
	k.engine.Read(func(cluster *model.Cluster) { m = cluster.Member(name) })
	if m == nil || !slices.ContainsFunc(m.Pods, func(p *model.Pod) bool { return p.Readiness.Held || p.Readiness.Disputed && m.Autonomous && m.Silent }) {
		return nil
	}
	// The watches of nodes and of pods are not in step with each other.
	node, err := k.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return kube.IgnoreNotFound(err)
	}
	now, record := k.engine.Now(), model.NewNode(node)
	var granted autonomy
	k.engine.Read(func(cluster *model.Cluster) {
		live := cluster.Assign(record)
		granted = autonomy{on: live.Autonomous, limit: cluster.AutonomyLimit(&live),
			certain: cluster.Scaling.Withdrawn || cluster.Pools.Readable() && kube.PoolKnown(cluster, &live)}
	})
	course, lasts := decide(node, granted, now)
	if lasts > 0 {
		nodes.AddAfter(name, lasts)
	}
	var faults []error
	for _, pod := range m.Pods {
		if !course.concerns(pod) {
			continue
		}
		faults = append(faults, kube.Edit(ctx, kube.ThroughStatus[*corev1.Pod](k.Kube.CoreV1().Pods(pod.Namespace)), pod.Name, func(pod *corev1.Pod) error {
			// Another pod may have taken the name.
			if pod.Spec.NodeName == name {
				course.apply(pod, now)
			}
			return nil
		}))
	}
	return errors.Join(faults...)
}
