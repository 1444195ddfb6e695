package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const pluginRuns, snapshotRuns = 3, 7

// plugin runs kubectl-headroom, and remembers the most memory that a run took.
type plugin struct {
	path string
	env  []string
	peak uint64
}

func (b *bench) plugin(kubeconfig string) *plugin {
	return &plugin{path: filepath.Join(filepath.Dir(b.Headroom), "kubectl-headroom"), env: append(os.Environ(), "KUBECONFIG="+kubeconfig, "HOME="+b.Dir)}
}

// run samples the peak as the program runs. The one in its exit status would include this process's own.
func (p *plugin) run(ctx context.Context, args ...string) timing {
	return timed(func() error {
		var stdout, stderr bytes.Buffer
		command := exec.CommandContext(ctx, p.path, args...)
		command.Env, command.Stdout, command.Stderr = p.env, &stdout, &stderr
		if err := command.Start(); err != nil {
			return err
		}
		exited := make(chan error, 1)
		go func() { exited <- command.Wait() }()
		for tick := time.Tick(10 * time.Millisecond); ; {
			select {
			case <-tick:
				peak, _ := peakMemory(command.Process.Pid) // It fails once the program has exited.
				p.peak = max(p.peak, peak)
			case err := <-exited:
				if err != nil {
					return fmt.Errorf("%s: %w: %s", command, err, &stderr)
				}
				if args[0] != "snapshot" && !bytes.Contains(stdout.Bytes(), []byte("pool-")) {
					return fmt.Errorf("%s shows no pool: %s", command, &stdout)
				}
				return nil
			}
		}
	})
}

func (b *bench) local(ctx context.Context) error {
	p := b.plugin(b.Kubeconfig)
	if err := compare("The overview with no server", "a bare paged list", pluginRuns, p.run(ctx, "--local"), timed(func() error { return b.bareList(ctx) })); err != nil {
		return err
	}
	report("Its peak resident memory", "%d MiB", p.peak)
	return nil
}

// bareList reads and decodes all nodes and then all pods, as protobuf in pages of 500, and keeps nothing.
func (b *bench) bareList(ctx context.Context) error {
	config := rest.CopyConfig(b.Config)
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf
	core := kubernetes.NewForConfigOrDie(config).CoreV1()
	for _, list := range []func(metav1.ListOptions) (metav1.ListInterface, error){
		func(opts metav1.ListOptions) (metav1.ListInterface, error) { return core.Nodes().List(ctx, opts) },
		func(opts metav1.ListOptions) (metav1.ListInterface, error) { return core.Pods("").List(ctx, opts) },
	} {
		opts := metav1.ListOptions{Limit: 500}
		for more := true; more; {
			page, err := list(opts)
			if err != nil {
				return err
			}
			opts.Continue, more = page.GetContinue(), page.GetContinue() != ""
		}
	}
	return nil
}

func (b *bench) snapshot(ctx context.Context) error {
	dir, err := os.MkdirTemp(b.Dir, "snapshot-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, saver := filepath.Join(dir, "cluster.snapshot"), b.plugin(b.Kubeconfig)
	took, err := saver.run(ctx, "snapshot", file)()
	if err != nil {
		return err
	}
	saved, err := os.Stat(file)
	if err != nil {
		return err
	}
	report("Saving a snapshot", "%.1f s and %d MiB, for a file of %d KiB", took.Seconds(), saver.peak, saved.Size()>>10)

	if err := b.collectHostsGarbage(ctx); err != nil {
		return err
	}
	reader, times := b.plugin(os.DevNull), make([]time.Duration, snapshotRuns)
	for i := range times {
		times[i], err = reader.run(ctx, "--snapshot", file)()
		if err != nil {
			return err
		}
	}
	report("The overview from a snapshot", "%d ms, in %d MiB", percentile(times, 50).Milliseconds(), reader.peak)
	return nil
}
