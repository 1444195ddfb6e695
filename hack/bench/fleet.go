package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/testing/fakecloud"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

const (
	pools       = 50
	podsPerNode = 30
	replicas    = 75
	clusterCIDR = "--cluster-cidr=10.128.0.0/9"
	cloudConfig = "cloud.yaml"
)

// parallel calls do for each number below n.
func parallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

func nodeName(i int) string   { return fmt.Sprint("node-", i) }
func poolName(i int) string   { return fmt.Sprint("pool-", i%pools) }
func poolLabel(i int) string  { return platform.EKSGroup + "=" + poolName(i) }
func zoneOf(i int) string     { return fmt.Sprint("zone-", i/pools%3) }
func podName(n int) string    { return fmt.Sprint("pod-", n) }
func instanceID(i int) string { return fakecloud.ID(poolName(i), nodeName(i)) }

func newNode(i int, changes ...func(*corev1.Node)) *corev1.Node {
	labels := fmt.Sprintf("%s,%s=%s,%s=m6i.2xlarge,eks.amazonaws.com/capacityType=ON_DEMAND", poolLabel(i), corev1.LabelTopologyZone, zoneOf(i), corev1.LabelInstanceTypeStable)
	return fixture.Node(nodeName(i), labels, append(changes, fixture.Allocatable("cpu=8,memory=32Gi"))...)
}

// newDeployment returns one of a pool's workloads. A quarter spread over zones.
func newDeployment(i int) *appsv1.Deployment {
	d := fixture.Deployment(fmt.Sprint("team-", i%pools), fmt.Sprint("app-", i), replicas, "cpu=100m,memory=256Mi", poolLabel(i))
	d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, fixture.Container("proxy", "cpu=50m,memory=64Mi"))
	if i/pools%4 == 0 {
		fixture.SpreadOver(corev1.LabelTopologyZone)(d)
	}
	return d
}

func newReplicaSet(d *appsv1.Deployment) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name + "-1"}, Spec: appsv1.ReplicaSetSpec{Selector: d.Spec.Selector, Template: d.Spec.Template}}
}

// nodeOf returns the node of the fleet's nth pod, which is in its workload's pool.
func (b *bench) nodeOf(n int) int {
	i := n / replicas
	return i%pools + pools*((i/pools*replicas+n%replicas)%(b.nodes/pools))
}

// load creates the fleet. No controller runs, so the pods are made here, already bound.
func (b *bench) load(ctx context.Context) error {
	workloads := b.nodes * podsPerNode / replicas
	for _, step := range []struct {
		count int
		make  func(i int) []harness.Object
	}{
		{pools, func(i int) []harness.Object {
			return []harness.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("team-", i)}}}
		}},
		{b.nodes, func(i int) []harness.Object {
			node := newNode(i, fixture.PodCIDRs(fmt.Sprintf("10.%d.%d.0/24", 128+i/256, i%256)))
			node.Spec.ProviderID = instanceID(i)
			return []harness.Object{node}
		}},
		{workloads, func(i int) []harness.Object {
			d := newDeployment(i)
			return []harness.Object{d, newReplicaSet(d), fixture.HPA(d.Namespace, d.Name, "Deployment/"+d.Name, replicas, 2*replicas)}
		}},
	} {
		if err := parallel(ctx, step.count, func(ctx context.Context, i int) error { return b.Create(ctx, step.make(i)...) }); err != nil {
			return err
		}
	}
	return parallel(ctx, workloads*replicas, func(ctx context.Context, n int) error {
		pod := fixture.Replica(newDeployment(n/replicas), podName(n), nodeName(b.nodeOf(n)))
		_, err := b.Kube.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
}

// serveCloud runs a provider in which each pool is a group that may double.
func (b *bench) serveCloud() (stop func(), _ error) {
	groups := make([]*fakecloud.Group, pools)
	for i := range groups {
		groups[i] = &fakecloud.Group{ID: poolName(i), Template: newNode(i)}
	}
	for i := range b.nodes {
		g := groups[i%pools]
		g.Instances, g.Target, g.Max = append(g.Instances, fakecloud.Instance{ID: instanceID(i)}), g.Target+1, g.Max+2
	}
	cloud, stop, err := fakecloud.Serve(b.Dir, groups...)
	if err != nil {
		return nil, err
	}
	return stop, os.WriteFile(filepath.Join(b.Dir, cloudConfig), []byte(cloud.Config+"clusterID: bench\n"), 0o600)
}

// loadCustom creates a custom resource with count objects of about 1.4 KB.
func (b *bench) loadCustom(ctx context.Context, kind string, count int) error {
	if _, err := b.Kubectl(ctx, fixture.Definition("example.com", "v1", kind, "Cluster"), "apply", "-f", "-"); err != nil {
		return err
	}
	return parallel(ctx, count, func(ctx context.Context, i int) error {
		status := map[string]any{}
		for field := range 12 {
			status[fmt.Sprint("field", field)] = strings.Repeat("x", 48)
		}
		object := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "example.com/v1", "kind": kind, "metadata": map[string]any{"name": nodeName(i)}, "status": status}}
		// The definition takes a moment to be served.
		return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			return b.Create(ctx, object) == nil, nil
		})
	})
}
