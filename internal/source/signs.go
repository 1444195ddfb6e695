package source

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/model/platform"
)

// signs tells, from what a dump holds, whether its cluster has what the dump lacks.
// A file with no trace of Karpenter is not doubted for holding none of its NodePools.
type signs struct {
	*Snapshot
	// allPods is set if the dump holds every namespace's pods.
	allPods bool
}

func never(*signs) bool { return false }

func nodesHaveRanges(s *signs) bool {
	return s.anyNode(func(node *corev1.Node) bool { return len(node.Spec.PodCIDRs) > 0 })
}

// autoscalerMayRun holds for any cloud's nodes, since GKE and AKS run Cluster Autoscaler out of sight.
func autoscalerMayRun(s *signs) bool {
	return product("cluster-autoscaler")(s) || s.anyNode(func(node *corev1.Node) bool { return node.Spec.ProviderID != "" })
}

// product looks for a product's name in the keys on nodes, and in the names of workloads.
func product(name string) func(*signs) bool {
	mentions := func(text string) bool { return strings.Contains(text, name) }
	return func(s *signs) bool {
		for _, input := range []model.Input{model.InputDeployments, model.InputDaemonSets} {
			for workload := range s.objects[input] {
				if mentions(workload.Name) {
					return true
				}
			}
		}
		for pod := range s.pods.groups {
			if mentions(pod.Owner.Name) {
				return true
			}
		}
		return s.anyNode(func(node *corev1.Node) bool {
			return slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Keys(node.Labels)), maps.Keys(node.Annotations)), mentions)
		})
	}
}

// machinesOfKind looks for a node that one of Cluster API's groups owns.
func machinesOfKind(kind string) func(*signs) bool {
	owner := strings.Replace(kind, "MachineDeployment", "MachineSet", 1)
	return func(s *signs) bool {
		return s.anyNode(func(node *corev1.Node) bool { return node.Annotations[platform.ClusterAPIOwnerKind] == owner })
	}
}

// ownerOfKind looks for a pod that such an object owns, or an HPA that scales one.
func ownerOfKind(kind string) func(*signs) bool {
	return func(s *signs) bool {
		for pod := range s.pods.groups {
			if pod.Owner.Kind == kind {
				return true
			}
		}
		for _, hpa := range s.objects[model.InputHPAs] {
			if hpa.(*autoscalingv2.HorizontalPodAutoscaler).Spec.ScaleTargetRef.Kind == kind {
				return true
			}
		}
		return !s.allPods
	}
}

func (s *signs) headroomRunsIn(namespace string) bool {
	listed := s.objects[model.InputNamespaces][cache.ObjectName{Name: namespace}] != nil
	return listed || s.namespaces().Has(namespace) || s.anyNode(func(node *corev1.Node) bool { return node.Annotations[noderecord.Key] != "" })
}

func (s *signs) anyNode(matches func(*corev1.Node) bool) bool {
	for _, node := range s.objects[model.InputNodes] {
		if matches(node.(*corev1.Node)) {
			return true
		}
	}
	return false
}

// namespacesWithReadyPods goes by the workloads' status.
func (s *signs) namespacesWithReadyPods() sets.Set[string] {
	names := sets.New[string]()
	for _, objects := range s.objects {
		for name, o := range objects {
			var ready int32
			switch workload := o.(type) {
			case *appsv1.Deployment:
				ready = workload.Status.ReadyReplicas
			case *appsv1.StatefulSet:
				ready = workload.Status.ReadyReplicas
			case *appsv1.DaemonSet:
				ready = workload.Status.NumberReady
			}
			if ready > 0 {
				names.Insert(name.Namespace)
			}
		}
	}
	return names
}
