package main

import (
	"context"
	"log"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var everything = []string{clusterCIDR, "--controllers=*,nodeipam,podbinding,autoscaler", "--allocate-node-cidrs",
	"--cloud-provider=externalgrpc", "--cloud-config=" + cloudConfig, "--profiling"}

// start runs Headroom in place of any earlier one, and returns how long it took to be ready.
func (b *bench) start(ctx context.Context, more ...string) (took time.Duration, err error) {
	b.stop()
	began := time.Now()
	b.server, err = b.SpawnHeadroom(slices.Concat(everything, more)...)
	if err != nil {
		return 0, err
	}
	if err := b.AwaitReady(ctx, b.server); err != nil {
		return 0, err
	}
	return time.Since(began), b.AwaitHeadroom(ctx, b.server)
}

func (b *bench) stop() {
	if b.server != nil {
		b.server.Stop()
		b.server = nil
	}
}

// serve makes sure that a Headroom runs, and has made its first plan, which it does after it is ready.
func (b *bench) serve(ctx context.Context, more ...string) error {
	if b.server != nil {
		return nil
	}
	began := time.Now()
	ready, err := b.start(ctx, more...)
	if err != nil {
		return err
	}
	if err := wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		intents, err := b.Client.HeadroomV1alpha1().ScaleIntents("").List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(intents.Items, func(i v1alpha1.ScaleIntent) bool { return i.Status.Fit == nil }), err
	}); err != nil {
		return err
	}
	report("One start, "+b.hostKind(), "ready in %.1f s, with every fit in %.1f s", ready.Seconds(), time.Since(began).Seconds())
	// The figures are to include what the autoscaler does for each pool.
	_, err = b.Kubectl(ctx, "", "wait", "pools", "--all", "--for=condition=Autoscaled", "--timeout=3m")
	return err
}

// useHost restarts the host if it does not run as asked.
func (b *bench) useHost(ctx context.Context, noWatchList bool) error {
	if b.noWatchList == noWatchList {
		return nil
	}
	b.noWatchList = noWatchList
	return b.restartHost(ctx)
}

// restartHost also follows each load. A host that has just taken hundreds of writes a second keeps
// them all in its watch cache's history, and collecting so large a heap takes both cores for seconds.
func (b *bench) restartHost(ctx context.Context) error {
	b.stop()
	log.Print("Restarting the host ", b.hostKind())
	b.Host.Kill()
	if b.noWatchList {
		return b.StartHost(ctx, "--feature-gates=WatchList=false")
	}
	return b.StartHost(ctx, auditFlags...)
}

// collectHostsGarbage keeps the host's next collection out of a run. That takes both cores for seconds, and Headroom has none of its own.
func (b *bench) collectHostsGarbage(ctx context.Context) error {
	_, err := b.Kube.Discovery().RESTClient().Get().AbsPath("/debug/pprof/heap").Param("gc", "1").DoRaw(ctx)
	return err
}

func (b *bench) hostKind() string {
	if b.noWatchList {
		return "without WatchList"
	}
	return "with WatchList"
}

// costs reports what the running Headroom has used and written so far.
func (b *bench) costs(context.Context) error {
	peak, err := peakMemory(b.server.PID())
	if err != nil {
		return err
	}
	report("Peak resident memory, "+b.hostKind(), "%d MiB", peak)
	if b.noWatchList {
		return nil
	}
	return b.writes()
}
