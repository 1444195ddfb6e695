package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fakekubelet"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

const (
	upgradeCounts = "{.status.upgradedNumber}/{.status.totalNumber} "
	upgradeStates = "{.status.nodes[*].state}"
)

func TestUpgradesOutlastAFailoverAndAnOfflineSite(t *testing.T) {
	r := useReplicas(t, upgradeFlags(t)...)
	s := openShops(t, 5)
	s.runDaemon("AdvancedRollingUpdate", "2")
	s.runStaticPod()
	daemonOutage, staticOutage := s.watchOutage("till"), s.watchOutage("proxy")
	s.setOnline(0, false)
	s.Hold("v2", true)
	s.expectOutput("headroom upgrades", "daemonset/till AdvancedRollingUpdate 5 4 5 Upgraded")

	s.releaseDaemon("v2")
	apply(t, s.staticSet("v2", `upgradeStrategy: {maxUnavailable: "40%"}`))
	for _, app := range []string{"till", "proxy"} {
		s.expectTags(app, "v1 v2? v2? v1 v1")
	}
	old := r.leader(-1)
	r.out[old].Store(true)
	r.processes[old].Kill()
	r.leader(old)
	expect(t, s.setRef(), upgradeCounts+upgradeStates, "0/5 Upgrading Upgrading Offline Waiting Waiting")
	expectHealth(t, s.setRef(), "Progressing: 0 of 5 nodes")
	s.expectOutput("headroom upgrades ds/till", "RollingOut: 0 of 5 nodes", s.nodes[1]+" Upgrading its new pod is not ready", s.nodes[3]+" Waiting")

	s.Hold("v2", false)
	for _, app := range []string{"till", "proxy"} {
		s.expectTags(app, "v1 v2 v2 v2 v2")
	}
	s.expectOutput("headroom upgrades", "daemonset/till AdvancedRollingUpdate 5 4 4 NodesOffline", s.setRef()+" AdvancedRollingUpdate 5 4 4 NodesOffline")
	expectHealth(t, s.setRef(), "Healthy: 4 of 5 nodes", "waiting for "+s.nodes[0])
	equal(t, "the file of the node that is offline", s.manifest(), s.firstManifest())

	s.setOnline(0, true)
	for _, app := range []string{"till", "proxy"} {
		s.expectTags(app, "v2 v2 v2 v2 v2")
	}
	expect(t, s.setRef(), upgradeCounts+conditionOf("Upgraded"), "5/5 True Upgraded")
	s.expectWorkers("")
	equal(t, "the most nodes without the daemon", daemonOutage(), 2)
	equal(t, "the most nodes without the static pod", staticOutage(), 2)
	mentions(t, s.manifest(), "proxy:v2", "$(HOME) $$", "openyurt.io/static-pod-hash")
}

func TestUpgrades(t *testing.T) {
	useFlags(t, upgradeFlags(t)...)
	t.Run("a daemon that takes its nodes down stops itself", testFatalDaemon)
	t.Run("bad daemons in a row take no more than the budget", testBrokenDaemons)
	t.Run("each node's owner says when", testApprovals)
	t.Run("a static pod that fails is rolled back", testStaticRollback)
	t.Run("a wrong file name changes nothing", testWrongManifestName)
}

func testFatalDaemon(t *testing.T) {
	s := openShops(t, 3)
	s.runDaemon("AdvancedRollingUpdate", "1")
	s.releaseDaemon(fakekubelet.Fatal)
	s.expectTags("till", "fatal v1 v1")
	// Until Kubernetes notices, the node and its new pod look well. Another set's rollout shows that the controller has had its chance.
	witness := openShops(t, 2)
	witness.runDaemon("AdvancedRollingUpdate", "1")
	witness.releaseDaemon("v2")
	witness.expectTags("till", "v2 v2")
	s.expectTags("till", "fatal v1 v1")

	s.setOnline(0, false)
	s.expectOutput("get events", "Warning Halted daemonset/till", "it went wrong on "+s.nodes[0])
	s.expectOutput("headroom upgrades daemonset/till", "Halted", s.nodes[0]+" Lost")
	s.expectTags("till", "fatal v1 v1")

	s.releaseDaemon("v3")
	s.expectTags("till", "fatal v3 v3")
}

