package platform

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Reserved says why no pool may set a label, annotation or taint with this key. It returns "" if one may.
func Reserved(key string) string {
	domain, _, _ := strings.Cut(key, "/")
	switch {
	case key == "node-role.kubernetes.io/control-plane" || key == "node-role.kubernetes.io/master":
		return "it marks control plane nodes"
	case strings.HasSuffix("."+domain, "."+corev1.LabelNamespaceNodeRestriction):
		return "it is trusted to isolate workloads, so only those who may edit nodes can set it"
	case domain == "headroom.dev":
		return "it is Headroom's own"
	case slices.Contains([]string{corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable,
		corev1.TaintNodeUnschedulable, corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure,
		corev1.TaintNodeNetworkUnavailable, corev1.TaintNodeOutOfService, "ToBeDeletedByClusterAutoscaler"}, key):
		return "Kubernetes or an autoscaler manages it"
	default:
		return ""
	}
}

// Decides reports whether a label or annotation bears on which pool a node is in.
func (s Sources) Decides(key string) bool {
	return slices.ContainsFunc(s, func(source Source) bool { return source.Key == key }) || slices.Contains(Annotations, key)
}
