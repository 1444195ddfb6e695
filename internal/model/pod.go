package model

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/share"
)

// TolerationRecord is the annotation in which pod-binding-controller keeps the time limits that it has lifted.
const TolerationRecord = "headroom.dev/toleration-record"

// Pod is what is kept of an unfinished Pod.
type Pod struct {
	shape.Pod
	Name string
	// Node is empty until the pod is bound.
	Node string
	// Created is in Unix seconds.
	Created int64
	// Unschedulable is set once the scheduler has found no node for it, not even by preemption.
	Unschedulable bool
	// Tethered is set if it carries a TolerationRecord.
	Tethered bool
	// Direct is set if it was given its node by its creator, and not by a scheduler.
	Direct    bool
	Readiness Readiness
	// Addresses is empty for a pod on the host's network.
	Addresses []netip.Addr
}

// NewPod compacts a Pod. It returns nil for one that has finished, which the scheduler does not count.
func NewPod(pod *corev1.Pod) *Pod {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	record := &Pod{
		Pod: shape.Of(pod), Name: pod.Name, Node: share.String(pod.Spec.NodeName), Created: pod.CreationTimestamp.Unix(),
		Tethered: pod.Annotations[TolerationRecord] != "", Direct: BoundDirectly(pod), Readiness: readinessOf(pod),
		Unschedulable: pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && pod.Status.NominatedNodeName == "" &&
			slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable
			}),
	}
	for _, ip := range pod.Status.PodIPs {
		if address, err := netip.ParseAddr(ip.IP); err == nil && !pod.Spec.HostNetwork {
			record.Addresses = append(record.Addresses, address.Unmap())
		}
	}
	return record
}

// MustBeEvicted reports whether a drain has to evict the pod.
func (p *Pod) MustBeEvicted() bool { return !p.Daemon && !p.Mirror && !p.Terminating }

// Key returns the pod's name as NAMESPACE/NAME.
func (p *Pod) Key() string { return p.Namespace + "/" + p.Name }