func testBrokenDaemons(t *testing.T) {
	s := openShops(t, 3)
	s.runDaemon("advancedrollingupdate", "0")
	outage := s.watchOutage("till")
	s.releaseDaemon(fakekubelet.Broken)
	s.expectTags("till", "broken? v1 v1")
	s.Hold("v3", true)
	s.releaseDaemon("v3")
	s.expectTags("till", "v3? v1 v1")

	// After a rollback, the pods that never changed are up to date, although they are of an earlier generation.
	untouched := "get pods -n " + s.ns + " -o jsonpath={.items[*].metadata.uid} --field-selector=spec.nodeName!=" + s.nodes[0]
	before := kubectl(t, untouched)
	kubectl(t, "rollout undo daemonset/till --to-revision=1 -n "+s.ns)
	s.expectTags("till", "v1 v1 v1")
	s.expectOutput("get events", "Normal Upgraded daemonset/till 3 of 3 nodes")
	equal(t, "the pods that needed no change", kubectl(t, untouched), before)
	equal(t, "the most nodes without the daemon", outage(), 1)

	kubectl(t, "annotate daemonset till --overwrite apps.openyurt.io/max-unavailable=half -n "+s.ns)
	s.releaseDaemon("v4")
	s.expectOutput("get events", "Warning InvalidUpdateStrategy", `max-unavailable is "half", and must be a number of nodes`)
	s.expectOutput("headroom upgrades", "daemonset/till <unknown> <unknown> <unknown> <unknown> InvalidUpdateStrategy")
	s.expectTags("till", "v1 v1 v1")
}

func testApprovals(t *testing.T) {
	const offers = `get pods -l app=till --sort-by=.spec.nodeName -o jsonpath=<{.items[*].status.conditions[?(@.type=="PodNeedUpgrade")].status}>`
	s := openShops(t, 3)
	s.runDaemon("OTA", "1")
	s.runStaticPod()
	s.expectOutput(offers, "<False False False>")
	s.releaseDaemon("v2")
	apply(t, s.staticSet("v2", "upgradeStrategy: {type: OTA}"))
	s.expectOutput(offers, "<True True True>")
	expectHealth(t, s.setRef(), "Suspended: 0 of 3 nodes")
	s.setOnline(2, false)

	for set, app := range map[string]string{"daemonset/till": "till", s.setRef(): "proxy"} {
		s.expectOutput("headroom upgrades "+set, s.nodes[0]+" AwaitingApproval", s.nodes[2]+" Offline", "kubectl headroom approve "+set+" "+s.nodes[0])
		approve := "headroom approve -n " + s.ns + " " + set + " "
		mentions(t, refused(t, "", approve+s.nodes[0]+" --revision=stale"), "not stale; nothing was approved")
		mentions(t, refused(t, "", approve+s.nodes[0]+" nowhere"), `"nowhere" not found; nothing was changed`)
		mentions(t, kubectl(t, approve+s.nodes[1]+" "+s.nodes[2]), s.nodes[1]+" may take revision")
		s.expectTags(app, "v1 v2 v1")
	}
	mentions(t, kubectl(t, "headroom approve --revoke "+s.setRef()+" "+s.nodes[2]), "has no approval")
	s.setOnline(2, true)
	s.expectTags("till", "v1 v2 v2")
	s.expectOutput(offers, "<True False False>")
	expect(t, s.setRef(), upgradeCounts+upgradeStates, "1/3 AwaitingApproval AwaitingApproval")

	// An approval is for one revision.
	s.releaseDaemon("v3")
	s.expectOutput(offers, "<True True True>")
	s.expectTags("till", "v1 v2 v2")

	request := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: "headroom-uninstall"}}
	create(t, request)
	s.expectOutput(offers, "<>")
	eventually(t, func() error {
		report, err := cluster.Kube.CoreV1().ConfigMaps(request.Namespace).Get(t.Context(), request.Name, metav1.GetOptions{})
		if left, reported := report.Data["left"]; err == nil && (!reported || strings.Contains(left, "whatever") || strings.Contains(left, s.ns) || strings.Contains(left, "yet to look")) {
			err = fmt.Errorf("the uninstall still waits for %q", left)
		}
		return err
	})
	remove(t, request)
	s.expectOutput(offers, "<True True True>")
	kubectl(t, "annotate daemonset till apps.openyurt.io/update-strategy- -n "+s.ns)
	s.expectOutput(offers, "<>")
}

