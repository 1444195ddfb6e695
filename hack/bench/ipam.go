package main

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// compareAllocators gives each allocator a cluster of its own, and the same client rate.
func compareAllocators(ctx context.Context, nodes int) error {
	flags := []string{clusterCIDR, "--allocate-node-cidrs", "--kube-api-qps=200", "--kube-api-burst=400"}
	return errors.Join(
		withBench(ctx, nodes, func(b *bench, ctx context.Context) error {
			if err := b.StartControllerManager(append(flags, "--controllers=node-ipam-controller")...); err != nil {
				return err
			}
			return b.join(ctx, "kube-controller-manager")
		}),
		withBench(ctx, nodes, func(b *bench, ctx context.Context) error {
			if _, err := b.StartHeadroom(ctx, append(flags, "--controllers=nodeipam")...); err != nil {
				return err
			}
			return b.join(ctx, "Headroom")
		}))
}

// join adds nodes as fast as the host takes them, and times until the last has a range. The first only shows that the allocator is up.
func (b *bench) join(ctx context.Context, allocator string) error {
	events, err := b.Kube.CoreV1().Nodes().Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	defer events.Stop()
	blocks := sets.New[string]()
	await := func(count int) error {
		for blocks.Delete("").Len() < count {
			node, ok := (<-events.ResultChan()).Object.(*corev1.Node)
			if !ok {
				return errors.New("the watch ended")
			}
			blocks.Insert(node.Spec.PodCIDR)
		}
		return nil
	}
	if err := errors.Join(b.Create(ctx, newNode(b.nodes)), await(1)); err != nil {
		return err
	}
	began := time.Now()
	var joining errgroup.Group
	joining.Go(func() error {
		return parallel(ctx, b.nodes, func(ctx context.Context, i int) error { return b.Create(ctx, newNode(i)) })
	})
	err = errors.Join(await(b.nodes+1), joining.Wait())
	report(allocator, "%d nodes in %.1f s", b.nodes, time.Since(began).Seconds())
	return err
}
