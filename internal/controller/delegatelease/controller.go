// Package delegatelease is delegate-lease-controller, which keeps new pods off a node whose heartbeat comes through a peer.
//
// It counts and remembers nothing: each decision follows from the Lease and the Node as they are.
package delegatelease

import (
	"context"
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	coordinationlisters "k8s.io/client-go/listers/coordination/v1"
	"k8s.io/client-go/tools/cache"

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
		Aliases: []string{"delegatelease"}, OffByDefault: true,
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{coordinationv1.GroupName}, Resources: []string{"leases"}, Verbs: []string{"list", "watch"}},
			{APIGroups: []string{""}, Resources: []string{"nodes", "nodes/status"}, Verbs: []string{"patch"}},
			controller.EventsRule(),
		},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		return &tainter{shared, e}, nil
	})
}

type tainter struct {
	controller.Context
	engine *engine.Engine
}

// Run implements controller.Controller.
func (t *tainter) Run(ctx context.Context) error {
	nodes := queue.New[string](model.DelegateLeaseController)
	defer nodes.ShutDown()
	leases := coordinationinformers.NewLeaseInformer(t.Kube, corev1.NamespaceNodeLease, 0, cache.Indexers{})
	if err := leases.SetTransform(trim); err != nil {
		return err
	}
	// Only a Lease that is or was marked can change anything, which spares the queue all ordinary heartbeats.
	touch := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			nodes.Add(name.Name)
		}
	}
	if _, err := leases.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: touch, DeleteFunc: touch, UpdateFunc: func(before, after any) {
		if marked(before.(*coordinationv1.Lease)) || marked(after.(*coordinationv1.Lease)) {
			touch(after)
		}
	}}); err != nil {
		return err
	}
	t.engine.Subscribe(ctx, func(changes model.Changes) { nodes.AddAll(changes.Nodes) })
	all := func(cluster *model.Cluster) { nodes.AddAll(cluster.NodeNames()) }
	t.engine.Read(all)

	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { leases.RunWithContext(ctx) })
	running.Go(func() {
		if cache.WaitFor(ctx, "", leases.HasSyncedChecker()) {
			t.engine.Read(all)
		}
	})
	nodes.Run(ctx, workers, func(ctx context.Context, name string) error { return t.sync(ctx, leases, name) })
	return nil
}

// Withdraw implements controller.Withdrawer. During an uninstall no Lease counts, so Run restores the nodes.
func (t *tainter) Withdraw(context.Context) ([]string, error) {
	return builtin.Left(t.engine, model.DelegateLeaseController)
}

func (t *tainter) sync(ctx context.Context, leases cache.SharedIndexInformer, name string) error {
	var m *model.Member
	var withdrawn bool
	t.engine.Read(func(cluster *model.Cluster) { m, withdrawn = cluster.Member(name), cluster.Scaling.Withdrawn })
	if m == nil || !withdrawn && !leases.HasSynced() {
		return nil
	}
	var lease *coordinationv1.Lease
	if !withdrawn {
		lease, _ = coordinationlisters.NewLeaseLister(leases.GetIndexer()).Leases(corev1.NamespaceNodeLease).Get(name) // It fails only if there is none.
	}

	nodes := t.Kube.CoreV1().Nodes()
	if outdated(m.Node, lease) {
		var changed bool
		if err := kube.Edit(ctx, nodes, name, func(node *corev1.Node) error {
			if changed = outdated(model.NewNode(node), lease); changed {
				follow(node, lease)
			}
			return nil
		}); err != nil {
			return err
		}
		if changed && marked(lease) {
			t.Events.Event(kube.NodeRef(m.Node), corev1.EventTypeWarning, "HeartbeatDelegated", "The node's heartbeat comes through a peer, so it takes no new pods")
		} else if changed && !withdrawn {
			t.Events.Event(kube.NodeRef(m.Node), corev1.EventTypeNormal, "HeartbeatNotDelegated", "The node's heartbeat no longer comes through a peer")
		}
	}
	if !m.Silent || !marked(lease) {
		return nil
	}
	return kube.Edit(ctx, kube.ThroughStatus[*corev1.Node](nodes), name, func(node *corev1.Node) error {
		revive(node, lease, t.engine.Now())
		return nil
	})
}
