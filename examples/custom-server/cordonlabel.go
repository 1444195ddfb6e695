package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/pkg/controller"
)

const cordonedLabel = "example.com/cordoned"

// cordonLabel labels the nodes that are cordoned. It shows how to follow the host's objects, change them, and undo that.
type cordonLabel struct {
	controller.Context

	// mu keeps Run from adding a label while Withdraw looks for them.
	mu sync.Mutex
	// uninstall lasts while Headroom is being uninstalled. It is nil until that first happens.
	uninstall context.Context
}

var _ controller.Withdrawer = (*cordonLabel)(nil)

func cordonLabelDefinition() controller.Definition {
	return controller.Definition{
		OffByDefault: true,
		EachTerm:     true,
		Rules:        []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"list", "watch", "patch"}}},
		New: func(_ context.Context, shared controller.Context) (controller.Controller, error) {
			return &cordonLabel{Context: shared}, nil
		},
	}
}

// Run implements controller.Controller. It asks for its informer here, since each term has a new factory.
func (c *cordonLabel) Run(ctx context.Context) error {
	factory := c.Term.Informers()
	nodes := factory.Core().V1().Nodes().Lister()
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())

	wait.UntilWithContext(ctx, func(ctx context.Context) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.Term.Current() || c.uninstall != nil && c.uninstall.Err() == nil {
			return
		}
		all, _ := nodes.List(labels.Everything()) // A cache does not fail.
		for _, node := range all {
			if metav1.HasLabel(node.ObjectMeta, cordonedLabel) == node.Spec.Unschedulable {
				continue
			}
			if err := c.setLabel(ctx, node.Name, node.Spec.Unschedulable); err != nil {
				klog.FromContext(ctx).Error(err, "Will try again", "node", node.Name)
			}
		}
	}, time.Second)
	return nil
}

// Withdraw implements controller.Withdrawer. It asks the host, since a cache may not show the last label yet.
func (c *cordonLabel) Withdraw(ctx context.Context) (left []string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.uninstall = ctx
	labelled, err := c.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: cordonedLabel})
	if err != nil {
		return nil, err
	}
	for _, node := range labelled.Items {
		if err := c.setLabel(ctx, node.Name, false); err != nil {
			left = append(left, fmt.Sprintf("nodes/%s (%v)", node.Name, err))
		}
	}
	return left, nil
}

func (c *cordonLabel) setLabel(ctx context.Context, node string, on bool) error {
	value := "null"
	if on {
		value = `"true"`
	}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, cordonedLabel, value)
	_, err := c.Kube.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
