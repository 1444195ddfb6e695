package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fakecloud"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const (
	actions    = "{range .status.actions[*]}{.action}:{.reason} {end}"
	lastAction = "{.status.actions[-1:].action} {.status.actions[-1:].message}"
	autoscaled = `{.status.conditions[?(@.type=="Autoscaled")].reason}`
	taints     = "{.spec.taints[*].key}"
)

// eager has the autoscaler remove a node as soon as it can.
var eager = []string{"--scan-interval=200ms", "--scale-down-unneeded-time=0", "--scale-down-delay-after-add=0"}

// autoscalerFlags grants what pool-autoscaler needs, and returns the flags that turn it on.
func autoscalerFlags(t *testing.T, provider, config string) []string {
	t.Helper()
	roles := []string{"pool-autoscaler", "cloud-node-lifecycle-controller", provider + "-provider"}
	if provider == "externalgrpc" {
		roles = roles[:2]
	}
	check(t, cluster.Grant(t.Context(), roles...))
	file := filepath.Join(t.TempDir(), "cloud.yaml")
	check(t, os.WriteFile(file, []byte(config), 0o600))
	// This runs once the autoscaler has stopped, so that the next test finds no history.
	t.Cleanup(func() {
		kubectl(t, "delete configmaps -n headroom-system -l headroom.dev/record=scaling")
	})
	removeAllNodes(t)
	return []string{"--controllers=*,autoscaler", "--cloud-provider=" + provider, "--cloud-config=" + file}
}

func useAutoscaler(t *testing.T, provider, config string, flags ...string) {
	t.Helper()
	useFlags(t, append(autoscalerFlags(t, provider, config), flags...)...)
}

// group returns an empty group of up to 9 nodes of 4 CPUs, which join the pool of its name.
func group(name string) *fakecloud.Group {
	return &fakecloud.Group{ID: name, Max: 9, Template: fixture.Node("template", in(name))}
}

func useCloud(t *testing.T, cloud *fakecloud.Cloud, flags ...string) {
	t.Helper()
	useAutoscaler(t, "externalgrpc", cloud.Config+"clusterID: test\n", flags...)
}

// arrive has the nodes that a group has on order join.
func arrive(t *testing.T, cloud *fakecloud.Cloud, group string, changes ...func(*corev1.Node)) {
	t.Helper()
	for _, name := range cloud.Launch(group) {
		node := fixture.Node(name, in(group), append(changes, fixture.Simulated)...)
		node.Spec.ProviderID = fakecloud.ID(group, name)
		check(t, cluster.Create(t.Context(), node))
	}
}

func expectChanges(t *testing.T, cloud *fakecloud.Cloud, want string) {
	t.Helper()
	eventually(t, func() error {
		if got := strings.Join(cloud.Changes(), ", "); got != want {
			return fmt.Errorf("the cloud was asked for %q, want %q", got, want)
		}
		return nil
	})
}

// afterScans waits until the autoscaler has read the cloud a few more times, and so has had the chance to act.
func afterScans(t *testing.T, cloud *fakecloud.Cloud) {
	t.Helper()
	var scans atomic.Int32
	cloud.Intercept(func(method, _ string, serve func() error) error {
		if method == "NodeGroups" {
			scans.Add(1)
		}
		return serve()
	})
	eventually(t, func() error {
		if scans.Load() < 5 {
			return fmt.Errorf("the cloud was read %d times", scans.Load())
		}
		return nil
	})
}

// failing has one call fail for one group. If takesEffect is set, only its answer is lost.
func failing(call, of string, code codes.Code, takesEffect bool) fakecloud.Interceptor {
	return func(method, group string, serve func() error) error {
		if method != call || group != of {
			return serve()
		}
		if takesEffect {
			_ = serve()
		}
		return status.Error(code, "out of stock")
	}
}

