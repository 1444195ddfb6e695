package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const (
	hpaBounds = "{.spec.minReplicas}..{.spec.maxReplicas}"
	baseline  = "{.status.baseline.minReplicas}..{.status.baseline.maxReplicas}"
	history   = " {.status.history[*].reason}"
	replicas  = "{.spec.replicas}"
)

// expectEvent waits for an event in a namespace whose "TYPE REASON MESSAGE" holds a phrase.
func expectEvent(t *testing.T, ns, phrase string) {
	t.Helper()
	eventually(t, func() error {
		list, err := cluster.Kube.CoreV1().Events(ns).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		var all string
		for _, event := range list.Items {
			all += fmt.Sprintln(event.Type, event.Reason, event.Message)
		}
		if !strings.Contains(all, phrase) {
			return fmt.Errorf("no event has %q:\n%s", phrase, all)
		}
		return nil
	})
}

func TestSaleDay(t *testing.T) {
	ns, intent, hpa := service(t)
	grant(t, "dev", "edit", ns)
	rest := read(t, hpa, "{.spec.metrics} {.spec.scaleTargetRef} {.metadata.annotations} {.metadata.labels}")

	mentions(t, kubectl(t, "headroom scale deploy/web --min 6 --max 50 --for 8s --as=dev -n "+ns), "min 6, max 50, until")
	expect(t, intent, bounds+" "+baseline+" "+conditionOf("Applied"), "6..50 2..10 True Applied")
	expect(t, "deployment/"+ns+"/web", replicas, "6")
	expectEvent(t, ns, `Normal Declared Revision 1: bounds changed from 2..10 to 6..50 by "dev"`)
	restart(t, func() {})

	expect(t, intent, bounds+" "+baseline+" "+conditionOf("Applied")+history, "2..10 .. False Expired Declared Expired")
	equal(t, "the rest of the autoscaler", read(t, hpa, "{.spec.metrics} {.spec.scaleTargetRef} {.metadata.annotations} {.metadata.labels}"), rest)
	mentions(t, kubectl(t, "headroom history web --as=dev -n "+ns), "dev Declared 2..10 6..50", "dev Expired 6..50 2..10")
	mentions(t, server.Log(), `"Bounds changed" logger="scale-intent-controller" intent="`+ns+`/web" revision=1 reason="Declared" user="dev"`)

	// The expired intent is still in Git, and is applied to a cluster that does not have it.
	spec := read(t, intent, "{.spec}")
	kubectl(t, "delete intent web -n "+ns)
	mentions(t, declare(t, ns, "web", spec), "the intent does nothing")
	expect(t, intent, bounds+" "+conditionOf("Applied")+history, "2..10 False Expired Declared Expired")
}

