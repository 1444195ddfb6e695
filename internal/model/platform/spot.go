package platform

import (
	"slices"
	"strings"
)

// CapacityType says whether a node can be taken away by its cloud.
type CapacityType uint8

// A node without a capacity label is Unknown, not on-demand.
const (
	Unknown CapacityType = iota
	OnDemand
	Spot
)

// capacityLabels is in order of precedence: Karpenter's nodes can carry a false
// EKS label. Values are compared without regard to case.
var capacityLabels = []struct {
	key            string
	spot, onDemand []string
}{
	{"karpenter.sh/capacity-type", []string{"spot"}, []string{"on-demand", "reserved"}},
	{"eks.amazonaws.com/capacityType", []string{"spot"}, []string{"on_demand", "capacity_block"}},
	{"cloud.google.com/gke-spot", []string{"true"}, nil},
	{"cloud.google.com/gke-preemptible", []string{"true"}, nil},
	{"cloud.google.com/gke-provisioning", []string{"spot", "preemptible"}, []string{"standard"}},
	{"cloud.google.com/gke-spot", nil, []string{"false"}},
	{"kubernetes.azure.com/scalesetpriority", []string{"spot"}, []string{"regular"}},
	{"kubernetes.azure.com/priority", []string{"spot"}, []string{"regular"}},
	{"node.alibabacloud.com/spot-strategy", []string{"spotaspricego", "spotwithpricelimit"}, []string{"nospot"}},
	{"oci.oraclecloud.com/oke-is-preemptible", []string{"true"}, []string{"false"}},
	{"node-lifecycle", []string{"spot"}, []string{"on-demand"}},
	{"node-role.kubernetes.io/spot-worker", []string{"true"}, []string{"false"}},
	{"cluster.x-k8s.io/interruptible", []string{"", "true"}, nil},
	{"machine.openshift.io/interruptible-instance", []string{"", "true"}, nil},
}

// CapacityOf reads a node's capacity type from its labels.
func CapacityOf(labels map[string]string) CapacityType {
	for _, label := range capacityLabels {
		value, ok := labels[label.key]
		value = strings.ToLower(value)
		switch {
		case ok && slices.Contains(label.spot, value):
			return Spot
		case ok && slices.Contains(label.onDemand, value):
			return OnDemand
		}
	}
	// AKS labels every spot node and leaves the label off the others.
	if labels[AKSPool] != "" {
		return OnDemand
	}
	return Unknown
}