func TestUntaggedCloudIsRefused(t *testing.T) {
	cloud := fakecloud.Start(t, group("web"))
	flags := autoscalerFlags(t, "externalgrpc", cloud.Config)
	restart(t, func() {
		for want, more := range map[string]string{"pass --allow-untagged-cloud": "-v=0", "the known ones are clusterapi, externalgrpc, simulated": "--cloud-provider=aws"} {
			refusing, err := cluster.SpawnHeadroom(append(flags, more)...)
			check(t, err)
			<-refusing.Exited()
			mentions(t, refusing.Log(), want)
		}
	})
	useFlags(t, append(flags, "--allow-untagged-cloud")...)
	expect(t, "pool/web", autoscaled, "Autoscaled")
}

// With an hour between scans, only an event can make it act.
func TestNodesAreOrderedOnTheEventAndOnlyOnce(t *testing.T) {
	ns, cloud := namespace(t), fakecloud.Start(t, group("web"))
	useCloud(t, cloud, "--scan-interval=1h")
	expect(t, "pool/web", autoscaled, "Autoscaled")
	pending(t, ns, "a", "cpu=3", in("web"))
	began := time.Now()
	expectChanges(t, cloud, "web +1")
	t.Log("from the unschedulable pod to the provider's call:", time.Since(began))
	expect(t, "pool/web", "{.status.size.target} "+actions, "1 ScaleUp:PendingPods ")
	expectEvent(t, "default", "Normal ScaleUp PendingPods: group web goes from 0 to 1 nodes, for 1 pending pod")
	expectMetrics(t, `headroom_autoscaler_actions_total{action="ScaleUp",reason="PendingPods"} 1`)

	uid := read(t, "pool/web", "{.metadata.uid}")
	restart(t, func() {})
	equal(t, "the empty pool's UID after a restart", read(t, "pool/web", "{.metadata.uid}"), uid)
	pending(t, ns, "b", "cpu=3", in("web"))
	expectChanges(t, cloud, "web +1, web +1")
	arrive(t, cloud, "web")
	expect(t, "pool/web", "{.status.requested.pods} {.status.size.target} "+scaleUp, "2 2 0 0")
}

func TestTemplatesInBothEncodings(t *testing.T) {
	ns, older := namespace(t), group("older")
	older.OldEncoding = true
	cloud := fakecloud.Start(t, older, group("newer"))
	useCloud(t, cloud)
	pending(t, ns, "a", "cpu=3", in("older"))
	expectChanges(t, cloud, "older +1")
	pending(t, ns, "b", "cpu=3", in("newer"))
	expectChanges(t, cloud, "older +1, newer +1")
}

// The simulated provider's groups are the declared pools, so a declaration must have it read again.
func TestDeclaredPoolsGrowWithoutAScan(t *testing.T) {
	useAutoscaler(t, "simulated", "", "--scan-interval=1h")
	for i := range 2 {
		apply(t, poolYAML(fmt.Sprint("p", i), "{minSize: 1, maxSize: 1}"))
		expect(t, fmt.Sprint("pool/p", i), "{.status.nodes.total}", "1")
	}
}

func TestOrderThatTimesOutIsNotRepeated(t *testing.T) {
	ns, cloud := namespace(t), fakecloud.Start(t, group("web"))
	cloud.Intercept(failing("NodeGroupIncreaseSize", "web", codes.DeadlineExceeded, false))
	useCloud(t, cloud, "--scan-interval=200ms")
	pending(t, ns, "a", "cpu=3", in("web"))
	expect(t, "pool/web", "{.status.size.target} "+actions, "1 ScaleUp:PendingPods ")
	restart(t, func() { cloud.Intercept(nil) })
	afterScans(t, cloud)
	expectChanges(t, cloud, "")

	// The cloud had the order all along.
	cloud.Edit("web", func(g *fakecloud.Group) { g.Target++ })
	pending(t, ns, "b", "cpu=3", in("web"))
	expectChanges(t, cloud, "web +1")
	expect(t, "pool/web", "{.status.size.target} "+scaleUp, "2 0 0")
}

