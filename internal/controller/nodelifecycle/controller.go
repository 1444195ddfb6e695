// Package nodelifecycle is cloud-node-lifecycle-controller, which deletes the Nodes whose instances are gone.
package nodelifecycle

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// Definition describes the controller. Without a provider it does nothing.
func Definition(choice *cloud.Flags) controller.Definition {
	var period time.Duration
	return builtin.Define(controller.Definition{
		Aliases: []string{"cloud-node-lifecycle"},
		AddFlags: func(flags *pflag.FlagSet) {
			choice.Add(flags)
			flags.DurationVar(&period, "node-monitor-period", 5*time.Second, "How often the provider is asked about nodes that are not ready.")
		},
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get", "delete"}}, controller.EventsRule()},
	}, func(ctx context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		opened, err := choice.Open(ctx, shared)
		return &reaper{shared, e, opened, max(period, 100*time.Millisecond)}, err
	})
}

type reaper struct {
	controller.Context
	engine   *engine.Engine
	provider provider.Provider
	period   time.Duration
}

// Run implements controller.Controller.
func (r *reaper) Run(ctx context.Context) error {
	if r.provider == nil {
		return nil
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// A node that is ready, and that no one is removing, has a kubelet, whatever the provider says.
		var suspects []*model.Member
		r.engine.Read(func(c *model.Cluster) {
			if c.Unread().Lacks("", model.InputNodes) {
				return
			}
			for m := range c.Members() {
				if m.ProviderID != "" && (!m.Ready || world.Leaving(m)) && !m.Terminating {
					suspects = append(suspects, m)
				}
			}
		})
		for _, m := range suspects {
			err := queue.Guard(ctx, func() error { return r.check(ctx, m) })
			if err != nil && !errors.Is(err, provider.ErrUnmanaged) && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot tell whether the instance exists", "node", m.Name)
			}
		}
	}, r.period)
	return nil
}

func (r *reaper) check(ctx context.Context, m *model.Member) error {
	node, err := r.Kube.CoreV1().Nodes().Get(ctx, m.Name, metav1.GetOptions{})
	if err != nil || node.UID != m.UID || !r.Term.Current() {
		return kube.IgnoreNotFound(err)
	}
	exists, err := r.provider.Exists(ctx, node)
	if exists || err != nil {
		return err
	}
	if err := r.Kube.CoreV1().Nodes().Delete(ctx, m.Name, *metav1.NewPreconditionDeleteOptions(string(m.UID))); err != nil {
		return kube.IgnoreNotFound(err)
	}
	r.Events.Event(kube.NodeRef(m.Node), corev1.EventTypeNormal, "DeletingNode", "Deleted the node, because its instance is gone")
	return nil
}
