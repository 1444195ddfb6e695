package apicheck

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var templatePath = specPath.Child("template")

// checkReplicated checks what the workloads that keep their pods running have in common.
func checkReplicated(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) field.ErrorList {
	path := specPath.Child("selector")
	faults := checkSelector(selector, path)
	switch compiled, err := metav1.LabelSelectorAsSelector(selector); {
	case selector == nil || err == nil && compiled.Empty():
		faults = append(faults, field.Required(path, "give matchLabels with the template's labels"))
	case err == nil && !compiled.Matches(labels.Set(template.Labels)):
		faults = append(faults, field.Invalid(templatePath.Child("metadata", "labels"), labels.Set(template.Labels).String(), "must match spec.selector, which is "+compiled.String()))
	}
	return slices.Concat(faults, checkTemplate(template, templatePath),
		oneOf(templatePath.Child("spec", "restartPolicy"), template.Spec.RestartPolicy, corev1.RestartPolicyAlways),
		forbidIf(template.Spec.ActiveDeadlineSeconds != nil, templatePath.Child("spec", "activeDeadlineSeconds"), "only a Job's pods, or a Pod, may have a deadline"))
}

func checkReplicationController(spec *corev1.ReplicationControllerSpec) field.ErrorList {
	if spec.Template == nil {
		return field.ErrorList{field.Required(templatePath, "")}
	}
	selector := &metav1.LabelSelector{MatchLabels: spec.Selector}
	if len(spec.Selector) == 0 {
		selector.MatchLabels = spec.Template.Labels
	}
	return append(checkReplicated(selector, spec.Template), notNegative(specPath.Child("replicas"), spec.Replicas)...)
}

func checkDeployment(spec *appsv1.DeploymentSpec) field.ErrorList {
	path, deadline := specPath.Child("strategy"), ptr.Deref(spec.ProgressDeadlineSeconds, 600)
	faults := slices.Concat(checkReplicated(spec.Selector, &spec.Template),
		notNegative(specPath.Child("replicas"), spec.Replicas),
		notNegative(specPath.Child("minReadySeconds"), &spec.MinReadySeconds),
		notNegative(specPath.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit),
		unless(deadline > spec.MinReadySeconds, specPath.Child("progressDeadlineSeconds"), deadline, "must be greater than minReadySeconds"),
		oneOf(path.Child("type"), spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType, appsv1.RecreateDeploymentStrategyType))
	rolling, path := spec.Strategy.RollingUpdate, path.Child("rollingUpdate")
	if rolling == nil {
		return faults
	}
	return slices.Concat(faults,
		forbidIf(spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType, path, "leave it out when the type is Recreate"),
		checkShare(rolling.MaxSurge, path.Child("maxSurge"), false), checkShare(rolling.MaxUnavailable, path.Child("maxUnavailable"), true),
		unless(!isZero(rolling.MaxSurge) || !isZero(rolling.MaxUnavailable), path.Child("maxUnavailable"), 0, "must not be 0 when maxSurge is 0"))
}

func checkDaemonSet(spec *appsv1.DaemonSetSpec) field.ErrorList {
	strategy, path := spec.UpdateStrategy, specPath.Child("updateStrategy")
	faults := append(checkReplicated(spec.Selector, &spec.Template),
		oneOf(path.Child("type"), strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType, appsv1.OnDeleteDaemonSetStrategyType)...)
	rolling, path := strategy.RollingUpdate, path.Child("rollingUpdate")
	if rolling == nil || strategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return faults
	}
	surge := cmp.Or(rolling.MaxSurge, &intstr.IntOrString{})
	return slices.Concat(faults, checkShare(surge, path.Child("maxSurge"), true), checkShare(rolling.MaxUnavailable, path.Child("maxUnavailable"), true),
		unless(isZero(surge) != isZero(rolling.MaxUnavailable), path.Child("maxSurge"), surge.String(),
			"exactly one of maxSurge and maxUnavailable must be 0, and maxUnavailable is 1 unless it is given"))
}

func checkStatefulSet(spec *appsv1.StatefulSetSpec) field.ErrorList {
	// The controller sets the host's name, and a claim takes the place of any volume of its name.
	template := spec.Template.DeepCopy()
	template.Spec.Hostname, template.Spec.Subdomain = "", ""
	var faults field.ErrorList
	for i, claim := range spec.VolumeClaimTemplates {
		faults = append(faults, checkClaim(&claim.Spec, specPath.Child("volumeClaimTemplates").Index(i).Child("spec"))...)
		template.Spec.Volumes = append(slices.DeleteFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.Name }), corev1.Volume{Name: claim.Name})
	}
	strategy, path := spec.UpdateStrategy, specPath.Child("updateStrategy")
	return slices.Concat(checkReplicated(spec.Selector, template), faults,
		notNegative(specPath.Child("replicas"), spec.Replicas),
		notNegative(specPath.Child("ordinals", "start"), &cmp.Or(spec.Ordinals, &appsv1.StatefulSetOrdinals{}).Start),
		optional(specPath.Child("serviceName"), spec.ServiceName, content.IsDNS1123Label),
		oneOf(specPath.Child("podManagementPolicy"), spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement),
		oneOf(path.Child("type"), strategy.Type, appsv1.RollingUpdateStatefulSetStrategyType, appsv1.OnDeleteStatefulSetStrategyType, appsv1.RecreateStatefulSetStrategyType),
		forbidIf(strategy.Type == appsv1.OnDeleteStatefulSetStrategyType && strategy.RollingUpdate != nil, path.Child("rollingUpdate"), "leave it out when the type is OnDelete"))
}

// checkShare checks a number or a percentage of pods. ofWhole is set if it cannot be more than all of them.
func checkShare(share *intstr.IntOrString, path *field.Path, ofWhole bool) field.ErrorList {
	switch {
	case share == nil:
		return nil
	case share.Type == intstr.Int:
		return notNegative(path, &share.IntVal)
	case len(validation.IsValidPercent(share.StrVal)) > 0:
		return field.ErrorList{field.Invalid(path, share.StrVal, `must be a number without quotes, or a percentage such as "25%"`)}
	}
	percent, _ := intstr.GetScaledValueFromIntOrPercent(share, 100, false) // It is a percentage.
	return unless(!ofWhole || percent <= 100, path, share.StrVal, "must be at most 100%")
}

func isZero(share *intstr.IntOrString) bool {
	return share != nil && strings.Trim(share.String(), "0%") == ""
}
