// Package rollout decides which nodes of a DaemonSet or a StaticPodSet to upgrade next, and says where each stands.
// It goes by the cluster's objects alone, so a new leader and the plugin come to the same plan.
package rollout

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Node is what a plan reads of a node.
type Node struct {
	Name   string
	Labels map[string]string
	Taints []corev1.Taint
	Ready  bool
	// Since is when Ready last changed.
	Since     time.Time
	Approvals upgrade.Approvals
}

// NewNode compacts a node.
func NewNode(node *corev1.Node) *Node {
	n := &Node{Name: share.String(node.Name), Labels: share.Strings(node.Labels), Taints: node.Spec.Taints,
		Approvals: upgrade.Approvals(node.Annotations[v1alpha1.AnnotationApprovedUpgrades])}
	if i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }); i >= 0 {
		n.Ready, n.Since = node.Status.Conditions[i].Status == corev1.ConditionTrue, node.Status.Conditions[i].LastTransitionTime.Time
	}
	return n
}

// Pod is what a plan reads of any pod.
type Pod struct {
	Name, Node, Revision string
	UID                  types.UID
	Created              time.Time
	Started, Terminating bool
	// ContainersReady stays set when Kubernetes marks the pods of a silent node as not ready.
	Ready, ContainersReady bool
	// Since is when Ready last changed.
	Since time.Time
}

func newPod(pod *corev1.Pod, revision string) Pod {
	p := Pod{Name: pod.Name, Node: share.String(pod.Spec.NodeName), Revision: share.String(revision), UID: pod.UID, Created: pod.CreationTimestamp.Time,
		Started: pod.Status.Phase != corev1.PodPending && pod.Status.Phase != "", Terminating: pod.DeletionTimestamp != nil}
	for _, c := range pod.Status.Conditions {
		switch c.Type {
		case corev1.PodReady:
			p.Ready, p.Since = c.Status == corev1.ConditionTrue, c.LastTransitionTime.Time
		case corev1.ContainersReady:
			p.ContainersReady = c.Status == corev1.ConditionTrue
		}
	}
	return p
}

// Cluster is what every plan shares.
type Cluster struct {
	Nodes []*Node
	Now   time.Time
	// Heard reports whether a node has sent a heartbeat after some time on its own clock. Without it, all are taken to have.
	Heard func(node string, after time.Time) bool
}
