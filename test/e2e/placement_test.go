package e2e

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// scheduled scales the Deployment web, and waits until the scheduler has bound so many of its pods and refused the rest.
func scheduled(t *testing.T, ns string, replicas, bound int) {
	t.Helper()
	kubectl(t, fmt.Sprintf("scale deployment web -n %s --replicas=%d", ns, replicas))
	eventually(t, func() error {
		pods, err := cluster.Kube.CoreV1().Pods(ns).List(t.Context(), metav1.ListOptions{LabelSelector: "app=web"})
		if err != nil {
			return err
		}
		var placed, refused int
		for i := range pods.Items {
			if record := model.NewPod(&pods.Items[i]); record.Node != "" {
				placed++
			} else if record.Unschedulable {
				refused++
			}
		}
		if placed != bound || refused != replicas-bound {
			return fmt.Errorf("%d pods are bound and %d refused, want %d of %d bound", placed, refused, bound, replicas)
		}
		return nil
	})
}

func TestPreemption(t *testing.T) {
	ns := namespace(t)
	apply(t, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: placeholder}, value: -10}")
	create(t, fixture.Node(ns, in(ns), fixture.Simulated), fixture.Deployment(ns, "web", 0, "cpu=1", in(ns)), fixture.HPA(ns, "web", "Deployment/web", 1, 5))
	for i := range 3 {
		eventually(t, func() error { // Admission hears of the class a moment later.
			return cluster.Create(t.Context(), fixture.Pod(ns, fmt.Sprint("spare-", i), ns, "cpu=1", func(p *corev1.Pod) { p.Spec.PriorityClassName = "placeholder" }))
		})
	}
	expect(t, "pool/"+ns, "{.status.requested.cpu}", "3")
	expect(t, "intent/"+ns+"/web", fit, "4 4 DoesNotFit cpu")
	// Pods that preempt at once can pick the same victim, and one of them then waits minutes for its next try.
	for replicas := 1; replicas <= 5; replicas++ {
		scheduled(t, ns, replicas, min(replicas, 4))
	}
}

func TestAddressesInABlock(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node(ns, in(ns), fixture.PodCIDRs("10.244.0.0/28")), fixture.Pod(ns, "first", ns, "", fixture.Addresses("10.244.0.5")),
		fixture.Deployment(ns, "web", 0, "cpu=10m", in(ns)), fixture.HPA(ns, "web", "Deployment/web", 1, 20))
	expect(t, "ipam/"+ns, "{.status.families[0].used} {.status.families[0].capacity}", "1 13")
	expect(t, "intent/"+ns+"/web", fit, "12 12 DoesNotFit PodAddresses")
}

// It is not among the tests for older hosts, which refuse such a pod.
func TestDeclaredFeatures(t *testing.T) {
	ns := namespace(t)
	declares := func(n *corev1.Node) { n.Status.DeclaredFeatures = []string{"RestartAllContainersOnContainerExits"} }
	create(t, fixture.Node(ns, in(ns), declares), fixture.Node("older", in(ns)), fixture.HPA(ns, "web", "Deployment/web", 1, 6),
		fixture.Deployment(ns, "web", 0, "cpu=1", in(ns), func(d *appsv1.Deployment) {
			app := &d.Spec.Template.Spec.Containers[0]
			app.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
			app.RestartPolicyRules = []corev1.ContainerRestartRule{{Action: corev1.ContainerRestartRuleActionRestartAllContainers,
				ExitCodes: &corev1.ContainerRestartRuleOnExitCodes{Operator: corev1.ContainerRestartRuleOnExitCodesOpIn, Values: []int32{7}}}}
		}))
	expect(t, "pool/"+ns, "{.status.nodes.total}", "2")
	expect(t, "intent/"+ns+"/web", fit, "4 4 DoesNotFit cpu")
	scheduled(t, ns, 6, 4)
}

func TestDeviceClaims(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node(ns, in(ns)))
	apply(t, fmt.Sprintf(`
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: %[1]s}, spec: {selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].large'}}]}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {namespace: %[1]s, name: gpu}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: %[1]s}}]}}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: %[1]s}
spec:
  driver: gpu.example.com
  nodeName: %[1]s
  pool: {name: %[1]s, generation: 1, resourceSliceCount: 1}
  devices: [{name: a, attributes: {large: {bool: true}}}, {name: b, attributes: {large: {bool: true}}}, {name: c, attributes: {large: {bool: false}}}]
`, ns))
	create(t, fixture.HPA(ns, "web", "Deployment/web", 1, 3), fixture.Deployment(ns, "web", 0, "cpu=1", in(ns), func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: new("gpu")}}
	}))
	expect(t, "intent/"+ns+"/web", fit, "2 2 DoesNotFit DeviceClaims")
	scheduled(t, ns, 3, 2)
	expect(t, "pool/"+ns, "{.status.requested.cpu}", "2")
	// A new template takes the place of the pods that hold the devices.
	mentions(t, gate(t, 0, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, strategy: {type: Recreate}, "+
		"selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: next}], "+
		"resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}}}\n---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, "+
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 2}}", "-f - -n "+ns), "2 of 2 fit")
}
