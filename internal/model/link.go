package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The names of the controllers for nodes on a bad link. They are yurt-manager's.
const (
	PodReadinessController  = "node-life-cycle-controller"
	DelegateLeaseController = "delegate-lease-controller"
	CSRApproverController   = "csr-approver-controller"
)

// The names of the controllers for OpenYurt's and Raven's agents. They too are yurt-manager's.
const (
	TopologyEndpointsController = "service-topology-endpoints-controller"
	TopologySlicesController    = "service-topology-endpointslice-controller"
	GatewayPickupController     = "gateway-pickup-controller"
	GatewayDNSController        = "gateway-dns-controller"
	GatewayInternalController   = "gateway-internal-service-controller"
	GatewayPublicController     = "gateway-public-service-controller"
	CoordinatorCertController   = "yurt-coordinator-cert-controller"
)

const (
	// HeldReadyReason is on the Ready condition of a pod that node-life-cycle-controller keeps ready.
	HeldReadyReason = "AutonomousNodeUnreachable"
	// Delegated is the annotation of a node that delegate-lease-controller has tainted.
	Delegated = "headroom.dev/heartbeat-delegated"
)

// Silence returns the Ready condition of a node that the control plane has stopped hearing from, or else nil.
func Silence(node *corev1.Node) *corev1.NodeCondition {
	for i := range node.Status.Conditions {
		if c := &node.Status.Conditions[i]; c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown {
			return c
		}
	}
	return nil
}

// PodCondition returns a pointer into a pod's conditions, or nil if it has none of that type.
func PodCondition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}

// LastSeenServing reports whether a pod's kubelet would call it ready, going by its containers as last reported and by its readiness gates.
func LastSeenServing(pod *corev1.Pod) bool {
	fails := func(kind corev1.PodConditionType) bool {
		c := PodCondition(pod, kind)
		return c == nil || c.Status != corev1.ConditionTrue
	}
	return pod.Status.Phase == corev1.PodRunning && !fails(corev1.ContainersReady) &&
		!slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool { return fails(gate.ConditionType) })
}

// Readiness says who has had the last word on a pod's Ready condition. It is blank while that is the kubelet,
// so a pod's ordinary comings and goings do not change its record.
type Readiness struct {
	// Held is set if the condition has HeldReadyReason.
	Held bool
	// Disputed is set if the pod is unready though LastSeenServing, or is held ready though not.
	Disputed bool
}

func readinessOf(pod *corev1.Pod) Readiness {
	ready := PodCondition(pod, corev1.PodReady)
	if ready == nil {
		return Readiness{}
	}
	held := ready.Reason == HeldReadyReason
	if ready.Status == corev1.ConditionTrue {
		return Readiness{Held: held, Disputed: held && !LastSeenServing(pod)}
	}
	return Readiness{Held: held, Disputed: LastSeenServing(pod)}
}
