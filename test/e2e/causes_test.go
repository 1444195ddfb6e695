package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// awaitHeadroom runs the plugin until its output holds every phrase, whatever its exit code.
func awaitHeadroom(t *testing.T, line string, phrases ...string) {
	t.Helper()
	eventually(t, func() error {
		out, _ := cluster.Kubectl(t.Context(), "", strings.Fields("headroom "+line)...) // A failure shows in the output.
		return lacks(out, phrases...)
	})
}

func TestWhyPodCountsAsTheSchedulerDoes(t *testing.T) {
	awaitNoPools(t)
	ns := namespace(t)
	reserved := func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: "batch", Effect: corev1.TaintEffectNoSchedule}}
	}
	zone := in(ns) + "," + corev1.LabelTopologyZone + "=a"
	create(t, fixture.Node("small-1", zone+",disk=ssd"), fixture.Node("small-2", zone+",disk=ssd", fixture.NotReady), fixture.Node("slow", zone+",disk=hdd"),
		fixture.Node("reserved", zone+",disk=ssd", reserved), fixture.Node("closed", zone+",disk=ssd", fixture.Cordoned))
	create(t, fixture.Pod(ns, "large", "", "cpu=6", func(p *corev1.Pod) { p.Spec.NodeSelector = fixture.Pairs("disk=ssd") }))
	expect(t, "pod/"+ns+"/large", conditionOf("PodScheduled"), "False Unschedulable")
	mentions(t, read(t, "pod/"+ns+"/large", messageOf("PodScheduled")), "0/5 nodes are available", "2 Insufficient cpu",
		"1 node(s) didn't match Pod's node affinity/selector", "1 node(s) had untolerated taint", "1 node(s) were unschedulable")

	awaitHeadroom(t, "", "no node and no pool can take 1 pending pod", "pod "+ns+"/large", "zone a: 1 of 5 nodes not ready")
	file := filepath.Join(t.TempDir(), "cluster.json")
	kubectl(t, "headroom snapshot "+file)
	for _, source := range []string{"", " --local", " --snapshot " + file} {
		mentions(t, kubectl(t, "headroom why pod large -n "+ns+source), "0/5 nodes are available", "2 nodes: not enough cpu: the pod asks for 6",
			"1 node: the pod's node selector disk=ssd does not match", "1 node: the taint dedicated=batch:NoSchedule is not tolerated", "1 node: cordoned")
	}
}

func TestAccuracyAgreesWithTheSchedulerAndFindsWhatDoesNot(t *testing.T) {
	awaitNoPools(t)
	ns := namespace(t)
	pinned := func(p *corev1.Pod) { p.Spec.NodeSelector = fixture.Pairs(corev1.LabelHostname + "=one") }
	create(t, fixture.Node("one", in(ns), fixture.Simulated), fixture.Node("two", in(ns), fixture.Simulated), fixture.Node("three", in(ns), fixture.Simulated))
	create(t, fixture.Pod(ns, "first", "", "cpu=3", pinned))
	expect(t, "pod/"+ns+"/first", "{.spec.nodeName}", "one")
	create(t, fixture.Pod(ns, "second", "", "cpu=3", pinned), fixture.Deployment(ns, "web", 4, "cpu=500m", in(ns), fixture.OnePerNode))
	expect(t, "pod/"+ns+"/second", conditionOf("PodScheduled"), "False Unschedulable")
	expect(t, "deployment/"+ns+"/web", "{.status.replicas} {.status.readyReplicas}", "4 3")
	// The fourth replica counts once the scheduler has refused it.
	awaitHeadroom(t, "doctor --accuracy", "4 2 agree")
	mentions(t, kubectl(t, "headroom doctor --accuracy"), "4 2 agree", "0 0 disagree", "disagree on no pod")

	// None of these is the scheduler's doing.
	kubectl(t, "taint node two later:NoSchedule")
	create(t, fixture.Pod(ns, "direct", "three", "cpu=9"), fixture.Pod(ns, "foreign", "", "", func(p *corev1.Pod) { p.Spec.SchedulerName = "none" }))
	mentions(t, kubectl(t, "headroom doctor --accuracy"), "0 0 disagree", "1 0 break a rule", "1 0 were bound directly", "0 1 belong to another scheduler",
		ns+"/direct is on node three")

	// The test plays a scheduler that overfills a node.
	check(t, cluster.Kube.CoreV1().Pods(ns).Bind(t.Context(),
		&corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: "second"}, Target: corev1.ObjectReference{Kind: "Node", Name: "one"}}, metav1.CreateOptions{}))
	file := filepath.Join(t.TempDir(), "cluster.json")
	kubectl(t, "headroom snapshot "+file)
	for _, source := range []string{"", " --snapshot " + file} {
		mentions(t, refused(t, "", "headroom doctor --accuracy"+source), "is on node one, where Headroom would refuse it: there is not enough cpu", "1 0 were bound directly")
	}
	expectMetrics(t, `headroom_accuracy_pods{outcome="BoundDirectly",state="bound"} 1`, `headroom_accuracy_pods{outcome="Agrees",state="bound"} 3`,
		`headroom_accuracy_pods{outcome="Disagrees",state="bound"} 1`)
}

func TestEachOfOpenYurtsKeysGivesAutonomy(t *testing.T) {
	check(t, cluster.Grant(t.Context(), "pod-binding-controller"))
	useFlags(t, "--controllers=*,podbinding")
	ns := namespace(t)
	const duration, limits = "node.openyurt.io/autonomy-duration", "[{.spec.tolerations[*].tolerationSeconds}]"
	for node, c := range map[string]struct{ annotation, want string }{
		"beta": {"node.beta.openyurt.io/autonomy=true", "[]"}, "ever": {duration + "=0", "[]"}, "hour": {duration + "=1h", "[3600 3600]"},
	} {
		create(t, fixture.Node(node, "", fixture.Annotated(c.annotation)), fixture.Pod(ns, node, node, ""))
		expect(t, "pod/"+ns+"/"+node, limits, c.want)
	}
	kubectl(t, "annotate node hour "+duration+"-")
	expect(t, "pod/"+ns+"/hour", limits+"{.metadata.annotations}", "[300 300]")
}
