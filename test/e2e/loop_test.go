package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// loopFlags turns on all that the loop needs.
func loopFlags(t *testing.T) []string {
	t.Helper()
	check(t, cluster.Grant(t.Context(), "node-ipam-controller"))
	return slices.Concat(autoscalerFlags(t, "simulated", ""), eager,
		[]string{"--controllers=*,autoscaler,nodeipam", "--allocate-node-cidrs", "--cluster-cidr=10.0.0.0/20", "--scale-down-unneeded-time=1s"})
}

// runLoop takes a pool from one node to three and back. It calls start once the first node is there.
func runLoop(t *testing.T, start func()) {
	const counts = "{.status.nodes.total} {.status.nodes.updated} {.status.requested.pods}"
	ns := namespace(t)
	intent, deployment := "intent/"+ns+"/web", "deployment/"+ns+"/web"
	before, err := cluster.Kube.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	check(t, err)
	apply(t, poolYAML("web", "{minSize: 1, maxSize: 9, labels: {tier: gold}, taints: [{key: dedicated, effect: NoSchedule}]}"))
	// Its pods can run only on nodes that the pool has marked.
	create(t, fixture.HPA(ns, "web", "Deployment/web", 1, 3), fixture.Deployment(ns, "web", 1, "cpu=1", "tier=gold", func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
	}))
	expect(t, "pool/web", counts, "1 1 1")

	start()
	persist := func(spec string) {
		eventually(t, func() error {
			_, err := cluster.Kubectl(t.Context(), intentYAML(ns, "web", spec), "apply", "-f", "-")
			return err
		})
	}
	persist("{minReplicas: 12, maxReplicas: 20}")
	expect(t, intent, conditionOf("Applied"), "True Applied")
	expect(t, deployment, "{.status.readyReplicas}", "12")
	expect(t, "pool/web", counts, "3 3 12")
	expect(t, "range/default", "{.status.nodes.allocated} {.status.nodes.pending}", "3 0")
	nodes, err := cluster.Kube.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	check(t, err)
	for _, node := range nodes.Items {
		expect(t, "node/"+node.Name, "{.metadata.labels.tier} "+taints, "gold dedicated")
		// One pod on each node outlasts the others, so that shrinking takes evictions.
		pod := kubectl(t, "get pods -o jsonpath={.items[0].metadata.name} -n "+ns+" --field-selector=spec.nodeName="+node.Name)
		patch(t, "pod/"+ns+"/"+pod, fmt.Sprintf(`{"metadata":{"annotations":{%q:"1"}}}`, corev1.PodDeletionCost))
	}

	// With no metrics the autoscaler only holds its bounds, so the load falls to the baseline's max.
	persist(fmt.Sprintf("{minReplicas: 12, maxReplicas: 20, expiresAt: %q}", time.Now().Add(2*time.Second).UTC().Format(time.RFC3339)))
	expect(t, intent, bounds+" "+conditionOf("Applied"), "1..3 False Expired")
	expect(t, "pool/web", counts, "1 1 3")
	expect(t, deployment, "{.status.readyReplicas}", "3")
	expect(t, "range/default", "{.status.nodes.allocated}", "1")

	// The host's own history must show that no node was ordered twice.
	create(t, fixture.Node("end", ""))
	history, err := cluster.Kube.CoreV1().Nodes().Watch(t.Context(), metav1.ListOptions{ResourceVersion: before.ResourceVersion})
	check(t, err)
	defer history.Stop()
	counted := map[watch.EventType]int{}
	for event := next(t, history); event.Object.(*corev1.Node).Name != "end"; event = next(t, history) {
		counted[event.Type]++
	}
	equal(t, "the nodes added and deleted", fmt.Sprint(counted[watch.Added], counted[watch.Deleted]), "3 2")
}

func TestWholeLoop(t *testing.T) {
	useFlags(t, loopFlags(t)...)
	runLoop(t, func() {})
	eventually(t, func() error {
		return lacks(read(t, "pool/web", actions), "ScaleUp:PendingPods", "ScaleDown:Unneeded ScaleDown:Unneeded")
	})
}

// stepOf names the step of the loop that a request of Headroom's is, or returns "".
func stepOf(r *http.Request) string {
	if r.Method == http.MethodGet {
		return ""
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch holds := func(text string) bool { return bytes.Contains(body, []byte(text)) }; {
	case strings.Contains(r.URL.Path, "/horizontalpodautoscalers/"):
		return map[bool]string{true: "raise", false: "restore"}[holds(`"minReplicas":12`)]
	case r.URL.Path == "/api/v1/nodes":
		return "order"
	case patchesNode(r) && holds("podCIDR"):
		return "allocate"
	case patchesNode(r) && holds("ToBeDeleted"):
		return "taint"
	case patchesNode(r) && holds("gold"):
		return "mark"
	case evicts(r):
		return "evict"
	case r.Method == http.MethodDelete && strings.HasPrefix(r.URL.Path, "/api/v1/nodes/"):
		return "delete"
	default:
		return ""
	}
}

// The leader dies just after the host has taken a write of each kind, and never hears the answer. The other replica takes over.
func TestWholeLoopWithTheLeaderKilledAtEachStep(t *testing.T) {
	var mu sync.Mutex
	var r *replicaSet
	var countdown map[string]int
	var killedAt []string
	proxy := throughProxy(t, func(w http.ResponseWriter, request *http.Request, host http.Handler) {
		if step := stepOf(request); step != "" {
			mu.Lock()
			defer mu.Unlock()
			if request.Context().Err() != nil {
				return // Its sender is dead.
			}
			if countdown[step] > 0 {
				countdown[step]--
				if countdown[step] == 0 {
					host.ServeHTTP(httptest.NewRecorder(), request)
					old := r.leader(-1)
					r.processes[old].Kill()
					r.leader(old)
					r.spawn(old)
					killedAt = append(killedAt, step)
					return
				}
			}
		}
		host.ServeHTTP(w, request)
	})
	started := useReplicas(t, append(loopFlags(t), proxy)...)
	runLoop(t, func() {
		mu.Lock()
		defer mu.Unlock()
		// The simulated provider makes the two nodes one by one, so its order is complete with the second.
		r, countdown = started, map[string]int{"raise": 1, "order": 2, "allocate": 2, "mark": 2, "restore": 1, "taint": 1, "evict": 1, "delete": 1}
	})
	mu.Lock()
	defer mu.Unlock()
	t.Log("killed at", killedAt)
	equal(t, "the number of steps at which the leader was killed", len(killedAt), len(countdown))
}
