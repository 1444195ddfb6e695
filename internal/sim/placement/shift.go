package placement

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// Shift is a change to what one node holds. It is of use until that node changes again.
type Shift struct {
	node *Node
	// before is a copy of the node as it was. It is nil if no pod has come or gone.
	before *Node
	// volumes is set if the node's volumes may have changed.
	volumes bool
}

// VolumesShifted returns the shift of a node whose pods are the same, but whose volumes are not.
func VolumesShifted(n *Node) Shift { return Shift{node: n, volumes: true} }

// Shift is Reseat, and returns what has changed.
func (c *Cluster) Shift(n *Node, left, came, staying iter.Seq[shape.Pod]) Shift {
	s := Shift{node: n, before: new(*n)}
	s.before.free.Other, s.before.ports = slices.Clone(n.free.Other), slices.Clone(n.ports)
	for _, pods := range []iter.Seq[shape.Pod]{left, came} {
		for pod := range pods {
			s.volumes = s.volumes || pod.HasVolumes()
		}
	}
	c.Reseat(n, left, came, staying)
	return s
}

// Feels reports whether some shifts can change where pods of a shape go. It leaves out rules about other pods. Where steady is
// set, a node on which the pods have the same room as before does not count: that takes no other pods to be moved for them.
func (c *Cluster) Feels(pod shape.Pod, shifts []Shift, steady bool) bool {
	p := Probe{shapeProbe: &shapeProbe{cluster: c, group: &group{Pod: pod}, rules: c.rulesOf(pod.Spec)}}
	for _, s := range shifts {
		switch {
		case p.rules.on(s.node)&wrongLabels != 0:
		case !steady || s.volumes && pod.HasVolumes() || pod.MayClaimDevices():
			return true
		case s.before == nil:
		case pod.Preempts && min(s.before.lowestPriority, s.node.lowestPriority) < pod.Priority:
			return true
		default:
			roomBefore, ruleBefore := p.ownRoom(s.before)
			if room, rule := p.ownRoom(s.node); room != roomBefore || rule != ruleBefore {
				return true
			}
		}
	}
	return false
}

// Forget drops the traces of pods that have left their nodes, so that a cluster can follow a real one for long. It is for use outside any Try.
func (c *Cluster) Forget(left iter.Seq[shape.Pod]) {
	groups := sets.New[*group]()
	for pod := range left {
		groups.Insert(c.groups[pod.Alike()])
	}
	for g := range groups.Delete(nil) {
		// Each departure cancels an arrival of as many pods in the same place.
		cancelled := map[arrival]int{}
		for _, a := range g.arrivals {
			if a.pods < 0 {
				cancelled[arrival{a.node, -a.pods, a.ordinal}]++
			}
		}
		g.arrivals = slices.DeleteFunc(g.arrivals, func(a arrival) bool {
			if cancelled[a] > 0 {
				cancelled[a]--
				return true
			}
			return a.pods < 0
		})
	}
}