func chartHPA(ns string, minReplicas, maxReplicas int) string {
	return fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler,
  metadata: {name: web, namespace: %s, labels: {app.kubernetes.io/managed-by: Helm}},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: %d, maxReplicas: %d}}`, ns, minReplicas, maxReplicas)
}

func TestDeletionGivesOwnershipBack(t *testing.T) {
	ns := namespace(t)
	intent, hpa := "intent/"+ns+"/web", "hpa/"+ns+"/web"
	apply(t, chartHPA(ns, 2, 10), "--server-side", "--field-manager=chart")
	const owners = `{.metadata.managedFields[?(@.manager=="chart")].fieldsV1}{.metadata.managedFields[?(@.manager=="headroom")]}`
	before := read(t, hpa, owners)
	expect(t, intent, bounds, "2..10")

	mentions(t, declare(t, ns, "web", "{minReplicas: 5, maxReplicas: 50}"), "Warning: HorizontalPodAutoscaler web is managed by Helm")
	expect(t, hpa, hpaBounds, "5..50")
	kubectl(t, "delete intent web -n "+ns)
	expect(t, intent, bounds+" "+baseline+history+" {.status.history[1].user}", "2..10 .. Declared Withdrawn admin")
	equal(t, "the owners", read(t, hpa, owners), before)
	apply(t, chartHPA(ns, 3, 12), "--server-side", "--field-manager=chart")
}

func TestMatchingBoundsAreNotWritten(t *testing.T) {
	ns, intent, hpa := service(t)
	declare(t, ns, "web", "{minReplicas: 2, maxReplicas: 10}")
	expect(t, intent, conditionOf("Applied"), "True Applied")
	// The controller has dealt with the first request by the time that it has dealt with the second.
	declare(t, ns, "web", "{maxReplicas: 11}")
	expect(t, intent, bounds+history, "2..11 Declared")
	equal(t, "the fields that Headroom owns", read(t, hpa, `{.metadata.managedFields[?(@.manager=="headroom")].fieldsV1}`), `{"f:spec":{"f:maxReplicas":{}}}`)
}

func TestOutsideEdits(t *testing.T) {
	ns, intent, hpa := service(t)
	declare(t, ns, "web", "{minReplicas: 5, maxReplicas: 50}")
	expect(t, intent, conditionOf("Applied"), "True Applied")
	restart(t, func() { patch(t, hpa, `{"spec":{"maxReplicas":12}}`) })
	expect(t, intent, bounds+" "+baseline+history+" {.status.history[1].manager}", "5..50 2..12 Declared OutsideEdit Reapplied test")

	for range 3 {
		expect(t, hpa, hpaBounds, "5..50")
		patch(t, hpa, `{"spec":{"minReplicas":2,"maxReplicas":12}}`)
	}
	expect(t, intent, bounds+" "+conditionOf("Applied"), "2..12 False Contested")
	expectEvent(t, ns, `Warning Contested "test" keeps resetting`)

	declare(t, ns, "web", "{minReplicas: 5, maxReplicas: 51}")
	expect(t, hpa, hpaBounds, "5..51")
	kubectl(t, "delete intent web -n "+ns)
	expect(t, hpa, hpaBounds, "2..12")
}

func TestAutoscalersThatAreNeverWritten(t *testing.T) {
	ns, intent, _ := service(t)
	second := fixture.HPA(ns, "second", "Deployment/web", 2, 10)
	create(t, second, fixture.HPA(ns, "keda-hpa-queue", "Deployment/queue", 1, 100, func(h *autoscalingv2.HorizontalPodAutoscaler) {
		h.OwnerReferences = []metav1.OwnerReference{{APIVersion: "keda.sh/v1alpha1", Kind: "ScaledObject", Name: "queue", UID: "1", Controller: new(true)}}
	}))
	queue := "intent/" + ns + "/queue"
	expect(t, queue, bounds, "1..100")
	mentions(t, declare(t, ns, "queue", "{minReplicas: 5}"), "controlled by ScaledObject queue", "minReplicaCount")
	mentions(t, declare(t, ns, "web", "{minReplicas: 5}"), "delete all but one")
	expect(t, intent, conditionOf("Applied"), "False MultipleHPAs")

	remove(t, second)
	expect(t, intent, bounds+history, "5..10 Declared")
	equal(t, "KEDA's intent", read(t, queue, bounds+" "+conditionOf("Applied")), "1..100 False OwnedByController")
}

func TestAutoscalerIsCreatedAndRetired(t *testing.T) {
	ns := namespace(t)
	define(t, "example.com", "v1", "Widget", "Namespaced")
	apply(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: "+ns+"}, spec: {replicas: 4}}")
	create(t, fixture.Deployment(ns, "web", 3, "", "never=scheduled"), fixture.Deployment(ns, "idle", 0, "", ""), fixture.Deployment(ns, "late", 1, "", ""))
	declare(t, ns, "widget:w", "{maxReplicas: 9}")
	declare(t, ns, "missing", "{maxReplicas: 9}")
	declare(t, ns, "late", "{maxReplicas: 9}")
	mentions(t, declare(t, ns, "idle", "{maxReplicas: 9}"), "scaled to 0")
	mentions(t, declare(t, ns, "web", "{minReplicas: 5}"), "web-hpa is created", "giving 5..5")
	expect(t, "hpa/"+ns+"/w-hpa", hpaBounds+" {.spec.scaleTargetRef.apiVersion} {.spec.scaleTargetRef.kind}", "4..9 example.com/v1 Widget")
	expect(t, "hpa/"+ns+"/idle-hpa", hpaBounds, "1..9")
	expect(t, "intent/"+ns+"/missing", conditionOf("Applied"), "False TargetNotFound")

	expect(t, "hpa/"+ns+"/late-hpa", hpaBounds, "1..9")
	create(t, fixture.HPA(ns, "own", "Deployment/late", 1, 2))
	expect(t, "intent/"+ns+"/late", bounds+" "+baseline+" {.status.hpa}", "1..9 1..2 own")

	expect(t, "deployment/"+ns+"/web", replicas, "5")
	kubectl(t, "delete intent web -n "+ns)
	expect(t, "hpa/"+ns+"/web-hpa", "", gone)
	equal(t, "the replicas", read(t, "deployment/"+ns+"/web", replicas), "3")
}

func TestWindows(t *testing.T) {
	ns, intent, _ := service(t)
	paris, err := time.LoadLocation("Europe/Paris")
	check(t, err)
	window := func(from, to time.Duration) string {
		now := time.Now().In(paris)
		return fmt.Sprintf(`{schedules: [{name: rush, start: %q, end: %q, timeZone: Europe/Paris, minReplicas: 5}]}`,
			now.Add(from).Format("15:04"), now.Add(to).Format("15:04"))
	}
	declare(t, ns, "web", window(-3*time.Hour, 3*time.Hour))
	expect(t, intent, bounds+" {.status.activeSchedule} {.status.currentReplicas}", "5..10 rush 5")
	closes, err := time.Parse(time.RFC3339, read(t, intent, "{.status.nextChangeTime}"))
	check(t, err)
	equal(t, "whether the next change is ahead", closes.After(time.Now()), true)
	declare(t, ns, "web", window(-6*time.Hour, -3*time.Hour))
	expect(t, intent, bounds+" {.status.activeSchedule}"+history, "2..10  Schedule WindowEnded")
}

func TestRefusedWriteIsReportedAndRetried(t *testing.T) {
	ns, intent, hpa := service(t)
	deny(t, "autoscaling", "horizontalpodautoscalers", "object.spec.maxReplicas < 30", func() error {
		_, err := cluster.Kubectl(t.Context(), "", "patch", "hpa", "web", "-n", ns, "--dry-run=server", "-p", `{"spec":{"maxReplicas":50}}`)
		return err
	})
	declare(t, ns, "web", "{maxReplicas: 50}")
	expect(t, intent, conditionOf("Applied"), "False WriteRefused")
	mentions(t, read(t, intent, messageOf("Applied")), "not in this cluster")
	kubectl(t, "delete validatingadmissionpolicybinding deny")
	expect(t, hpa, hpaBounds, "2..50")
}

// deny installs an admission policy until the test ends, and waits until it refuses a request.
func deny(t *testing.T, group, resource, allowed string, request func() error) {
	t.Helper()
	apply(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: deny}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [%q], apiVersions: ["*"], resources: [%s], operations: [CREATE, UPDATE]}]}
  validations: [{expression: %q, message: not in this cluster}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: deny}, spec: {policyName: deny, validationActions: [Deny]}}
`, group, resource, allowed))
	expectRefusal(t, "not in this cluster", request)
}

