// Package e2e tests Headroom through the aggregator of a real control plane.
//
// The tests of one process share a cluster and run one at a time. Each removes its own nodes,
// and one that needs other flags restarts Headroom. hack/test-api.sh deals them out to several processes.
package e2e

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/testing/harness"
	headroomclient "github.com/headroom-dev/headroom/pkg/generated/clientset/versioned/typed/headroom/v1alpha1"
)

var (
	cluster *harness.Cluster
	api     headroomclient.HeadroomV1alpha1Interface
	// server is the Headroom that runs now, with the flags serverFlags.
	server      *harness.Process
	serverFlags []string
	// logsOfHostRestarts holds what Headroom logged while the host started, and for a moment knew no roles.
	logsOfHostRestarts []string
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard()) // The clients' complaints about restarts are expected.
	dir, err := os.MkdirTemp("", "headroom-e2e-")
	if err == nil {
		err = run(m, dir)
	}
	if err != nil {
		log.Fatalf("%v; the logs are in %s", err, dir)
	}
	os.RemoveAll(dir)
}

func run(m *testing.M, dir string) error {
	ctx := context.Background()
	binaries, err := harness.Build(ctx)
	if err != nil {
		return err
	}
	cluster, err = harness.Start(ctx, binaries, dir)
	defer cluster.Stop()
	if err != nil {
		return err
	}
	api = cluster.Client.HeadroomV1alpha1()
	if server, err = cluster.StartHeadroom(ctx); err != nil {
		return err
	}
	if err := cluster.StartWorkers(); err != nil {
		return err
	}
	// The host keeps the last OpenAPI document that it got, but backs off for a minute if it asks during a restart.
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		document, err := cluster.Kubectl(ctx, "", "get", "--raw", "/openapi/v2")
		return strings.Contains(document, "NodePoolStatus"), err
	}); err != nil {
		return fmt.Errorf("waiting for Headroom's OpenAPI: %w", err)
	}
	if m.Run() != 0 {
		return fmt.Errorf("tests failed")
	}
	// Headroom has run with only the shipped RBAC.
	logged := server.Log()
	for _, excused := range logsOfHostRestarts {
		logged = strings.Replace(logged, excused, "", 1)
	}
	for line := range strings.Lines(logged) {
		if strings.Contains(line, `cannot `) && strings.Contains(line, `User \"system:serviceaccount:headroom-system:headroom\"`) {
			return fmt.Errorf("the shipped RBAC is not enough: %s", line)
		}
	}
	return nil
}

// useFlags runs Headroom with these flags until the test ends.
func useFlags(t *testing.T, flags ...string) {
	t.Helper()
	before := serverFlags
	t.Cleanup(func() { switchFlags(t, before) })
	switchFlags(t, flags)
}

func switchFlags(t *testing.T, flags []string) {
	t.Helper()
	if !slices.Equal(flags, serverFlags) {
		serverFlags = flags
		restart(t, func() {})
	}
}

// restart kills Headroom as kill -9 does, calls meanwhile, and starts it again.
func restart(t *testing.T, meanwhile func()) {
	t.Helper()
	server.Kill()
	defer func() {
		var err error
		server, err = cluster.StartHeadroom(context.Background(), serverFlags...)
		check(t, err)
	}()
	meanwhile()
}

// useControllerManager runs kube-controller-manager with these flags until the test ends.
func useControllerManager(t *testing.T, flags ...string) {
	t.Helper()
	t.Cleanup(func() { check(t, cluster.StartControllerManager()) })
	check(t, cluster.StartControllerManager(flags...))
}

// freshCollector restarts the garbage collector, whose watches back off for up to a minute after Headroom's restarts.
func freshCollector(t *testing.T) {
	t.Helper()
	check(t, cluster.StartControllerManager())
}
