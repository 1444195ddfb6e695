package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const headroomsFields = `{.metadata.managedFields[?(@.manager=="headroom")].manager}`

// raisedHPA makes the autoscaler web of 2..10 in a new namespace, and has an intent raise it to 6..30.
func raisedHPA(t *testing.T) (ns, intent, hpa string) {
	t.Helper()
	ns = namespace(t)
	intent, hpa = "intent/"+ns+"/web", "hpa/"+ns+"/web"
	create(t, fixture.HPA(ns, "web", "Deployment/web", 2, 10))
	declare(t, ns, "web", "{minReplicas: 6, maxReplicas: 30}")
	expect(t, intent, bounds+" "+conditionOf("Applied"), "6..30 True Applied")
	return ns, intent, hpa
}

func deleteByRef(t *testing.T, ref string) {
	t.Helper()
	client, name := locate(ref)
	check(t, client.Delete(t.Context(), name, metav1.DeleteOptions{}))
}

func TestRaisedAutoscalerGetsItsBoundsBack(t *testing.T) {
	const retarget = `{"spec":{"scaleTargetRef":{"name":"api"}}}`
	t.Run("retargeted", func(t *testing.T) {
		_, _, hpa := raisedHPA(t)
		patch(t, hpa, retarget)
		expect(t, hpa, hpaBounds+headroomsFields, "2..10")
	})
	t.Run("moved to another intent", func(t *testing.T) {
		ns, _, hpa := raisedHPA(t)
		declare(t, ns, "api", "{maxReplicas: 40}")
		patch(t, hpa, retarget)
		expect(t, "intent/"+ns+"/api", bounds+" "+baseline, "2..40 2..10")
		deleteByRef(t, "intent/"+ns+"/api")
		expect(t, hpa, hpaBounds+headroomsFields, "2..10")
	})
	t.Run("beside a second", func(t *testing.T) {
		ns, intent, hpa := raisedHPA(t)
		create(t, fixture.HPA(ns, "second", "Deployment/web", 3, 30))
		expect(t, intent, conditionOf("Applied"), "False MultipleHPAs")
		deleteByRef(t, intent)
		expect(t, hpa, hpaBounds+headroomsFields, "2..10")
		equal(t, "the second's bounds", read(t, "hpa/"+ns+"/second", hpaBounds), "3..30")
	})
	t.Run("replaced", func(t *testing.T) {
		ns, intent, hpa := raisedHPA(t)
		create(t, fixture.HPA(ns, "second", "Deployment/web", 3, 30))
		deleteByRef(t, hpa)
		expect(t, intent, bounds+" "+baseline, "6..30 3..30")
	})
	t.Run("made anew", func(t *testing.T) {
		ns, intent, hpa := raisedHPA(t)
		deleteByRef(t, hpa)
		create(t, fixture.HPA(ns, "web", "Deployment/web", 3, 30))
		expect(t, intent, bounds+" "+baseline, "6..30 3..30")
	})
	t.Run("copied under another name", func(t *testing.T) {
		ns, intent, hpa := raisedHPA(t)
		create(t, fixture.HPA(ns, "copy", "Deployment/web", 6, 30))
		deleteByRef(t, hpa)
		expect(t, intent, "{.status.hpa}", "copy")
		deleteByRef(t, intent)
		expect(t, "hpa/"+ns+"/copy", hpaBounds, "2..10")
	})
	t.Run("record deleted", func(t *testing.T) {
		ns, intent, hpa := raisedHPA(t)
		deleteByRef(t, storedRecord(t, "baseline", ns+"/web"))
		deleteByRef(t, intent)
		expect(t, hpa, hpaBounds+headroomsFields, "2..10")
	})
	t.Run("record unreadable", func(t *testing.T) {
		ns, intent, hpa := raisedHPA(t)
		record := storedRecord(t, "baseline", ns+"/web")
		patch(t, record, `{"data":{"format":"99"}}`)
		expect(t, intent, conditionOf("RecordsReadable"), "False Unreadable")
		deleteByRef(t, intent)
		expectEvent(t, ns, "Warning NotRestored Headroom cannot take back any bounds that it set for web: ConfigMap")
		equal(t, "the bounds meanwhile", read(t, hpa, hpaBounds), "6..30")
		patch(t, record, `{"data":{"format":"1"}}`)
		expect(t, hpa, hpaBounds, "2..10")
	})
	t.Run("taken over by a controller", func(t *testing.T) {
		ns, intent, hpa := raisedHPA(t)
		patch(t, hpa, `{"metadata":{"ownerReferences":[{"apiVersion":"keda.sh/v1alpha1","kind":"ScaledObject","name":"web","uid":"1","controller":true}]}}`)
		deleteByRef(t, intent)
		expectEvent(t, ns, "ScaledObject web now controls the HorizontalPodAutoscaler, whose own bounds were 2..10")
		expect(t, intent, bounds+" "+baseline, "6..30 ..")
	})
}

