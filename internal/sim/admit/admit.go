// Package admit turns a pod template into the pod that the API server would store.
package admit

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	resourcehelper "k8s.io/component-helpers/resource"
	psapi "k8s.io/pod-security-admission/api"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
)

// Refusal says why the API server would not create a pod.
type Refusal struct {
	// By is the kind of rule, such as "LimitRange".
	By, Message string
}

// PodSecurity is the one rule from which a pod can be exempt without Headroom seeing it.
const PodSecurity = "PodSecurity"

// Admission holds what changes and refuses pods.
type Admission struct {
	model.Catalog
	model.Scaling
	Unread model.Unread
}

// Result is an admitted pod.
type Result struct {
	*corev1.Pod
	// Refusal is nil if the pod can be created, quota aside.
	Refusal *Refusal
	// Doubts lists what may refuse it or leave it less room, and Hopes what may give it more.
	Doubts, Hopes []string
}

// Admit makes a pod from a template. What webhooks add is learned from a live replica, if there is one.
func (a Admission) Admit(namespace string, template shape.Template, replica *corev1.Pod) Result {
	// Rules that go by the revision see these.
	revision := labels.Set{"pod-template-hash": "next", "controller-revision-hash": "next"}
	if replica != nil {
		for key := range revision {
			revision[key] = replica.Labels[key]
		}
	}
	r := Result{Pod: template.Pod(namespace, revision)}
	spec := &r.Spec
	if replica != nil {
		learn(spec, &replica.Spec)
	}
	eachContainer(spec, func(c *corev1.Container) { fillIn(&c.Resources.Requests, c.Resources.Limits) })
	defaultPodRequests(r.Pod)
	a.applyLimitRanges(&r)
	a.applyRuntimeClass(&r)
	a.applyPriority(&r, replica)
	a.applyPodSecurity(&r, template)
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})
	}
	if spec.NodeName != "" {
		pin(spec)
		r.Doubts = append(r.Doubts, "a fixed nodeName")
	}
	return r
}

func (r *Result) refuse(by, format string, args ...any) {
	if r.Refusal == nil {
		r.Refusal = &Refusal{by, fmt.Sprintf(format, args...)}
	}
}

func eachContainer(spec *corev1.PodSpec, visit func(*corev1.Container)) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			visit(&containers[i])
		}
	}
}

// fillIn adds the defaults that a list lacks.
func fillIn(list *corev1.ResourceList, defaults corev1.ResourceList) {
	merged := corev1.ResourceList{}
	maps.Copy(merged, defaults)
	maps.Copy(merged, *list)
	*list = merged
}

// ContainerNames returns the names of a pod's containers, init containers included.
func ContainerNames(spec *corev1.PodSpec) sets.Set[string] {
	names := sets.New[string]()
	eachContainer(spec, func(c *corev1.Container) { names.Insert(c.Name) })
	return names
}

// learn copies injected containers, and the tolerations that come with asking for a device.
func learn(spec, replica *corev1.PodSpec) {
	own, devices := ContainerNames(spec), sets.New[corev1.ResourceName]()
	// A replica without one of the template's containers is from before a rename, and its extras are not injected.
	if !ContainerNames(replica).IsSuperset(own) {
		return
	}
	eachContainer(spec, func(c *corev1.Container) { devices.Insert(slices.Collect(maps.Keys(c.Resources.Limits))...) })
	// An injected container keeps its place, which matters among init containers.
	merge := func(live, wanted []corev1.Container) (merged []corev1.Container) {
		for i, c := range live {
			if !own.Has(c.Name) {
				ahead := min(max(i-len(merged), 0), len(wanted))
				merged, wanted = append(append(merged, wanted[:ahead]...), c), wanted[ahead:]
			}
		}
		return append(merged, wanted...)
	}
	spec.InitContainers, spec.Containers = merge(replica.InitContainers, spec.InitContainers), merge(replica.Containers, spec.Containers)
	for _, toleration := range replica.Tolerations {
		if devices.Has(corev1.ResourceName(toleration.Key)) {
			spec.Tolerations = append(spec.Tolerations, toleration)
		}
	}
}

