package shape

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// trim returns the part of a pod's spec that bears on where it can run and on
// whether it can be moved. The result shares memory with spec.
func trim(spec *corev1.PodSpec) corev1.PodSpec {
	out := corev1.PodSpec{
		Containers: trimContainers(spec.Containers, spec.HostNetwork), InitContainers: trimContainers(spec.InitContainers, spec.HostNetwork),
		Resources: spec.Resources, Overhead: spec.Overhead, RuntimeClassName: spec.RuntimeClassName, HostNetwork: spec.HostNetwork, HostUsers: spec.HostUsers,
		NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations,
		Priority: spec.Priority, PriorityClassName: spec.PriorityClassName, PreemptionPolicy: spec.PreemptionPolicy,
		SchedulerName: spec.SchedulerName, SchedulingGates: spec.SchedulingGates, ResourceClaims: spec.ResourceClaims,
		ActiveDeadlineSeconds: spec.ActiveDeadlineSeconds, Volumes: trimVolumes(spec.Volumes),
	}
	if a := spec.Affinity; a != nil {
		out.Affinity = &corev1.Affinity{}
		if a.NodeAffinity != nil {
			out.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution}
		}
		if a.PodAffinity != nil {
			out.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution}
		}
		if a.PodAntiAffinity != nil {
			out.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution}
		}
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable != corev1.ScheduleAnyway {
			out.TopologySpreadConstraints = append(out.TopologySpreadConstraints, constraint)
		}
	}
	return out
}

func trimContainers(containers []corev1.Container, hostNetwork bool) []corev1.Container {
	out := make([]corev1.Container, len(containers))
	for i := range containers {
		c := &containers[i]
		out[i] = corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy}
		keepFeatureSigns(&out[i], c)
		for _, port := range c.Ports {
			// The API server does this for pods, but not for templates.
			if hostNetwork && port.HostPort == 0 {
				port.HostPort = port.ContainerPort
			}
			if port.HostPort > 0 {
				out[i].Ports = append(out[i].Ports, port)
			}
		}
	}
	return out
}

// mergeLabelKeys turns matchLabelKeys and mismatchLabelKeys into selector terms, as the API server does when it creates a pod.
func mergeLabelKeys(spec *corev1.PodSpec, labels map[string]string) {
	merge := func(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator) {
		for _, key := range keys {
			if value, ok := labels[key]; ok && selector != nil {
				selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	affinity, antiAffinity := RequiredTerms(spec)
	for _, term := range slices.Concat(affinity, antiAffinity) {
		merge(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
		merge(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		merge(constraint.LabelSelector, constraint.MatchLabelKeys, metav1.LabelSelectorOpIn)
	}
}

// RequiredTerms returns the pod affinity and anti-affinity terms that must hold.
func RequiredTerms(spec *corev1.PodSpec) (affinity, antiAffinity []corev1.PodAffinityTerm) {
	if a := spec.Affinity; a != nil && a.PodAffinity != nil {
		affinity = a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		antiAffinity = a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return affinity, antiAffinity
}
