// Package intent derives ScaleIntents.
package intent

import (
	"cmp"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Derive returns the intent with that key as it is at now, or nil if there is none.
// Nothing is derived in a terminating namespace, where it would hold up the deletion.
func Derive(c *model.Cluster, key types.NamespacedName, now time.Time) *v1alpha1.ScaleIntent {
	s, declaration := Assess(c, c.Scaling.SubjectBehind(key), now), c.Scaling.DeclaredIntent(key)
	intent := &v1alpha1.ScaleIntent{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	switch {
	case declaration.Value != nil:
		intent = declaration.Value.Object.DeepCopy()
		declared.Mark(intent)
	case !s.NamespaceActive, s.Declared != nil && declaration.Fault == "":
		return nil
	case len(s.HPAs) > 0:
		intent.CreationTimestamp = s.HPAs[0].Created
	case s.Annotations() == nil && s.Unreadable == "":
		return nil
	}
	if len(content.IsLabelValue(s.Target.Kind)) == 0 {
		metav1.SetMetaDataLabel(&intent.ObjectMeta, v1alpha1.LabelTargetKind, s.Target.Kind)
	}

	status := &intent.Status
	status.Source, status.TargetRef, status.ActiveSchedule, status.History = s.Source, s.Target, s.Schedule, s.State.History
	if !s.NextChange.IsZero() {
		status.NextChangeTime = new(metav1.NewTime(s.NextChange))
	}
	if override := s.State.Override; override != nil {
		status.Baseline = new(override.Baseline)
	}
	status.ActiveEvents, status.Conditions = s.EventNames(), applied(s)
	if declaration.Value != nil && key.Name != s.Name {
		status.Conditions = []metav1.Condition{s.passedOver(&intent.Spec, now)}
		if expiry := intent.Spec.ExpiresAt; expiry != nil && !expired(&intent.Spec, now) {
			status.NextChangeTime = new(metav1.NewTime(sooner(s.NextChange, expiry.Time)))
		}
	}
	status.Conditions = slices.Concat(status.Conditions, annotationsValid(s), declared.Readable(s.Unreadable), []metav1.Condition{maxReplicasFit(s), conflict(s.HPAs)},
		condition.InputsRead(c.Unread().Among(key.Namespace, model.InputHPAs, model.WorkloadInputs[s.Target.Kind], model.InputLimitRanges, model.InputQuotas, model.InputDeclarations)))
	if s.Fit != nil {
		status.Fit = &s.Fit.Fit
	}
	if len(s.HPAs) == 1 {
		observe(status, s.HPAs[0], s.KEDA.HPA)
	}
	return intent
}

func annotationsValid(s Situation) []metav1.Condition {
	if s.Annotations() == nil {
		return nil
	}
	problems := s.AnnotationProblems()
	if len(problems) == 0 {
		return []metav1.Condition{condition.True(v1alpha1.ConditionAnnotationsValid, "Valid", s.Annotations().Key+" is valid")}
	}
	var messages []string
	for _, problem := range problems {
		messages = append(messages, problem.Message)
	}
	return []metav1.Condition{condition.False(v1alpha1.ConditionAnnotationsValid, string(problems[0].Reason), condition.List(messages))}
}

func conflict(hpas []*model.HPA) metav1.Condition {
	if len(hpas) <= 1 {
		return condition.False(v1alpha1.ConditionConflict, "NoConflict", "at most one HorizontalPodAutoscaler targets the workload")
	}
	var names []string
	for _, hpa := range hpas {
		names = append(names, hpa.Name)
	}
	if slices.ContainsFunc(hpas, func(h *model.HPA) bool { return h.Target.Group() != hpas[0].Target.Group() }) {
		return condition.True(v1alpha1.ConditionConflict, "AmbiguousTarget", "the HorizontalPodAutoscalers "+condition.List(names)+
			" target workloads with the same kind and name in different API groups; rename one workload")
	}
	return condition.True(v1alpha1.ConditionConflict, "MultipleHPAs",
		"the HorizontalPodAutoscalers "+condition.List(names)+" target the same workload, so none of them scales it; delete all but one")
}

// observe copies what the autoscaler reports. It writes 0 for replica counts
// that it has not worked out, so its conditions decide whether a 0 is real.
// A ScaledObject reports through the HPA that KEDA made for it, which is nil while there is none.
func observe(status *v1alpha1.ScaleIntentStatus, hpa, made *model.HPA) {
	status.MinReplicas, status.MaxReplicas = new(hpa.Bounds.MinReplicas), new(hpa.Bounds.MaxReplicas)
	if status.ScaledObject = model.ScaledObjectName(hpa.Name); status.ScaledObject != "" {
		if hpa = made; hpa == nil {
			return
		}
	}
	status.HPA = hpa.Name
	var sawTarget, active bool
	for _, c := range hpa.Conditions {
		holds := c.Status == corev1.ConditionTrue
		switch c.Type {
		case autoscalingv2.AbleToScale:
			sawTarget = sawTarget || holds
		case autoscalingv2.ScalingActive, autoscalingv2.ScalingLimited:
			if c.Type == autoscalingv2.ScalingActive && (holds || c.Reason == "ScalingDisabled") {
				sawTarget, active = true, true
			}
			meta.RemoveStatusCondition(&status.Conditions, string(c.Type))
			status.Conditions = append(status.Conditions, metav1.Condition{
				Type: string(c.Type), Status: metav1.ConditionStatus(c.Status), Reason: cmp.Or(c.Reason, "Unspecified"),
				Message: c.Message, LastTransitionTime: cmp.Or(c.LastTransitionTime, hpa.Created),
			})
		}
	}
	if hpa.Current > 0 || sawTarget {
		status.CurrentReplicas = new(hpa.Current)
	}
	if hpa.Desired > 0 || active {
		status.DesiredReplicas = new(hpa.Desired)
	}
	if meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionScalingActive) == nil {
		status.Conditions = append(status.Conditions, condition.Unknown(v1alpha1.ConditionScalingActive, "NotReported",
			"the autoscaler has not evaluated its metrics; see \"kubectl describe hpa "+hpa.Name+"\""))
	}
}
