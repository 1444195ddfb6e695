package world

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Simulation is a snapshot in which pods can be placed and nodes added. It is not safe for concurrent use.
type Simulation struct {
	*Snapshot
	*placement.Cluster
	nodes map[string]*placement.Node
	// classes holds every pod, by namespace.
	classes map[string][]*class
	// byOwner holds those that are not being deleted, by the name of their controller or of its Deployment.
	byOwner   map[types.NamespacedName][]*class
	templates map[*Pool]*Template
	daemons   []shape.Pod
	opened    int
}

// class is the pods of one shape.
type class struct {
	shape.Pod
	pods []*model.Pod
}

// Simulate sets a snapshot up, which must not be used for anything else.
func (s *Snapshot) Simulate() *Simulation {
	sim := &Simulation{Snapshot: s, Cluster: placement.New(s.Namespaces), nodes: map[string]*placement.Node{},
		classes: map[string][]*class{}, byOwner: map[types.NamespacedName][]*class{}, templates: map[*Pool]*Template{}}
	byShape := map[shape.Pod]*class{}
	var last *class
	file := func(pod *model.Pod) {
		if last == nil || last.Pod != pod.Pod {
			last = byShape[pod.Pod]
		}
		if last == nil {
			last = sim.addClass(pod.Pod)
			byShape[pod.Pod] = last
		}
		last.pods = append(last.pods, pod)
	}
	for _, pool := range s.Pools {
		slices.SortFunc(pool.Members, func(a, b *model.Member) int { return cmp.Compare(a.Name, b.Name) })
		for _, m := range pool.Members {
			node := sim.AddNode(placement.NodeInfo{Name: m.Name, Labels: m.Labels, Taints: m.Taints, Unschedulable: m.Unschedulable, Allocatable: m.Allocatable})
			sim.nodes[m.Name] = node
			for _, pod := range m.Pods {
				sim.Bind(pod.Pod, node, 1)
				file(pod)
			}
		}
	}
	for _, pod := range s.Unbound {
		file(pod)
	}
	return sim
}

// Node returns the real node of that name, or nil.
func (s *Simulation) Node(name string) *placement.Node { return s.nodes[name] }

// Replicas returns a workload's pods, bound or not, other than those being deleted. A Pod is its own one replica.
func (s *Simulation) Replicas(namespace string, target v1alpha1.TargetRef) []*model.Pod {
	workload := s.Workloads[types.NamespacedName{Namespace: namespace, Name: target.IntentName()}]
	if target.Kind == "Pod" {
		for _, c := range s.classes[namespace] {
			if i := slices.IndexFunc(c.pods, func(p *model.Pod) bool { return p.Name == target.Name }); i >= 0 {
				return c.pods[i : i+1 : i+1]
			}
		}
	}
	var pods []*model.Pod
	for _, c := range s.byOwner[types.NamespacedName{Namespace: namespace, Name: target.Name}] {
		// A custom workload's ReplicaSets lack the label that a Deployment's have.
		through := c.Owner.Name != target.Name && target.Kind != "StatefulSet" && c.Labels.Has(appsv1.DefaultDeploymentUniqueLabelKey) == (target.Kind == "Deployment")
		if through || c.Owner.Name == target.Name && strings.EqualFold(c.Owner.Kind, target.Kind) {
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

func (s *Simulation) addClass(pod shape.Pod) *class {
	c := &class{Pod: pod}
	s.classes[pod.Namespace] = append(s.classes[pod.Namespace], c)
	owners := []string{pod.Owner.Name}
	// Deployments, and custom workloads like them, name a ReplicaSet after themselves and a hash.
	if i := strings.LastIndexByte(pod.Owner.Name, '-'); pod.Owner.Kind == "ReplicaSet" && i > 0 {
		owners = append(owners, pod.Owner.Name[:i])
	}
	for _, owner := range owners {
		if key := (types.NamespacedName{Namespace: pod.Namespace, Name: owner}); !pod.Terminating {
			s.byOwner[key] = append(s.byOwner[key], c)
		}
	}
	return c
}

// Newest returns the trimmed form of the newest of some pods, or nil if there are none.
func Newest(pods []*model.Pod) *corev1.Pod {
	if len(pods) == 0 {
		return nil
	}
	return slices.MaxFunc(pods, func(a, b *model.Pod) int {
		if a.Created != b.Created {
			return cmp.Compare(a.Created, b.Created)
		}
		return cmp.Compare(a.Name, b.Name)
	}).Decode()
}

// Demand is pods that need room.
type Demand struct {
	shape.Pod
	Count int64
	// Name tells demands apart, and orders them.
	Name string
	// Pool is the only pool that can serve it. It is empty if any can.
	Pool string
	// Pending is set for pods that exist.
	Pending bool
}

// Expendable reports whether a pod's priority is too low to add or keep a node for.
func Expendable(pod shape.Pod) bool { return pod.Priority < -10 }

// Waiting returns the unschedulable pods that a new node could help, grouped by shape.
func (s *Simulation) Waiting() []Demand {
	var demands []Demand
	for _, classes := range s.classes {
		for _, c := range classes {
			d := Demand{Pod: c.Pod, Pending: true}
			for i := len(c.pods) - 1; i >= 0 && c.pods[i].Node == ""; i-- { // The unbound ones come last.
				if pod := c.pods[i]; pod.Unschedulable {
					if d.Count++; d.Name == "" || pod.Name < d.Name {
						d.Name = pod.Name
					}
				}
			}
			if d.Name = c.Namespace + "/" + d.Name; d.Count > 0 && !c.Daemon && !Expendable(c.Pod) {
				demands = append(demands, d)
			}
		}
	}
	return demands
}