// expectRefusal repeats a request until it fails with a phrase.
func expectRefusal(t *testing.T, phrase string, request func() error) {
	t.Helper()
	eventually(t, func() error {
		if err := request(); err == nil || !strings.Contains(err.Error(), phrase) {
			return fmt.Errorf("want a refusal with %q, and the error is: %w", phrase, err)
		}
		return nil
	})
}

func TestUndo(t *testing.T) {
	ns, intent, _ := service(t)
	for _, step := range [][3]string{
		{"scale web --max 20", "2..20", "max 20"}, {"scale web --min 4", "4..20", "min 4, max 20"}, {"undo web", "2..20", "min 2, max 20"},
		{"undo web --to-revision 2", "4..20", "min 4"},
	} {
		mentions(t, kubectl(t, "headroom "+step[0]+" -n "+ns), step[2])
		expect(t, intent, bounds+" "+conditionOf("Applied"), step[1]+" True Applied")
	}
	expect(t, intent, "{.status.currentReplicas}", "4")
	mentions(t, kubectl(t, "headroom scale web --min 1 --max 2 -n "+ns), "removes 2 of 4 pods at once")
	expect(t, intent, bounds+" "+conditionOf("Applied"), "1..2 True Applied")
	mentions(t, refused(t, "", "headroom undo web --to-revision 9 -n "+ns), "holds 1 to 5")
	mentions(t, refused(t, "", "headroom scale wbe --max 9 -n "+ns), "has no Deployment/wbe")
	mentions(t, kubectl(t, "headroom scale web --max 9 --dry-run -o yaml -n "+ns), "kind: ScaleIntent", "maxReplicas: 9")
	mentions(t, kubectl(t, "headroom history web -o json -n "+ns), `"revision": 5`)
	mentions(t, kubectl(t, "headroom __complete scale -n "+ns, ""), "web")

	ns, intent, _ = service(t)
	kubectl(t, "headroom scale web --max 20 --for 1h -n "+ns)
	expect(t, intent, conditionOf("Applied"), "True Applied")
	mentions(t, kubectl(t, "headroom undo web -n "+ns), "back to the baseline, 2..10")
	expect(t, intent, bounds+" "+baseline+"{.spec}", "2..10 ..")
}
