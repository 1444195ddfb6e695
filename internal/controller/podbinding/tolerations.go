package podbinding

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

// lostTouch holds the taints of a node that the control plane does not hear from.
var lostTouch = []corev1.Taint{
	{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute}, {Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute},
}

const format = 1

// record holds the time limits that were lifted. It is stored on the pod, so every later release must read it.
type record struct {
	Format int `json:"format"`
	// Seconds is by index: the API server lets tolerations be added, but not removed.
	Seconds map[int]int64 `json:"seconds"`
}

func readRecord(pod *corev1.Pod) (record, error) {
	r := record{format, map[int]int64{}}
	if text := pod.Annotations[model.TolerationRecord]; text != "" {
		if err := json.Unmarshal([]byte(text), &r); err != nil || r.Format != format || r.Seconds == nil {
			return r, fmt.Errorf("the annotation %s is damaged or from a newer release, so the pod is left alone", model.TolerationRecord)
		}
	}
	return r, nil
}

// deciding returns the index of the toleration that the eviction controller goes by for a taint, or -1.
func deciding(tolerations []corev1.Toleration, taint corev1.Taint) int {
	return slices.IndexFunc(tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, false) })
}

// evictable reports whether a pod with these tolerations is evicted from a node that loses touch.
func evictable(tolerations []corev1.Toleration) bool {
	return slices.ContainsFunc(lostTouch, func(taint corev1.Taint) bool {
		i := deciding(tolerations, taint)
		return i < 0 || tolerations[i].TolerationSeconds != nil
	})
}

// tether lifts a pod's time limits. They are removed, since a limit of 0 evicts at once.
func tether(pod *corev1.Pod) error {
	r, err := readRecord(pod)
	if err != nil || !evictable(pod.Spec.Tolerations) {
		return err
	}
	for _, taint := range lostTouch {
		tolerations := pod.Spec.Tolerations
		if i := deciding(tolerations, taint); i < 0 {
			// To have no toleration is to have one of no time.
			r.Seconds[len(tolerations)] = 0
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect})
		} else if limit := tolerations[i].TolerationSeconds; limit != nil {
			r.Seconds[i], tolerations[i].TolerationSeconds = *limit, nil
		}
	}
	text, err := json.Marshal(r)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, model.TolerationRecord, string(text))
	return err
}

// untether gives a pod its time limits back.
func untether(pod *corev1.Pod) error {
	r, err := readRecord(pod)
	if err != nil {
		return err
	}
	for i := range pod.Spec.Tolerations {
		if seconds, lifted := r.Seconds[i]; lifted && pod.Spec.Tolerations[i].TolerationSeconds == nil {
			pod.Spec.Tolerations[i].TolerationSeconds = &seconds
		}
	}
	delete(pod.Annotations, model.TolerationRecord)
	return nil
}
