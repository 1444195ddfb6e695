package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	watchers  = 500
	perSecond = 100
	changes   = 30 * perSecond
)

// churn binds pods in every pool in turn, while each watcher follows all pools through the aggregator.
// One of them decodes what it gets, and notes when each pod shows in its pool's count.
func (b *bench) churn(ctx context.Context, server *harness.Process) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	client := b.Client.HeadroomV1alpha1()
	list, err := client.NodePools().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for range watchers - 1 {
		stream, err := client.RESTClient().Get().Resource("nodepools").Param("watch", "true").Param("resourceVersion", list.ResourceVersion).Stream(ctx)
		if err != nil {
			return err
		}
		go func() { _, _ = io.Copy(io.Discard, stream) }() // It ends with ctx.
	}
	events, err := client.NodePools().Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	if err != nil {
		return err
	}
	defer events.Stop()

	var mu sync.Mutex
	sent, shown := map[string][]time.Time{}, map[string]int64{}
	for _, pool := range list.Items {
		shown[pool.Name] = pool.Status.Requested.Pods().Value()
	}
	cpuBefore, beforeErr := cpuSeconds(server)
	began := time.Now()
	var creating errgroup.Group
	creations := make([]time.Duration, changes)
	creating.Go(func() error {
		tick := time.NewTicker(time.Second / perSecond)
		defer tick.Stop()
		for i := 0; i < changes && ctx.Err() == nil; i++ {
			<-tick.C
			mu.Lock()
			pool := poolName(i)
			sent[pool] = append(sent[pool], time.Now())
			mu.Unlock()
			creating.Go(func() (err error) {
				creations[i], err = timed(func() error {
					return b.Create(ctx, fixture.Pod("default", fmt.Sprint("churn-", i), nodeName(i%b.nodes), "cpu=10m"))
				})()
				return err
			})
		}
		return nil
	})

	if *profile != "" {
		creating.Go(func() error {
			data, err := b.direct(b.Port()).Get().AbsPath("/debug/pprof/profile").Param("seconds", "20").DoRaw(ctx)
			return errors.Join(err, os.WriteFile(*profile, data, 0o600))
		})
	}
	var planAge float64
	creating.Go(func() (err error) {
		planAge, err = b.oldestPlan(ctx, changes/perSecond*time.Second)
		return err
	})

	var latencies []time.Duration
	for len(latencies) < changes {
		pool, ok := (<-events.ResultChan()).Object.(*v1alpha1.NodePool)
		if !ok {
			cancel()
			return errors.Join(fmt.Errorf("the watch ended after %d of %d pods", len(latencies), changes), creating.Wait())
		}
		mu.Lock()
		for ; shown[pool.Name] < pool.Status.Requested.Pods().Value(); shown[pool.Name]++ {
			latencies, sent[pool.Name] = append(latencies, time.Since(sent[pool.Name][0])), sent[pool.Name][1:]
		}
		mu.Unlock()
	}
	cpuAfter, afterErr := cpuSeconds(server)
	took := time.Since(began).Seconds()
	report("Pod bound to pool event", "p50 %d ms, p99 %d ms, using %.2f cores, at %.0f pods a second with %d watchers",
		percentile(latencies, 50).Milliseconds(), percentile(latencies, 99).Milliseconds(), (cpuAfter-cpuBefore)/took, changes/took, watchers)
	err = errors.Join(beforeErr, afterErr, creating.Wait())
	report("Of that, the host's creating the pod", "p50 %d ms, p99 %d ms", percentile(creations, 50).Milliseconds(), percentile(creations, 99).Milliseconds())
	report("Oldest plan meanwhile", "%.1f s", planAge)
	return errors.Join(err, b.Kube.CoreV1().Pods("default").DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
}

// oldestPlan returns the highest plan age, in seconds, that Headroom's metrics show over a period.
func (b *bench) oldestPlan(ctx context.Context, period time.Duration) (oldest float64, _ error) {
	client := b.direct(b.Port())
	err := wait.PollUntilContextTimeout(ctx, 700*time.Millisecond, period, false, func(context.Context) (bool, error) {
		text, err := client.Get().AbsPath("/metrics").DoRaw(ctx)
		if err != nil {
			return false, err
		}
		var age float64
		_, value, _ := strings.Cut(string(text), "\nheadroom_plan_age_seconds ")
		_, err = fmt.Sscan(value, &age)
		oldest = max(oldest, age)
		return false, err
	})
	if wait.Interrupted(err) {
		err = nil
	}
	return oldest, err
}
