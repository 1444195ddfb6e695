package world

import (
	"github.com/headroom-dev/headroom/internal/model/shape"
)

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

// Expendable reports whether a pod's priority is too low for Cluster Autoscaler to add or keep a node for it. Karpenter has no such cutoff.
func Expendable(pod shape.Pod) bool { return pod.Priority < -10 }

// Waiting returns the unschedulable pods that a new node could help, grouped by shape. Of one that is past a limit, there is no telling.
func (s *Snapshot) Waiting() []Demand {
	byShape := map[shape.Pod]*Demand{}
	var d *Demand
	for _, pod := range s.Unbound {
		if !pod.Unschedulable || pod.Daemon || pod.Excess != "" || Expendable(pod.Pod) && len(s.KarpenterPools) == 0 {
			continue
		}
		if d == nil || d.Pod != pod.Pod {
			d = byShape[pod.Pod]
		}
		if d == nil {
			d = &Demand{Pod: pod.Pod, Name: pod.Name, Pending: true}
			byShape[pod.Pod] = d
		}
		d.Count, d.Name = d.Count+1, min(d.Name, pod.Name)
	}
	demands := make([]Demand, 0, len(byShape))
	for _, d := range byShape {
		d.Name = d.Namespace + "/" + d.Name
		demands = append(demands, *d)
	}
	return demands
}
