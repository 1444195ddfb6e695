package autoscaler

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

// CapacityPrefix starts the annotations by which a Cluster API group tells Cluster Autoscaler what its nodes are like.
const CapacityPrefix = "capacity.cluster-autoscaler.kubernetes.io/"

// Template reads those annotations. The node has no capacity unless they give both its CPU and its memory.
func Template(annotations map[string]string) (*corev1.Node, error) {
	const prefix = CapacityPrefix
	capacity := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")}
	for key, name := range map[string]corev1.ResourceName{"cpu": corev1.ResourceCPU, "memory": corev1.ResourceMemory, "maxPods": corev1.ResourcePods,
		"ephemeral-disk": corev1.ResourceEphemeralStorage, "gpu-count": corev1.ResourceName(cmp.Or(annotations[prefix+"gpu-type"], "nvidia.com/gpu"))} {
		text := strings.TrimSpace(annotations[prefix+key])
		if text == "" {
			continue
		}
		if limits.CheckQuantity(text) != nil {
			return nil, fmt.Errorf("the annotation %s is too long for a quantity", prefix+key)
		}
		quantity, err := resource.ParseQuantity(text)
		if err != nil {
			return nil, fmt.Errorf("the annotation %s: %w", prefix+key, err)
		}
		capacity[name] = quantity
	}
	node := &corev1.Node{}
	if annotations[prefix+"cpu"] != "" && annotations[prefix+"memory"] != "" {
		node.Status.Capacity = capacity
	}
	own, err := labels.ConvertSelectorToLabelsMap(annotations[prefix+"labels"])
	if err != nil {
		return nil, fmt.Errorf("the annotation %slabels: %w", prefix, err)
	}
	node.Labels = labels.Merge(labels.Set{corev1.LabelOSStable: "linux"}, own)
	for text := range strings.FieldsFuncSeq(annotations[prefix+"taints"], func(r rune) bool { return r == ',' || r == ' ' }) {
		pair, effect, complete := strings.Cut(text, ":")
		if !complete {
			return nil, fmt.Errorf("the annotation %staints: write %q as KEY=VALUE:EFFECT", prefix, text)
		}
		key, value, _ := strings.Cut(pair, "=")
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return node, nil
}
