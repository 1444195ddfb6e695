// Package placement simulates kube-scheduler's filters.
//
// A Cluster holds nodes and counts of pods by shape. A Probe asks where one shape
// can go. The pod counts that affinity and spread need are kept up to date as pods
// come and go, so a placement costs the same in a cluster of any size. Every change
// is journalled, so that a caller can try something and take it back.
package placement

import (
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
}

// Node is a node in a simulation.
type Node struct {
	NodeInfo
	index int32
	// free can be negative, since pods can be bound without the scheduler.
	free  resources.List
	ports []shape.Port
	// draining is a taint that no pod tolerates.
	draining bool
	// lowestPriority is that of the least pod that the node has ever held.
	lowestPriority int32
}

// Cluster is a simulation. It is not safe for concurrent use.
type Cluster struct {
	nodes      []*Node
	namespaces map[string]labels.Set
	groups     map[shape.Pod]*group
	byLabel    map[label][]*group

	topologies    map[string]*topology
	nodeRules     map[string]*nodeRules
	domainSets    map[domainSetKey]*domainSet
	allDomainSets []*domainSet
	// counters and repellers are by the anchors of their selectors.
	counters  map[label][]*counter
	repellers map[label][]*repeller
	repelling map[*shape.Spec]bool

	// slots and index are scratch space for Count.
	slots   []slot
	index   []int32
	journal []func()
	marks   int
}

// group is the pods of one shape.
type group struct {
	shape.Pod
	// arrivals is a log of changes, which sums to the pods on each node.
	arrivals []arrival
	total    int64
	watchers []*counter
	probe    *Probe
}

type arrival struct{ node, pods int32 }

// New returns a cluster with no nodes. namespaces holds each namespace's labels.
func New(namespaces map[string]labels.Set) *Cluster {
	return &Cluster{
		namespaces: namespaces, groups: map[shape.Pod]*group{}, byLabel: map[label][]*group{}, topologies: map[string]*topology{},
		nodeRules: map[string]*nodeRules{}, domainSets: map[domainSetKey]*domainSet{},
		counters: map[label][]*counter{}, repellers: map[label][]*repeller{}, repelling: map[*shape.Spec]bool{},
	}
}

// Nodes returns the nodes in the order in which they were added.
func (c *Cluster) Nodes() []*Node { return c.nodes }

// Try runs change, and takes back all that it did unless it returns true. Tries can nest.
func (c *Cluster) Try(change func() (keep bool)) bool {
	mark := len(c.journal)
	c.marks++
	keep := change()
	if c.marks--; !keep {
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

// AddNode adds an empty node.
func (c *Cluster) AddNode(info NodeInfo) *Node {
	n := &Node{NodeInfo: info, index: int32(len(c.nodes)), free: info.Allocatable, lowestPriority: math.MaxInt32}
	n.free.Other = slices.Clone(n.free.Other)
	c.nodes = append(c.nodes, n)
	if c.marks > 0 {
		c.journal = append(c.journal, func() {
			for _, s := range c.allDomainSets {
				s.forget(n)
			}
			c.nodes = c.nodes[:n.index]
			for _, t := range c.topologies {
				t.domains = t.domains[:min(len(t.domains), len(c.nodes))]
			}
			for _, r := range c.nodeRules {
				r.forget(n)
			}
		})
	}
	return n
}

// Drain keeps every pod off a node, which must have been emptied. As with a taint, the node stays a spread domain.
func (c *Cluster) Drain(n *Node) {
	set := func(draining bool) {
		c.countTaint(n, -1)
		n.draining = draining
		c.countTaint(n, 1)
	}
	if set(true); c.marks > 0 {
		c.journal = append(c.journal, func() { set(false) })
	}
}

// Bind puts pods on a node without asking whether they fit. A negative count takes them off.
func (c *Cluster) Bind(pod shape.Pod, n *Node, count int64) { c.bind(c.group(pod), n, count) }

func (c *Cluster) bind(g *group, n *Node, count int64) {
	g.arrivals = append(g.arrivals, arrival{n.index, int32(count)})
	lowest := n.lowestPriority
	n.lowestPriority = min(lowest, g.Priority)
	g.settle(n, count)
	if c.marks > 0 {
		c.journal = append(c.journal, func() {
			g.arrivals, n.lowestPriority = g.arrivals[:len(g.arrivals)-1], lowest
			g.settle(n, -count)
		})
	}
}

// hugeRequest keeps sums of absurd requests from overflowing. It is 4 PiB.
const hugeRequest = 1 << 52

func (g *group) settle(n *Node, count int64) {
	g.total += count
	n.free.CPU -= count * min(g.Requests.CPU, hugeRequest)
	n.free.Memory -= count * min(g.Requests.Memory, hugeRequest)
	n.free.Pods -= count
	for _, request := range g.Requests.Other {
		if free := n.freeOf(request.Name); free != nil {
			*free -= count * min(request.Value, hugeRequest)
		}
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
		watcher.add(n, int32(count))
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
	c.groups[pod] = g
	for l := range labelsOf(pod.Labels) {
		c.byLabel[l] = append(c.byLabel[l], g)
		for _, counter := range c.counters[l] {
			if counter.matches(pod) {
				g.watchers = append(g.watchers, counter)
			}
		}
	}
	if len(pod.Avoids) > 0 && !c.repelling[pod.Spec] {
		c.repelling[pod.Spec] = true
		for _, term := range pod.Avoids {
			r, anchor := &repeller{Term: term, spec: pod.Spec}, anchorOf(term.Selector)
			c.repellers[anchor] = append(c.repellers[anchor], r)
			for _, other := range c.byLabel[anchor] {
				if other.probe != nil {
					other.probe.heed(r)
				}
			}
		}
	}
	return g
}
