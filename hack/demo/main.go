// Command demo runs a control plane with Headroom and a simulated fleet until Ctrl-C.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/headroom-dev/headroom/internal/testing/harness"
)

const next = `
The cluster runs until Ctrl-C. In another terminal:

  export KUBECONFIG=%s PATH=%s:%s:$PATH

Look around:
  kubectl headroom
  kubectl get pools -o wide
  kubectl headroom why intent storefront -n shop
  kubectl headroom why node batch-1

Add the pod ranges that storefront lacks:
  kubectl apply -f artifacts/examples/range.yaml

Label a pool's nodes:
  kubectl apply -f artifacts/examples/pool.yaml
  kubectl get nodes -L team

Hold a one-minute sale, and watch the pool search grow to 3 nodes and shrink back:
  kubectl headroom scale search -n shop --min 9 --max 9 --for 1m
  kubectl headroom history search -n shop
  kubectl get pool search --watch
`

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	log.Print("Building (the first time takes 15 to 20 minutes on two cores)")
	binaries, err := harness.Build(ctx)
	if err != nil {
		return err
	}
	dir := filepath.Join(binaries.Root, "_output", "demo")
	release, err := claim(dir)
	if err != nil {
		return err
	}
	defer release()

	log.Print("Starting etcd, Kubernetes and Headroom on 127.0.0.1")
	cluster, err := harness.Start(ctx, binaries, dir)
	defer cluster.Stop()
	if err != nil {
		return err
	}
	if err := cluster.Grant(ctx, "node-ipam-controller", "pool-autoscaler", "cloud-node-lifecycle-controller", "simulated-provider"); err != nil {
		return err
	}
	if _, err := cluster.StartHeadroom(ctx, "--cluster-cidr="+clusterCIDR, "--controllers=*,nodeipam,autoscaler", "--allocate-node-cidrs",
		"--cloud-provider=simulated", "--scan-interval=2s", "--scale-down-unneeded-time=10s", "--scale-down-delay-after-add=10s"); err != nil {
		return err
	}
	metrics, err := cluster.StartMetrics(ctx, cpuUsage)
	if err != nil {
		return err
	}
	defer metrics.Close()
	if err := cluster.StartWorkers(); err != nil {
		return err
	}
	log.Print("Loading the fleet")
	if err := load(ctx, cluster); err != nil {
		return err
	}

	for _, command := range []string{"get nodepools", "get ipamallocations", "get ipamranges", "get scaleintents -A"} {
		table, err := cluster.Kubectl(ctx, "", strings.Fields(command)...)
		if err != nil {
			return err
		}
		fmt.Printf("\n$ kubectl %s\n%s", command, table)
	}
	fmt.Printf(next, cluster.Kubeconfig, filepath.Dir(binaries.Headroom), filepath.Dir(binaries.Kubernetes("kubectl")))
	<-ctx.Done()
	log.Print("\nStopping")
	return nil
}

// claim empties dir for this demo, unless another is using it. release removes it.
func claim(dir string) (release func(), err error) {
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, fmt.Errorf("another demo is using %s: stop it with Ctrl-C first", dir)
	}
	release = func() {
		if err := errors.Join(os.RemoveAll(dir), lock.Close()); err != nil {
			log.Print(err)
		}
	}
	return release, errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700))
}
