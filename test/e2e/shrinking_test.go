package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-dev/headroom/internal/testing/fakecloud"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// idleNode makes a pool whose node web-1 could go, by moving the one pod of the Deployment web to a node of another pool.
func idleNode(t *testing.T) (ns string, cloud *fakecloud.Cloud) {
	t.Helper()
	ns, cloud = namespace(t), fakecloud.Start(t, &fakecloud.Group{ID: "web", Max: 9, Target: 1})
	arrive(t, cloud, "web")
	create(t, fixture.Deployment(ns, "web", 1, "cpu=1", ""))
	expect(t, "deployment/"+ns+"/web", "{.status.readyReplicas}", "1")
	create(t, fixture.Node("other", in("other"), fixture.Simulated), fixture.Pod(ns, "anchor", "other", "cpu=2100m"))
	expectVerdicts(t, "web", "web-1:removable")
	return ns, cloud
}

// once runs do just before Headroom's first request that matches.
func once(t *testing.T, matches func(*http.Request) bool, do func()) (flag string) {
	t.Helper()
	var first sync.Once
	return throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if matches(r) {
			first.Do(do)
		}
		host.ServeHTTP(w, r)
	})
}

func evicts(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/eviction") }

// expectSpared waits for a removal to fail, and for the node to be usable again.
func expectSpared(t *testing.T, cloud *fakecloud.Cloud, why string) {
	t.Helper()
	expect(t, "pool/web", actions, "ScaleDownFailed:DrainFailed ")
	mentions(t, read(t, "pool/web", lastAction), why)
	expect(t, "node/web-1", taints+`{.metadata.annotations.headroom\.dev/draining}`, "")
	expectChanges(t, cloud, "")
}

func TestNodeMustBeUnneededLongEnough(t *testing.T) {
	_, cloud := idleNode(t)
	useCloud(t, cloud, append(eager, "--scale-down-unneeded-time=1h")...)
	afterScans(t, cloud)
	expectChanges(t, cloud, "")
	useFlags(t, append(serverFlags, "--scale-down-unneeded-time=1s", "--node-monitor-period=100ms")...)
	expectChanges(t, cloud, "web -web-1")
	expect(t, "node/web-1", "", gone)
	expect(t, "pool/other", "{.status.requested.pods}", "2")
}

func TestPodThatArrivesLateKeepsTheNode(t *testing.T) {
	ns, cloud := idleNode(t)
	useCloud(t, cloud, append(eager, once(t, patchesNode, func() { create(t, fixture.Pod(ns, "late", "web-1", "cpu=1m")) }))...)
	expectSpared(t, cloud, "at a second look it is not removable (NotReplicated)")
}

func TestBudgetThatArrivesLateHolds(t *testing.T) {
	ns, cloud := idleNode(t)
	useCloud(t, cloud, append(eager, "--max-pod-eviction-time=1s", once(t, evicts, func() {
		create(t, &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "web"}, Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: fixture.Pairs("app=web")}}})
		expect(t, "pdb/"+ns+"/web", "{.status.observedGeneration}", "1")
	}))...)
	expectSpared(t, cloud, "the eviction of a pod was refused (TooManyRequests)")
	expect(t, "pool/web", "{.status.requested.pods}", "1")
}

func TestRefusedDeletionLeavesTheNodeUsable(t *testing.T) {
	_, cloud := idleNode(t)
	cloud.Intercept(failing("NodeGroupDeleteNodes", "web", codes.PermissionDenied, false))
	useCloud(t, cloud, eager...)
	expectSpared(t, cloud, "PermissionDenied")
}

func TestTaintComesOffWhenHeadroomStopsInADrain(t *testing.T) {
	_, cloud := idleNode(t)
	reached := make(chan struct{}, 1)
	proxy := throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if !evicts(r) {
			host.ServeHTTP(w, r)
			return
		}
		reached <- struct{}{}
		<-r.Context().Done()
	})
	midway := func() {
		t.Helper()
		receive(t, reached)
		equal(t, "the taints midway", read(t, "node/web-1", taints), "ToBeDeletedByClusterAutoscaler")
	}
	const marks = taints + `{.metadata.annotations.headroom\.dev/draining}`
	flags := autoscalerFlags(t, "externalgrpc", cloud.Config+"clusterID: test")
	draining := slices.Concat(flags, eager, []string{proxy})
	useFlags(t, draining...)
	midway()
	server.Stop()
	equal(t, "the marks after a shutdown", read(t, "node/web-1", marks), "")

	// Each of these follows a kill -9: a start with the controller on, and one with it off.
	restart(t, func() {})
	midway()
	switchFlags(t, flags)
	expect(t, "node/web-1", marks, "")
	switchFlags(t, draining)
	midway()
	switchFlags(t, nil)
	expect(t, "node/web-1", marks, "")
	expectChanges(t, cloud, "")
}

func TestTaintStaysOnANodeWhoseInstanceLingers(t *testing.T) {
	cloud := fakecloud.Start(t, &fakecloud.Group{ID: "web", Max: 9, Target: 1, Lingers: true})
	arrive(t, cloud, "web")
	cloud.Intercept(failing("NodeGroupDeleteNodes", "web", codes.DeadlineExceeded, true))
	useCloud(t, cloud, append(eager, "--node-monitor-period=100ms")...)
	expect(t, "pool/web", actions, "ScaleDown:Unneeded ")
	afterScans(t, cloud)
	equal(t, "the taints", read(t, "node/web-1", taints), "ToBeDeletedByClusterAutoscaler")

	// The next Headroom never sees the instance listed, and goes by what was stored.
	restart(t, func() { cloud.Edit("web", func(g *fakecloud.Group) { g.Instances = nil }) })
	expect(t, "node/web-1", "", gone)
	expectChanges(t, cloud, "web -web-1")
}

func TestServerSaysWhichGroupANodeIsIn(t *testing.T) {
	cloud := fakecloud.Start(t, &fakecloud.Group{ID: "asg", Max: 9, Target: 1, Instances: []fakecloud.Instance{{ID: "i-0abc", ErrorCode: "Unhealthy"}}})
	create(t, fixture.Node("live", in("web"), fixture.NotReady, func(n *corev1.Node) { n.Spec.ProviderID = fakecloud.ID("asg", "live") }))
	useCloud(t, cloud, append(eager, "--node-monitor-period=100ms", "--max-node-provision-time=1ms")...)
	expect(t, "pool/web", poolSize+" "+conditionOf("Autoscaled"), "0..9 True UnmatchedNode")
	afterScans(t, cloud)
	expectChanges(t, cloud, "")
	equal(t, "the node", read(t, "node/live", "{.metadata.name}"), "live")
	equal(t, "a pool named after the group", read(t, "pool/asg", ""), gone)
}
