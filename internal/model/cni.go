package model

import (
	"encoding/json"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-dev/headroom/internal/model/cidr"
)

// PluginRanges are pod ranges that a network plugin keeps for a node.
type PluginRanges struct {
	Plugin, Node string
	Prefixes     []netip.Prefix
}

// NewCalicoBlock compacts a BlockAffinity. It returns nil for one that is not in force.
func NewCalicoBlock(affinity *unstructured.Unstructured) *PluginRanges {
	spec := func(field string) string {
		value, _, _ := unstructured.NestedString(affinity.Object, "spec", field)
		return value
	}
	if spec("deleted") == "true" || spec("state") != "confirmed" && spec("state") != "" {
		return nil
	}
	return &PluginRanges{"Calico", spec("node"), cidr.ParseValid([]string{spec("cidr")})}
}

// NewCiliumNode compacts a CiliumNode.
func NewCiliumNode(node *unstructured.Unstructured) *PluginRanges {
	ranges, _, _ := unstructured.NestedStringSlice(node.Object, "spec", "ipam", "podCIDRs")
	return &PluginRanges{"Cilium", node.GetName(), cidr.ParseValid(ranges)}
}

// ovnRanges reads OVN-Kubernetes' node annotation, whose "default" is one range or a list of them.
func ovnRanges(annotations map[string]string) []netip.Prefix {
	var subnets struct{ Default json.RawMessage }
	text, present := annotations["k8s.ovn.org/node-subnets"]
	if !present || json.Unmarshal([]byte(text), &subnets) != nil {
		return nil
	}
	ranges := []string{""}
	if json.Unmarshal(subnets.Default, &ranges[0]) != nil && json.Unmarshal(subnets.Default, &ranges) != nil {
		return nil
	}
	return cidr.ParseValid(ranges)
}

// SetPluginRanges replaces one of a network plugin's records.
func (c *Cluster) SetPluginRanges(before, after *PluginRanges) {
	if before != nil {
		c.Network.pluginRanges.remove(before.Node, before)
		c.changes.Allocations.Insert(before.Node)
	}
	if after != nil {
		c.Network.pluginRanges.add(after.Node, after)
		c.changes.Allocations.Insert(after.Node)
	}
	c.rangesChanged()
}

// PluginRanges returns the ranges that a network plugin keeps for a node in place of its podCIDRs. There may be none.
func (n *Network) PluginRanges(m *Member) PluginRanges {
	found := PluginRanges{"OVN-Kubernetes", m.Name, slices.Clone(m.OVNRanges)}
	for record := range n.pluginRanges[m.Name] {
		// Cilium can be told to use podCIDRs, and then repeats them.
		if len(record.Prefixes) > 0 && (record.Plugin != "Cilium" || !slices.Contains(m.PodCIDRs, record.Prefixes[0])) {
			found.Plugin, found.Prefixes = min(found.Plugin, record.Plugin), append(found.Prefixes, record.Prefixes...)
		}
	}
	slices.SortFunc(found.Prefixes, netip.Prefix.Compare)
	return found
}
