// Package nodepool is node-pool-controller, which keeps pools' labels, annotations and taints on their members.
package nodepool

import (
	"context"
	"errors"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const workers = 4

// Definition describes the controller.
func Definition() controller.Definition {
	var rate float32
	return builtin.Define(controller.Definition{
		Aliases: []string{"nodepool"},
		AddFlags: func(flags *pflag.FlagSet) {
			flags.Float32Var(&rate, "node-pool-update-rate", 20, "The most nodes a second whose labels, annotations and taints are changed.")
		},
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get", "patch"}}, controller.EventsRule()},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		if rate <= 0 {
			return nil, errors.New("--node-pool-update-rate must be more than 0")
		}
		return &poolController{shared, e, flowcontrol.NewTokenBucketRateLimiter(rate, max(int(rate), 1))}, nil
	})
}

type poolController struct {
	controller.Context
	engine  *engine.Engine
	limiter flowcontrol.RateLimiter
}

// Run implements controller.Controller.
func (c *poolController) Run(ctx context.Context) error {
	nodes := queue.New[string](model.NodePoolController)
	c.engine.Subscribe(ctx, func(changes model.Changes) { nodes.AddAll(changes.Nodes) })
	c.engine.Read(func(cluster *model.Cluster) { nodes.AddAll(cluster.NodeNames()) })
	nodes.Run(ctx, workers, c.sync)
	return nil
}

// Withdraw implements controller.Withdrawer. During an uninstall no pool wants anything, so Run restores the nodes.
func (c *poolController) Withdraw(context.Context) ([]string, error) {
	return builtin.Left(c.engine, model.NodePoolController)
}

func (c *poolController) sync(ctx context.Context, name string) error {
	var m *model.Member
	var known bool
	c.engine.Read(func(cluster *model.Cluster) {
		m = cluster.Member(name)
		known = m != nil && kube.PoolKnown(cluster, m)
	})
	if m != nil && m.RecordFault != "" {
		c.Events.Event(kube.NodeRef(m.Node), corev1.EventTypeWarning, "UnreadableRecord", m.RecordFault+"; the node is left alone until it is repaired or removed")
	}
	if m == nil || !m.Outdated || m.Frozen != "" {
		return nil
	}
	if !known {
		return errors.New("the node is left alone while an input that decides its pool is unread")
	}
	if err := c.limiter.Wait(ctx); err != nil {
		return err
	}
	err := kube.Edit(ctx, c.Kube.CoreV1().Nodes(), name, func(node *corev1.Node) error {
		var live model.Member
		var wanted noderecord.Marks
		record := model.NewNode(node)
		c.engine.Read(func(cluster *model.Cluster) {
			live = cluster.Assign(record)
			wanted = cluster.Wanted(live.Pool)
		})
		if live.Frozen == "" {
			marks := live.Record.Apply(noderecord.Marks{Labels: node.Labels, Annotations: node.Annotations, Taints: node.Spec.Taints}, live.Pool, wanted)
			node.Labels, node.Annotations, node.Spec.Taints = marks.Labels, marks.Annotations, marks.Taints
		}
		return nil
	})
	if err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
		c.Events.Eventf(kube.NodeRef(m.Node), corev1.EventTypeWarning, "PoolUpdateFailed", "Cannot bring the node in line with pool %s: %v", m.Pool, err)
	}
	return err
}
