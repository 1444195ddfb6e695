package admit

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// WhatIf is another pod that admission may make of the same template. A verdict that holds for it too is sure.
type WhatIf struct {
	Result
	// Causes says, as items of what was not checked, what may bring it about.
	Causes []string
}

// change is something that admission may do to a pod.
type change struct {
	cause string
	apply func(*Result)
}

// inquiry works out what admission does to one pod, and what else it may do.
type inquiry struct {
	Admission
	*Result
	mutators []mutator
	defaults corev1.ResourceRequirements
	// own is the lesson of the workload's own replica, and is nil if it has none. It has been applied if it is sure.
	own  *lesson
	sure bool
	// neighbours returns the sure lessons of other workloads.
	neighbours func() []lesson
	// worse and better hold the changes that would leave the pod less room, and more.
	worse, better []change
}

func (a Admission) inquire(r *Result, evidence Evidence) *inquiry {
	q := &inquiry{Admission: a, Result: r, mutators: a.mutatorsIn(r.Namespace), defaults: a.limitDefaults(r.Namespace)}
	q.neighbours = sync.OnceValue(func() (lessons []lesson) {
		if evidence.Neighbours == nil {
			return nil
		}
		for witness := range evidence.Neighbours {
			if l, sure := a.study(r.Namespace, witness, q.mutators); sure {
				lessons = append(lessons, l)
			}
		}
		return lessons
	})
	selecting := slices.DeleteFunc(slices.Clone(q.mutators), func(m mutator) bool { return m.harmless || !m.selects(r.Pod) })
	if evidence.Own.Replica != nil {
		q.learn(evidence.Own)
	}
	for _, m := range selecting {
		q.weighMutator(m)
	}
	if namespace := a.Namespaces.Get("", r.Namespace); namespace != nil && namespace.Defaults != nil {
		q.weighNamespace(namespace.Defaults)
	}
	q.weighDevices()
	return q
}

const newRequests = "what admission makes of the new requests, as it rewrites those of the live pods"

func (q *inquiry) learn(own Witness) {
	l, sure := q.study(q.Namespace, own, q.mutators)
	// A new template that opts out of a mutator is not treated as the replica was.
	q.own, q.sure = &l, sure && !slices.ContainsFunc(q.mutators, func(m mutator) bool { return !m.harmless && m.saw(l) && !m.selects(q.Pod) })
	switch {
	case q.sure:
		if l.applyTo(q.Pod, q.defaults) {
			q.Doubts, q.Hopes = append(q.Doubts, newRequests), append(q.Hopes, newRequests)
		}
	case autoscaled(l.after):
		// The Vertical Pod Autoscaler goes by a container's name, whatever its template says.
		l.rewrites = false
		l.resize(&q.Spec, q.defaults)
	}
}

// weighMutator looks for pods that a mutator has seen. The workload's own tell all, and those of others give an idea.
func (q *inquiry) weighMutator(m mutator) {
	if q.own != nil && m.saw(*q.own) {
		if !q.sure {
			q.suppose(m, *q.own)
		}
		return
	}
	var seen bool
	for _, l := range q.neighbours() {
		if !m.saw(l) {
			continue
		}
		seen = true
		// Neither another pod's size nor its rules about its own replicas can be tried on this one.
		if l.rewrites && l.resized() || l.relate(l.before.Spec.DeepCopy()) {
			q.Doubts = append(q.Doubts, m.name)
		} else if l.changes(q.defaults) {
			q.suppose(m, l)
		}
	}
	if seen && !m.conditional() {
		return
	}
	if m.optIn() {
		q.Doubts = append(q.Doubts, m.name)
	} else {
		q.worse = append(q.worse, change{m.name, addSidecar})
	}
	if len(m.matches) > 0 {
		q.Unseen, q.better = append(q.Unseen, m.name), append(q.better, change{m.name, supplyRequests})
	}
}

// suppose takes it that a mutator may add to the pod what another has gained.
func (q *inquiry) suppose(m mutator, l lesson) {
	l.rewrites = false
	q.worse = append(q.worse, change{m.name, func(r *Result) {
		l.defaultLike(&r.Spec)
		l.inject(&r.Spec)
		l.steer(&r.Spec)
		l.tolerate(&r.Spec)
		l.relate(&r.Spec)
	}})
	q.better = append(q.better, change{m.name, func(r *Result) {
		l.defaultLike(&r.Spec)
		l.tolerate(&r.Spec)
	}})
}

// margin is the sidecar that a pod must have room for if nothing shows what a mutator of all pods does. Its limits are those of Istio's proxy.
var margin = corev1.Container{Name: "injected by admission", Resources: corev1.ResourceRequirements{
	Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("512Mi")},
	Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("1Gi")},
}}

func addSidecar(r *Result) {
	if !ContainerNames(&r.Spec).Has(margin.Name) {
		r.Spec.Containers = append(r.Spec.Containers, *margin.DeepCopy())
	}
}

// supplyRequests sets the requests and limits that a quota may demand, as small as they can be.
func supplyRequests(r *Result) {
	least := corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}}
	eachContainer(&r.Spec, func(c *corev1.Container) {
		fillIn(&c.Resources.Requests, least)
		fillIn(&c.Resources.Limits, c.Resources.Requests)
	})
}
