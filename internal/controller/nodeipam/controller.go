// Package nodeipam is node-ipam-controller, which gives each node its pod ranges.
package nodeipam

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	// workers is kube-controller-manager's number.
	workers        = 30
	rangeAllocator = "RangeAllocator"
	// patchTimeout is given to the host too. It is shorter than a failover, so a dead leader's patch cannot land under the next.
	patchTimeout = 5 * time.Second
)

// Definition describes the controller.
func Definition() controller.Definition {
	var allocate bool
	var kind string
	return controller.Definition{
		Aliases: []string{"nodeipam"}, OffByDefault: true,
		AddFlags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&allocate, "allocate-node-cidrs", false, "Give nodes their pod ranges. Turn kube-controller-manager's flag of this name off first.")
			flags.StringVar(&kind, "cidr-allocator-type", rangeAllocator, "The kind of allocator. "+rangeAllocator+" is the only one.")
		},
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get", "patch"}}, controller.EventsRule()},
		New: func(ctx context.Context, shared controller.Context) (_ controller.Controller, err error) {
			c := &allocator{Context: shared, engine: engine.FromContext(ctx), on: allocate, ledger: newLedger(), waiting: sets.New[string]()}
			c.engine.Update(func(cluster *model.Cluster) {
				if cluster.SetAllocator(model.Allocator{On: allocate}); allocate && len(cluster.Settings().Network.Pods) == 0 {
					err = errors.New("--allocate-node-cidrs needs --cluster-cidr")
				}
			})
			if kind != rangeAllocator {
				err = fmt.Errorf("--cidr-allocator-type is %q: only %s is supported", kind, rangeAllocator)
			}
			return c, err
		},
	}
}

type allocator struct {
	controller.Context
	engine *engine.Engine
	on     bool
	nodes  queue.Queue[string]

	// mu is taken before the model's lock.
	mu     sync.Mutex
	ledger *ledger
	// waiting holds the nodes for which no block was left.
	waiting sets.Set[string]
}

// Run implements controller.Controller.
func (a *allocator) Run(ctx context.Context) error {
	if !a.on {
		klog.FromContext(ctx).Info("Allocating nothing, because --allocate-node-cidrs is off")
		return nil
	}
	a.nodes = queue.New[string](model.NodeIPAMController)
	a.engine.Subscribe(ctx, func(changes model.Changes) {
		for name := range changes.RangedByOthers {
			a.stop(ctx, name)
		}
		if a.nodes.AddAll(changes.Nodes); len(changes.Ranges) > 0 {
			a.mu.Lock()
			defer a.mu.Unlock()
			clear(a.ledger.full)
			a.nodes.AddAll(a.waiting)
		}
	})
	a.engine.OnJoin(ctx, a.nodes.Add)
	a.engine.Read(func(cluster *model.Cluster) { a.nodes.AddAll(cluster.NodeNames()) })
	a.nodes.Run(ctx, workers, a.sync)
	return nil
}

// stop ends all allocation until a restart. Two allocators would give out the same blocks.
func (a *allocator) stop(ctx context.Context, node string) {
	message := fmt.Sprintf("another allocator gave node %s its pod range, so Headroom has stopped; "+
		"start kube-controller-manager with --allocate-node-cidrs=false, then restart Headroom", node)
	var first bool
	a.engine.Update(func(cluster *model.Cluster) {
		if first = cluster.Allocator().Stopped == ""; first {
			cluster.SetAllocator(model.Allocator{On: true, Stopped: message})
		}
	})
	if first {
		klog.FromContext(ctx).Error(errors.New(message), "Stopped")
		a.Events.Event(kube.NodeRef(&model.Node{Name: node}), corev1.EventTypeWarning, "AnotherAllocator", message)
	}
}

// pick returns a node that needs blocks, and its claim. The claim is nil if there is nothing to send.
func (a *allocator) pick(name string) (m *model.Member, c *claim) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var needs bool
	a.engine.Read(func(cluster *model.Cluster) {
		m = cluster.Member(name)
		if a.ledger.settle(name, m) {
			a.nodes.AddAll(a.waiting)
		}
		if needs = m != nil && len(m.PodCIDRs) == 0 && cluster.Allocator().Stopped == ""; needs {
			c = a.ledger.claim(ipam.NewView(cluster), m)
		}
	})
	if !needs || c != nil {
		a.waiting.Delete(name)
	} else if !a.waiting.Has(name) {
		a.waiting.Insert(name)
		a.Events.Eventf(kube.NodeRef(m.Node), corev1.EventTypeNormal, "CIDRNotAvailable", "No pod range is left for pool %s; declare an IPAMRange", m.Pool)
	}
	return m, c
}

func (a *allocator) sync(ctx context.Context, name string) error {
	m, c := a.pick(name)
	if c == nil || c.taken {
		return nil
	}
	blocks := cidr.Strings(c.blocks)
	// The UID keeps the blocks from going to a new node of the same name.
	patch, err := json.Marshal(corev1apply.Node(name).WithUID(m.UID).WithSpec(corev1apply.NodeSpec().WithPodCIDR(blocks[0]).WithPodCIDRs(blocks...)))
	if err != nil {
		return err
	}
	err = a.Kube.CoreV1().RESTClient().Patch(types.MergePatchType).Resource("nodes").Name(name).
		Param("fieldManager", model.FieldManager).Timeout(patchTimeout).Body(patch).Do(ctx).Error()
	refused := apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsBadRequest(err)
	if c.sent, c.taken = c.sent || !refused, err == nil; c.taken {
		klog.FromContext(ctx).V(2).Info("Set the pod ranges", "node", name, "podCIDRs", blocks)
		return nil
	}

	// The patch may have worked all the same, or someone may have been quicker.
	live, readErr := a.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(readErr) || readErr == nil && (live.UID != m.UID || len(live.Spec.PodCIDRs) > 0) {
		return nil // The model will show it, and that settles the claim.
	}
	a.Events.Eventf(kube.NodeRef(m.Node), corev1.EventTypeNormal, "CIDRAssignmentFailed", "Cannot set the pod ranges %v: %v", blocks, err)
	if !c.sent {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.ledger.drop(name)
		a.nodes.AddAll(a.waiting)
	}
	return err
}
