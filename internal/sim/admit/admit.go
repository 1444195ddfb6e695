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
	// Unseen names the mutators that will be shown the pod, and of which no live pod tells. They may add any toleration.
	Unseen []string
	// Worse and Better are what else admission may make of it. Each may be nil.
	Worse, Better *WhatIf
}

// lostTouch holds the tolerations that every pod is given.
var lostTouch = []corev1.Toleration{
	{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
}

// Admit makes a pod from a template, and learns what admission does to it from a replica, which may be nil or of an earlier template.
func (a Admission) Admit(namespace string, template shape.Template, replica *corev1.Pod) Result {
	return a.AdmitWith(namespace, template, Evidence{Own: Witness{Template: template, Replica: replica}})
}

// AdmitWith makes a pod from a template, and learns what admission does to it from live workloads. docs/admission.md has the rules.
func (a Admission) AdmitWith(namespace string, template shape.Template, evidence Evidence) Result {
	r := Result{Pod: template.Pod(namespace, evidence.Own.revisionLabels())}
	defaultRequests(r.Pod)
	q := a.inquire(&r, evidence)
	whatIf := func(changes []change) *WhatIf {
		if len(changes) == 0 {
			return nil
		}
		other := &WhatIf{Result: Result{Pod: r.DeepCopy(), Refusal: r.Refusal}}
		for _, c := range changes {
			c.apply(&other.Result)
			other.Causes = append(other.Causes, c.cause)
		}
		other.Pod = other.DeepCopy() // It shared memory with the replicas.
		a.finish(&other.Result, template, evidence.Own.Replica)
		return other
	}
	r.Worse, r.Better = whatIf(q.worse), whatIf(q.better)
	// A mutator that is known to work in the namespace keeps within its LimitRanges.
	if r.Worse != nil && r.Worse.Refusal != nil && r.Worse.Refusal.By == "LimitRange" {
		r.Worse.Refusal = nil
	}
	a.finish(&r, template, evidence.Own.Replica)
	return r
}

// defaultRequests does as the API server does before admission: a limit stands in for a request that is missing.
func defaultRequests(pod *corev1.Pod) {
	eachContainer(&pod.Spec, func(c *corev1.Container) { fillIn(&c.Resources.Requests, c.Resources.Limits) })
}

// finish runs the plugins that every API server has.
func (a Admission) finish(r *Result, template shape.Template, replica *corev1.Pod) {
	defaultPodRequests(r.Pod)
	a.applyLimitRanges(r)
	a.applyRuntimeClass(r)
	a.applyPriority(r, replica)
	a.applyPodSecurity(r, template)
	r.Spec.Tolerations = append(r.Spec.Tolerations, lostTouch...)
	if r.Spec.NodeName != "" {
		pin(&r.Spec)
		r.Doubts = append(r.Doubts, "a fixed nodeName")
	}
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
	affinityOf(spec).NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{spec.NodeName}}}}}}}
	spec.NodeName = ""
}
