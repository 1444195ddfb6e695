package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	perSecond = 100
	changes   = 30 * perSecond
	churnTime = changes / perSecond * time.Second
)

// churned is what one run of churn saw. Each delay starts as a pod is sent.
type churned struct {
	toCreate, toPod, toPool []time.Duration
	events                  int
	seconds, cpuSeconds     float64

	mu sync.Mutex
	// sent holds when each pod was sent, by its name and, in order, by its pool's.
	sent map[string][]time.Time
}

func (c *churned) send(names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range names {
		c.sent[name] = append(c.sent[name], time.Now())
	}
}

// arrive adds the delay of the oldest pod that was sent under a name.
func (c *churned) arrive(name string, delays *[]time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if sent := c.sent[name]; len(sent) > 0 {
		*delays, c.sent[name] = append(*delays, time.Since(sent[0])), sent[1:]
	}
}

// churn binds pods in every pool in turn, while each watcher follows all pools through the aggregator.
// One of them decodes what it gets, and notes when each pod shows in its pool's count.
func (b *bench) churn(ctx context.Context, watchers int, meanwhile ...func(context.Context) error) (_ *churned, err error) {
	defer func() { err = errors.Join(err, b.deleteChurn(ctx)) }()
	list, err := b.settledPools(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.collectHostsGarbage(ctx); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	running, run := errgroup.WithContext(limited)
	poolEvents, err := b.watchPools(run, watchers, list.ResourceVersion)
	if err != nil {
		return nil, err
	}
	defer poolEvents.Stop()
	podEvents, err := b.watchPods(run)
	if err != nil {
		return nil, err
	}
	defer podEvents.Stop()

	c := &churned{toCreate: make([]time.Duration, changes), sent: map[string][]time.Time{}}
	cpuBefore, err := cpuSeconds(b.server)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	running.Go(func() error { return b.bindPods(run, c) })
	running.Go(func() error { return c.followPods(podEvents) })
	running.Go(func() error {
		followErr := c.followPools(poolEvents, list)
		cpuAfter, err := cpuSeconds(b.server)
		c.seconds, c.cpuSeconds = time.Since(began).Seconds(), cpuAfter-cpuBefore
		return errors.Join(followErr, err)
	})
	for _, task := range meanwhile {
		running.Go(func() error { return task(run) })
	}
	return c, running.Wait()
}

// deleteChurn asks again if a busy host does not finish within one request's time.
func (b *bench) deleteChurn(ctx context.Context) error {
	return retry.OnError(retry.DefaultRetry, apierrors.IsTimeout, func() error {
		return b.Kube.CoreV1().Pods("default").DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{})
	})
}

// settledPools lists the pools once they count no pod from an earlier run.
func (b *bench) settledPools(ctx context.Context) (list *v1alpha1.NodePoolList, err error) {
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (_ bool, err error) {
		list, err = b.Client.HeadroomV1alpha1().NodePools().List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		var pods int64
		for _, pool := range list.Items {
			pods += pool.Status.Requested.Pods().Value()
		}
		return pods == int64(b.nodes*podsPerNode/replicas*replicas), nil
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for the pools to count just the fleet's pods: %w", err)
	}
	return list, nil
}

// watchPools opens watches that end with ctx, and returns one of them. The others' events are read and dropped.
func (b *bench) watchPools(ctx context.Context, watchers int, version string) (watch.Interface, error) {
	client := b.Client.HeadroomV1alpha1()
	for range watchers - 1 {
		stream, err := client.RESTClient().Get().Resource("nodepools").Param("watch", "true").Param("resourceVersion", version).Stream(ctx)
		if err != nil {
			return nil, err
		}
		go func() { _, _ = io.Copy(io.Discard, stream) }()
	}
	return client.NodePools().Watch(ctx, metav1.ListOptions{ResourceVersion: version})
}

// watchPods resumes when it is cut off, as an informer would: a busy host drops watchers.
func (b *bench) watchPods(ctx context.Context) (watch.Interface, error) {
	pods := b.Kube.CoreV1().Pods("default")
	list, err := pods.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: pods.Watch})
}

func (b *bench) bindPods(ctx context.Context, c *churned) error {
	creating, ctx := errgroup.WithContext(ctx)
	tick := time.Tick(time.Second / perSecond)
	for i := 0; i < changes && ctx.Err() == nil; i++ {
		<-tick
		pod := fixture.Pod("default", fmt.Sprint("churn-", i), nodeName(i%b.nodes), "cpu=10m")
		c.send(pod.Name, poolName(i%b.nodes))
		creating.Go(func() (err error) {
			c.toCreate[i], err = timed(func() error { return b.Create(ctx, pod) })()
			return err
		})
	}
	return creating.Wait()
}

func (c *churned) followPods(events watch.Interface) error {
	for len(c.toPod) < changes {
		event := <-events.ResultChan()
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			return fmt.Errorf("the watch of pods ended after %d of %d", len(c.toPod), changes)
		}
		c.arrive(pod.Name, &c.toPod)
	}
	return nil
}

func (c *churned) followPools(events watch.Interface, before *v1alpha1.NodePoolList) error {
	shown := map[string]int64{}
	for _, pool := range before.Items {
		shown[pool.Name] = pool.Status.Requested.Pods().Value()
	}
	for len(c.toPool) < changes {
		event := <-events.ResultChan()
		pool, ok := event.Object.(*v1alpha1.NodePool)
		if !ok {
			return fmt.Errorf("the watch of pools ended after %d of %d pods", len(c.toPool), changes)
		}
		c.events++
		for shown[pool.Name] < pool.Status.Requested.Pods().Value() {
			shown[pool.Name]++
			c.arrive(pool.Name, &c.toPool)
		}
	}
	return nil
}
