// Package nodeipam is node-ipam-controller, which gives each node its pod ranges.
package nodeipam

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	// workers is kube-controller-manager's number.
	workers        = 30
	rangeAllocator = "RangeAllocator"
	// doubtEvery is how often a node is looked at again while the model cannot be relied on.
	doubtEvery = 5 * time.Second
)

// Definition describes the controller.
func Definition() controller.Definition {
	var allocate bool
	var kind string
	return builtin.Define(controller.Definition{
		Aliases: []string{"nodeipam"}, OffByDefault: true,
		AddFlags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&allocate, "allocate-node-cidrs", false, "Give nodes their pod ranges. Turn kube-controller-manager's flag of this name off first.")
			flags.StringVar(&kind, "cidr-allocator-type", rangeAllocator, "The kind of allocator. "+rangeAllocator+" is the only one.")
		},
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get", "patch"}}, controller.EventsRule()},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (_ controller.Controller, err error) {
		c := &ipamController{Context: shared, engine: e, on: allocate}
		c.engine.Update(func(cluster *model.Cluster) {
			cluster.SetAllocator(model.Allocator{On: allocate})
			if allocate && len(cluster.Settings().Network.Pods) == 0 {
				err = errors.New("--allocate-node-cidrs needs --cluster-cidr")
			}
		})
		if kind != rangeAllocator {
			err = fmt.Errorf("--cidr-allocator-type is %q: only %s is supported", kind, rangeAllocator)
		}
		return c, err
	})
}

type ipamController struct {
	controller.Context
	engine *engine.Engine
	on     bool
}

// allocator is the work of one term.
type allocator struct {
	*ipamController
	nodes queue.Queue[string]

	// mu is taken before the model's lock.
	mu     sync.Mutex
	ledger *ledger
	// waiting holds the nodes that could not be given blocks, each with the doubt that it was told of, or "" if none was left.
	waiting map[string]string
}

// Run implements controller.Controller.
func (c *ipamController) Run(ctx context.Context) error {
	if !c.on {
		klog.FromContext(ctx).Info("Allocating nothing, because --allocate-node-cidrs is off")
		return nil
	}
	a := &allocator{ipamController: c, nodes: queue.New[string](model.NodeIPAMController), ledger: newLedger(), waiting: map[string]string{}}
	a.run(ctx)
	return nil
}

func (a *allocator) run(ctx context.Context) {
	defer a.nodes.ShutDown()
	a.engine.Subscribe(ctx, func(changes model.Changes) {
		for name := range changes.RangedByOthers {
			if ours := a.recognize(name); !ours {
				a.stop(ctx, name)
			}
		}
		a.nodes.AddAll(changes.Nodes)
		if len(changes.Ranges) > 0 {
			a.mu.Lock()
			defer a.mu.Unlock()
			clear(a.ledger.full)
			a.requeueWaiting()
		}
	})
	a.engine.OnJoin(ctx, a.nodes.Add)
	a.engine.Read(func(cluster *model.Cluster) { a.nodes.AddAll(cluster.NodeNames()) })
	if safe := a.takeOver(ctx); safe {
		a.nodes.Run(ctx, workers, a.sync)
	}
}

// recognize reports whether this allocator gave a node its blocks, although its managedFields do not say so.
func (a *allocator) recognize(name string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.engine.Read(func(cluster *model.Cluster) { a.settle(name, cluster.Member(name)) })
	defer a.ledger.unsigned.Delete(name)
	return a.ledger.unsigned.Has(name)
}

// settle is called with mu held.
func (a *allocator) settle(name string, m *model.Member) {
	if freed := a.ledger.settle(name, m); freed {
		a.requeueWaiting()
	}
}

// stop ends all allocation until a restart. Two allocators would give out the same blocks.
func (a *allocator) stop(ctx context.Context, node string) {
	message := fmt.Sprintf("another allocator gave node %s its pod range, so Headroom has stopped; "+
		"start kube-controller-manager with --allocate-node-cidrs=false, then restart Headroom", node)
	var first bool
	a.engine.Update(func(cluster *model.Cluster) {
		first = cluster.Network.Allocator().Stopped == ""
		if first {
			cluster.SetAllocator(model.Allocator{On: true, Stopped: message})
		}
	})
	if first {
		klog.FromContext(ctx).Error(errors.New(message), "Stopped")
		a.Events.Event(kube.NodeRef(&model.Node{Name: node}), corev1.EventTypeWarning, "AnotherAllocator", message)
	}
}

// doubt says why the model cannot tell which blocks a node may get, or returns "".
func doubt(c *model.Cluster, m *model.Member) string {
	if halted := ipam.Halted(c); halted != "" {
		return halted
	}
	// A node keeps its range for life, so it must not get one from the wrong place.
	for _, name := range c.Network.DeclaredRanges() {
		declared := c.Network.DeclaredRange(types.NamespacedName{Name: name})
		if len(declared.Value.Object.Spec.Pools) > 0 && (!c.Pools.Readable() || !kube.PoolKnown(c, m)) {
			return "the range " + name + " is for some pools, and what decides the node's pool cannot be read; see Headroom's log"
		}
	}
	return ""
}

// pick returns a node that needs blocks, and its claim. The claim is nil if there is nothing to send.
func (a *allocator) pick(name string) (m *model.Member, c *claim) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var needs bool
	var doubted string
	a.engine.Read(func(cluster *model.Cluster) {
		m = cluster.Member(name)
		a.settle(name, m)
		needs = m != nil && len(m.PodCIDRs) == 0 && cluster.Network.Allocator().Stopped == ""
		if !needs {
			return
		}
		doubted = doubt(cluster, m)
		if doubted == "" {
			c = a.ledger.claim(ipam.NewView(cluster), m)
		}
	})
	switch told, waits := a.waiting[name]; {
	case !needs || c != nil:
		delete(a.waiting, name)
	case doubted != "":
		a.nodes.AddAfter(name, doubtEvery)
		if told != doubted {
			a.waiting[name] = doubted
			a.Events.Eventf(kube.NodeRef(m.Node), corev1.EventTypeWarning, "AllocatorBlocked", "The node gets no pod range while %s", doubted)
		}
	case !waits || told != "":
		a.waiting[name] = ""
		a.Events.Eventf(kube.NodeRef(m.Node), corev1.EventTypeNormal, "CIDRNotAvailable", "No pod range is left for pool %s; declare an IPAMRange", m.Pool)
	}
	return m, c
}

// requeueWaiting is called with mu held.
func (a *allocator) requeueWaiting() {
	for name := range a.waiting {
		a.nodes.Add(name)
	}
}

func (a *allocator) sync(ctx context.Context, name string) error {
	m, c := a.pick(name)
	if c == nil || c.taken {
		return nil
	}
	return a.assign(ctx, m, c)
}
