// Package nodelifecycle is cloud-node-lifecycle-controller, which deletes the Nodes whose instances are gone, and taints those whose instances are stopped.
package nodelifecycle

import (
	"context"
	"errors"
	"sync/atomic"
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
	"github.com/headroom-dev/headroom/internal/model/platform"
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
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get", "patch", "delete"}}, controller.EventsRule()},
	}, func(ctx context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		opened, err := choice.Open(ctx, shared)
		return &reaper{Gate: removal.Gate{Context: shared, Engine: e, Provider: opened}, link: choice.Link(), period: max(period, 100*time.Millisecond)}, err
	})
}

// listEvery is after how many periods the provider's instances are listed, if pool-autoscaler does not do that.
const listEvery = 6

type reaper struct {
	// The Gate's Provider is nil if there are no node groups, and link if there is no cloud.
	removal.Gate
	link   *cloud.Link
	period time.Duration
	// instances is the latest term's cloud, for Withdraw to tell its nodes by.
	instances atomic.Pointer[cloud.Guarded]
}

// Run implements controller.Controller.
func (r *reaper) Run(ctx context.Context) error {
	var instances *cloud.Guarded
	if r.link != nil {
		// Guard fails only when the term ends.
		if guarded, ended := r.link.Guard(ctx, model.NodeLifecycleController, r.period); ended == nil {
			r.instances.Store(guarded)
			if guarded.HasInstances() {
				instances = guarded
			}
		}
	}
	if r.Provider == nil && instances == nil {
		return nil
	}
	var round int
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var suspects []*model.Member
		var autoscales, withdrawn bool
		r.Engine.Read(func(c *model.Cluster) {
			autoscales, withdrawn = c.Autoscales(), c.Scaling.Withdrawn
			if c.Unread().Lacks("", model.InputNodes) {
				return
			}
			for m := range c.Members() {
				if m.ProviderID != "" && (ailing(m) || markedStopped(m)) && !m.Terminating {
					suspects = append(suspects, m)
				}
			}
		})
		if !autoscales && round%listEvery == 0 {
			r.list(ctx)
		}
		round++
		for _, m := range suspects {
			if err := queue.Guard(ctx, func() error { return r.check(ctx, instances, m, withdrawn) }); err != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot check, taint or delete the node", "node", m.Name)
			}
		}
	}, r.period)
	return nil
}

// ailing reports whether a node's instance may be gone.
func ailing(m *model.Member) bool { return !m.Ready || world.Leaving(m) }

// check asks the cloud about a node of its own, and the provider of node groups about any other. instances may be nil.
func (r *reaper) check(ctx context.Context, instances *cloud.Guarded, m *model.Member, withdrawn bool) error {
	if instances == nil || !instances.Owns(m.ProviderID) {
		if r.Provider == nil || !ailing(m) {
			return nil
		}
		return r.reap(ctx, r.Gate, removal.Request{Kind: removal.Gone, Pool: m.Pool, Node: m.Node})
	}
	if markedStopped(m) && (m.Ready || withdrawn) {
		return r.markRunning(ctx, m)
	}
	if !ailing(m) {
		return nil
	}
	gate, witness := r.Gate, &cloudWitness{Provider: r.Provider, cloud: instances}
	gate.Provider = witness
	err := r.reap(ctx, gate, removal.Request{Kind: removal.Gone, Pool: m.Pool, Node: m.Node, ByCloud: true})
	if err != nil || witness.existing == nil || m.Ready || withdrawn || m.HasTaint(platform.ShutdownTaint) {
		return err
	}
	return r.markIfStopped(ctx, instances, witness.existing)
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

// reap deletes a Node if the gate lets it.
func (r *reaper) reap(ctx context.Context, gate removal.Gate, request removal.Request) error {
	m := request.Node
	_, err := gate.Pass(ctx, request)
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
	r.Events.Event(kube.NodeRef(m), corev1.EventTypeNormal, "DeletingNode", "Deleted the node, because its instance is gone")
	return nil
}
