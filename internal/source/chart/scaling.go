package chart

import (
	"cmp"
	"errors"

	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// scaling is what the manifests' autoscalers, intents and annotations ask of a workload.
type scaling struct {
	// most is the highest of their bounds, or nil.
	most *int32
	// capped is set if one gives a max that always holds, so that neither the workload's replicas nor a live HPA counts.
	capped bool
	// declared is set if one is a ScaleIntent, which takes the place of the live one.
	declared bool
}

func (s *scaling) raise(bound *int32) {
	if bound != nil && (s.most == nil || *bound > *s.most) {
		s.most = bound
	}
}

func (s *scaling) ask(spec *v1alpha1.ScaleIntentSpec) {
	s.capped = s.capped || spec.MaxReplicas != nil && spec.ExpiresAt == nil
	s.raise(spec.MinReplicas)
	s.raise(spec.MaxReplicas)
	for _, window := range spec.Schedules {
		s.raise(window.MinReplicas)
		s.raise(window.MaxReplicas)
	}
}

// settleReplicas takes the workload to its highest bound, and leaves to the cluster what the manifests lack.
func (w *workload) settleReplicas() {
	if !w.scalable {
		return
	}
	if !w.capped {
		w.raise(w.Replicas)
	}
	w.Replicas = w.most
	if !w.capped || !w.declared {
		w.RaiseTo = &v1alpha1.LiveBounds{HPA: !w.capped, Intent: !w.declared}
	}
}

type autoscaler struct {
	Target *v1alpha1.TargetRef `json:"scaleTargetRef"`
	// MaxReplicas is an HPA's, and MaxReplicaCount a ScaledObject's.
	MaxReplicas     *int32 `json:"maxReplicas"`
	MaxReplicaCount *int32 `json:"maxReplicaCount"`
}

func (b *builder) addHPA(o *object, spec *autoscaler) error {
	switch {
	case spec.Target == nil:
		return errors.New("spec.scaleTargetRef: Required value")
	case spec.MaxReplicas == nil:
		return errors.New("spec.maxReplicas: Required value")
	}
	b.mention(o, *spec.Target, "spec.scaleTargetRef").ask(&v1alpha1.ScaleIntentSpec{MaxReplicas: spec.MaxReplicas})
	return nil
}

func (b *builder) addScaledObject(o *object, spec *autoscaler) error {
	if spec.Target != nil {
		spec.Target.Kind = cmp.Or(spec.Target.Kind, "Deployment")
	}
	spec.MaxReplicas = new(ptr.Deref(spec.MaxReplicaCount, kedaMax))
	return b.addHPA(o, spec)
}

func (b *builder) addIntent(o *object, spec *v1alpha1.ScaleIntentSpec) error {
	w := b.mention(o, ptr.Deref(spec.TargetRef, v1alpha1.TargetOf(o.Name)), "spec.targetRef")
	w.declared = true
	w.ask(spec)
	return nil
}
