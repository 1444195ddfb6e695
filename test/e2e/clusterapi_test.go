package e2e

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/headroom-dev/headroom/internal/testing/fakeinfra"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/provider/providertest"
)

// The parts share Cluster API's controllers, and each goes on from where the last left off.
func TestRealClusterAPI(t *testing.T) {
	r := startClusterAPI(t)
	namesake, workers := newDeployment(t, r.theirs, "workers", 3), newDeployment(t, r.ours, "workers", 0)
	theirs := namesake.expectRunning(3)
	part := func(name string, test func(t *testing.T, workers deployment)) {
		if !t.Run(name, func(t *testing.T) { test(t, workers.in(t)) }) {
			t.FailNow()
		}
	}
	part("the provider conforms", func(t *testing.T, workers deployment) { r.conform(t, workers, namesake.in(t)) })

	var lists atomic.Int32
	var holdEvictions atomic.Bool
	evicting := make(chan struct{}, 1)
	proxy := throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if r.Method == http.MethodGet && path.Base(r.URL.Path) == "machines" && !r.URL.Query().Has("watch") {
			lists.Add(1)
		}
		if evicts(r) && holdEvictions.CompareAndSwap(true, false) {
			evicting <- struct{}{}
			<-r.Context().Done()
			return
		}
		host.ServeHTTP(w, r)
	})
	flags := slices.Concat(autoscalerFlags(t, "clusterapi", "clusterName: prod"), eager, []string{proxy, "--scale-down-delay-after-failure=1s"})

	// The namesake's machines never join this cluster. They have long been late when one of ours is given up on.
	useFlags(t, append(slices.Clip(flags), "--max-node-provision-time=2s")...)
	part("a namesake is left alone", func(t *testing.T, workers deployment) {
		workers.expectRunning(0)
		r.infra.Stalled.Store(true)
		defer r.infra.Stalled.Store(false)
		stuck := newDeployment(t, r.ours, "stuck", 1)
		expect(t, stuck.pool(), actions, "GaveUp:NeverArrived ")
		stuck.expectRunning(0)
		equal(t, "the namesake's machines", fmt.Sprint(namesake.in(t).expectRunning(3)), fmt.Sprint(theirs))
	})

	switchFlags(t, flags)
	ns := namespace(t)
	web := "deployment/" + ns + "/web"
	create(t, fixture.Deployment(ns, "web", 0, "cpu=3", workers.selector()+",kubernetes.io/arch=arm64"))
	scale := func(t *testing.T, pods int) { patch(t, web, fmt.Sprintf(`{"spec":{"replicas":%d}}`, pods)) }
	grow := func(t *testing.T, workers deployment, pods int) {
		scale(t, pods)
		workers.expectRunning(pods)
		expect(t, web, "{.status.readyReplicas}", fmt.Sprint(pods))
	}
	// busy returns the nodes that the pods are on.
	busy := func(t *testing.T) string {
		return fmt.Sprint(slices.Sorted(slices.Values(strings.Fields(kubectl(t, "get pods -n "+ns+" -o jsonpath={..spec.nodeName}")))))
	}

	part("growth from zero", func(t *testing.T, workers deployment) { grow(t, workers, 1) })
	part("growth", func(t *testing.T, workers deployment) {
		grow(t, workers, 4)
		before := lists.Load()
		workers.afterScans()
		equal(t, "the lists of Machines in some scans", lists.Load()-before, 0)
		workers.expectRunning(4)
	})
	part("a pause, and then shrinking", func(t *testing.T, workers deployment) {
		r.pause(t, true)
		expect(t, workers.pool(), conditionOf("Autoscaled"), "False Paused")
		scale(t, 2)
		expect(t, workers.pool(), "{.status.requested.pods}", "2")
		workers.afterScans()
		equal(t, "the taints while paused", kubectl(t, "get nodes -o jsonpath={..taints}"), "")
		equal(t, "the replicas while paused", read(t, workers.ref(), replicas), "4")

		needed := busy(t)
		r.pause(t, false)
		equal(t, "the machines that are left", fmt.Sprint(workers.expectRunning(2)), needed)
		expect(t, workers.pool(), "{.status.nodes.total}", "2")
	})
	part("a rollout", func(t *testing.T, workers deployment) {
		r.infra.Stalled.Store(true)
		workers.rollOut("b")
		expect(t, workers.pool(), conditionOf("Autoscaled"), "True RollingOut")
		scale(t, 1)
		expect(t, workers.pool(), "{.status.requested.pods}", "1")
		workers.afterScans()
		equal(t, "the replicas in the rollout", read(t, workers.ref(), replicas), "2")
		equal(t, "whether a machine is marked", strings.Contains(fmt.Sprint(workers.machines()), "!"), false)

		r.infra.Stalled.Store(false)
		left := workers.expectRunning(1)
		equal(t, "the zone of the machine that is left", read(t, "machine/"+r.ours+"/"+left[0], "{.spec.failureDomain}"), "b")
		expect(t, web, "{.status.readyReplicas}", "1")
		eventually(t, func() error { return lacks(busy(t), fmt.Sprint(left)) })
	})
	part("kill -9 in a drain", func(t *testing.T, workers deployment) {
		staying := workers.expectRunning(1)
		create(t, fixture.Pod(ns, "filler", staying[0], "cpu=900m"), fixture.Deployment(ns, "small", 1, "cpu=500m", workers.selector()))
		leaving := slices.DeleteFunc(workers.expectRunning(2), func(name string) bool { return name == staying[0] })[0]
		expect(t, "deployment/"+ns+"/small", "{.status.readyReplicas}", "1")

		holdEvictions.Store(true)
		remove(t, fixture.Pod(ns, "filler", "", ""))
		receive(t, evicting)
		restart(t, func() {
			equal(t, "the taints midway", read(t, "node/"+leaving, taints), "ToBeDeletedByClusterAutoscaler")
			workers.expectRunning(2)
		})
		equal(t, "the machines that are left", fmt.Sprint(workers.expectRunning(1)), fmt.Sprint(staying))
		expect(t, "node/"+leaving, "", gone)
		expect(t, workers.pool(), "{.status.requested.pods}", "2")
	})
	equal(t, "the namesake's machines in the end", fmt.Sprint(namesake.expectRunning(3)), fmt.Sprint(theirs))
}

