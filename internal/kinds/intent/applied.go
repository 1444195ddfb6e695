package intent

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// NoZero says why a min of 0 is refused.
const NoZero = "a min of 0 needs a HorizontalPodAutoscaler with an Object or External metric, " +
	"since CPU and memory cannot be measured without pods; use 1 or add such a metric"

// Inputs returns those that decide what is to be written to the workload's autoscaler.
func (s Situation) Inputs() []model.Input {
	inputs := []model.Input{model.InputHPAs, model.InputNamespaces}
	if s.KEDA.Involved {
		inputs = append(inputs, model.InputScaledObjects)
	}
	switch strings.ToLower(s.Target.Kind) {
	case "deployment":
		return append(inputs, model.InputDeployments)
	case "statefulset":
		return append(inputs, model.InputStatefulSets)
	default:
		return inputs
	}
}

// brokenAnnotation reports whether the deciding annotation makes no sense. That changes nothing, but does not keep a deleted declaration in force.
func (s Situation) brokenAnnotation() bool {
	return s.Source == v1alpha1.IntentSourceAnnotation && s.Spec == nil && !s.Request.Asks() && (s.State.Override == nil || s.State.Override.Source == s.Source)
}

// Ended reports whether it is certain that no bounds are asked for. An override is then undone, whatever the obstacle to a new one.
func (s Situation) Ended() bool {
	return !s.Asks() && s.Unreadable == "" && !s.brokenAnnotation() && s.NamespaceActive
}

// Obstacle returns the reason why no request can be written to the autoscaler, or nil.
func (s Situation) Obstacle() *model.Refusal {
	hpa := s.HPA()
	switch {
	case s.Unreadable != "":
		return &model.Refusal{Reason: "Unreadable", Message: s.Unreadable}
	case s.brokenAnnotation():
		return &model.Refusal{Reason: string(annotation.Invalid), Message: s.Annotations().Problems[0].Message}
	case !s.ControllerOn:
		return &model.Refusal{Reason: "ControllerDisabled", Message: "nothing applies intents; add " + model.ScaleIntentController + " to Headroom's --controllers"}
	case !s.NamespaceActive:
		return &model.Refusal{Reason: "NamespaceNotActive", Message: "the namespace is being deleted, or does not exist"}
	case len(s.HPAs) > 1:
		c := conflict(s.HPAs)
		return &model.Refusal{Reason: c.Reason, Message: c.Message}
	case hpa != nil && hpa.Owner != nil:
		return &model.Refusal{Reason: "OwnedByController", Message: ownedMessage(hpa, s.KEDA.Forbidden)}
	case s.KEDA.Forbidden && (hpa == nil || model.ScaledObjectName(hpa.Name) != ""):
		return &model.Refusal{Reason: "OwnedByController", Message: fmt.Sprintf(
			"%s is scaled by ScaledObject %s; set minReplicaCount and maxReplicaCount there%s", s.Target, s.KEDA.ScaledObject, orGrantKEDA)}
	case hpa != nil && s.Spec != nil && s.Spec.TargetRef != nil && s.Spec.TargetRef.APIVersion != "" && s.Spec.TargetRef.Group() != hpa.Target.Group():
		return &model.Refusal{Reason: "AmbiguousTarget", Message: fmt.Sprintf(
			"%s targets a %s of %s, not of %s; correct spec.targetRef", model.DescribeAutoscaler(hpa.Name), hpa.Target.Kind, hpa.Target.APIVersion, s.Spec.TargetRef.APIVersion)}
	case s.Min != nil && *s.Min == 0 && (hpa == nil || !hpa.ScalesToZero):
		return &model.Refusal{Reason: "CannotScaleToZero", Message: NoZero}
	default:
		return nil
	}
}

// blocked reports whether there is an obstacle that would stay if Headroom were to apply intents.
func (s Situation) blocked() bool {
	s.ControllerOn = true
	return s.Obstacle() != nil
}

const orGrantKEDA = ", or let Headroom do so with the ClusterRole " + KEDARole

func ownedMessage(hpa *model.HPA, kedaForbidden bool) string {
	remedy := "set the bounds there"
	if hpa.Owner.Kind == "ScaledObject" {
		remedy = "set minReplicaCount and maxReplicaCount there"
	}
	if kedaForbidden {
		remedy += orGrantKEDA
	}
	return fmt.Sprintf("%s is controlled by %s %s, which would undo a change; %s", model.DescribeAutoscaler(hpa.Name), hpa.Owner.Kind, hpa.Owner.Name, remedy)
}

