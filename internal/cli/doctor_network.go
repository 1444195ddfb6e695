package cli

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// failedDiscoveryCheck is the aggregator's reason when the Service has ready endpoints and none answers.
const failedDiscoveryCheck = "FailedDiscoveryCheck"

// whyUnreachable explains why the control plane gets no answer from pods that are ready.
func (s *installSigns) whyUnreachable() string {
	if s.available.Reason != failedDiscoveryCheck {
		return ""
	}
	// EKS's control plane says this of an address outside the cluster's VPC.
	if strings.Contains(s.available.Message, "Address is not allowed") {
		return "the control plane cannot reach pods' addresses, as on EKS with an overlay network such as Calico's or Cilium's; set hostNetwork=true"
	}
	timedOut := containsAnyOf(s.available.Message, "i/o timeout", "Client.Timeout exceeded", "context deadline exceeded", "timed out", "handshake timeout")
	if !timedOut || s.deployment.Status.ReadyReplicas == 0 {
		return ""
	}

	spec := &s.deployment.Spec.Template.Spec
	declared, listening := serverPorts(spec)
	port := cmp.Or(declared, listening, flaglessPort)
	allow := fmt.Sprintf("let the control plane reach port %d", port)
	var advice string
	switch gke, eks := runsOn(&s.node, "gce://", "cloud.google.com/gke-"), runsOn(&s.node, "aws://", "eks.amazonaws.com/"); {
	case spec.HostNetwork:
		advice = allow + " of the nodes in their firewall or security group, or set containerPort to one that it may reach"
	case gke && port != kubeletPort:
		advice = "a private GKE control plane reaches only ports 443 and 10250, so set containerPort=10250, or " + allow + " with a firewall rule"
	case gke:
		advice = allow + " in any NetworkPolicy and in the VPC's firewall rules"
	case eks:
		advice = "EKS cannot reach pods on an overlay network, so there set hostNetwork=true; with the VPC's own addresses, " +
			allow + " in the nodes' security group and in any NetworkPolicy"
	case port != kubeletPort:
		advice = allow + " in any firewall or NetworkPolicy; on a private GKE cluster set containerPort=10250, and on EKS with an overlay network set hostNetwork=true"
	default:
		advice = allow + " in any firewall or NetworkPolicy; if it has no route to pods, as on EKS with an overlay network, set hostNetwork=true"
	}
	return "pods are ready, but the control plane's calls to them time out; " + advice
}

// runsOn reports whether a node has a cloud's provider ID or one of its labels.
func runsOn(node *corev1.Node, providerPrefix, labelPrefix string) bool {
	for key := range node.Labels {
		if strings.HasPrefix(key, labelPrefix) {
			return true
		}
	}
	return strings.HasPrefix(node.Spec.ProviderID, providerPrefix)
}
