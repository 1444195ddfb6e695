package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const fit = "{.status.fit.replicasNow} {.status.fit.replicasWithGrowth} {.status.fit.verdict} {.status.fit.limitedBy}"

func poolYAML(name, spec string) string {
	return fmt.Sprintf("apiVersion: headroom.dev/v1alpha1\nkind: NodePool\nmetadata: {name: %s}\nspec: %s\n", name, spec)
}

// tightService makes the Deployment web, whose pods take 1 CPU each, on a pool of one 4-CPU node. Its autoscaler is 2..3.
func tightService(t *testing.T) (ns, intent string) {
	t.Helper()
	ns = namespace(t)
	create(t, fixture.Node(ns, in(ns), fixture.Simulated, fixture.PodCIDRs("10.244.0.0/24")),
		fixture.Deployment(ns, "web", 2, "cpu=1", in(ns)), fixture.HPA(ns, "web", "Deployment/web", 2, 3))
	intent = "intent/" + ns + "/web"
	expect(t, intent, bounds, "2..3")
	return ns, intent
}

// The arithmetic is tested in the scenes of package answer. The tests here and beside it keep one real case of each sort.
func TestWhatStopsAWorkload(t *testing.T) {
	ns, intent := tightService(t)
	expect(t, intent, fit+conditionOf("MaxReplicasFit"), "3 3 Fits True Fits")

	declare(t, ns, "web", "{maxReplicas: 4}")
	expect(t, intent, "{.status.fit.replicas}", "4")
	eventually(t, func() error { // On a busy machine, a write may go ahead without its fit.
		return lacks(declare(t, ns, "web", "{maxReplicas: 50}", "--dry-run=server", "-o", "jsonpath="+fit), "4 4 DoesNotFit cpu", "Warning: 4 of 50 fit")
	})
	equal(t, "the fit after a dry run", read(t, intent, "{.status.fit.replicas}"), "4")

	declare(t, ns, "web", `{schedules: [{name: peak, start: "03:00", end: "03:01", maxReplicas: 50}]}`)
	apply(t, poolYAML(ns, "{maxSize: 3}"))
	expect(t, intent, fit, "4 12 DoesNotFit PoolMaxSize")
	awaitHeadroom(t, "", ns+" 1 of 3", "intent "+ns+"/web: 12 of 50 fit")
	mentions(t, kubectl(t, "headroom why intent web -n "+ns), "MaxReplicasFit is False", "Pool "+ns+" stops at its max of 3 nodes")

	kubectl(t, "create quota q --hard=requests.cpu=6 -n "+ns)
	expect(t, intent, fit, "4 6 DoesNotFit ResourceQuota")
	patch(t, "quota/"+ns+"/q", `{"spec":{"hard":{"requests.cpu":"10P"}}}`)
	expect(t, intent, fit, "4 12 DoesNotFit PoolMaxSize")
	kubectl(t, "label namespace "+ns+" pod-security.kubernetes.io/enforce=restricted")
	expect(t, intent, fit, "2 2 DoesNotFit PodSecurity")
}

func TestWhatIsNotModelledMakesTheVerdictUnknown(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node(ns, in(ns)), fixture.HPA(ns, "web", "Deployment/web", 1, 3),
		fixture.Deployment(ns, "web", 0, "cpu=1", in(ns), func(d *appsv1.Deployment) { d.Spec.Template.Spec.SchedulerName = "other" }))
	expect(t, "intent/"+ns+"/web", "{.status.fit.verdict} {.status.fit.notChecked[*]}", "Unknown another scheduler")
}

func TestCapacityPolicies(t *testing.T) {
	ns, intent := tightService(t)
	state := bounds + " " + conditionOf("Applied")
	annotate(t, ns, v1Key+`={"max":9}`)
	expect(t, intent, state, "2..3 False Held")
	expectEvent(t, ns, "Warning Held the bounds stay 2..3 until the raise fits; 4 of 9 fit")
	annotate(t, ns, v1Key+"-")

	eventually(t, func() error { // On a busy machine, a write may go ahead without its fit.
		return lacks(declare(t, ns, "web", "{maxReplicas: 6, capacityPolicy: Hold}", "--dry-run=server"), "Warning: the bounds stay 2..3")
	})
	declare(t, ns, "web", "{maxReplicas: 6, capacityPolicy: Hold}")
	expect(t, intent, state, "2..3 False Held")
	declare(t, ns, "web", "{maxReplicas: 6, capacityPolicy: Clamp}")
	expect(t, intent, state, "2..4 False Clamped")
	second := fixture.Node("second", in(ns))
	create(t, second)
	expect(t, intent, state, "2..6 True Applied")

	remove(t, second)
	expect(t, intent, fit, "4 4 DoesNotFit cpu")
	declare(t, ns, "web", "{minReplicas: 3, maxReplicas: 6, capacityPolicy: Hold}")
	expect(t, intent, state, "3..6 True Applied")
}

