package podbinding

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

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
	// Limit is what they were replaced by. It is nil for no limit.
	Limit *int64 `json:"limit,omitempty"`
}

func readRecord(pod *corev1.Pod) (record, error) {
	r := record{Format: format, Seconds: map[int]int64{}}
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

// differs reports whether a pod with these tolerations stays on a node that loses touch for another time than limit, which is nil for ever.
// One that stays for ever of its own accord is left to do so.
func differs(tolerations []corev1.Toleration, limit *int64, tethered bool) bool {
	return slices.ContainsFunc(lostTouch, func(taint corev1.Taint) bool {
		i := deciding(tolerations, taint)
		return i < 0 || !ptr.Equal(tolerations[i].TolerationSeconds, limit) && (tethered || tolerations[i].TolerationSeconds != nil)
	})
}

// tether gives a pod's time limits another value. For ever is no value at all, since a limit of 0 evicts at once.
func tether(pod *corev1.Pod, limit *int64) error {
	r, err := readRecord(pod)
	if err != nil || !differs(pod.Spec.Tolerations, limit, len(r.Seconds) > 0) {
		return err
	}
	for _, taint := range lostTouch {
		i := deciding(pod.Spec.Tolerations, taint)
		if i < 0 {
			// To have no toleration is to have one of no time.
			i, pod.Spec.Tolerations = len(pod.Spec.Tolerations), append(pod.Spec.Tolerations,
				corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect, TolerationSeconds: new(int64(0))})
		}
		if own := pod.Spec.Tolerations[i].TolerationSeconds; own != nil && !r.set(i, own) {
			r.Seconds[i] = *own
		}
	}
	for i := range pod.Spec.Tolerations {
		if t := &pod.Spec.Tolerations[i]; r.set(i, t.TolerationSeconds) || r.holds(i, t.TolerationSeconds) {
			t.TolerationSeconds = limit
		}
	}
	r.Limit = limit
	text, err := json.Marshal(r)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, model.TolerationRecord, string(text))
	return err
}

// set reports whether a toleration has the time limit that tether gave it.
func (r record) set(i int, seconds *int64) bool {
	_, lifted := r.Seconds[i]
	return lifted && ptr.Equal(seconds, r.Limit)
}

// holds reports whether a toleration still has the time limit that the record keeps for it.
func (r record) holds(i int, seconds *int64) bool {
	own, lifted := r.Seconds[i]
	return lifted && ptr.Equal(seconds, &own)
}

// untether gives a pod its time limits back.
func untether(pod *corev1.Pod) error {
	r, err := readRecord(pod)
	if err != nil {
		return err
	}
	for i := range pod.Spec.Tolerations {
		if t := &pod.Spec.Tolerations[i]; r.set(i, t.TolerationSeconds) {
			t.TolerationSeconds = new(r.Seconds[i])
		}
	}
	delete(pod.Annotations, model.TolerationRecord)
	return nil
}
