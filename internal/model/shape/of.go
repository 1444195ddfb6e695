package shape

import (
	"crypto/sha256"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/share"
)

// specs holds each Spec once, and seen finds it by a digest of all that it was made from.
var specs, seen share.Pool[Spec]

// Of returns a pod's shape. For a further replica that takes little more than to encode it.
func Of(pod *corev1.Pod) Pod {
	whole := trimPod(pod)
	if pod.Spec.NodeName != "" {
		whole.Spec.NodeName, whole.Status = "bound", trimStatus(&pod.Status)
	}
	data, _ := whole.Marshal() // As in encode.
	digest := sha256.Sum256(data)
	spec := seen.Get(string(digest[:]), func() *Spec { return specOf(pod) })
	shared, ordinal := splitLabels(pod.Labels, spec.Owner)
	return Pod{Spec: spec, Labels: shared, Ordinal: ordinal, Claims: claimsOf(pod, spec.Mounts), Terminating: pod.DeletionTimestamp != nil}
}

func specOf(pod *corev1.Pod) *Spec {
	pod, limit := resources.TamePod(pod)
	trimmed := trimPod(pod)
	over := excess(&trimmed)
	incomplete := over != "" && cutDown(&trimmed)
	if limit != nil {
		over = past(*limit)
	}
	// The requests are part of the key because a resize can make them differ from the spec.
	requests, encoded := resources.OfPod(pod), encode(&trimmed)
	key := []byte(encoded)
	for name, value := range requests.All() {
		key = strconv.AppendInt(append(key, name...), value, 10)
	}
	whole := string(strconv.AppendBool(append(key, over...), incomplete))
	return specs.Get(whole, func() *Spec {
		spec := compile(whole[:len(encoded)], requests)
		spec.Excess, spec.Incomplete = over, incomplete
		if over != "" {
			spec.NotChecked = []string{"a pod past " + over}
		}
		return spec
	})
}

// trimPod returns what a Spec keeps of a pod. The result shares memory with it.
func trimPod(pod *corev1.Pod) corev1.Pod {
	trimmed := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace}, Spec: trim(&pod.Spec)}
	dropClaimNames(trimmed.Spec.Volumes)
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind != "Node" {
		trimmed.OwnerReferences = []metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}}
		// Each of a DaemonSet's pods names its own node, which would make each a shape of its own.
		if owner.Kind == "DaemonSet" && pod.Spec.NodeName != "" && trimmed.Spec.Affinity != nil {
			trimmed.Spec.Affinity.NodeAffinity = nil
		}
	}
	for _, key := range []string{SafeToEvictKey, SafeVolumesKey, DoNotDisruptKey, VPAUpdatesKey, daemonSetMarkerKey, corev1.MirrorPodAnnotationKey} {
		if value, ok := pod.Annotations[key]; ok {
			metav1.SetMetaDataAnnotation(&trimmed.ObjectMeta, key, value)
		}
	}
	return trimmed
}

// trimStatus returns the part of a status that the requests of a pod under a resize depend on.
func trimStatus(status *corev1.PodStatus) corev1.PodStatus {
	sizes := func(containers []corev1.ContainerStatus) (kept []corev1.ContainerStatus) {
		for i := range containers {
			c := &containers[i]
			kept = append(kept, corev1.ContainerStatus{Name: c.Name, Resources: c.Resources, AllocatedResources: c.AllocatedResources})
		}
		return kept
	}
	out := corev1.PodStatus{
		Resources: status.Resources, AllocatedResources: status.AllocatedResources,
		ContainerStatuses: sizes(status.ContainerStatuses), InitContainerStatuses: sizes(status.InitContainerStatuses),
	}
	for _, c := range status.Conditions {
		if c.Type == corev1.PodResizePending {
			out.Conditions = append(out.Conditions, corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason})
		}
	}
	return out
}
