package model

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// HPA is what is kept of a HorizontalPodAutoscaler.
type HPA struct {
	Namespace, Name  string
	UID              types.UID
	Created          metav1.Time
	Target           v1alpha1.TargetRef
	Min, Max         int32
	Current, Desired int32
	Conditions       []autoscalingv2.HorizontalPodAutoscalerCondition
}

// NewHPA compacts a HorizontalPodAutoscaler.
func NewHPA(hpa *autoscalingv2.HorizontalPodAutoscaler) *HPA {
	target := hpa.Spec.ScaleTargetRef
	return &HPA{
		Namespace:  shareString(hpa.Namespace),
		Name:       hpa.Name,
		UID:        hpa.UID,
		Created:    hpa.CreationTimestamp,
		Target:     v1alpha1.TargetRef{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name},
		Min:        ptr.Deref(hpa.Spec.MinReplicas, 1),
		Max:        hpa.Spec.MaxReplicas,
		Current:    hpa.Status.CurrentReplicas,
		Desired:    hpa.Status.DesiredReplicas,
		Conditions: hpa.Status.Conditions,
	}
}

// Intent returns the key of the ScaleIntent for the autoscaler's target.
func (h *HPA) Intent() types.NamespacedName {
	return types.NamespacedName{Namespace: h.Namespace, Name: h.Target.IntentName()}
}
