package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

// direct reaches the replica on a port, without the aggregator.
func (b *bench) direct(port int) rest.Interface {
	config := b.Direct()
	config.Host = fmt.Sprint("https://127.0.0.1:", port)
	return versioned.NewForConfigOrDie(config).Discovery().RESTClient()
}

// failOver ends the leader in each way, and times until a replica that was standing by serves the pools itself.
// It stops the last leader too.
func (b *bench) failOver(ctx context.Context) error {
	defer b.stop()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		ports, err := harness.FreePorts(1)
		if err != nil {
			return err
		}
		next, err := b.SpawnReplica(ports[0], slices.Concat(everything, harness.OwnCertificate)...)
		if err != nil {
			return err
		}
		leader := b.server
		b.server = next
		defer leader.Kill()
		await := func(path string, holds func([]byte) bool) error {
			client := b.direct(ports[0])
			return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 5*time.Minute, true, func(ctx context.Context) (bool, error) {
				body, err := client.Get().AbsPath(path).MaxRetries(0).DoRaw(ctx)
				return err == nil && holds(body), nil
			})
		}
		if err := await("/readyz", func([]byte) bool { return true }); err != nil {
			return err
		}
		began := time.Now()
		leader.Signal(signal)
		// Only a leader that holds every object exports the pools' series.
		if err := await("/metrics", func(text []byte) bool { return bytes.Contains(text, []byte("\nheadroom_pool_nodes{")) }); err != nil {
			return err
		}
		report("Failover, leader "+signal.String(), "%.1f s", time.Since(began).Seconds())
		leader.Kill()
	}
	return nil
}
