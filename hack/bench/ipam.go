package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"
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
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	var mu sync.Mutex
	blocks := sets.New[string]()
	note := func(object any) {
		mu.Lock()
		defer mu.Unlock()
		blocks.Insert(object.(*corev1.Node).Spec.PodCIDR).Delete("")
	}
	nodes := coreinformers.NewNodeInformer(b.Kube, 0, nil)
	if _, err := nodes.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: note, UpdateFunc: func(_, object any) { note(object) }}); err != nil {
		return err
	}
	go nodes.RunWithContext(ctx)
	await := func(count int) error {
		return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
			mu.Lock()
			defer mu.Unlock()
			return blocks.Len() >= count, nil
		})
	}
	if err := errors.Join(b.Create(ctx, newNode(b.nodes)), await(1)); err != nil {
		return err
	}
	began := time.Now()
	var joining errgroup.Group
	joining.Go(func() error {
		return parallel(ctx, b.nodes, func(ctx context.Context, i int) error { return b.Create(ctx, newNode(i)) })
	})
	if err := errors.Join(await(b.nodes+1), joining.Wait()); err != nil {
		return err
	}
	report(allocator, "%d nodes in %.2f s", b.nodes, time.Since(began).Seconds())
	return nil
}
