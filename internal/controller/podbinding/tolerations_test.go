package podbinding

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

func TestFormat1(t *testing.T) {
	const stored = `{"format":1,"seconds":{"1":60,"2":0}}`
	toleration := func(key string, seconds *int64) corev1.Toleration {
		return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: seconds}
	}
	own := []corev1.Toleration{toleration("other", new(int64(5))), toleration(corev1.TaintNodeNotReady, new(int64(60)))}
	pod := (&corev1.Pod{Spec: corev1.PodSpec{Tolerations: own}}).DeepCopy()
	if err := tether(pod, nil); err != nil || differs(pod.Spec.Tolerations, nil, true) || pod.Annotations[model.TolerationRecord] != stored {
		t.Fatalf("tethering gave %v, %v and %v", err, pod.Spec.Tolerations, pod.Annotations)
	}
	err := untether(pod)
	if diff := cmp.Diff(append(own, toleration(corev1.TaintNodeUnreachable, new(int64(0)))), pod.Spec.Tolerations); err != nil || diff != "" || len(pod.Annotations) > 0 {
		t.Errorf("untethering gave %v and %v; -want +got:\n%s", err, pod.Annotations, diff)
	}
}

func TestLimitChangesAndIsTakenBack(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Tolerations: []corev1.Toleration{
		{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300))},
		{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	}}}
	own := pod.DeepCopy().Spec.Tolerations
	for _, limit := range []*int64{new(int64(3600)), nil, new(int64(60))} {
		err := tether(pod, limit)
		if got := pod.Spec.Tolerations; err != nil || !cmp.Equal(got[0].TolerationSeconds, limit) || got[1].TolerationSeconds != nil {
			t.Fatalf("tethering gave %v and %v", err, got)
		}
	}
	if err := untether(pod); err != nil || !cmp.Equal(own, pod.Spec.Tolerations) {
		t.Errorf("untethering gave %v and %v", err, pod.Spec.Tolerations)
	}
}
