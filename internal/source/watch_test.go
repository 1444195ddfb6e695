package source

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fakehost"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// watcher is a model that Inputs keeps in step with a host.
type watcher struct {
	*Inputs
	clock  *testingclock.FakeClock
	synced atomic.Bool

	mu      sync.Mutex
	cluster *model.Cluster
}

func startWatching(t *testing.T, l Lister, rows []*input) *watcher {
	w := &watcher{Inputs: &Inputs{Kube: l.Kube, Metadata: l.Metadata, Dynamic: l.Dynamic},
		cluster: model.NewCluster(l.Settings), clock: testingclock.NewFakeClock(fixture.FleetTime)}
	var running sync.WaitGroup
	running.Go(func() { w.run(t.Context(), rows, w.clock, w.update, func() { w.synced.Store(true) }) })
	t.Cleanup(running.Wait)
	return w
}

func (w *watcher) update(change func(*model.Cluster)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(w.cluster)
}

func (w *watcher) unread() (unread model.Unread) {
	w.update(func(c *model.Cluster) { unread = c.Unread() })
	return unread
}

// await waits until the watcher is synced and not lagging, with just these inputs unread. Each step is called before a look.
func (w *watcher) await(t *testing.T, unread string, steps ...func()) {
	t.Helper()
	w.until(t, func() bool {
		for _, step := range steps {
			step()
		}
		return w.synced.Load() && !w.Lagging() && gaps(w.unread()) == unread
	})
}

func (w *watcher) until(t *testing.T, holds func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
		t.Fatalf("synced is %t, lagging %t, and unread %v", w.synced.Load(), w.Lagging(), w.unread())
	}
}

func (w *watcher) tick() { w.clock.Step(checkEvery) }

func refusing(code int, verbs string, resources ...string) func(fakehost.Request) int {
	return func(r fakehost.Request) int {
		if strings.Contains(verbs, r.Verb) && slices.Contains(resources, r.Resource) {
			return code
		}
		return 0
	}
}

func TestWatchListAndFilesAgree(t *testing.T) {
	objects := everyInput(t)
	_, lister := serve(t, objects)
	listed := model.NewCluster(lister.Settings)
	check(t, lister.Fill(t.Context(), listed, fixture.FleetTime))
	want := answersOf(t, listed)
	for _, fact := range []string{"name: acmeburst", "name: acmemd", "source: Calico", "source: Cilium", "limitedBy: ResourceQuota", "limitedBy: DeviceClaims", "name: statefulset:acmedb"} {
		if !strings.Contains(want, fact) {
			t.Errorf("the answers lack %q", fact)
		}
	}

	watched := startWatching(t, lister, lister.inputs())
	watched.await(t, "")
	taken, err := lister.Snapshot(t.Context(), fixture.FleetTime)
	check(t, err)
	// A node shows that Headroom is installed, so the dump has to show that nothing is declared.
	dump := mustRead(t, asList(t, objects)+list("ConfigMap", "{metadata: {name: other, namespace: headroom-system}}"))
	for _, row := range lister.inputs() {
		if len(dump.objects[row.name]) == 0 && row.name != model.InputPods && row.name != model.InputWithdrawal {
			t.Errorf("testdata/inputs needs an object for %s", row.name)
		}
	}
	watched.update(func(c *model.Cluster) {
		for name, c := range map[string]*model.Cluster{"a watch": c, "a dump": filled(t, dump), "a saved snapshot": filled(t, mustRead(t, saveText(t, taken, false)))} {
			if diff := cmp.Diff(want, answersOf(t, c)); diff != "" {
				t.Errorf("%s differs from a list:\n%s", name, diff)
			}
		}
	})
}

func TestWatchedInputsThatFailAreUnreadUntilTheyRecover(t *testing.T) {
	for name, c := range map[string]struct {
		refuse      func(fakehost.Request) int
		unread, why string
	}{
		"forbidden":              {refusing(http.StatusForbidden, "list watch", "pods"), "Pods", "list pods in all namespaces"},
		"listed but not watched": {refusing(http.StatusForbidden, "watch", "resourcequotas"), "ResourceQuotas", "watch resourcequotas in all namespaces"},
		"another product's":      {refusing(http.StatusInternalServerError, "list watch", "ciliumnodes"), "CiliumNodes", "list ciliumnodes.cilium.io failed"},
		"one ConfigMap": {func(r fakehost.Request) int {
			return map[string]int{"kube-system": http.StatusForbidden}[r.Namespace]
		}, "Cluster Autoscaler's status, kube-proxy's ConfigMap, kubeadm's ConfigMap", "named cluster-autoscaler-status in the namespace kube-system"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host, lister := serve(t, everyInput(t))
			host.Refuse(c.refuse)
			w := startWatching(t, lister, lister.inputs())
			w.await(t, c.unread)
			if why := strings.Join(w.unread().Except(), " "); !strings.Contains(why, c.why) {
				t.Errorf("%q is not in %q", c.why, why)
			}
			host.Refuse(refusing(0, ""))
			w.await(t, "")
			// The right is taken away while the server runs.
			host.Refuse(c.refuse)
			w.await(t, c.unread)
		})
	}
}

