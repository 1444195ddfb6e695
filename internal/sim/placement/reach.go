package placement

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// reach is a volume.Reach, made ready for use. A nil one is every node.
type reach struct {
	volume.Reach
	cluster *Cluster
	// Every node in reach has one of the anchors, unless there are none.
	anchors []label
	// selector and members, which holds the real nodes in reach, are made on demand.
	selector *nodeaffinity.LazyErrorNodeSelector
	members  []*Node
	// indexes runs parallel to members, and can be searched without a look at any node.
	indexes []int32
	listed  bool
}

func (c *Cluster) reachOf(encoded volume.Reach) *reach {
	s := &c.storage
	if known := s.reaches[encoded]; known != nil || encoded == "" {
		return known
	}
	if s.reaches == nil {
		s.reaches = map[volume.Reach]*reach{}
	}
	r := &reach{Reach: encoded, cluster: c, anchors: anchorsOf(encoded.Terms())}
	s.reaches[encoded] = r
	c.Spend(matchSteps * shape.Weight(len(encoded)))
	c.held += 256 + 2*len(encoded)
	return r
}

// anchorsOf takes from each term the labels of one requirement: a node's own, such as its name, rather than its zone's.
func anchorsOf(terms []corev1.NodeSelectorTerm) (anchors []label) {
	for _, term := range terms {
		var best *corev1.NodeSelectorRequirement
		for i, r := range term.MatchExpressions {
			if r.Operator == corev1.NodeSelectorOpIn && (best == nil || slices.Contains(model.ZoneLabels, best.Key)) {
				best = &term.MatchExpressions[i]
			}
		}
		if best == nil {
			return nil
		}
		for _, value := range best.Values {
			anchors = append(anchors, label{best.Key, value})
		}
	}
	return anchors
}

func (r *reach) includes(labels map[string]string) bool {
	if r == nil {
		return true
	}
	c := r.cluster
	if r.selector == nil {
		r.selector = r.Compile()
		c.held += 512 + 2*len(r.Reach)
	}
	c.Spend(shape.Weight(len(r.Reach)))
	// As in the scheduler, the node has no name here, and a term that does not parse matches nothing.
	c.scratch.Labels = labels
	matches, _ := r.selector.Match(&c.scratch)
	return matches
}

// nodes returns those in reach, other than those that were added on trial.
func (r *reach) nodes() []*Node {
	if r.listed {
		return r.members
	}
	c := r.cluster
	candidates := c.nodes[:c.settled]
	if r.anchors != nil {
		candidates = nil
		for _, anchor := range r.anchors {
			candidates = append(candidates, c.nodesWith(anchor)...)
		}
		slices.SortFunc(candidates, func(a, b *Node) int { return cmp.Compare(a.index, b.index) })
		candidates = slices.Compact(candidates)
	}
	for _, n := range candidates {
		if r.includes(n.Labels) {
			r.members, r.indexes = append(r.members, n), append(r.indexes, n.index)
		}
	}
	r.listed = true
	c.held += 12 * len(r.members)
	return r.members
}

// lists reports whether a node is among those that nodes has returned.
func (r *reach) lists(n *Node) bool {
	_, found := slices.BinarySearch(r.indexes, n.index)
	return found
}

// nodesWith returns the real nodes that have a label.
func (c *Cluster) nodesWith(l label) []*Node {
	s := &c.storage
	if s.byLabel[l.key] == nil {
		byValue := map[string][]*Node{}
		for _, n := range c.nodes[:c.settled] {
			if value, labelled := n.Labels[l.key]; labelled {
				byValue[value] = append(byValue[value], n)
				c.held += 16
			}
		}
		if s.byLabel == nil {
			s.byLabel = map[string]map[string][]*Node{}
		}
		s.byLabel[l.key] = byValue
		c.Spend(c.settled)
		c.held += 64 * len(byValue)
	}
	return s.byLabel[l.key][l.value]
}

// site returns the labels by which storage knows a node.
func (n *Node) site() map[string]string {
	if !n.trial {
		return n.Labels
	}
	v := n.storage()
	if v.labels == nil {
		v.labels = n.labelsAs(n.Name)
	}
	return v.labels
}

// labelsAs returns the labels that the CSI drivers would leave on a new node of some name.
// One that holds the name of the member which it copies would else lead it to that member's disks.
func (n *NodeInfo) labelsAs(name string) map[string]string {
	labels := maps.Clone(n.Labels)
	for key, value := range labels {
		if key == corev1.LabelHostname || value != "" && (value == n.Copies || value == n.Name) {
			labels[key] = name
		}
	}
	if zone, known := labels[corev1.LabelTopologyZone]; known {
		for _, key := range volume.ZoneKeys {
			labels[key] = zone
		}
	}
	return labels
}

// currentKeys holds the labels that have replaced the old ones for a zone and a region.
var currentKeys = map[string]string{corev1.LabelFailureDomainBetaZone: corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion}

// inZones reports whether a node is where a volume's labels say that it is. One that does not say where it is may be anywhere.
func inZones(zones []corev1.TopologySelectorLabelRequirement, labels map[string]string) bool {
	if len(zones) == 0 || !slices.ContainsFunc(model.ZoneLabels, func(key string) bool { _, has := labels[key]; return has }) {
		return true
	}
	for _, zone := range zones {
		value, has := labels[zone.Key]
		if !has {
			value, has = labels[currentKeys[zone.Key]]
		}
		if !has || !slices.Contains(zone.Values, value) {
			return false
		}
	}
	return true
}
