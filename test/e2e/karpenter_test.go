package e2e

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// karpenterPool describes a NodePool. spec and template are further fields.
func karpenterPool(name, spec, template string) string {
	return fmt.Sprintf(`---
{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: {%s, disruption: {consolidateAfter: Never},
  template: {spec: {nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}, %s}}}}
`, name, spec, template)
}

// useKarpenter runs the real Karpenter until the test ends, with a stand-in for the kubelets of its nodes.
func useKarpenter(t *testing.T, pools string) *harness.Process {
	t.Helper()
	dir, err := cluster.BuildKarpenter(t.Context())
	check(t, err)
	crds := filepath.Join(dir, "crds")
	forgetAfterwards(t, "karpenter.sh")
	kubectl(t, "create -f", crds)
	t.Cleanup(func() { kubectl(t, "delete -f", crds) })
	kubectl(t, "wait --for=condition=Established -f", crds)
	apply(t, "{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}\n"+pools)

	process, err := cluster.StartKarpenter(dir)
	check(t, err)
	var kubelets sync.WaitGroup
	kubelets.Go(func() { wait.UntilWithContext(t.Context(), readyKarpentersNodes, 100*time.Millisecond) })
	t.Cleanup(func() {
		process.Kill()
		kubelets.Wait()
		objects := strings.Fields(kubectl(t, "get nodeclaims,nodes -o name -l "+platform.KarpenterPool))
		if len(objects) > 0 {
			kubectl(t, `patch --type=merge -p {"metadata":{"finalizers":null}}`, objects...)
			kubectl(t, "delete --ignore-not-found", objects...)
		}
	})
	return process
}

// readyKarpentersNodes reports each new node ready, with the capacity of a c-4x, which the kwok provider leaves at what its pods ask for.
func readyKarpentersNodes(ctx context.Context) {
	nodes, err := cluster.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: platform.KarpenterPool + ",!karpenter.sh/initialized"})
	for i := 0; err == nil && i < len(nodes.Items); i++ {
		const status = `{"status":{"capacity":{"cpu":"4","memory":"8Gi","pods":"64"},"conditions":[{"type":"Ready","status":"True"}]}}`
		// After a failure the next round tries again.
		_, err = cluster.Kube.CoreV1().Nodes().Patch(ctx, nodes.Items[i].Name, types.MergePatchType, []byte(status), metav1.PatchOptions{}, "status")
	}
}

// expectKarpentersNodes waits until each pool has so many nodes, all in service.
func expectKarpentersNodes(t *testing.T, want map[string]int) {
	t.Helper()
	eventually(t, func() error {
		nodes, err := cluster.Kube.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: platform.KarpenterPool})
		if err != nil {
			return err
		}
		got := map[string]int{}
		for _, node := range nodes.Items {
			got[node.Labels[platform.KarpenterPool]]++
			if node.Labels["karpenter.sh/initialized"] == "" {
				return fmt.Errorf("node %s is not initialized", node.Name)
			}
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the pools have the nodes %v, want %v", got, want)
		}
		return nil
	})
}

// expectLog waits until a process logs a phrase past some offset.
func expectLog(t *testing.T, process *harness.Process, offset int, phrase string) {
	t.Helper()
	eventually(t, func() error {
		if !strings.Contains(process.Log()[offset:], phrase) {
			return fmt.Errorf("%s does not say %q", process.LogFile, phrase)
		}
		return nil
	})
}

