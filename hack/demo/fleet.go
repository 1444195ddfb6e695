package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// clusterCIDR has 16 blocks, and the fleet has 13 nodes.
const clusterCIDR = "10.244.0.0/20"

// pools are Cluster Autoscaler's, going by its status ConfigMap.
var pools = []struct {
	name, instanceType, capacityType, allocatable string
	nodes, min, max                               int
}{
	{"system", "m6i.large", "ON_DEMAND", "cpu=1930m,memory=7Gi,pods=29", 2, 2, 3},
	{"web", "m6i.xlarge", "ON_DEMAND", "cpu=3920m,memory=14Gi,pods=58", 5, 3, 52},
	{"batch", "c6i.2xlarge", "SPOT", "cpu=7910m,memory=14Gi,pods=58", 3, 0, 20},
	{"gpu", "g5.2xlarge", "ON_DEMAND", "cpu=7910m,memory=30Gi,pods=58,nvidia.com/gpu=1", 2, 0, 4},
}

// autoscaled is the pool that Headroom grows and shrinks itself. It starts with one node.
var autoscaled = &v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "search"}, Spec: v1alpha1.NodePoolSpec{
	MinSize: new(int32(1)), MaxSize: new(int32(4)), Labels: map[string]string{"tier": "search"},
	Template: &v1alpha1.NodeTemplate{
		Labels:      map[string]string{platform.EKSGroup: "search", "eks.amazonaws.com/capacityType": "ON_DEMAND"},
		Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("3920m"), corev1.ResourceMemory: resource.MustParse("14Gi")},
	},
}}

// A workload with a max has an autoscaler, whose min is its replicas.
var workloads = []struct {
	namespace, name, pool, requests string
	replicas, max                   int32
}{
	{"kube-system", "coredns", "system", "cpu=100m,memory=70Mi", 2, 0},
	{"shop", "storefront", "web", "cpu=900m,memory=2Gi", 12, 50},
	{"shop", "checkout", "web", "cpu=900m,memory=1536Mi", 7, 12},
	{"shop", "search", "search", "cpu=1,memory=2Gi", 2, 3},
	{"batch", "render", "batch", "cpu=2,memory=3Gi", 5, 0},
	{"ml", "inference", "gpu", "cpu=4,memory=16Gi,nvidia.com/gpu=1", 1, 4},
}

// cpuUsage is each workload's steady load: three quarters of what its first replicas request.
// That is near enough to an HPA's default target of 80% that none is added or removed.
func cpuUsage(namespace, deployment string) resource.Quantity {
	for _, w := range workloads {
		if w.namespace == namespace && w.name == deployment {
			request := fixture.Resources(w.requests)[corev1.ResourceCPU]
			return *resource.NewMilliQuantity(request.MilliValue()*int64(w.replicas)*3/4, resource.DecimalSI)
		}
	}
	return resource.Quantity{}
}

func nodes() []harness.Object {
	var objects []harness.Object
	status := "autoscalerStatus: Running\nnodeGroups:\n"
	for _, pool := range pools {
		status += fmt.Sprintf("- name: eks-%s-4ec4d1f0-7a2b-91c3-05de-6f708192a3b4\n  health: {minSize: %d, maxSize: %d, cloudProviderTarget: %d}\n",
			pool.name, pool.min, pool.max, pool.nodes)
		for i := range pool.nodes {
			labels := fmt.Sprintf("%s=%s,eks.amazonaws.com/capacityType=%s,%s=%s,%s=eu-west-1%c", platform.EKSGroup, pool.name,
				pool.capacityType, corev1.LabelInstanceTypeStable, pool.instanceType, corev1.LabelTopologyZone, 'a'+i%3)
			objects = append(objects, fixture.Node(fmt.Sprintf("%s-%d", pool.name, i+1), labels, fixture.Simulated,
				fixture.Allocatable(pool.allocatable), func(n *corev1.Node) { n.Status.NodeInfo.KubeletVersion = "v1.37.2" }))
		}
	}
	return append(objects, fixture.ConfigMap("cluster-autoscaler-status", "status", status))
}

func nodeCount() int64 {
	count := int64(*autoscaled.Spec.MinSize)
	for _, pool := range pools {
		count += int64(pool.nodes)
	}
	return count
}

func apps() (objects []harness.Object, pods int64) {
	for _, name := range []string{"shop", "batch", "ml"} {
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for _, w := range workloads {
		objects = append(objects, fixture.Deployment(w.namespace, w.name, w.replicas, w.requests, platform.EKSGroup+"="+w.pool))
		pods += int64(w.replicas)
	}
	agent := fixture.Deployment("kube-system", "log-agent", 0, "cpu=100m,memory=128Mi", "")
	pods += nodeCount()
	return append(objects, &appsv1.DaemonSet{
		ObjectMeta: agent.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: agent.Spec.Selector, Template: agent.Spec.Template},
	}), pods
}

func autoscalers() []harness.Object {
	var objects []harness.Object
	for _, w := range workloads {
		if w.max > 0 {
			objects = append(objects, fixture.HPA(w.namespace, w.name, "Deployment/"+w.name, w.replicas, w.max))
		}
	}
	return objects
}

// load creates the fleet. Pods come only once every node has a range to give them addresses from, and HPAs once there are pods to measure.
func load(ctx context.Context, cluster *harness.Cluster) error {
	client := cluster.Client.HeadroomV1alpha1()
	settle := func(objects []harness.Object, done func(allocated int, addresses int64) bool) error {
		if err := cluster.Create(ctx, objects...); err != nil {
			return err
		}
		return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
			list, err := client.IPAMAllocations().List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Allocated"})
			if err != nil {
				return false, err
			}
			var addresses int64
			for _, allocation := range list.Items {
				addresses += *allocation.Status.Families[0].Used
			}
			return done(len(list.Items), addresses), nil
		})
	}
	if _, err := client.NodePools().Create(ctx, autoscaled, metav1.CreateOptions{}); err != nil {
		return err
	}
	if err := settle(nodes(), func(allocated int, _ int64) bool { return int64(allocated) == nodeCount() }); err != nil {
		return fmt.Errorf("waiting for nodes to get pod ranges: %w", err)
	}
	objects, pods := apps()
	if err := settle(objects, func(_ int, addresses int64) bool { return addresses == pods }); err != nil {
		return fmt.Errorf("waiting for pods to start: %w", err)
	}
	hpas := autoscalers()
	if err := cluster.Create(ctx, hpas...); err != nil {
		return err
	}
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		list, err := client.ScaleIntents("").List(ctx, metav1.ListOptions{})
		return err == nil && len(list.Items) == len(hpas) && !slices.ContainsFunc(list.Items, func(intent v1alpha1.ScaleIntent) bool {
			return intent.Status.Fit == nil || !meta.IsStatusConditionTrue(intent.Status.Conditions, v1alpha1.ConditionScalingActive)
		}), err
	})
	if err != nil {
		return fmt.Errorf("waiting for the HPAs to read their metrics: %w", err)
	}
	return nil
}
