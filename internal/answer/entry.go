package answer

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func targetOf(w v1alpha1.ReviewWorkload) v1alpha1.TargetRef {
	return ptr.Deref(w.TargetRef, v1alpha1.TargetOf(w.Name))
}

func entryOf(s *Snapshot, w v1alpha1.ReviewWorkload, sees func(string) bool) fit.Entry {
	e := fit.Entry{OnEachNode: w.OnEachNode, Apart: w.Apart, Rollout: w.Rollout,
		Question: fit.Question{Namespace: w.Namespace, Target: targetOf(w), Template: templateOf(w), Replicas: ptr.Deref(w.Replicas, 1), Sees: sees}}
	key := kinds.Key{Namespace: e.Namespace, Name: e.Target.IntentName()}
	switch {
	case w.RaiseTo != nil:
		situation := intent.Read(s.Scaling, key, s.Now)
		if w.Replicas == nil && situation.Workload != nil {
			e.Replicas = situation.Workload.Replicas
		}
		e.Replicas = max(e.Replicas, liveMax(situation, *w.RaiseTo))
		e.Doubts = s.Unread.Among(e.Namespace, scalingInputs(w)...)
	case w.Replicas == nil && e.Target.Kind != "Pod" && !w.OnEachNode:
		live, _, known := ask(s, key)
		e.Unread = live.Unread
		if known {
			e.Replicas = live.Replicas
		}
	}
	return e
}

func templateOf(w v1alpha1.ReviewWorkload) *shape.Template {
	switch {
	case w.Template == nil:
		return nil
	case w.OnEachNode:
		return new(shape.NewTemplate(fit.AsDaemon(w.Template)))
	case w.Stateful != nil:
		spec := &appsv1.StatefulSetSpec{Template: *w.Template, VolumeClaimTemplates: w.Stateful.VolumeClaimTemplates, Ordinals: &appsv1.StatefulSetOrdinals{Start: w.Stateful.FirstOrdinal}}
		if w.Stateful.Parallel {
			spec.PodManagementPolicy = appsv1.ParallelPodManagement
		}
		return new(shape.NewSetTemplate(spec))
	default:
		return new(shape.NewTemplate(w.Template))
	}
}

// scalingInputs returns the inputs that could hold a higher total for a workload that has raiseTo.
func scalingInputs(w v1alpha1.ReviewWorkload) (inputs []model.Input) {
	if w.RaiseTo.HPA {
		inputs = append(inputs, model.InputHPAs)
	}
	if w.RaiseTo.Intent {
		inputs = append(inputs, model.InputDeclarations)
	}
	if input, known := model.WorkloadInputs[targetOf(w).Kind]; known && w.Replicas == nil {
		inputs = append(inputs, input)
	}
	return inputs
}

// liveMax returns the most replicas that the heeded live objects ask for, or 0.
func liveMax(s intent.Situation, heed v1alpha1.LiveBounds) (most int32) {
	if largest, known := s.LargestMax(); known && heed.HPA && heed.Intent && s.HPA() != nil {
		return largest
	}
	for _, hpa := range s.HPAs {
		own := hpa.Bounds
		if override := s.State.Override; override != nil && override.HPA == hpa.Name {
			own = override.Baseline
		}
		if heed.HPA {
			most = max(most, own.MaxReplicas)
		}
	}
	if heed.Intent && s.Source == v1alpha1.IntentSourceDeclared {
		for _, request := range s.All() {
			most = max(most, ptr.Deref(request.Min, 0), ptr.Deref(request.Max, 0))
		}
	}
	return most
}
