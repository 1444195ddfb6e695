// Command bench loads a fleet into a real control plane, and measures Headroom beside its baselines. It needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// auditPolicy has the host log every write that Headroom sends.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Metadata, users: ["system:serviceaccount:headroom-system:headroom"], verbs: [create, update, patch, delete, deletecollection]}
`

var auditFlags = []string{"--audit-policy-file=audit.yaml", "--audit-log-path=audit.log"}

var (
	again   = flag.Bool("again", false, "keep the fleet loaded; each line of input rebuilds both programs and measures again, all or just those that it names")
	only    = flag.String("only", "", "the measurements to take, with commas between: "+strings.Join(measurementNames(), ", "))
	runs    = flag.Int("runs", 4, "how often to measure with 500 watchers")
	earlier = flag.String("earlier", "", "the server of an earlier release, for the measurement of that name")
	profile = flag.String("profile", "", "write Headroom's CPU profile with 500 watchers to this file")
)

// bench is a control plane to measure in.
type bench struct {
	*harness.Cluster
	nodes int
	// server is the Headroom that runs now, or nil.
	server *harness.Process
	// noWatchList says how the host runs now.
	noWatchList bool
	// plainPeak is Headroom's peak memory, in MiB, before the fleet had volumes. It is 0 until it has.
	plainPeak uint64
}

func main() {
	nodes := flag.Int("nodes", 500, "the number of nodes; each has 30 pods")
	ipam := flag.Bool("ipam", false, "time joining nodes under each allocator, and nothing else")
	poolSets := flag.Int("poolsets", 0, "measure this many PoolSets over as many pools as there are nodes, and nothing else")
	flag.Parse()
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	_, err := pick(*only)
	switch {
	case err != nil:
	case *poolSets > 0:
		err = measurePoolSets(ctx, *poolSets, *nodes)
	case *ipam:
		err = compareAllocators(ctx, *nodes)
	default:
		err = withBench(ctx, *nodes, (*bench).measure)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func withBench(ctx context.Context, nodes int, run func(*bench, context.Context) error) error {
	binaries, err := harness.Build(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "headroom-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "audit.yaml"), []byte(auditPolicy), 0o600); err != nil {
		return err
	}
	cluster, err := harness.Start(ctx, binaries, dir, auditFlags...)
	defer cluster.Stop()
	if err == nil {
		err = cluster.Grant(ctx, "node-ipam-controller", "pod-binding-controller", "pool-autoscaler", "cloud-node-lifecycle-controller", "simulated-provider",
			"cloud-node-controller", "service-lb-controller", "node-route-controller")
	}
	if err != nil {
		return err
	}
	return run(&bench{Cluster: cluster, nodes: nodes}, ctx)
}

func report(what, format string, args ...any) {
	fmt.Printf("| %s | %s |\n", what, fmt.Sprintf(format, args...))
}
