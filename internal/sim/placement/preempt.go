package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// Preemptable returns the nodes on which the pods could evict some of lower priority.
func (p *Probe) Preemptable() (nodes []*Node) {
	if !p.group.Preempts {
		return nil
	}
	for _, n := range p.Nodes() {
		if n.lowestPriority < p.group.Priority && !n.gone && p.rules.on(n) == judged {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// LowestPriority returns that of the least pod that the node has ever held.
func (n *Node) LowestPriority() int32 { return n.lowestPriority }

// Outranks reports whether the scheduler would evict a pod to make room. The kubelet keeps a static pod running whatever it does.
func (p *Probe) Outranks(victim shape.Pod) bool {
	return victim.Priority < p.group.Priority && !victim.Mirror
}

// Entangles reports whether to evict a pod would change more than the room on its own node. The scheduler looks for victims on one
// node at a time, so whether it evicts such a pod depends on the order of events.
func (p *Probe) Entangles(victim shape.Pod) bool {
	watchers := p.cluster.group(victim.Alike()).watchers
	p.cluster.Spend(1 + len(watchers))
	return slices.ContainsFunc(watchers, func(k *counter) bool {
		return slices.Contains(p.attracted, k) || slices.Contains(p.repelled, k) && k.key != corev1.LabelHostname ||
			slices.ContainsFunc(p.spreads, func(s spread) bool { return s.counter == k })
	})
}

// Displace is Bind for a victim of preemption. Its devices stay taken, since the scheduler does not preempt for those.
func (c *Cluster) Displace(pod shape.Pod, n *Node, count int64) {
	c.seat(c.group(pod.Alike()), pod, n, count)
}

// MostRoom returns the room on all nodes together, up to want, with no regard to the rules about other pods.
func (p *Probe) MostRoom(want int64) (total int64) {
	for _, n := range p.Nodes() {
		room, _ := p.ownRoom(n)
		if p.mounts != nil && room > 0 {
			room, _ = p.mounts.room(n, room)
		}
		total += room
		if total >= want {
			return want
		}
	}
	return total
}
