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
	"github.com/headroom-dev/headroom/internal/controller/removal"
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
		return &reaper{removal.Gate{Context: shared, Engine: e, Provider: opened}, max(period, 100*time.Millisecond)}, err
	})
}

// listEvery is after how many periods the provider's instances are listed, if pool-autoscaler does not do that.
const listEvery = 6

type reaper struct {
	removal.Gate
	period time.Duration
}

// Run implements controller.Controller.
func (r *reaper) Run(ctx context.Context) error {
	if r.Provider == nil {
		return nil
	}
	var round int
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var suspects []*model.Member
		var autoscales bool
		r.Engine.Read(func(c *model.Cluster) {
			autoscales = c.Autoscales()
			if c.Unread().Lacks("", model.InputNodes) {
				return
			}
			for m := range c.Members() {
				if m.ProviderID != "" && (!m.Ready || world.Leaving(m)) && !m.Terminating {
					suspects = append(suspects, m)
				}
			}
		})
		if !autoscales && round%listEvery == 0 {
			r.list(ctx)
		}
		round++
		for _, m := range suspects {
			if err := queue.Guard(ctx, func() error { return r.check(ctx, m) }); err != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot check or delete the node", "node", m.Name)
			}
		}
	}, r.period)
	return nil
}

// list serves a provider that can miss only an instance which it has seen.
func (r *reaper) list(ctx context.Context) {
	if _, needed := r.Provider.(provider.Locator); !needed {
		return
	}
	calls, cancel := context.WithTimeout(ctx, removal.CallTimeout)
	defer cancel()
	if _, err := r.Provider.Groups(calls); err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Cannot list the instances")
	}
}

func (r *reaper) check(ctx context.Context, m *model.Member) error {
	_, err := r.Pass(ctx, removal.Request{Kind: removal.Gone, Pool: m.Pool, Node: m.Node})
	if _, refused := errors.AsType[removal.Refusal](err); refused || errors.Is(err, provider.ErrUnmanaged) || errors.Is(err, provider.ErrNeverListed) {
		klog.FromContext(ctx).V(2).Info("The node stays", "node", m.Name, "reason", err)
		return nil
	}
	if err == nil {
		err = r.Kube.CoreV1().Nodes().Delete(ctx, m.Name, *metav1.NewPreconditionDeleteOptions(string(m.UID)))
	}
	if err != nil {
		return kube.IgnoreNotFound(err)
	}
	r.Events.Event(kube.NodeRef(m.Node), corev1.EventTypeNormal, "DeletingNode", "Deleted the node, because its instance is gone")
	return nil
}
