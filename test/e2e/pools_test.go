package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const (
	cpuTotals = "{.status.requested.cpu} {.status.free.cpu} {.status.requested.pods}"
	poolSize  = "{.status.size.min}..{.status.size.max}"
)

// in returns the label that puts a node in a pool.
func in(pool string) string { return platform.EKSGroup + "=" + pool }

func TestFinishedPodsAreNotCounted(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node("n", in("jobs")), fixture.Pod(ns, "running", "n", "cpu=1", fixture.Phase(corev1.PodRunning)),
		fixture.Pod(ns, "failed", "n", "cpu=1", fixture.Phase(corev1.PodFailed)))
	for i := range 5 {
		create(t, fixture.Pod(ns, fmt.Sprint("done-", i), "n", "cpu=2", fixture.Phase(corev1.PodSucceeded)))
	}
	expect(t, "pool/jobs", cpuTotals, "1 3 1")
	patch(t, "pod/"+ns+"/running", `{"status":{"phase":"Succeeded"}}`, "status")
	expect(t, "pool/jobs", cpuTotals, "0 4 0")
}

// The scheduler is the oracle: it must refuse a pod a little larger than the free room, and bind one that fills it.
func TestRequestsAgreeWithTheScheduler(t *testing.T) {
	inits := func(containers ...corev1.Container) func(*corev1.Pod) {
		return func(p *corev1.Pod) { p.Spec.InitContainers = containers }
	}
	running := func(cpu, pending string) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			held := fixture.Resources("cpu=" + cpu)
			p.Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{
				{Name: "app", AllocatedResources: held, Resources: &corev1.ResourceRequirements{Requests: held}}}}
			if pending != "" {
				p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: pending}}
			}
		}
	}
	apply(t, "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: heavy}, handler: vm, overhead: {podFixed: {cpu: 250m}}}")
	for _, c := range []struct {
		name   string
		change func(*corev1.Pod)
		milli  int
	}{
		{"sidecar-first", inits(fixture.Sidecar("proxy", "cpu=200m"), fixture.Container("init", "cpu=600m")), 800},
		{"sidecar-last", inits(fixture.Container("init", "cpu=600m"), fixture.Sidecar("proxy", "cpu=200m")), 700},
		{"overhead", func(p *corev1.Pod) { p.Spec.RuntimeClassName = new("heavy") }, 750},
		{"pod-level", func(p *corev1.Pod) {
			p.Spec.Resources = &corev1.ResourceRequirements{Requests: fixture.Resources("cpu=1500m")}
		}, 1500},
		{"shrinking", running("900m", ""), 900},
		{"growth-deferred", running("300m", corev1.PodReasonDeferred), 500},
		{"growth-infeasible", running("300m", corev1.PodReasonInfeasible), 300},
	} {
		t.Run(c.name, func(t *testing.T) {
			ns := namespace(t)
			create(t, fixture.Node(c.name, in(c.name)), fixture.Pod(ns, "subject", c.name, "cpu=500m", c.change))
			expect(t, "pool/"+c.name, cpuTotals, fmt.Sprintf("%dm %dm 1", c.milli, 4000-c.milli))

			probe := func(name string, milli int) {
				create(t, fixture.Pod(ns, name, "", fmt.Sprintf("cpu=%dm", milli), func(p *corev1.Pod) { p.Spec.NodeSelector = fixture.Pairs(in(c.name)) }))
			}
			probe("too-large", 4001-c.milli)
			expect(t, "pod/"+ns+"/too-large", conditionOf("PodScheduled"), "False Unschedulable")
			probe("exact", 4000-c.milli)
			expect(t, "pod/"+ns+"/exact", "{.spec.nodeName}", c.name)
		})
	}
}

func TestPoolsAreNamedAsTheLabelSpellsThem(t *testing.T) {
	general := platform.KarpenterPool + "=general-purpose,karpenter.sh/capacity-type="
	create(t, fixture.Node("a", general+"spot"), fixture.Node("b", general+"on-demand", fixture.Cordoned),
		fixture.Node("c", in("Core_1"), fixture.NotReady), fixture.Node("d", "team=blue"))
	const counts = "{.status.nodes.total} {.status.nodes.ready} {.status.nodes.unschedulable} {.status.nodes.spot} {.status.free.cpu}"
	expect(t, "pool/general-purpose", counts, "2 2 1 1 4")
	expect(t, "pool/Core_1", counts, "1 0 0  0")
	expect(t, "pool/_unassigned", "{.status.nodes.total}", "1")
	mentions(t, kubectl(t, "get pool Core_1 -o wide"), "Core_1 0/1", "EKS")
}

func TestSizeFromClusterAutoscaler(t *testing.T) {
	const group = "eks-web-4ec4d1f0-7a2b-91c3-05de-6f708192a3b4"
	create(t, fixture.Node("n", in("web")))
	expect(t, "pool/web", poolSize+" "+conditionOf("SizeKnown"), ".. False NoAutoscaler")

	create(t, fixture.ConfigMap("cluster-autoscaler-status", "status",
		"nodeGroups:\n- name: "+group+"\n  health: {minSize: 0, maxSize: 9, cloudProviderTarget: 1}\n"))
	expect(t, "pool/web", poolSize+" {.status.size.target}", "0..9 1")

	const status = "configmap/kube-system/cluster-autoscaler-status"
	patch(t, status, `{"data":{"status":"{broken"}}`)
	expect(t, "pool/web", poolSize+" "+conditionOf("SizeKnown"), ".. False UnreadableStatus")
}

// define installs a custom resource that takes any content, until the test ends.
func define(t *testing.T, group, version, kind, scope string) {
	t.Helper()
	forgetAfterwards(t, group)
	apply(t, fixture.Definition(group, version, kind, scope))
	eventually(t, func() error {
		_, err := cluster.Kubectl(t.Context(), "", "get", kind+"."+group)
		return err
	})
}

func TestSizeFromProductsInstalledLater(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node("k", platform.KarpenterPool+"=burst"), fixture.Node("c", "", fixture.Annotated(
		platform.ClusterAPIOwnerKind+"=MachineSet,"+platform.ClusterAPIOwnerName+"=workers-x7k2p,"+platform.ClusterAPINamespace+"="+ns)))
	expect(t, "pool/burst", conditionOf("SizeKnown"), "False KarpenterPoolNotFound")
	expect(t, "pool/workers", poolSize, "..")

	define(t, "karpenter.sh", "v1", "NodePool", "Cluster")
	define(t, "cluster.x-k8s.io", "v1beta2", "MachineDeployment", "Namespaced")
	apply(t, `
{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: burst}, spec: {limits: {nodes: "12"}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: workers
  namespace: `+ns+`
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"
spec: {replicas: 2}`)
	expect(t, "pool/burst", poolSize, "0..12")
	expect(t, "pool/workers", poolSize+" {.status.size.target}", "1..5 2")

	mentions(t, kubectl(t, "get nodepools -o name"), "nodepool.karpenter.sh/burst")
	mentions(t, kubectl(t, "get pools -o name"), "nodepool.headroom.dev/burst")
}
