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

// Admission holds what changes and refuses pods.
type Admission struct {
	model.Catalog
	Namespaces map[string]labels.Set
}

// Result is an admitted pod.
type Result struct {
	*corev1.Pod
	// Refusal is nil if the pod can be created, quota aside.
	Refusal *Refusal
	// Doubts lists rules that may refuse it.
	Doubts []string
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
	a.applyPriority(&r)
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

// learn copies injected containers, and the tolerations that come with asking for a device.
func learn(spec, replica *corev1.PodSpec) {
	own := slices.Concat(spec.InitContainers, spec.Containers)
	named := func(name string) func(corev1.Container) bool {
		return func(c corev1.Container) bool { return c.Name == name }
	}
	// A replica without one of the template's containers is from before a rename, and its extras are not injected.
	for _, c := range own {
		if !slices.ContainsFunc(slices.Concat(replica.InitContainers, replica.Containers), named(c.Name)) {
			return
		}
	}
	merge := func(live, wanted []corev1.Container) []corev1.Container {
		merged := slices.Clone(wanted)
		for i, c := range live {
			if !slices.ContainsFunc(own, named(c.Name)) {
				merged = slices.Insert(merged, min(i, len(merged)), c)
			}
		}
		return merged
	}
	spec.InitContainers, spec.Containers = merge(replica.InitContainers, spec.InitContainers), merge(replica.Containers, spec.Containers)
	for _, toleration := range replica.Tolerations {
		if slices.ContainsFunc(own, func(c corev1.Container) bool {
			_, ok := c.Resources.Limits[corev1.ResourceName(toleration.Key)]
			return ok
		}) {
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

func (a Admission) applyPriority(r *Result) {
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
	namespace := a.Namespaces[r.Namespace]
	level := psapi.Level(namespace[psapi.EnforceLevelLabel])
	reason := map[psapi.Level]string{psapi.LevelBaseline: template.NotBaseline, psapi.LevelRestricted: template.NotRestricted}[level]
	switch version := namespace[psapi.EnforceVersionLabel]; {
	case reason == "":
	case version != "" && version != psapi.VersionLatest:
		r.Doubts = append(r.Doubts, "Pod Security "+version)
	default:
		r.refuse("PodSecurity", "the namespace's Pod Security level %s refuses the pod (%s)", level, reason)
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