func testStaticRollback(t *testing.T) {
	s := openShops(t, 2)
	s.runStaticPod()
	outage := s.watchOutage("proxy")
	apply(t, s.staticSet(fakekubelet.Broken, "progressDeadlineSeconds: 600"))
	s.expectTags("proxy", "broken? v1")
	patch(t, s.setRef(), `{"spec":{"progressDeadlineSeconds":1}}`)
	expect(t, s.setRef(), conditionOf("Upgraded")+" "+upgradeStates, "False Halted Failed Waiting")
	s.expectTags("proxy", "v1 v1")
	equal(t, "the file after the rollback", s.manifest(), s.firstManifest())
	s.expectOutput("headroom upgrades "+s.setRef(), "the new pod was not ready within 1s; it was rolled back")
	expectHealth(t, s.setRef(), "Degraded", "it went wrong on "+s.nodes[0])
	doctor, _ := cluster.Kubectl(t.Context(), "", "headroom", "doctor")
	mentions(t, doctor, "staticpodsets warning "+s.ns+": 0 of 2 nodes")

	// The worker is the record, so a new process does not try the revision again.
	restart(t, func() {})
	expect(t, s.setRef(), conditionOf("Upgraded"), "False Halted")
	s.expectWorkers("rollback")

	apply(t, s.staticSet("v3", "progressDeadlineSeconds: 600"))
	s.expectTags("proxy", "v3 v3")
	s.expectWorkers("")
	equal(t, "the most nodes without the pod", outage(), 1)

	deleteByRef(t, s.setRef())
	mentions(t, s.manifest(), "proxy:v3")
}

func testWrongManifestName(t *testing.T) {
	s := openShops(t, 1)
	s.runStaticPod()
	apply(t, s.staticSet("v2", "staticPodManifest: proxy"))
	s.expectOutput("headroom upgrades "+s.setRef(), "Failed", "is defined in 10-site.yml, not in proxy", "nothing was changed")
	files, err := os.ReadDir(s.Dir(s.nodes[0]))
	check(t, err)
	equal(t, "the number of files", len(files), 1)
	equal(t, "the file", s.manifest(), s.firstManifest())

	patch(t, s.setRef(), `{"spec":{"staticPodManifest":"10-site.yml"}}`)
	s.expectTags("proxy", "v2")
}

func TestStaticPodSetIsForAdministrators(t *testing.T) {
	const ref = "staticpodset/site-proxy"
	example := shipped(t, "examples/staticpodset.yaml")
	for _, role := range []string{"admin", "headroom:pool-admin", "headroom:planner", "headroom:static-pod-admin"} {
		user := map[bool]string{true: "upgrader", false: "bystander"}[role == "headroom:static-pod-admin"]
		kubectl(t, "create clusterrolebinding upgrades-"+role+" --clusterrole="+role+" --user="+user)
		t.Cleanup(func() { kubectl(t, "delete clusterrolebinding upgrades-"+role) })
	}
	eventually(t, func() error {
		_, err := cluster.Kubectl(context.Background(), example, "create", "--dry-run=server", "--as=upgrader", "-f", "-")
		return err
	})
	equal(t, "the set after a dry run", read(t, ref, ""), gone)
	mentions(t, refused(t, example, "create -f - --as=bystander"), "Forbidden")
	mentions(t, apply(t, example, "--server-side", "--as=upgrader"), "Warning: nothing upgrades static pods; add static-pod-set-controller")
	mentions(t, refused(t, "", "get staticpodsets --as=bystander"), "Forbidden")
	kubectl(t, "get headroom --as=bystander")
	mentions(t, kubectl(t, "headroom export --as=bystander"), "StaticPodSets, if there are any, are left out")

	expectHealth(t, ref, "Degraded: nothing upgrades static pods")
	for _, get := range []string{"get", "headroom get", "headroom get --local"} {
		mentions(t, kubectl(t, get+" staticpodsets -o wide"), "site-proxy AdvancedRollingUpdate <unknown> <unknown> <unknown> ControllerDisabled", "kube-system/site-proxy")
	}
	mentions(t, refused(t, "", "headroom get staticpodsets --snapshot examples/snapshot.json"), "a snapshot holds no StaticPodSets")
	mentions(t, refused(t, strings.Replace(example, "kube-system}", "default}", 1), "replace -f -"), "the pod must stay kube-system/site-proxy")

	revision := read(t, ref, "{.status.revision}")
	mentions(t, kubectl(t, "headroom export --local"), "kind: StaticPodSet")
	export := kubectl(t, "headroom export")
	deleteByRef(t, ref)
	// Other tests' namespaces may have gone since.
	_, _ = cluster.Kubectl(t.Context(), export, "apply", "-f", "-")
	equal(t, "the revision after a replay", read(t, ref, "{.status.revision}"), revision)
}