func TestFailingGroupsBackOffAndTheNextIsTried(t *testing.T) {
	ns, cloud := namespace(t), fakecloud.Start(t, group("a"), group("b"), group("c"), group("d"))
	cloud.Intercept(failing("NodeGroupIncreaseSize", "a", codes.ResourceExhausted, false))
	useCloud(t, cloud, "--scan-interval=200ms", "--max-node-provision-time=3s")
	pending(t, ns, "p", "cpu=3", "")

	// The instance of b fails, that of c never joins, and d makes none. The test has the provision time for each step, so it waits on nothing else.
	expectChanges(t, cloud, "b +1")
	cloud.Edit("b", func(g *fakecloud.Group) {
		g.Instances = []fakecloud.Instance{{ID: "fake://b/broken", ErrorCode: "Quota"}}
	})
	expectChanges(t, cloud, "b +1, b -broken, c +1")
	cloud.Launch("c")
	expectChanges(t, cloud, "b +1, b -broken, c +1, c -c-1, d +1, d -1")
	expect(t, "pool/a", autoscaled+" "+actions, "BackingOff ScaleUpFailed:ProviderError ")
	expect(t, "pool/d", lastAction, "GaveUp on 1 node of group d: they did not join within 3s")
	expect(t, "pool/a", "{.status.scaleUp.message}", "for 1 pod that no pool can take, this one is backing off after a failure")
}

func TestDryRunAndStandingDown(t *testing.T) {
	ns, cloud := namespace(t), fakecloud.Start(t, group("web"), group("idle"))
	cloud.Edit("idle", func(g *fakecloud.Group) { g.Target = 1 })
	arrive(t, cloud, "idle")
	pending(t, ns, "a", "cpu=3", in("web"))
	t.Run("dry run", func(t *testing.T) {
		useFlags(t, append(autoscalerFlags(t, "externalgrpc", cloud.Config+"clusterID: test"), append(eager, "--autoscaler-dry-run")...)...)
		afterScans(t, cloud)
		expect(t, "pool/web", actions+"{.status.actions[*].dryRun}", "ScaleUp:PendingPods true")
		expect(t, "pool/idle", actions+"{.status.actions[*].dryRun}", "ScaleDown:Unneeded true")
		equal(t, "the node's taints", read(t, "node/idle-1", taints), "")
		expectChanges(t, cloud, "")
	})
	t.Run("another autoscaler", func(t *testing.T) {
		theirs := fixture.ConfigMap("cluster-autoscaler-status", "status", "nodeGroups:\n- name: web\n  health: {minSize: 0, maxSize: 9, cloudProviderTarget: 0}\n")
		create(t, theirs)
		cloud.Edit("idle", func(g *fakecloud.Group) { g.Target, g.Instances = 0, nil })
		useCloud(t, cloud, eager...)
		expect(t, "pool/web", autoscaled, "AnotherAutoscaler")
		afterScans(t, cloud)
		expectChanges(t, cloud, "")
		remove(t, theirs)
		expectChanges(t, cloud, "web +1")
	})
}

func TestAutoscalerHaltsWhileManyNodesAreUnready(t *testing.T) {
	ns, cloud := namespace(t), fakecloud.Start(t, group("web"))
	for i := range 4 {
		create(t, fixture.Node(fmt.Sprint("down-", i), in("other"), fixture.NotReady, fixture.Cordoned))
	}
	useCloud(t, cloud, eager...)
	pending(t, ns, "a", "cpu=3", in("web"))
	expect(t, "pool/web", messageOf("Autoscaled"), "4 of 4 nodes are not ready; nothing is scaled until more are")
	afterScans(t, cloud)
	expectChanges(t, cloud, "")
	remove(t, fixture.Node("down-0", ""))
	expectChanges(t, cloud, "web +1")
}

