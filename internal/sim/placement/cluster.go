// Package placement simulates kube-scheduler's filters.
//
// A Cluster holds nodes and counts of pods by shape. A Probe asks where one shape
// can go. The pod counts that affinity and spread need are kept up to date as pods
// come and go, so a placement costs the same in a cluster of any size. Every change
// is journalled, so that a caller can try something and take it back.
package placement

import (
	"iter"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
)

// NodeInfo describes a node.
type NodeInfo struct {
	Name          string
	Labels        map[string]string
	Taints        []corev1.Taint
	Unschedulable bool
	Allocatable   resources.List
	// Features is what its kubelet declares.
	Features []string
	// Addresses is how many pods its block has addresses for. It is 0 if it has no block.
	Addresses int64
	// Copies names the member whose drivers, disks and devices a new node is taken to have. It is empty if there is none.
	Copies string
}

// Node is a node in a simulation.
type Node struct {
	NodeInfo
	index int32
	// free can be negative, since pods can be bound without the scheduler.
	free  resources.List
	ports []shape.Port
	// addressed counts the pods that are not on the host's network.
	addressed int64
	// volumes is nil until the node has to do with any.
	volumes *nodeStorage
	// absurd counts the pods that ask for hugeRequest or more.
	absurd int64
	// draining is a taint that no pod tolerates.
	draining bool
	// gone is set on a draining node that is no spread domain either.
	gone bool
	// lowestPriority is that of the least pod that the node has ever held.
	lowestPriority int32
	// trial is set on a node that was added in a Try. seenBy then holds the caches that must forget it if it is taken back.
	trial  bool
	seenBy []cache
}

// cache holds something about each node, by its index.
type cache interface {
	// forget drops the newest node.
	forget(n *Node)
}

func (n *Node) noteIn(c cache) {
	if n.trial {
		n.seenBy = append(n.seenBy, c)
	}
}

// Cluster is a simulation. It is not safe for concurrent use.
type Cluster struct {
	meter
	// BlocksBind is set if pods get their addresses from their node's block.
	BlocksBind bool

	nodes []*Node
	// settled counts the nodes that were not added on trial, which come first.
	settled  int
	storage  storage
	devices  Devices
	labelsOf func(namespace string) labels.Set
	groups   map[shape.Pod]*group
	// tellsOrdinals is set if some pod has a rule that tells one of a StatefulSet's pods from another.
	tellsOrdinals bool
	// byLabel holds the groups in the order in which they were made. All are under the zero label.
	byLabel map[label][]*group

	// These only save work, and can be dropped while there is no probe.
	topologies map[string]*topology
	nodeRules  map[string]*nodeRules
	domainSets map[domainSetKey]*domainSet
	// taintSets holds the domain sets that go by taints.
	taintSets []*domainSet

	// counters and repellers are by the anchors of their selectors.
	counters  map[label][]*counter
	repellers map[post][]*repeller
	repelling map[*shape.Spec]*repellent
	// probed holds the groups that have a probe or a watcher, and heeded the repellers that have a counter.
	probed []*group
	heeded []*repeller

	// slots and index are scratch space for Count, ranks for Scatter, and scratch for the libraries that take a whole Node.
	scratch corev1.Node
	slots   []slot
	index   []int32
	ranks   []rank
	journal []func()
	marks   int
}

// group is the pods that are alike. One with an ordinal holds no pods, only a probe.
type group struct {
	shape.Pod
	// arrivals is a log of changes, which sums to the pods on each node.
	arrivals []arrival
	watchers []*counter
	probe    *shapeProbe
}

type arrival struct{ node, pods, ordinal int32 }

// New returns a cluster with no nodes. labelsOf gives a namespace's labels.
func New(labelsOf func(namespace string) labels.Set) *Cluster {
	c := &Cluster{
		labelsOf: labelsOf, groups: map[shape.Pod]*group{}, byLabel: map[label][]*group{},
		counters: map[label][]*counter{}, repellers: map[post][]*repeller{}, repelling: map[*shape.Spec]*repellent{},
	}
	c.dropCaches()
	return c
}

// Nodes returns the nodes in the order in which they were added.
func (c *Cluster) Nodes() []*Node { return c.nodes }

// Try runs change, and takes back all that it did unless it returns true. Tries can nest.
func (c *Cluster) Try(change func() (keep bool)) bool {
	mark := len(c.journal)
	c.marks++
	keep := change()
	c.marks--
	if !keep {
		for _, undo := range slices.Backward(c.journal[mark:]) {
			undo()
		}
	}
	if !keep || c.marks == 0 {
		clear(c.journal[mark:])
		c.journal = c.journal[:mark]
	}
	return keep
}

// OnUndo has undo called if the Try under way is taken back.
func (c *Cluster) OnUndo(undo func()) {
	if c.marks > 0 {
		c.journal = append(c.journal, undo)
	}
}