func TestBaselineLostWhileHeadroomIsDown(t *testing.T) {
	lasting, intent, _ := raisedHPA(t)
	ended, _, hpa := raisedHPA(t)
	restart(t, func() {
		deleteByRef(t, storedRecord(t, "baseline", lasting+"/web"))
		deleteByRef(t, storedRecord(t, "baseline", ended+"/web"))
		deleteByRef(t, storedRecord(t, "scaleintent", ended+"/web"))
	})
	for _, ns := range []string{lasting, ended} {
		expectEvent(t, ns, "Warning BaselineLost The baseline of HorizontalPodAutoscaler web was lost")
	}
	expect(t, hpa, hpaBounds+headroomsFields, "6..30")
	expect(t, intent, baseline, "6..30")
	mentions(t, read(t, intent, messageOf("Applied")), "its own bounds were lost")
}

func TestIntentsWhenTheHostMisbehaves(t *testing.T) {
	proxy := interfere(t)
	useFlags(t, proxy.flag)
	patchesIn := func(ns string) func(*http.Request, string) bool {
		return func(r *http.Request, _ string) bool {
			return r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/namespaces/"+ns+"/horizontalpodautoscalers/")
		}
	}

	t.Run("one namespace's writes stall", func(t *testing.T) {
		stalled := namespace(t)
		proxy.hold(patchesIn(stalled))
		defer proxy.deliver()
		// More than the controller has workers.
		var manifests []string
		for n := range 70 {
			name := fmt.Sprint("w", n)
			check(t, cluster.Create(t.Context(), fixture.HPA(stalled, name, "Deployment/"+name, 1, 2)))
			manifests = append(manifests, intentYAML(stalled, name, "{maxReplicas: 3}"))
		}
		_, err := cluster.Kubectl(t.Context(), strings.Join(manifests, "---\n"), "create", "-f", "-")
		check(t, err)
		proxy.awaitHeld(t, 2)
		raisedHPA(t)
		equal(t, "the number of stalled writes", proxy.deliver(), 2)
	})

	t.Run("a write lands after the intent has ended", func(t *testing.T) {
		ns := namespace(t)
		intent, hpa := "intent/"+ns+"/web", "hpa/"+ns+"/web"
		create(t, fixture.HPA(ns, "web", "Deployment/web", 2, 10))
		// A later change of status would fail the write by itself.
		expect(t, hpa, "{.status.conditions[0].reason}", "FailedGetScale")
		proxy.hold(patchesIn(ns))
		declare(t, ns, "web", "{maxReplicas: 30}")
		proxy.awaitHeld(t, 1)
		var late func() int
		proxy.locked(func() {
			late, proxy.held = proxy.held[0], nil
			proxy.holds = nil
		})
		deny(t, "autoscaling", "horizontalpodautoscalers", "object.spec.maxReplicas < 30", func() error {
			_, err := cluster.Kubectl(t.Context(), "", "patch", "hpa", "web", "-n", ns, "--dry-run=server", "-p", `{"spec":{"maxReplicas":50}}`)
			return err
		})
		proxy.timeOut()
		expect(t, intent, conditionOf("Applied"), "False WriteRefused")
		deleteByRef(t, intent)
		expect(t, intent, bounds+" "+baseline, "2..10 ..")
		kubectl(t, "delete validatingadmissionpolicybinding deny")
		eventually(t, func() error {
			_, err := cluster.Kubectl(t.Context(), "", "patch", "hpa", "web", "-n", ns, "--dry-run=server", "-p", `{"spec":{"maxReplicas":50}}`)
			return err
		})
		equal(t, "the host's answer to the late write", late(), http.StatusOK)
		expect(t, hpa, hpaBounds+headroomsFields, "2..10")
	})

	t.Run("autoscalers are unread", func(t *testing.T) {
		ns, intent, hpa := raisedHPA(t)
		proxy.forbid("/horizontalpodautoscalers")
		expect(t, intent, conditionOf("InputsRead"), "False Unread")
		deleteByRef(t, intent)
		expectEvent(t, ns, "Warning NotRestored Headroom cannot take back any bounds that it set for web: Headroom cannot read HorizontalPodAutoscalers")
		equal(t, "the bounds meanwhile", read(t, hpa, hpaBounds), "6..30")
		proxy.forbid("")
		expect(t, hpa, hpaBounds, "2..10")
	})
}
