package e2e

import (
	"path/filepath"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// KEDA's definition is real. The test plays its operator, which only has to make the HPA.
func TestKEDAsBoundsAreSetOnTheScaledObject(t *testing.T) {
	const counts = "{.spec.minReplicaCount}..{.spec.maxReplicaCount}"
	module, err := cluster.Download(t.Context(), harness.KEDA)
	check(t, err)
	definition := filepath.Join(module, "config/crd/bases/keda.sh_scaledobjects.yaml")
	kubectl(t, "create -f", definition)
	t.Cleanup(func() { kubectl(t, "delete -f", definition) })
	kubectl(t, "wait --for=condition=Established --timeout=1m -f", definition)
	ns := namespace(t)
	intent, object, hpa, sale := "intent/"+ns+"/queue", "scaledobject/"+ns+"/queue", "hpa/"+ns+"/keda-hpa-queue", "scaleevent/"+ns+"/sale"
	manifest := func(name, bounds string) string {
		return "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: " + name + ", namespace: " + ns + "}, spec: {" + bounds +
			"scaleTargetRef: {name: " + name + "}, triggers: [{type: cron, metadata: {desiredReplicas: '1'}}]}}"
	}
	eventually(t, func() error {
		_, err := cluster.Kubectl(t.Context(), manifest("queue", "maxReplicaCount: 8, ")+"\n---\n"+manifest("paused", ""), "apply", "--server-side", "--field-manager=chart", "-f", "-")
		return err
	})
	owner := metav1.OwnerReference{APIVersion: "keda.sh/v1alpha1", Kind: "ScaledObject", Name: "queue", UID: types.UID(read(t, object, "{.metadata.uid}")), Controller: new(true)}
	create(t, fixture.Deployment(ns, "queue", 0, "", "never=scheduled"), fixture.Deployment(ns, "paused", 0, "", "never=scheduled"),
		fixture.HPA(ns, "keda-hpa-queue", "Deployment/queue", 1, 8, func(h *autoscalingv2.HorizontalPodAutoscaler) { h.OwnerReferences = []metav1.OwnerReference{owner} }))
	version := read(t, object, "{.metadata.resourceVersion}")

	declare(t, ns, "queue", "{minReplicas: 3}")
	book(t, ns, "sale", `selector: {}, maxReplicas: "200%"`)
	expect(t, sale, "{.status.workloads[*].reason} "+conditionOf("Applied"), "OwnedByController OwnedByController False Incomplete")
	mentions(t, read(t, sale, messageOf("Applied")), "headroom:keda-scaler")
	expect(t, intent, conditionOf("Applied"), "False OwnedByController")
	equal(t, "the ScaledObject's version without the right", read(t, object, "{.metadata.resourceVersion}"), version)

	check(t, cluster.Grant(t.Context(), "keda-scaler"))
	t.Cleanup(func() { kubectl(t, "delete -f artifacts/rbac/keda-scaler.yaml") })
	expect(t, sale, eventWorkloads+conditionOf("Applied"), "paused:0..100>0..200 queue:3..8>3..16 True Applied")
	expect(t, intent, bounds+" "+baseline+" {.status.scaledObject} {.status.hpa} "+conditionOf("Applied"), "3..16 0..8 queue keda-hpa-queue True Applied")
	equal(t, "the counts", read(t, object, counts)+" "+read(t, "scaledobject/"+ns+"/paused", counts), "3..16 ..200")

	restart(t, func() {})
	kubectl(t, "delete intent/queue scaleevent/sale -n "+ns)
	const managers = " {.metadata.managedFields[*].manager}"
	expect(t, object, counts+managers, "..8 chart")
	expect(t, "scaledobject/"+ns+"/paused", counts+managers, ".. chart")
	equal(t, "KEDA's autoscaler", read(t, hpa, hpaBounds+`{.metadata.managedFields[?(@.manager=="headroom")].manager}`), "1..8")
	equal(t, "an autoscaler for the paused workload", read(t, "hpa/"+ns+"/paused-hpa", ""), gone)
	_, err = cluster.Kubectl(t.Context(), manifest("queue", "maxReplicaCount: 9, "), "apply", "--server-side", "--field-manager=chart", "-f", "-")
	check(t, err)
}