// AddNode adds an empty node.
func (c *Cluster) AddNode(info NodeInfo) *Node {
	n := &Node{NodeInfo: info, index: int32(len(c.nodes)), free: info.Allocatable, lowestPriority: math.MaxInt32}
	n.free.Other = slices.Clone(n.free.Other)
	n.trial = c.marks > 0
	c.nodes = append(c.nodes, n)
	c.Spend(nodeSteps)
	if n.trial {
		c.journal = append(c.journal, func() {
			// A domain set asks the other caches as it forgets, and saw the node after they did.
			for _, cache := range slices.Backward(n.seenBy) {
				cache.forget(n)
			}
			c.nodes = c.nodes[:n.index]
		})
	} else {
		c.settled = len(c.nodes)
		c.storage.dropCaches()
	}
	return n
}

// Reseat swaps the pods that have left a node for those that have come. staying yields all that are on it afterwards.
// It is for use outside any Try.
func (c *Cluster) Reseat(n *Node, left, came, staying iter.Seq[shape.Pod]) {
	for pod := range left {
		c.Bind(pod, n, -1)
	}
	for pod := range came {
		c.Bind(pod, n, 1)
	}
	n.lowestPriority = math.MaxInt32
	for pod := range staying {
		n.lowestPriority = min(n.lowestPriority, pod.Priority)
	}
}

// Drain keeps every pod off a node, which must have been emptied. As with a taint, the node stays a spread domain.
func (c *Cluster) Drain(n *Node) {
	set := func(draining bool) {
		c.countTaint(n, -1)
		n.draining = draining
		c.countTaint(n, 1)
	}
	set(true)
	if c.marks > 0 {
		c.journal = append(c.journal, func() { set(false) })
	}
}

// Remove takes a node, which must have been emptied, out of the cluster until the Try under way is taken back.
func (c *Cluster) Remove(n *Node) {
	set := func(gone bool) {
		c.countDomains(n, -1)
		n.draining, n.gone = gone, gone
		c.countDomains(n, 1)
	}
	set(true)
	c.OnUndo(func() { set(false) })
}

// Gone reports whether the node has been removed.
func (n *Node) Gone() bool { return n.gone }

// Bind puts pods on a node without asking whether they fit. A negative count takes them off.
func (c *Cluster) Bind(pod shape.Pod, n *Node, count int64) {
	c.bind(c.group(pod.Alike()), pod, n, count)
}

// bind is given the group of the pods that are like pod.
func (c *Cluster) bind(g *group, pod shape.Pod, n *Node, count int64) {
	c.claimDevices(g.Spec, n, count)
	c.seat(g, pod, n, count)
}

func (c *Cluster) seat(g *group, pod shape.Pod, n *Node, count int64) {
	if g.HasVolumes() {
		c.book(pod, n, count)
	}
	ordinal := pod.Ordinal
	g.arrivals = append(g.arrivals, arrival{n.index, int32(count), ordinal})
	lowest := n.lowestPriority
	n.lowestPriority = min(lowest, g.Priority)
	g.settle(n, count, ordinal)
	c.Spend(bindSteps + 2*len(g.watchers) + len(g.Requests.Other) + len(g.Ports)*len(n.ports))
	if c.marks > 0 {
		c.journal = append(c.journal, func() {
			g.arrivals, n.lowestPriority = g.arrivals[:len(g.arrivals)-1], lowest
			g.settle(n, -count, ordinal)
		})
	}
}

// hugeRequest keeps a few absurd requests from overflowing a sum, and is 4 PiB. Thousands of them on one node
// still wrap around, which undoes itself as they go; until then Node.absurd keeps the node full.
const hugeRequest = 1 << 52

func (g *group) settle(n *Node, count int64, ordinal int32) {
	n.free.CPU -= count * min(g.Requests.CPU, hugeRequest)
	n.free.Memory -= count * min(g.Requests.Memory, hugeRequest)
	n.free.Pods -= count
	if !g.HostNetwork {
		n.addressed += count
	}
	for _, request := range g.Requests.Other {
		if free := n.freeOf(request.Name); free != nil {
			*free -= count * min(request.Value, hugeRequest)
		}
	}
	if max(g.Requests.CPU, g.Requests.Memory) >= hugeRequest {
		n.absurd += count
	}
	for _, port := range g.Ports {
		for range count {
			n.ports = append(n.ports, port)
		}
		for range -count {
			i := slices.Index(n.ports, port)
			n.ports = slices.Delete(n.ports, i, i+1)
		}
	}
	for _, watcher := range g.watchers {
		watcher.add(g, n, int32(count), ordinal)
	}
}

func (n *Node) freeOf(name corev1.ResourceName) *int64 {
	for i := range n.free.Other {
		if n.free.Other[i].Name == name {
			return &n.free.Other[i].Value
		}
	}
	return nil
}

func (c *Cluster) group(pod shape.Pod) *group {
	if g := c.groups[pod]; g != nil {
		return g
	}
	g := &group{Pod: pod}
	c.groups[pod], c.tellsOrdinals = g, c.tellsOrdinals || pod.TellsOrdinals
	for l := range labelsOf(pod.Labels) {
		c.byLabel[l] = append(c.byLabel[l], g)
		c.Spend(matchSteps * (1 + len(c.counters[l])))
		for _, counter := range c.counters[l] {
			if counter.byOrdinal || counter.matches(pod) {
				counter.watch(g)
			}
		}
	}
	c.addRepellent(g)
	return g
}
