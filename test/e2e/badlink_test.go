package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// impatientLifecycle turns Kubernetes' node lifecycle controller on, and has it give up on a node within seconds.
var impatientLifecycle = []string{"--controllers=*", "--node-monitor-period=250ms", "--node-monitor-grace-period=4s"}

const (
	readyStatus = `{.status.conditions[?(@.type=="Ready")].status}`
	heldReady   = "True AutonomousNodeUnreachable"
)

func nodeLease(node string) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: node},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &node, LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NowMicro())},
	}
}

// sendHeartbeats renews a node's Lease until cut is called or the test ends. As a kubelet, it also keeps the node's status ready.
func sendHeartbeats(t *testing.T, node string, asKubelet bool) (cut func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	// A beat that fails is made up for by the next.
	running.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			ctx := context.WithoutCancel(ctx)
			renewal := fmt.Sprintf(`{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
			_, _ = cluster.Kube.CoordinationV1().Leases(corev1.NamespaceNodeLease).Patch(ctx, node, types.MergePatchType, []byte(renewal), metav1.PatchOptions{})
			if asKubelet {
				_, _ = cluster.Kube.CoreV1().Nodes().PatchStatus(ctx, node, []byte(`{"status":{"conditions":[{"type":"Ready","status":"True","reason":"KubeletReady"}]}}`))
			}
		}, 250*time.Millisecond)
	})
	cut = func() { cancel(); running.Wait() }
	t.Cleanup(cut)
	return cut
}

// requestUninstall has the controllers undo their work until callOff is called, and waits until the leader's report passes a check.
func requestUninstall(t *testing.T, report func(left string) error) (callOff func()) {
	t.Helper()
	request := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "headroom-system", Name: "headroom-uninstall"}}
	create(t, request)
	eventually(t, func() error { return report(read(t, "configmap/headroom-system/headroom-uninstall", "{.data}")) })
	return func() { remove(t, request) }
}

func TestPodsStayInServiceWhileTheirLinkIsDown(t *testing.T) {
	check(t, cluster.Grant(t.Context(), "node-life-cycle-controller"))
	useFlags(t, "--controllers=*,nodelifecycle")
	ns := namespace(t)
	mentions(t, apply(t, poolYAML("site", "{autonomy: true}")), "keeps pods ready, but stops no eviction")
	create(t, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "web"},
		Spec:       corev1.ServiceSpec{Selector: fixture.Pairs("app=web"), Ports: []corev1.ServicePort{{Port: 80}}},
	})
	var address int
	run := func(name, node string, ready corev1.ConditionStatus) {
		address++
		pod := fixture.Pod(ns, name, node, "", fixture.Addresses(fmt.Sprint("10.244.0.", address)))
		pod.Labels, pod.Status.Conditions = fixture.Pairs("app=web"), []corev1.PodCondition{{Type: corev1.ContainersReady, Status: ready}, {Type: corev1.PodReady, Status: ready}}
		create(t, pod)
	}
	const duration = "node.openyurt.io/autonomy-duration"
	for node, annotation := range map[string]string{"binding": "apps.openyurt.io/binding=true", "beta": "node.beta.openyurt.io/autonomy=true", "timed": duration + "=1h", "plain": ""} {
		create(t, fixture.Node(node, "", fixture.Annotated(annotation)))
		run(node, node, corev1.ConditionTrue)
	}
	create(t, fixture.Node("pooled", in("site")))
	run("pooled", "pooled", corev1.ConditionTrue)
	run("failing", "pooled", corev1.ConditionFalse)
	expectServing := func(want string) {
		t.Helper()
		eventually(t, func() error {
			got := strings.Fields(kubectl(t, "get endpointslices -n "+ns, "-o", "jsonpath={.items[*].endpoints[?(@.conditions.ready==true)].targetRef.name}"))
			if slices.Sort(got); strings.Join(got, " ") != want {
				return fmt.Errorf("the Service has the ready pods %q, want %q", got, want)
			}
			return nil
		})
	}
	expectReady := func(want string, pods ...string) {
		t.Helper()
		for _, pod := range pods {
			expect(t, "pod/"+ns+"/"+pod, conditionOf("Ready"), want)
		}
	}
	expectServing("beta binding plain pooled timed")

	// No node sends a heartbeat.
	useControllerManager(t, impatientLifecycle...)
	expectReady(heldReady, "binding", "beta", "timed", "pooled")
	expectReady("False ", "plain", "failing")
	expectServing("beta binding pooled timed")

	// Kubernetes marks the pods again when its controller restarts, which the patch stands for.
	kubectl(t, "patch pod beta --subresource=status -n "+ns, "-p", `{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`)
	expectReady(heldReady, "beta")

	callOff := requestUninstall(t, func(left string) error { return lacks(left, `{"left":""}`) })
	expectReady("False ", "binding", "beta", "timed", "pooled")
	callOff()
	expectReady(heldReady, "binding", "beta", "timed", "pooled")

	// Autonomy ends: by its key, by its pool, and by its time running out with nothing else to prompt a look.
	silent, err := time.Parse(time.RFC3339, read(t, "node/timed", `{.status.conditions[?(@.type=="Ready")].lastTransitionTime}`))
	check(t, err)
	kubectl(t, fmt.Sprintf("annotate --overwrite node timed %s=%s", duration, time.Since(silent)+3*time.Second))
	kubectl(t, "annotate node binding apps.openyurt.io/binding-")
	patch(t, "pool/site", `{"spec":{"autonomy":false}}`)
	expectReady("False ", "binding", "pooled", "timed")
	expectServing("beta")

	// With the controller off, an uninstall still names what it left.
	switchFlags(t, nil)
	requestUninstall(t, func(left string) error { return lacks(left, "pods/"+ns+"/beta (turn node-life-cycle-controller on)") })()

	// The link comes back. No kubelet is here to make up for a late heartbeat, so Kubernetes' controller is stopped first.
	cluster.ControllerManager.Kill()
	patch(t, "node/beta", `{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`, "status")
	switchFlags(t, []string{"--controllers=*,nodelifecycle"})
	expectReady("True ", "beta")
}

func TestNodeWithADelegatedHeartbeatTakesNoNewPods(t *testing.T) {
	check(t, cluster.Grant(t.Context(), "delegate-lease-controller"))
	useFlags(t, "--controllers=*,delegatelease")
	ns := namespace(t)
	const lease, taint = "lease/kube-node-lease/far", `{.spec.taints[?(@.key=="node.openyurt.io/unschedulable")].effect}`
	const mark, unmark = `{"metadata":{"annotations":{"openyurt.io/delegate-heartbeat":"true"}}}`, `{"metadata":{"annotations":null}}`
	create(t, fixture.Node("far", in("far"), fixture.Simulated), nodeLease("far"))
	useControllerManager(t, impatientLifecycle...)
	expect(t, "node/far", readyStatus, "Unknown")

	// A peer takes over, after Kubernetes has given up on the node.
	patch(t, lease, mark)
	cut := sendHeartbeats(t, "far", false)
	expect(t, "node/far", conditionOf("Ready")+" {.spec.taints[*].key}", "True NodeDelegateLease node.openyurt.io/unschedulable")
	expectEvent(t, "default", "Warning HeartbeatDelegated")
	create(t, fixture.Pod(ns, "new", "", "", func(pod *corev1.Pod) { pod.Spec.NodeSelector = fixture.Pairs(in("far")) }))
	expect(t, "pod/"+ns+"/new", conditionOf("PodScheduled"), "False Unschedulable")

	cut()
	sendHeartbeats(t, "far", true)

	// The node's own link comes back while Headroom is down, so nothing that it remembered can help.
	restart(t, func() { patch(t, lease, unmark) })
	expect(t, "node/far", taint+`{.metadata.annotations.headroom\.dev/heartbeat-delegated}`, "")
	expect(t, "pod/"+ns+"/new", "{.spec.nodeName}", "far")

	patch(t, lease, mark)
	expect(t, "node/far", taint, "NoSchedule")
	kubectl(t, "taint node far node.openyurt.io/unschedulable-")
	expect(t, "node/far", taint, "NoSchedule")
	requestUninstall(t, func(left string) error { return lacks(left, `{"left":""}`) })
	expect(t, "node/far", taint, "")
}
