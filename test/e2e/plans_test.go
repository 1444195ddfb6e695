package e2e

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const scaleUp = "{.status.scaleUp.pendingPods} {.status.scaleUp.nodesNeeded}"

// pending makes a pod that the scheduler has given up on.
func pending(t *testing.T, ns, name, requests, nodeSelector string) {
	t.Helper()
	create(t, fixture.Pod(ns, name, "", requests, func(p *corev1.Pod) { p.Spec.NodeSelector = fixture.Pairs(nodeSelector) }))
	expect(t, "pod/"+ns+"/"+name, conditionOf("PodScheduled"), "False Unschedulable")
}

func daemonSet(ns, name, requests, nodeSelector string) *appsv1.DaemonSet {
	d := fixture.Deployment(ns, name, 0, requests, nodeSelector)
	return &appsv1.DaemonSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: d.Spec.Selector, Template: d.Spec.Template}}
}

func TestDaemonSetsComeOffANewNode(t *testing.T) {
	ns, defaulted := namespace(t), namespace(t)
	create(t, &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: defaulted, Name: "defaults"}, Spec: corev1.LimitRangeSpec{
		Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, DefaultRequest: fixture.Resources("cpu=800m")}}}})
	create(t, fixture.Node("n", in("a")+",pool=a", fixture.Allocatable("cpu=8")), fixture.Node("m", in("b")+",pool=b", fixture.Allocatable("cpu=1")),
		daemonSet(ns, "logs", "cpu=300m", "pool=a"), daemonSet(defaulted, "bare", "", "pool=a"), daemonSet(ns, "elsewhere", "cpu=900m", "pool=b"))
	expect(t, "pool/a", "{.status.requested.cpu}", "1100m")
	apply(t, poolYAML("a", "{maxSize: 5}"))

	pending(t, ns, "too-large", "cpu=7", "")
	expect(t, "pool/a", scaleUp+" {.status.scaleUp.message}", "0 0 for 1 pod that no pool can take, this one cannot help: on a new node, there is not enough cpu")
	mentions(t, kubectl(t, "headroom why pod too-large -n "+ns), "no pool can add one", "Pool a cannot help")

	create(t, fixture.Pod(ns, "filler", "n", "cpu=1"))
	pending(t, ns, "exact", "cpu=6900m", "")
	expect(t, "pool/a", scaleUp, "1 1")
	mentions(t, kubectl(t, "headroom why pod exact -n "+ns), "needs a new node", "Pool a would grow by 1")
}

func TestScaleUpFromZero(t *testing.T) {
	ns := namespace(t)
	apply(t, poolYAML("small", "{maxSize: 2, template: {capacity: {cpu: 4, memory: 8Gi}}}"))
	apply(t, poolYAML("large", "{maxSize: 9, priority: 5, template: {allocatable: {cpu: 16, memory: 64Gi}}}"))
	for _, name := range []string{"p", "q", "r"} {
		pending(t, ns, name, "cpu=3800m", "")
	}
	expect(t, "pool/small", scaleUp+" {.status.scaleUp.estimate}", "2 2 true")
	expect(t, "pool/large", scaleUp, "1 1")
	useFlags(t, "--expander=priority,random")
	expect(t, "pool/large", scaleUp, "3 1")
	expect(t, "pool/small", scaleUp, "0 0")
}

// expectVerdicts waits until a pool's nodes have these verdicts, each as "NAME:removable" or "NAME:REASON+REASON".
func expectVerdicts(t *testing.T, pool, want string) {
	t.Helper()
	eventually(t, func() error {
		nodes, err := api.NodePools().GetNodes(t.Context(), pool, metav1.GetOptions{})
		if err != nil {
			return err
		}
		var verdicts []string
		for _, node := range nodes.Items {
			var reasons []string
			for _, blocker := range node.Blockers {
				reasons = append(reasons, blocker.Reason)
			}
			if node.Removable != nil && *node.Removable {
				reasons = append(reasons, "removable")
			}
			verdicts = append(verdicts, node.Name+":"+strings.Join(reasons, "+"))
		}
		if got := strings.Join(verdicts, " "); got != want {
			return fmt.Errorf("the verdicts are %s, want %s: %+v", got, want, nodes.Items)
		}
		return nil
	})
}

func spreadOverHosts(policy corev1.NodeInclusionPolicy) func(*appsv1.Deployment) {
	return func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{TopologyKey: corev1.LabelHostname, MaxSkew: 1,
			WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: d.Spec.Selector, NodeTaintsPolicy: &policy}}
	}
}

func TestDisruptionBudgetsAreSpentOnce(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node("first", in(ns), fixture.Simulated), fixture.Node("second", in(ns), fixture.Simulated),
		fixture.Deployment(ns, "web", 2, "cpu=100m", "", spreadOverHosts(corev1.NodeInclusionPolicyHonor)))
	expect(t, "deployment/"+ns+"/web", "{.status.readyReplicas}", "2")
	create(t, fixture.Node("spare", in(ns)), fixture.Pod(ns, "bare", "spare", "cpu=3"))
	kubectl(t, "create pdb one --selector=app=web --max-unavailable=1 -n "+ns)
	expectVerdicts(t, ns, "first:removable second:NotEnoughPdb spare:NotUnderutilized+NotReplicated")
	expect(t, "pool/"+ns, "{.status.scaleDown.removableNodes} {.status.scaleDown.blockedNodes}", "1 2")
	mentions(t, kubectl(t, "headroom why node second"), "cannot be removed", ns+"/web-", "removing first used that budget")

	kubectl(t, "create pdb two --selector=app=web --max-unavailable=1 -n "+ns)
	expectVerdicts(t, ns, "first:MultiplePdbs second:MultiplePdbs spare:NotUnderutilized+NotReplicated")
}