func TestTemplateBecomesAPod(t *testing.T) {
	ns := namespace(t)
	apply(t, "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: 100m}}}")
	create(t, &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "defaults"}, Spec: corev1.LimitRangeSpec{
		Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, DefaultRequest: fixture.Resources("cpu=200m")}}}})
	// The replica has a container that the template lacks, as if a webhook had injected it.
	replica := fixture.Pod(ns, "replica", ns, "", func(p *corev1.Pod) {
		p.Labels, p.Spec.RuntimeClassName = fixture.Pairs("app=web"), new("vm")
		p.Spec.Containers = append(p.Spec.Containers, fixture.Container("limited", "cpu=300m"), fixture.Container("mesh", "cpu=400m"))
	})
	create(t, fixture.Node(ns, in(ns)), replica, fixture.HPA(ns, "web", "Deployment/web", 1, 20),
		fixture.Deployment(ns, "web", 0, "", in(ns), func(d *appsv1.Deployment) {
			d.Spec.Paused, d.Spec.Template.Spec.RuntimeClassName = true, new("vm")
			d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers,
				corev1.Container{Name: "limited", Image: "x", Resources: corev1.ResourceRequirements{Limits: fixture.Resources("cpu=300m")}})
		}))
	expect(t, "intent/"+ns+"/web", fit, "4 4 DoesNotFit cpu")
	remove(t, replica)
	expect(t, "intent/"+ns+"/web", fit, "6 6 DoesNotFit cpu")
}

// gate runs "kubectl headroom fit" until it gives an exit code, and returns its output.
func gate(t *testing.T, want int, manifests, flags string) (out string) {
	t.Helper()
	eventually(t, func() (err error) {
		out, err = cluster.Kubectl(t.Context(), manifests, strings.Fields("headroom fit "+flags)...)
		got := 0
		if exit, failed := errors.AsType[*exec.ExitError](err); failed {
			got = exit.ExitCode()
		}
		if got != want {
			return fmt.Errorf("the exit code is %d, want %d:\n%s", got, want, out)
		}
		return nil
	})
	return out
}

func renderedChart(name, cpu string, maxReplicas int) string {
	return fmt.Sprintf(`---
# Source: chart/templates/empty.yaml
---
{apiVersion: v1, kind: Service, metadata: {name: %[1]s}, spec: {ports: [{port: 80}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scaler-%[1]s}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}, maxReplicas: %[3]d}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: 1
  selector: {matchLabels: {app: %[1]s}}
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: app, resources: {limits: {cpu: %[2]s}}}]}}
`, name, cpu, maxReplicas)
}

func TestFitGate(t *testing.T) {
	ns, _ := tightService(t)
	expect(t, "pool/"+ns, "{.status.requested.cpu}", "2")
	mentions(t, gate(t, 0, renderedChart("web", "500m", 8), "-f - -n "+ns), "8 of 8 fit")
	mentions(t, gate(t, 2, renderedChart("web", "500m", 8), "-f - -n not-yet"), "4 of 8 fit")
	gate(t, 0, renderedChart("a", "1", 1)+renderedChart("b", "500m", 2), "-f - -n not-yet")
	gate(t, 2, renderedChart("a", "1", 2)+renderedChart("b", "500m", 2), "-f - -n not-yet")
	mentions(t, gate(t, 1, renderedChart("a", "lots", 1), "-f -"), "Deployment a")
	mentions(t, gate(t, 1, "", "-f -"), "no workload")

	gate(t, 0, "", "--all-at-max -n "+ns)
	create(t, fixture.Deployment(ns, "api", 0, "cpu=1", ""), fixture.HPA(ns, "api", "Deployment/api", 1, 2))
	expect(t, "intent/"+ns+"/api", fit, "2 2 Fits ")
	mentions(t, gate(t, 2, "", "--all-at-max -o json -n "+ns), `"verdict": "DoesNotFit"`)
}

func TestFitReviewLimitsAndAccess(t *testing.T) {
	ns := namespace(t)
	grant(t, "viewer", "view", ns)
	review := func(workloads string) string {
		return "{apiVersion: headroom.dev/v1alpha1, kind: FitReview, metadata: {namespace: " + ns + "}, spec: {workloads: [" + workloads + "]}}"
	}
	out, err := cluster.Kubectl(t.Context(), review("{targetRef: {kind: Deployment, name: absent}}"), "create", "-f", "-", "--validate=false", "--as=viewer", "-o", "yaml")
	check(t, err)
	mentions(t, out, "verdict: Unknown", "Deployment/absent was not found")
	mentions(t, refused(t, review("{namespace: kube-system, targetRef: {kind: Deployment, name: a}}"), "create -f - --validate=false --as=viewer"), "Forbidden", "kube-system")
	mentions(t, refused(t, review("{name: a, replicas: 600000}, {name: b, template: {}}"), "create -f -"), "at most 500000", "targetRef, template or both", "needs a container")
	mentions(t, refused(t, "", "get --raw /apis/headroom.dev/v1alpha1/nodepools/any/nodes --as=viewer"), "Forbidden")

	_, err = api.FitReviews(ns).Create(t.Context(), &v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{Workloads: make([]v1alpha1.ReviewWorkload, 5001)}}, metav1.CreateOptions{})
	mentions(t, fmt.Sprint(err), "at most 5000 items")
}