func TestFailedDiscoveryIsUnreadAndUnservedIsAbsent(t *testing.T) {
	host, lister := serve(t, objectsIn(t, "{apiVersion: v1, kind: Namespace, metadata: {name: default}}"))
	host.Refuse(refusing(http.StatusInternalServerError, "get", ""))
	w := startWatching(t, lister, lister.inputs())
	discovered := model.Unread{model.InputKarpenterPools: {}, model.InputServiceCIDRs: {}}
	for _, row := range lister.inputs() {
		if row.discovered() {
			discovered[row.name] = model.Gap{}
		}
	}
	w.await(t, gaps(discovered))
	host.Refuse(refusing(0, ""))
	w.await(t, "", w.tick)
}

func TestInputThatNeverAnswersBecomesUnread(t *testing.T) {
	host, lister := serve(t, nil)
	host.Refuse(refusing(fakehost.Hang, "list watch", "jobs"))
	w := startWatching(t, lister, lister.inputs())
	w.until(t, func() bool {
		return !slices.ContainsFunc(w.all(), func(i *watched) bool { return i.behind.Load() != (i.row.name == model.InputJobs) }) && len(w.all()) > 0
	})
	if w.synced.Load() || !w.Lagging() {
		t.Error("start-up did not wait for the input")
	}
	w.await(t, "Jobs", w.tick)
}

func (w *watcher) all() []*watched {
	if all := w.watched.Load(); all != nil {
		return *all
	}
	return nil
}

func TestEssentialInputKeepsTheServerUnready(t *testing.T) {
	host, lister := serve(t, nil)
	host.Refuse(refusing(http.StatusForbidden, "list watch", "nodes"))
	w := startWatching(t, lister, lister.inputs())
	w.until(t, func() bool {
		return gaps(w.unread()) == "Nodes" && !slices.ContainsFunc(w.all(), func(i *watched) bool { return i.behind.Load() != (i.row.name == model.InputNodes) })
	})
	if w.synced.Load() || !w.Lagging() {
		t.Error("the server would be ready with no nodes")
	}
	host.Refuse(refusing(0, ""))
	w.await(t, "")
}

func TestUnreachableHostIsStaleAndNotUnread(t *testing.T) {
	host, lister := serve(t, fixture.Fleet())
	w := startWatching(t, lister, lister.inputs())
	w.await(t, "")
	host.Listener.Close()
	host.CloseClientConnections()
	w.until(t, func() bool { return !slices.ContainsFunc(w.all(), (*watched).unaware) })
	for range 3 {
		w.clock.Step(patience)
		w.until(t, func() bool { return w.clock.Waiters() == 2 })
	}
	if !w.Lagging() {
		t.Error("the model passes for current")
	}
	if unread := w.unread(); len(unread) > 0 {
		t.Errorf("%v are unread", unread)
	}
}

// unaware reports whether a built-in input has yet to notice that the host is gone.
func (w *watched) unaware() bool { return !w.row.discovered() && !w.behind.Load() }

func TestPanicCostsOneObject(t *testing.T) {
	_, lister := serve(t, fixture.Fleet())
	row := &input{name: model.InputNodes, resource: global(corev1.SchemeGroupVersion, "Node", "nodes"), essential: true,
		records: recorded(func(node *corev1.Node) *model.Node {
			if node.Name == "crunch-07" {
				panic("a bug")
			}
			return model.NewNode(node)
		}, (*model.Cluster).SetNode)}
	w := startWatching(t, lister, []*input{row})
	w.await(t, "Nodes")
	w.update(func(c *model.Cluster) {
		if why := c.Unread()[model.InputNodes].Why; len(c.NodeNames()) != 103 || !strings.Contains(why, "crunch-07") {
			t.Errorf("%d nodes were read, and the gap is %q", len(c.NodeNames()), why)
		}
	})
}

func TestRulesCoverWhatIsWatched(t *testing.T) {
	host, lister := serve(t, everyInput(t))
	var granted []string
	for _, rule := range Rules(lister.Settings) {
		granted = append(granted, rule.Resources...)
	}
	if slices.Contains(granted, "configmaps") {
		t.Error("every ConfigMap in the cluster may be read")
	}
	host.Refuse(func(r fakehost.Request) int {
		if r.Resource != "" && r.Namespace == "" && !slices.Contains(granted, r.Resource) {
			return http.StatusForbidden
		}
		return 0
	})
	startWatching(t, lister, lister.inputs()).await(t, "")
}
