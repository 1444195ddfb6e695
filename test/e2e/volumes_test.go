package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// A StatefulSet's volume outlives its pod, and keeps the next one in its zone.
func TestVolumeDecidesWhichPoolGrows(t *testing.T) {
	ns := namespace(t)
	node := func(name, zone string) *corev1.Node {
		return fixture.Node(name, in("db-"+zone)+","+corev1.LabelTopologyZone+"="+zone, fixture.Simulated)
	}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "data-db-0"}, Spec: fixture.ClaimSpec("by-hand", "1Gi")}
	create(t, fixture.VolumeFor(ns, &claim.Spec, corev1.LabelTopologyZone, "b"), node("a1", "a"), node("b1", "b"), fixture.Pod(ns, "filler", "b1", "cpu=4"))
	eventually(t, func() error { // Else the claim waits for the controller's next round.
		pv, err := cluster.Kube.CoreV1().PersistentVolumes().Get(t.Context(), ns, metav1.GetOptions{})
		if err == nil && pv.Status.Phase != corev1.VolumeAvailable {
			err = fmt.Errorf("the volume is %s", pv.Status.Phase)
		}
		return err
	})
	create(t, claim, fixture.HPA(ns, "db", "StatefulSet/db", 1, 1))
	apply(t, poolYAML("db-a", "{maxSize: 5}")+"\n---\n"+poolYAML("db-b", "{maxSize: 5}"))
	apply(t, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: `+ns+`}, spec: {replicas: 0, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: db, image: db, resources: {requests: {cpu: 1}}}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`)
	expect(t, "intent/"+ns+"/statefulset:db", fit, "0 1 FitsWithGrowth ")

	kubectl(t, "scale statefulset db --replicas=1 -n "+ns)
	expect(t, "pool/db-b", scaleUp+" {.status.scaleUp.message}", "1 1 ")
	expect(t, "pool/db-a", scaleUp, "0 0")
	mentions(t, kubectl(t, "headroom why pod db-0 -n "+ns), "Pool db-b would grow by 1")

	create(t, node("b2", "b"))
	expect(t, "pod/"+ns+"/db-0", "{.spec.nodeName}", "b2")
	expect(t, "intent/"+ns+"/statefulset:db", fit, "1 1 Fits ")
}
