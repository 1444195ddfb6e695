package model

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/share"
	"github.com/headroom-dev/headroom/internal/resources"
)

// Pod is what is kept of an unfinished Pod.
type Pod struct {
	Namespace, Name string
	// Node is empty until the pod is bound.
	Node     string
	Labels   *labels.Set
	Requests resources.List
	// Addresses is empty for a pod on the host's network.
	Addresses []netip.Addr
}

// NewPod compacts a Pod. It returns nil for one that has finished, which the scheduler does not count.
func NewPod(pod *corev1.Pod) *Pod {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	record := &Pod{
		Namespace: share.String(pod.Namespace),
		Name:      pod.Name,
		Node:      share.String(pod.Spec.NodeName),
		Labels:    share.Labels(pod.Labels),
		Requests:  resources.OfPod(pod),
	}
	for _, ip := range pod.Status.PodIPs {
		if address, err := netip.ParseAddr(ip.IP); err == nil && !pod.Spec.HostNetwork {
			record.Addresses = append(record.Addresses, address.Unmap())
		}
	}
	return record
}