func receive(t *testing.T, signal <-chan struct{}) {
	t.Helper()
	select {
	case <-signal:
	case <-time.After(patience):
		t.Fatal("the request never came")
	}
}

func (r realAPI) conform(t *testing.T, workers, namesake deployment) {
	const least, most = clusterv1.AutoscalerMinSizeAnnotation, clusterv1.AutoscalerMaxSizeAnnotation
	providertest.Run(t, providertest.Subject{
		Provider: openProvider(t, "clusterapi", "clusterName: prod"), Group: workers.id(),
		Node: func(instance string) *corev1.Node {
			return fixture.With(nodeOf(instance), fixture.Annotated(clusterv1.ClusterNameAnnotation+"=prod,"+clusterv1.ClusterNamespaceAnnotation+"="+r.ours))
		},
		Cloud: providertest.Cloud{
			Bound: func(from, to int32) func() {
				workers.annotate(least, from)
				workers.annotate(most, to)
				return func() { workers.annotate(least, 0); workers.annotate(most, 9) }
			},
			Pause: func() func() {
				r.pause(t, true)
				return func() { r.pause(t, false) }
			},
			HandOver: func() func() {
				workers.annotate(clusterv1.ReplicasManagedByAnnotation, "another")
				return func() { workers.annotate(clusterv1.ReplicasManagedByAnnotation, "false") }
			},
			// The new machine does not start, so the rollout can be taken back.
			RollOut: func() func() {
				expect(t, workers.ref(), "{.status.availableReplicas}", "2")
				r.infra.Stalled.Store(true)
				workers.rollOut("a")
				return func() {
					patch(t, workers.ref(), `{"spec":{"template":{"spec":{"failureDomain":null}}}}`)
					expect(t, workers.ref(), "{.status.observedGeneration}", read(t, workers.ref(), "{.metadata.generation}"))
					workers.expectRunning(2)
					r.infra.Stalled.Store(false)
				}
			},
			Stranger: func() (string, string, func() bool) {
				before := namesake.machines()
				return namesake.id(), fakeinfra.ID(r.theirs, before[0]), func() bool { return slices.Equal(namesake.machines(), before) }
			},
		},
	})
}