func TestMinSizeSpareRoomAndSchedules(t *testing.T) {
	const total = "{.status.nodes.total}"
	ns := namespace(t)
	useAutoscaler(t, "simulated", "", append(eager, "--scale-up-lead-time=30m")...)
	apply(t, poolYAML("web", "{minSize: 1, maxSize: 6, template: {labels: {tier: web}}}"))
	expect(t, "pool/web", total+" "+actions, "1 ScaleUp:MinSize ")

	patch(t, "pool/web", `{"spec":{"spare":{"pods":3,"requests":{"cpu":"2"}}}}`)
	expect(t, "pool/web", total+" {.status.scaleDown.removableNodes} {.status.requested.pods} "+actions, "2 0 0 ScaleUp:MinSize ScaleUp:ExpectedPods ")
	patch(t, "pool/web", `{"spec":{"spare":null}}`)
	expect(t, "pool/web", total, "1")

	create(t, fixture.Deployment(ns, "web", 1, "cpu=2", "tier=web"), fixture.HPA(ns, "web", "Deployment/web", 1, 10))
	window := func(from time.Duration) string {
		opens := time.Now().UTC().Add(from)
		return fmt.Sprintf("{schedules: [{name: peak, start: %q, end: %q, timeZone: UTC, minReplicas: 6}]}", opens.Format("15:04"), opens.Add(time.Hour).Format("15:04"))
	}
	declare(t, ns, "web", window(20*time.Minute))
	expect(t, "pool/web", total+" {.status.requested.pods} {.status.scaleDown.removableNodes}", "3 1 0")
	declare(t, ns, "web", window(2*time.Hour))
	expect(t, "pool/web", total, "1")
}

func TestKubectlScalesAPool(t *testing.T) {
	useAutoscaler(t, "simulated", "")
	apply(t, poolYAML("web", "{minSize: 1, maxSize: 4}"))
	for _, size := range []string{"3", "2"} {
		kubectl(t, "scale pool web --replicas="+size)
		expect(t, "pool/web", "{.status.nodes.total}", size)
	}
	mentions(t, refused(t, "", "scale pool web --replicas=5"), "spec.replicas")
	mentions(t, refused(t, "", "scale pool web --current-replicas=3 --replicas=1"), "Expected replicas to be 3, was 2")
	kubectl(t, "scale pool web --current-replicas=2 --replicas=1")
	expect(t, "pool/web", "{.status.nodes.total}", "1")
}

func TestRecordGoesWithItsPool(t *testing.T) {
	useAutoscaler(t, "simulated", "")
	apply(t, poolYAML("web", "{maxSize: 4}"))
	expect(t, "pool/web", autoscaled, "Autoscaled")
	kubectl(t, "delete pool web")
	expect(t, "pool/web", "", gone)
	eventually(t, func() error {
		if left := kubectl(t, "get configmaps -n headroom-system -l headroom.dev/record=scaling -o name"); left != "" {
			return fmt.Errorf("%s is left", left)
		}
		return nil
	})
}

func TestNodeIsDeletedOnlyOnceItsInstanceIsKnownToBeGone(t *testing.T) {
	cloud := fakecloud.Start(t, &fakecloud.Group{ID: "web", Max: 9, Target: 2})
	arrive(t, cloud, "web", fixture.NotReady)
	create(t, fixture.With(nodeOf("elsewhere://stranger"), fixture.NotReady))
	useCloud(t, cloud, "--controllers=*", "--node-monitor-period=100ms")
	afterScans(t, cloud) // Only an instance that was listed can be missed.
	var asked atomic.Int32
	cloud.Intercept(func(method, _ string, serve func() error) error {
		if method == "NodeGroupNodes" {
			asked.Add(1)
			return status.Error(codes.NotFound, "try later")
		}
		return serve()
	})
	cloud.Edit("web", func(g *fakecloud.Group) { g.Instances = g.Instances[1:] })
	eventually(t, func() error {
		if asked.Load() < 6 {
			return fmt.Errorf("the cloud was asked %d times", asked.Load())
		}
		return nil
	})
	names := func() string {
		list, err := cluster.Kube.CoreV1().Nodes().List(context.Background(), metav1.ListOptions{})
		check(t, err)
		return fmt.Sprint(len(list.Items))
	}
	equal(t, "the nodes while the cloud fails", names(), "3")
	cloud.Intercept(nil)
	expect(t, "node/web-1", "", gone)
	expectEvent(t, "default", "DeletingNode")
	equal(t, "the nodes afterwards", names(), "2")
}
