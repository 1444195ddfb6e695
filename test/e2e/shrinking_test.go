package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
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

func TestRestartDuringADrainLeavesTheNodeUsable(t *testing.T) {
	_, cloud := idleNode(t)
	reached := make(chan struct{})
	proxy := throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if !evicts(r) {
			host.ServeHTTP(w, r)
			return
		}
		close(reached)
		<-r.Context().Done()
	})
	flags := autoscalerFlags(t, "externalgrpc", cloud.Config+"clusterID: test")
	useFlags(t, append(append(flags, proxy), eager...)...)
	<-reached
	equal(t, "the taints midway", read(t, "node/web-1", taints), "ToBeDeletedByClusterAutoscaler")
	useFlags(t, flags...)
	expect(t, "node/web-1", taints, "")
	expectChanges(t, cloud, "")
}