// DeployWarning says what the autoscaler's GitOps tool will do to an override. It is empty if there is none.
func DeployWarning(hpa *model.HPA) string {
	if hpa == nil || hpa.DeployedBy == "" {
		return ""
	}
	return fmt.Sprintf("%s is managed by %s, %s", model.DescribeAutoscaler(hpa.Name), hpa.DeployedBy, map[model.DeployTool]string{
		model.Helm:   "whose upgrades reset the bounds or, with server-side apply, need --force-conflicts while the intent is in force",
		model.ArgoCD: "whose self-heal undoes the change; list both bounds in ignoreDifferences, and sync with RespectIgnoreDifferences=true",
		model.Flux:   "which undoes the change at its next interval; have it ignore both bounds, or suspend it for this object",
	}[hpa.DeployedBy])
}

// Contested returns the rival that Headroom has stopped fighting over this request, or nil.
func (s Situation) Contested() *model.Contest {
	if o := s.State.Override; o != nil && o.Contest != nil && o.Contest.Request == s.Fingerprint() {
		return o.Contest
	}
	return nil
}

// ContestMessage says who keeps undoing the request, and what to do.
func ContestMessage(hpa string, contest *model.Contest) string {
	return fmt.Sprintf("%q keeps resetting %s, so Headroom has stopped; "+
		"make it ignore the bounds, then change the intent to try again", contest.Rival, model.DescribeAutoscaler(hpa))
}

func applied(s Situation) []metav1.Condition {
	if s.Source == v1alpha1.IntentSourceHPA {
		return nil
	}
	return []metav1.Condition{s.Applied()}
}

// Applied returns the condition of that name.
func (s Situation) Applied() metav1.Condition {
	const kind = v1alpha1.ConditionApplied
	hpa, override := s.HPA(), s.State.Override
	switch obstacle := s.Obstacle(); {
	case s.Expired && override == nil && !s.Asks():
		return expiredCondition(s.Spec)
	case obstacle != nil:
		return condition.False(kind, obstacle.Reason, obstacle.Message)
	case s.State.Refusal != nil:
		return condition.False(kind, s.State.Refusal.Reason, s.State.Refusal.Message)
	case !s.Asks() && override != nil:
		return condition.False(kind, "Restoring", "the baseline is being restored")
	case s.Withdrawn:
		return condition.False(kind, "Uninstalling", "Headroom is being uninstalled; to call that off, delete the ConfigMap "+install.Withdrawal+" in its namespace")
	case !s.Asks():
		return condition.True(kind, "Idle", "no bounds are asked for now, so the workload has its own")
	case s.Contested() != nil:
		return condition.False(kind, "Contested", ContestMessage(override.HPA, s.Contested()))
	}
	goal := s.PresentGoal()
	switch {
	case hpa == nil && goal.Shortfall != nil && goal.Shortfall.Reason == Held:
		return condition.False(kind, goal.Shortfall.Reason, goal.Shortfall.Message)
	case hpa == nil || hpa.Bounds != goal.Bounds || override != nil && (override.Pending != nil || override.Seen != hpa.Bounds):
		return condition.False(kind, Pending, "the bounds are about to be written")
	case goal.Shortfall != nil:
		return condition.False(kind, goal.Shortfall.Reason, goal.Shortfall.Message)
	}
	message := fmt.Sprintf("%s has the bounds %s", model.DescribeAutoscaler(hpa.Name), hpa.Bounds)
	if len(s.ScaleEvents) > 0 {
		message += ", with ScaleEvent " + condition.List(s.EventNames())
	}
	if a := s.Annotations(); a != nil && a.Key != "" && s.Source == v1alpha1.IntentSourceDeclared {
		message += "; this declaration wins over the annotation " + a.Key
	}
	if override != nil && override.BaselineLost {
		message += "; its own bounds were lost with Headroom's record of them, so set them again when the intent has ended"
	}
	if warning := DeployWarning(hpa); warning != "" {
		message += "; " + warning
	}
	return condition.True(kind, "Applied", message)
}

func expiredCondition(spec *v1alpha1.ScaleIntentSpec) metav1.Condition {
	return condition.False(v1alpha1.ConditionApplied, "Expired", "the intent expired at "+spec.ExpiresAt.UTC().Format(time.RFC3339)+" and does nothing; it can be deleted")
}

// passedOver returns the Applied condition of a declaration other than the one that decides.
func (s Situation) passedOver(spec *v1alpha1.ScaleIntentSpec, now time.Time) metav1.Condition {
	switch {
	case expired(spec, now):
		return expiredCondition(spec)
	case !setsBounds(spec):
		return condition.True(v1alpha1.ConditionApplied, "Idle", "this intent asks for no bounds")
	default:
		return condition.False(v1alpha1.ConditionApplied, "Superseded", fmt.Sprintf("ScaleIntent %s decides the bounds of %s; this one applies once that has expired or is deleted", s.Name, s.Target))
	}
}
