package fit

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// preemption is what a workload gains by evicting pods of lower priority.
//
// The scheduler evicts as few as each pod needs, and goes on for as long as that helps. So in the
// end there is room for as many pods as there would be with all of lower priority gone.
type preemption struct {
	victims []victim
	// gained counts the replicas that have room only once the victims are gone.
	gained int64
	// loose is set if the gain depends on the order of events, and uncertain if that could change the verdict. There are then no victims.
	loose, uncertain bool
}

type victim struct {
	pod  *model.Pod
	node *placement.Node
}

// preempt follows a count that fell short. It takes the victims off their nodes, until restore, and counts again.
func (r *run) preempt(probe *placement.Probe, count placement.Count, want int64) (preemption, placement.Count) {
	victims := r.victimsOf(probe)
	if len(victims) == 0 {
		return preemption{}, count
	}
	r.displace(victims, -1)
	if !slices.ContainsFunc(victims, func(v victim) bool { return probe.Entangles(v.pod.Pod) }) {
		after := probe.Count(want)
		if after.AtLeast >= count.AtLeast {
			return preemption{victims: victims, gained: after.AtLeast - count.AtLeast}, after
		}
	}
	most := probe.MostRoom(want)
	r.displace(victims, 1)
	if most <= count.AtLeast {
		return preemption{}, count
	}
	grows := slices.ContainsFunc(r.Pools, func(pool *world.Pool) bool {
		return !pool.Fixed && (pool.Size.Max == nil || int(*pool.Size.Max) > len(pool.Members))
	})
	if trial := probe.TryPreempting(count, byNode(victims), want); trial != nil {
		gained := trial.AtLeast - count.AtLeast
		if gone := r.evicted(probe, trial, victims, want); gone != nil {
			return preemption{victims: gone, gained: gained}, trial.Count
		}
		// With no victims to take off, the trial settles only a count that nothing else builds on.
		if !trial.Evicts() || len(r.workloads) == 1 && (trial.AtLeast == want || !grows) {
			return preemption{gained: gained}, trial.Count
		}
	}
	return preemption{loose: true, uncertain: most == want || grows}, count
}

// evicted takes off their nodes, and returns, the victims without which the cluster holds just what a trial has found: all but those
// that matter beyond their node and that no order evicts. It returns nil if there is no such set.
func (r *run) evicted(probe *placement.Probe, trial *placement.Trial, victims []victim, want int64) (gone []victim) {
	indexes := map[*placement.Node]int{}
	for _, v := range victims {
		always, ever := trial.Fate(v.node, indexes[v.node])
		indexes[v.node]++
		switch {
		case always || !probe.Entangles(v.pod.Pod):
			gone = append(gone, v)
		case ever:
			return nil
		}
	}
	r.displace(gone, -1)
	if after := probe.Count(want); after.AtLeast == trial.AtLeast && after.AtMost == trial.AtMost {
		return gone
	}
	r.displace(gone, 1)
	return nil
}

func byNode(victims []victim) map[*placement.Node][]shape.Pod {
	pods := map[*placement.Node][]shape.Pod{}
	for _, v := range victims {
		pods[v.node] = append(pods[v.node], v.pod.Pod)
	}
	return pods
}

// victimsOf spares the pods of the workloads that are asked about, since all of those must fit together.
func (r *run) victimsOf(probe *placement.Probe) (victims []victim) {
	preemptable := probe.Preemptable()
	if r.everything {
		preemptable = slices.DeleteFunc(preemptable, func(n *placement.Node) bool { return n.LowestPriority() >= 0 })
	}
	nodes := sets.New(preemptable...)
	if len(nodes) == 0 {
		return nil
	}
	if r.spared == nil {
		r.spared = sets.New[*model.Pod]()
		for _, w := range r.workloads {
			r.spared.Insert(r.Replicas(w.Namespace, w.Target)...)
		}
		r.Spend(len(r.spared))
	}
	for _, pool := range r.Pools {
		r.Spend(len(pool.Members))
		for _, member := range pool.Members {
			node := r.Node(member.Name)
			if !nodes.Has(node) {
				continue
			}
			r.Spend(len(member.Pods))
			for _, pod := range member.Pods {
				if probe.Outranks(pod.Pod) && !r.spared.Has(pod) && (!r.everything || GivesWay(pod.Pod)) {
					victims = append(victims, victim{pod, node})
				}
			}
		}
	}
	return victims
}

func (r *run) displace(victims []victim, count int64) {
	for _, v := range victims {
		r.Displace(v.pod.Pod, v.node, count)
	}
}

// settle places a workload for those that come after, as the scheduler would: in free room first. The victims then
// go back, even where that overfills a node. They would be made again, so what they leave is no one else's to count on.
func (r *run) settle(p preemption, probe *placement.Probe, want int64, place placer) {
	r.displace(p.victims, 1)
	want -= place(probe, probe.Nodes(), want)
	if want > 0 && len(p.victims) > 0 {
		r.displace(p.victims, -1)
		place(probe, probe.Nodes(), want)
		r.displace(p.victims, 1)
	}
}
