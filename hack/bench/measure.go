package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/client-go/informers"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

var everything = []string{clusterCIDR, "--controllers=*,nodeipam,podbinding,autoscaler", "--allocate-node-cidrs",
	"--cloud-provider=externalgrpc", "--cloud-config=" + cloudConfig, "--profiling"}

func (b *bench) measure(ctx context.Context) error {
	log.Printf("Loading %d nodes and %d pods", b.nodes, b.nodes*podsPerNode)
	if err := errors.Join(b.load(ctx), b.loadCustom(ctx, "Few", pools), b.loadCustom(ctx, "Lot", b.nodes)); err != nil {
		return err
	}
	stop, err := b.serveCloud()
	if err != nil {
		return err
	}
	defer stop()
	for input := bufio.NewScanner(os.Stdin); ; {
		if err := b.round(ctx); err != nil {
			return err
		}
		if !*again {
			break
		}
		if log.Print("Enter rebuilds Headroom and measures again; Ctrl-D goes on"); !input.Scan() {
			break
		}
		if _, err := b.Program(ctx, "cmd/apiserver"); err != nil {
			return err
		}
	}

	log.Print("Restarting the host without WatchList")
	b.Host.Kill()
	if err := b.StartHost(ctx, "--feature-gates=WatchList=false"); err != nil {
		return err
	}
	server, took, err := b.start(ctx)
	if err != nil {
		return err
	}
	report("Start to ready, without WatchList", "%.1f s", took.Seconds())
	return errors.Join(b.churn(ctx, server), reportMemory("Peak resident memory, without WatchList", server))
}

// round takes every figure for which the host has WatchList.
func (b *bench) round(ctx context.Context) error {
	if err := compare("Start to ready", "bare compact informers", 7, func() (time.Duration, error) {
		server, took, err := b.start(ctx)
		if err == nil {
			server.Stop()
		}
		return took, err
	}, func() (time.Duration, error) { return b.bareInformers(ctx), nil }); err != nil {
		return err
	}
	server, _, err := b.start(ctx)
	if err == nil {
		// The figures are to include what the autoscaler does for each pool.
		_, err = b.Kubectl(ctx, "", "wait", "pools", "--all", "--for=condition=Autoscaled")
	}
	if err != nil {
		return err
	}

	get := func(resource string) timing {
		return timed(func() error { _, err := b.Kubectl(ctx, "", "get", resource); return err })
	}
	list := func(path string) timing {
		return timed(func() error {
			return b.Kube.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx).Error()
		})
	}
	return errors.Join(compare("kubectl get nodepools", "custom resources", 41, get("nodepools"), get("fews")),
		compare("Listing all allocations", "custom resources", 15, list("/apis/headroom.dev/v1alpha1/ipamallocations"), list("/apis/example.com/v1/lots")),
		b.churn(ctx, server), b.writes(), reportMemory("Peak resident memory, with WatchList", server), b.failOver(ctx, server), b.order(ctx))
}

func (b *bench) start(ctx context.Context, more ...string) (server *harness.Process, took time.Duration, err error) {
	began := time.Now()
	if server, err = b.SpawnHeadroom(slices.Concat(everything, more)...); err != nil {
		return nil, 0, err
	}
	err = b.AwaitReady(ctx, server)
	if took = time.Since(began); err == nil {
		err = b.AwaitHeadroom(ctx, server)
	}
	return server, took, err
}

// compactPod is the least that counting a pool's room takes.
type compactPod struct {
	metav1.PartialObjectMetadata
	node     string
	requests resources.List
}

// bareInformers times client-go's informers on nodes and pods, which keep shared labels and, of a pod, its node and requests.
func (b *bench) bareInformers(ctx context.Context) time.Duration {
	ctx, cancel := context.WithCancel(ctx)
	factory := informers.NewSharedInformerFactoryWithOptions(b.Kube, 0, informers.WithTransform(func(object any) (any, error) {
		o := object.(metav1.Object)
		kept := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Namespace: o.GetNamespace(), Name: o.GetName(), ResourceVersion: o.GetResourceVersion(), Labels: *share.Labels(o.GetLabels())}}
		switch o := object.(type) {
		case *corev1.Pod:
			return &compactPod{kept, o.Spec.NodeName, resources.OfPod(o)}, nil
		case *corev1.Node:
			return &kept, nil
		default: // It is compact already.
			return object, nil
		}
	}))
	defer factory.Shutdown()
	defer cancel()
	factory.Core().V1().Pods().Informer()
	factory.Core().V1().Nodes().Informer()
	began := time.Now()
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	return time.Since(began)
}

// timing takes one measurement.
type timing func() (time.Duration, error)

func timed(call func() error) timing {
	return func() (time.Duration, error) {
		began := time.Now()
		err := call()
		return time.Since(began), err
	}
}

// compare reports the medians of two timings, taken in turn.
func compare(what, against string, runs int, ours, baseline timing) error {
	var times [2][]time.Duration
	for range runs {
		for i, measure := range []timing{ours, baseline} {
			took, err := measure()
			if err != nil {
				return err
			}
			times[i] = append(times[i], took)
		}
	}
	a, b := percentile(times[0], 50), percentile(times[1], 50)
	report(what, "%d ms; %s %d ms; ratio %.2f", a.Milliseconds(), against, b.Milliseconds(), a.Seconds()/b.Seconds())
	return nil
}

func percentile(times []time.Duration, p int) time.Duration {
	slices.Sort(times)
	return times[len(times)*p/100]
}

func reportMemory(what string, server *harness.Process) error {
	process, err := procfs.NewProc(server.PID())
	if err != nil {
		return err
	}
	status, err := process.NewStatus()
	report(what, "%d MiB", status.VmHWM>>20)
	return err
}

func cpuSeconds(server *harness.Process) (float64, error) {
	process, err := procfs.NewProc(server.PID())
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.CPUTime(), err
}

// writes counts what the host's audit log has from Headroom.
func (b *bench) writes() error {
	text, err := os.ReadFile(filepath.Join(b.Dir, "audit.log"))
	if err != nil {
		return err
	}
	counts := map[string]int{}
	for line := range strings.Lines(string(text)) {
		var event auditv1.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			return err
		}
		// Reviews of callers store nothing.
		if ref := event.ObjectRef; !strings.HasSuffix(ref.Resource, "reviews") {
			counts[ref.Namespace+"/"+ref.Resource]++
		}
	}
	report("Writes to the host", "%s", fmt.Sprint(counts)[len("map"):])
	return nil
}
