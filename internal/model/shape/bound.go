package shape

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

// excess says which limit a trimmed pod is past, or returns "".
func excess(pod *corev1.Pod) string {
	affinity, antiAffinity := RequiredTerms(&pod.Spec)
	for _, check := range []struct {
		limits.Limit
		count int
	}{
		{limits.AffinityTerms, len(affinity) + len(antiAffinity)},
		{limits.SpreadConstraints, len(pod.Spec.TopologySpreadConstraints)},
		{limits.PodBytes, pod.Size()},
	} {
		if check.count > check.Max {
			return past(check.Limit)
		}
	}
	return ""
}

func past(limit limits.Limit) string {
	return fmt.Sprintf("the limit of %d %s", limit.Max, limit.Of)
}

// cutDown reduces a trimmed pod that is past a limit to what other pods must heed, as far as the limits hold that.
// Its requests are kept apart. It reports whether it had to drop a host port or an anti-affinity term.
func cutDown(pod *corev1.Pod) (dropped bool) {
	whole := pod.Spec
	pod.Annotations = nil
	pod.Spec = corev1.PodSpec{Priority: whole.Priority, HostNetwork: whole.HostNetwork, Containers: []corev1.Container{{}}}
	room := limits.PodBytes.Max
	for _, port := range hostPorts(&whole) {
		kept := corev1.ContainerPort{HostIP: port.IP, Protocol: port.Protocol, HostPort: port.Number}
		room -= kept.Size()
		if room < 0 {
			return true
		}
		pod.Spec.Containers[0].Ports = append(pod.Spec.Containers[0].Ports, kept)
	}
	_, terms := RequiredTerms(&whole)
	avoids := &corev1.PodAntiAffinity{}
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: avoids}
	for i, term := range terms {
		room -= term.Size()
		if room < 0 || i == limits.AffinityTerms.Max {
			return true
		}
		avoids.RequiredDuringSchedulingIgnoredDuringExecution = terms[:i+1]
	}
	return false
}

// Confine takes out of a pod the affinity terms that would tell about pods in namespaces that sees refuses, and reports whether
// there were any. sees is asked about "" for a term that selects namespaces by label. What is left lets at least as many pods fit.
func Confine(spec *corev1.PodSpec, sees func(namespace string) bool) (confined bool) {
	hidden := func(term corev1.PodAffinityTerm) bool {
		return term.NamespaceSelector != nil && !sees("") || slices.ContainsFunc(term.Namespaces, func(name string) bool { return !sees(name) })
	}
	affinity, antiAffinity := RequiredTerms(spec)
	// One pod must match all affinity terms at once, so they stand or fall together.
	if slices.ContainsFunc(affinity, hidden) {
		spec.Affinity.PodAffinity, confined = nil, true
	}
	if slices.ContainsFunc(antiAffinity, hidden) {
		spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, confined = slices.DeleteFunc(antiAffinity, hidden), true
	}
	return confined
}

// ReachesOut reports whether the pod's anti-affinity can keep away pods of other namespaces.
func (s *Spec) ReachesOut() bool {
	return slices.ContainsFunc(s.Avoids, func(term Term) bool {
		return term.NamespaceSelector != nil || slices.ContainsFunc(term.Namespaces, func(name string) bool { return name != s.Namespace })
	})
}