// defaultPodRequests gives pod-level limits their requests: the containers' sum if there is one, and else the limit.
func defaultPodRequests(pod *corev1.Pod) {
	level := pod.Spec.Resources
	if level == nil || len(level.Limits) == 0 {
		return
	}
	sums := resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{})
	maps.DeleteFunc(sums, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return name != corev1.ResourceCPU && name != corev1.ResourceMemory
	})
	fillIn(&level.Requests, sums)
	fillIn(&level.Requests, level.Limits)
}

func (a Admission) applyRuntimeClass(r *Result) {
	if r.Spec.RuntimeClassName == nil || *r.Spec.RuntimeClassName == "" {
		return
	}
	if unread := a.Unread.Among("", model.InputRuntimeClasses); len(unread) > 0 {
		r.Doubts, r.Hopes = append(r.Doubts, unread...), append(r.Hopes, unread...)
		return
	}
	class := a.RuntimeClasses.Get("", *r.Spec.RuntimeClassName)
	if class == nil {
		r.refuse("RuntimeClass", "RuntimeClass %s does not exist", *r.Spec.RuntimeClassName)
		return
	}
	if class.Overhead != nil {
		r.Spec.Overhead = class.Overhead.PodFixed
	}
	if s := class.Scheduling; s != nil {
		if labels.Conflicts(r.Spec.NodeSelector, s.NodeSelector) {
			r.refuse("RuntimeClass", "the node selector conflicts with that of RuntimeClass %s", class.Name)
		}
		r.Spec.NodeSelector, r.Spec.Tolerations = labels.Merge(r.Spec.NodeSelector, s.NodeSelector), slices.Concat(r.Spec.Tolerations, s.Tolerations)
	}
}

func (a Admission) applyPriority(r *Result, replica *corev1.Pod) {
	if unread := a.Unread.Among("", model.InputPriorityClasses); len(unread) > 0 {
		switch named := r.Spec.PriorityClassName; {
		case replica != nil && (named == "" || named == replica.Spec.PriorityClassName):
			r.Spec.PriorityClassName, r.Spec.Priority, r.Spec.PreemptionPolicy = replica.Spec.PriorityClassName, replica.Spec.Priority, replica.Spec.PreemptionPolicy
		case named != "":
			r.Doubts, r.Hopes = append(r.Doubts, unread...), append(r.Hopes, unread...)
		default:
			r.Hopes = append(r.Hopes, unread...) // A default class may let it preempt.
		}
		return
	}
	class := a.PriorityClasses.Get("", r.Spec.PriorityClassName)
	for candidate := range a.PriorityClasses.In("") {
		if r.Spec.PriorityClassName == "" && candidate.Default && (class == nil || candidate.Value < class.Value) {
			class = candidate
		}
	}
	if class != nil {
		r.Spec.PriorityClassName, r.Spec.Priority, r.Spec.PreemptionPolicy = class.Name, &class.Value, class.Preemption
	} else if r.Spec.PriorityClassName != "" {
		r.refuse("PriorityClass", "PriorityClass %s does not exist", r.Spec.PriorityClassName)
	}
}

func (a Admission) applyPodSecurity(r *Result, template shape.Template) {
	if unread := a.Unread.Among(r.Namespace, model.InputNamespaces); len(unread) > 0 {
		if template.NotRestricted != "" {
			r.Doubts = append(r.Doubts, unread...)
		}
		return
	}
	namespace := a.LabelsOf(r.Namespace)
	level := psapi.Level(namespace[psapi.EnforceLevelLabel])
	reason := map[psapi.Level]string{psapi.LevelBaseline: template.NotBaseline, psapi.LevelRestricted: template.NotRestricted}[level]
	switch version := namespace[psapi.EnforceVersionLabel]; {
	case reason == "":
	case version != "" && version != psapi.VersionLatest:
		r.Doubts = append(r.Doubts, "Pod Security "+version)
	default:
		r.refuse(PodSecurity, "the namespace's Pod Security level %s refuses the pod (%s)", level, reason)
	}
}

// pin turns a fixed node name into an affinity, so that the pod counts as not yet bound.
func pin(spec *corev1.PodSpec) {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{spec.NodeName}}}}}}}
	spec.NodeName = ""
}
