package admit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/headroom-dev/headroom/internal/model"
)

func (a Admission) applyLimitRanges(r *Result) {
	if unread := a.Unread.Among(r.Namespace, model.InputLimitRanges); len(unread) > 0 {
		r.Doubts = append(r.Doubts, unread...)
		return
	}
	if defaults := a.limitDefaults(r.Namespace); len(defaults.Limits)+len(defaults.Requests) > 0 {
		eachContainer(&r.Spec, func(c *corev1.Container) {
			fillIn(&c.Resources.Limits, defaults.Limits)
			fillIn(&c.Resources.Requests, defaults.Requests)
		})
	}
	for limitRange := range a.LimitRanges.In(r.Namespace) {
		refuse := func(subject, fault string) {
			if fault != "" {
				r.refuse("LimitRange", "LimitRange %s refuses the pod: %s has %s", limitRange.Name, subject, fault)
			}
		}
		for _, item := range limitRange.Limits {
			switch item.Type {
			case corev1.LimitTypeContainer:
				eachContainer(&r.Spec, func(c *corev1.Container) {
					refuse("container "+c.Name, breach(item, c.Resources.Requests, c.Resources.Limits))
				})
			case corev1.LimitTypePod:
				options := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
				refuse("it", breach(item, resourcehelper.PodRequests(r.Pod, options), resourcehelper.PodLimits(r.Pod, options)))
			}
		}
	}
}

// limitDefaults returns the requests and limits that a namespace's LimitRanges give to a container with none.
func (a Admission) limitDefaults(namespace string) (defaults corev1.ResourceRequirements) {
	if a.Unread.Lacks(namespace, model.InputLimitRanges) {
		return defaults
	}
	for limitRange := range a.LimitRanges.In(namespace) {
		// Within one LimitRange the last default wins, and between two the first.
		for _, item := range slices.Backward(limitRange.Limits) {
			if item.Type == corev1.LimitTypeContainer {
				fillIn(&defaults.Limits, item.Default)
				fillIn(&defaults.Requests, item.DefaultRequest)
			}
		}
	}
	return defaults
}

func names(list corev1.ResourceList) []corev1.ResourceName { return slices.Sorted(maps.Keys(list)) }

// breach says how requests and limits break a LimitRange's item, or returns "".
func breach(item corev1.LimitRangeItem, requests, limits corev1.ResourceList) string {
	for _, name := range names(item.Min) {
		least := item.Min[name]
		if limit, limited := limits[name]; least.Cmp(requests[name]) > 0 || limited && least.Cmp(limit) > 0 {
			return "less " + string(name) + " than the minimum of " + least.String()
		}
	}
	for _, name := range names(item.Max) {
		most := item.Max[name]
		if limit, limited := limits[name]; !limited || most.Cmp(limit) < 0 || most.Cmp(requests[name]) < 0 {
			return "no " + string(name) + " limit within the maximum of " + most.String()
		}
	}
	for _, name := range names(item.MaxLimitRequestRatio) {
		ratio, request, limit := item.MaxLimitRequestRatio[name], requests[name], limits[name]
		if request.IsZero() || limit.IsZero() || limit.AsFloat64Slow() > ratio.AsFloat64Slow()*request.AsFloat64Slow()*(1+1e-12) {
			return "no " + string(name) + " limit within " + ratio.String() + " times its request"
		}
	}
	// A default limit can end up below an explicit request.
	for _, name := range names(item.Default) {
		if limit := limits[name]; limit.Cmp(requests[name]) < 0 {
			return "a " + string(name) + " request above its default limit of " + limit.String()
		}
	}
	return ""
}