// Each step has Headroom predict while Karpenter is held still, and then lets Karpenter act.
func TestPredictionsAgreeWithKarpenter(t *testing.T) {
	// A c-4x has 4 CPUs, and holds two of these pods. They select a label that the pools leave to them.
	const requirements = `requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c-4x-amd64-linux]},
    {key: topology.kubernetes.io/zone, operator: In, values: [test-zone-a, test-zone-b]}, {key: team, operator: In, values: [blue, red]}]`
	ns := namespace(t)
	karpenter := useKarpenter(t, karpenterPool("cheap", "weight: 10, limits: {cpu: 12}", requirements)+
		karpenterPool("spare", "limits: {cpu: 9}", requirements)+
		karpenterPool("gpu", "weight: 99", "taints: [{key: gpu, effect: NoSchedule}], requirements: [{key: team, operator: Exists}]"))
	web, intent := "deployment/"+ns+"/web", "intent/"+ns+"/web"
	create(t, fixture.Deployment(ns, "web", 2, "cpu=1950m", "team=blue"))
	expect(t, web, "{.status.readyReplicas}", "2")
	expectKarpentersNodes(t, map[string]int{"cheap": 1})

	karpenter.Signal(syscall.SIGSTOP)
	// This one is for the other team, in the zone that has no node.
	zone := map[string]string{"test-zone-a": "test-zone-b", "test-zone-b": "test-zone-a"}[kubectl(t,
		`get nodes -l `+platform.KarpenterPool+` -o jsonpath={.items[0].metadata.labels.topology\.kubernetes\.io/zone}`)]
	create(t, fixture.Deployment(ns, "red", 2, "cpu=1950m", "team=red,"+corev1.LabelTopologyZone+"="+zone))
	expect(t, "pool/cheap", "{.status.additions[*].zone} {.status.additions[*].instanceType} {.status.additions[*].nodes}", zone+" c-4x-amd64-linux 1")
	karpenter.Signal(syscall.SIGCONT)
	expect(t, "deployment/"+ns+"/red", "{.status.readyReplicas}", "2")
	expectKarpentersNodes(t, map[string]int{"cheap": 2})

	// The limits leave one node in the pool with the higher weight, and two in the other. The empty pool's taint keeps it out.
	karpenter.Signal(syscall.SIGSTOP)
	create(t, fixture.HPA(ns, "web", "Deployment/web", 1, 11))
	expect(t, intent, fit, "2 8 DoesNotFit PoolMaxSize")
	mentions(t, read(t, intent, messageOf("MaxReplicasFit")), "pool cheap stops at its limit of 12 cpu", "pool spare stops at its limit of 9 cpu")
	patch(t, web, `{"spec":{"replicas":11}}`)
	const plan = "{.status.scaleUp.nodesNeeded} {.status.scaleUp.unplaceablePods}"
	expect(t, "pool/cheap", plan, "1 3")
	expect(t, "pool/spare", plan, "2 3")
	expect(t, "pool/gpu", plan, "0 3")
	karpenter.Signal(syscall.SIGCONT)
	expect(t, web, "{.status.readyReplicas}", "8")
	expectKarpentersNodes(t, map[string]int{"cheap": 3, "spare": 2})
	// Karpenter must try the other three once more with all five nodes there, and refuse them.
	expectLog(t, karpenter, len(karpenter.Log()), "exceed limits for nodepool")
	equal(t, "Karpenter's claims", len(strings.Fields(kubectl(t, "get nodeclaims -o name"))), 5)
	expect(t, "pool/spare", plan+" {.status.limits[0].used}", "0 3 8")

	// Of the empty nodes, those go that neither an annotation nor their pool's rules keep.
	karpenter.Signal(syscall.SIGSTOP)
	patch(t, web, `{"spec":{"replicas":0}}`)
	kept := kubectl(t, "get nodes -l team=blue,"+platform.KarpenterPool+"=cheap -o jsonpath={.items[0].metadata.name}")
	kubectl(t, "annotate node "+kept+" karpenter.sh/do-not-disrupt=true")
	kubectl(t, `patch nodepools.karpenter.sh cheap --type=merge -p {"spec":{"disruption":{"consolidationPolicy":"WhenEmpty","consolidateAfter":"0s"}}}`)
	expect(t, "pool/cheap", "{.status.requested.pods} {.status.scaleDown.removableNodes}", "2 1")
	expect(t, "pool/spare", "{.status.requested.pods} {.status.scaleDown.removableNodes}", "0 0")
	mentions(t, kubectl(t, "headroom why node "+kept), "cannot be removed", "DoNotDisrupt")
	karpenter.Signal(syscall.SIGCONT)
	expectLog(t, karpenter, 0, "disrupting node")
	expectKarpentersNodes(t, map[string]int{"cheap": 2, "spare": 2})
	equal(t, "the annotated node's deletion", read(t, "node/"+kept, "{.metadata.deletionTimestamp}"), "")
}
