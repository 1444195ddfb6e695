package platform

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The taints of a cloud's controllers.
const (
	// UninitializedTaint is on a node from when it joins until its cloud has given it an ID and labels.
	UninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"
	// ShutdownTaint is on an unready node whose instance is stopped.
	ShutdownTaint = "node.cloudprovider.kubernetes.io/shutdown"
)

// CloudLabel reports whether cloud-node-controller writes a label over whatever a node has.
func CloudLabel(key string) bool {
	return slices.Contains([]string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelInstanceTypeStable,
		corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion, corev1.LabelInstanceType}, key)
}

// CloudTaint reports whether a cloud's controllers take a taint off.
func CloudTaint(taint corev1.Taint) bool {
	return taint.Key == UninitializedTaint || taint.Key == ShutdownTaint
}
