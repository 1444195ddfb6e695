package apicheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func checkHPA(spec *autoscalingv2.HorizontalPodAutoscalerSpec) field.ErrorList {
	target, path, least := spec.ScaleTargetRef, specPath.Child("scaleTargetRef"), ptr.Deref(spec.MinReplicas, 1)
	return slices.Concat(
		required(path.Child("kind"), target.Kind), optional(path.Child("kind"), target.Kind, content.IsPathSegmentName),
		required(path.Child("name"), target.Name), optional(path.Child("name"), target.Name, content.IsPathSegmentName),
		unless(strings.Count(target.APIVersion, "/") == 1 || target.Kind == "ReplicationController", path.Child("apiVersion"), target.APIVersion,
			"must be the target's group and version, such as apps/v1"),
		notNegative(specPath.Child("minReplicas"), spec.MinReplicas),
		unless(spec.MaxReplicas >= max(least, 1), specPath.Child("maxReplicas"), spec.MaxReplicas, fmt.Sprintf("must be at least 1, and at least minReplicas, which is %d", least)))
}

func checkMetrics(spec *autoscalingv2.HorizontalPodAutoscalerSpec) (faults field.ErrorList) {
	var needsNoPods bool
	for i, metric := range spec.Metrics {
		path := specPath.Child("metrics").Index(i)
		targets := targetsOf(metric)
		target, known := targets[metric.Type]
		if !known {
			faults = append(faults, field.NotSupported(path.Child("type"), metric.Type, slices.Sorted(maps.Keys(targets))))
			continue
		}
		needsNoPods = needsNoPods || metric.Type == autoscalingv2.ObjectMetricSourceType || metric.Type == autoscalingv2.ExternalMetricSourceType
		path = path.Child(strings.ToLower(string(metric.Type[:1])) + string(metric.Type[1:]))
		if target == nil {
			faults = append(faults, field.Required(path, "the metric's type names it"))
			continue
		}
		path = path.Child("target")
		faults = slices.Concat(faults, required(path.Child("type"), target.Type),
			oneOf(path.Child("type"), target.Type, autoscalingv2.UtilizationMetricType, autoscalingv2.ValueMetricType, autoscalingv2.AverageValueMetricType),
			requireIf(target.Value == nil && target.AverageValue == nil && target.AverageUtilization == nil, path, "give averageUtilization, averageValue or value"),
			unless(ptr.Deref(target.AverageUtilization, 1) > 0, path.Child("averageUtilization"), ptr.Deref(target.AverageUtilization, 1), "must be more than 0"))
	}
	return append(faults, unless(needsNoPods || ptr.Deref(spec.MinReplicas, 1) != 0, specPath.Child("minReplicas"), 0, "needs an Object or External metric; use 1")...)
}

// targetsOf has every type of metric, with nil for those that the metric does not describe.
func targetsOf(metric autoscalingv2.MetricSpec) map[autoscalingv2.MetricSourceType]*autoscalingv2.MetricTarget {
	var resource, container, pods, object, external *autoscalingv2.MetricTarget
	if metric.Resource != nil {
		resource = &metric.Resource.Target
	}
	if metric.ContainerResource != nil {
		container = &metric.ContainerResource.Target
	}
	if metric.Pods != nil {
		pods = &metric.Pods.Target
	}
	if metric.Object != nil {
		object = &metric.Object.Target
	}
	if metric.External != nil {
		external = &metric.External.Target
	}
	return map[autoscalingv2.MetricSourceType]*autoscalingv2.MetricTarget{
		autoscalingv2.ResourceMetricSourceType: resource, autoscalingv2.ContainerResourceMetricSourceType: container,
		autoscalingv2.PodsMetricSourceType: pods, autoscalingv2.ObjectMetricSourceType: object, autoscalingv2.ExternalMetricSourceType: external,
	}
}
