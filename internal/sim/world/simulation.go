package world

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Simulation is a snapshot in which pods can be placed and nodes added. It is not safe for concurrent use.
type Simulation struct {
	*Snapshot
	*placement.Cluster
	// Lifts holds for the stocks and the ledgers that are made while it is set.
	Lifts Lifts
	freed freed
	nodes map[string]*placement.Node
	// byShape holds every pod, and classes the same by namespace.
	byShape map[shape.Pod]*class
	classes map[string][]*class
	// lastFiled saves a look-up for each further replica in a row.
	lastFiled *class
	// byOwner holds those that are not being deleted, by the name of their controller or of its Deployment.
	byOwner map[types.NamespacedName][]*class
	// incomplete holds the namespaces with a bound pod whose rules were cut short.
	incomplete sets.Set[string]
	// templates is by the name of the pool, and daemonQuotas what the DaemonSets have spent on new nodes.
	templates    map[string]*Template
	daemonQuotas admit.Ledger
	// daemonPods holds a pod of each DaemonSet, and supply the pod ranges that the nodes on their way leave.
	daemonPods []*daemon
	supply     ipam.Supply
	// poolKeys are the labels that name a node's pool, and strangers is what those can be on a node of none of the pools.
	poolKeys  platform.Sources
	strangers constraint.Values
	// firstShapes is how many shapes it had when it was set up.
	firstShapes int
}

// class is the pods of one shape.
type class struct {
	shape.Pod
	pods []*model.Pod
}

// Simulate sets a snapshot up.
func (s *Snapshot) Simulate() *Simulation {
	sim := &Simulation{Snapshot: s, nodes: map[string]*placement.Node{}, byShape: map[shape.Pod]*class{},
		classes: map[string][]*class{}, byOwner: map[types.NamespacedName][]*class{}, incomplete: sets.New[string]()}
	sim.Cluster = placement.New(func(namespace string) labels.Set { return sim.LabelsOf(namespace) })
	sim.SetStorage(s.Storage, s.Unread)
	sim.stockDevices()
	sim.BlocksBind = s.Supply.InUse
	for _, pool := range s.Pools {
		for _, m := range pool.Members {
			node := sim.AddNode(sim.infoOf(m))
			sim.nodes[m.Name] = node
			for _, pod := range m.Pods {
				sim.Bind(pod.Pod, node, 1)
				sim.file(pod)
			}
		}
	}
	for _, pod := range s.Unbound {
		sim.file(pod)
	}
	sim.firstShapes = len(sim.byShape)
	sim.makeTemplates()
	return sim
}

// infoOf describes a member to the simulator. New nodes start from this too.
func (s *Simulation) infoOf(m *model.Member) placement.NodeInfo {
	return placement.NodeInfo{Name: m.Name, Labels: m.Labels, Taints: m.Taints, Unschedulable: m.Unschedulable, Allocatable: m.Allocatable,
		Features: m.Features, Addresses: m.BlockSize()}
}

func (s *Simulation) file(pod *model.Pod) {
	c := s.lastFiled
	if c == nil || c.Pod != pod.Alike() {
		c = s.byShape[pod.Alike()]
	}
	if c == nil {
		c = s.addClass(pod.Alike())
	}
	c.pods, s.lastFiled = append(c.pods, pod), c
	if pod.Incomplete && pod.Node != "" {
		s.incomplete.Insert(pod.Namespace)
	}
}

// Classes yields each shape with its pods, bound or not.
func (s *Simulation) Classes() iter.Seq2[shape.Pod, []*model.Pod] {
	return func(yield func(shape.Pod, []*model.Pod) bool) {
		for pod, c := range s.byShape {
			if len(c.pods) > 0 && !yield(pod, c.pods) {
				return
			}
		}
	}
}

// CountBound returns how many pods of a shape have a node, lost or not.
func (s *Simulation) CountBound(pod shape.Pod) (count int64) {
	if c := s.byShape[pod.Alike()]; c != nil {
		for _, pod := range c.pods {
			if pod.Node != "" {
				count++
			}
		}
	}
	return count
}

// Incomplete reports whether a namespace has a bound pod with more host ports or anti-affinity than the limits keep.
func (s *Simulation) Incomplete(namespace string) bool { return s.incomplete.Has(namespace) }

// Node returns the real node of that name, or nil.
func (s *Simulation) Node(name string) *placement.Node { return s.nodes[name] }

// Replicas returns a workload's pods, bound or not, other than those being deleted. A Pod is its own one replica.
func (s *Simulation) Replicas(namespace string, target v1alpha1.TargetRef) []*model.Pod {
	workload := s.Workload(namespace, target)
	if target.Kind == "Pod" {
		for _, c := range s.classes[namespace] {
			if i := slices.IndexFunc(c.pods, func(p *model.Pod) bool { return p.Name == target.Name }); i >= 0 {
				return []*model.Pod{c.pods[i]}
			}
		}
	}
	var pods []*model.Pod
	for _, c := range s.byOwner[types.NamespacedName{Namespace: namespace, Name: target.Name}] {
		if c.Owner.Name != target.Name && makes(target.Kind, c.Pod) || c.Owner.Name == target.Name && strings.EqualFold(c.Owner.Kind, target.Kind) {
			pods = append(pods, c.pods...)
		}
	}
	for _, c := range s.byOwner[types.NamespacedName{Namespace: namespace}] {
		if workload != nil && workload.Selector.Matches(c.Labels) {
			pods = append(pods, c.pods...)
		}
	}
	return pods
}

// makes reports whether a kind of workload could have made a pod's controller, which is named after it.
func makes(kind string, pod shape.Pod) bool {
	switch kind {
	case "CronJob", "ScaledJob":
		return pod.Owner.Kind == "Job" && pod.Labels.Has("scaledjob.keda.sh/name") == (kind == "ScaledJob")
	case "StatefulSet", "DaemonSet", "Job", "Pod":
		return false
	default:
		// A custom workload's ReplicaSets lack the label that a Deployment's have.
		return pod.Owner.Kind == "ReplicaSet" && pod.Labels.Has(appsv1.DefaultDeploymentUniqueLabelKey) == (kind == "Deployment")
	}
}

func (s *Simulation) addClass(pod shape.Pod) *class {
	c := &class{Pod: pod}
	s.byShape[pod], s.classes[pod.Namespace] = c, append(s.classes[pod.Namespace], c)
	owners := []string{pod.Owner.Name}
	// Deployments, and custom workloads like them, name a ReplicaSet after themselves and a hash. CronJobs and ScaledJobs name a Job so.
	if i := strings.LastIndexByte(pod.Owner.Name, '-'); (pod.Owner.Kind == "ReplicaSet" || pod.Owner.Kind == "Job") && i > 0 {
		owners = append(owners, pod.Owner.Name[:i])
	}
	for _, owner := range owners {
		if key := (types.NamespacedName{Namespace: pod.Namespace, Name: owner}); !pod.Terminating {
			s.byOwner[key] = append(s.byOwner[key], c)
		}
	}
	return c
}

// Newest returns the trimmed form of the newest of some pods, or nil if there are none or it is past a limit.
func Newest(pods []*model.Pod) *corev1.Pod {
	if len(pods) == 0 {
		return nil
	}
	newest := slices.MaxFunc(pods, func(a, b *model.Pod) int {
		if a.Created != b.Created {
			return cmp.Compare(a.Created, b.Created)
		}
		return cmp.Compare(a.Name, b.Name)
	})
	if newest.Excess != "" {
		return nil
	}
	return newest.Decode()
}
