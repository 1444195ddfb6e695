package upgrades

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/rollout"
)

// offerPatch is a strategic merge patch of one condition. With another pod's UID it fails.
type offerPatch struct {
	Metadata struct {
		UID types.UID `json:"uid"`
	} `json:"metadata"`
	Status struct {
		Conditions [1]conditionPatch `json:"conditions"`
	} `json:"status"`
}

type conditionPatch struct {
	Directive string                  `json:"$patch,omitempty"`
	Type      corev1.PodConditionType `json:"type"`
	Status    corev1.ConditionStatus  `json:"status,omitempty"`
	Message   string                  `json:"message"`
	Changed   metav1.Time             `json:"lastTransitionTime,omitzero"`
}

// offer gives some of the pods the condition that they should have, and reports whether any lacked it. Their changes bring on the next pass.
func (h host) offer(ctx context.Context, namespace string, pods []*rollout.DaemonPod, wanted func(*rollout.DaemonPod) rollout.Offer) (differed bool, _ error) {
	pods = slices.DeleteFunc(pods, func(pod *rollout.DaemonPod) bool { return pod.Offer == wanted(pod) })
	var faults []error
	for _, pod := range pods[:min(len(pods), burst)] {
		offer := wanted(pod)
		condition := conditionPatch{Type: rollout.NeedUpgrade, Status: offer.Status, Message: offer.Message}
		if offer == (rollout.Offer{}) {
			condition.Directive = "delete"
		} else if offer.Status != pod.Offer.Status {
			condition.Changed = metav1.NewTime(h.engine.Now())
		}
		var patch offerPatch
		patch.Metadata.UID, patch.Status.Conditions[0] = pod.UID, condition
		body, err := json.Marshal(patch)
		if err == nil {
			_, err = h.Kube.CoreV1().Pods(namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, body, metav1.PatchOptions{FieldManager: model.FieldManager}, "status")
		}
		faults = append(faults, kube.IgnoreNotFound(err))
	}
	return len(pods) > 0, errors.Join(faults...)
}

// retract takes the condition off a DaemonSet's pods.
func (h host) retract(ctx context.Context, d *daemon) (remaining bool, _ error) {
	return h.offer(ctx, d.ref.Namespace, d.running(), func(*rollout.DaemonPod) rollout.Offer { return rollout.Offer{} })
}
