package ipam

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Allocation returns a node's allocation, or nil if there is no such node.
// It has the node's UID and creation time, from which its own are made.
func Allocation(c *model.Cluster, node string) *v1alpha1.IPAMAllocation {
	m := c.Member(node)
	if m == nil {
		return nil
	}
	v := NewView(c)
	phase, allocated := v.judge(m)
	allocation := &v1alpha1.IPAMAllocation{
		ObjectMeta: metav1.ObjectMeta{Name: node, UID: m.UID, CreationTimestamp: m.Created},
		Status: v1alpha1.IPAMAllocationStatus{
			Pool: m.Pool, Phase: phase, PodCIDRs: cidr.Strings(m.PodCIDRs), Conditions: []metav1.Condition{allocated},
		},
	}
	if len(content.IsLabelValue(m.Pool)) == 0 {
		allocation.Labels = map[string]string{v1alpha1.LabelPool: m.Pool}
	}
	prefixes := m.PodCIDRs
	if plugin := c.Network.PluginRanges(m); len(plugin.Prefixes) > 0 {
		allocation.Status.Source, prefixes = plugin.Plugin, plugin.Prefixes
	} else if len(prefixes) > 0 {
		allocation.Status.Source = "Node"
	}
	for i, prefix := range prefixes {
		family := v1alpha1.AllocationFamily{Family: cidr.Family(prefix), CIDR: prefix.String(), Range: v.rangeOf(prefix)}
		if phase != v1alpha1.AllocationExternal {
			family.Capacity, family.Used = new(cidr.PodCapacity(prefix)), new(m.Addresses[i])
			if c.Unread().Lacks("", model.InputPods) {
				family.Used = nil
			}
		}
		allocation.Status.Families = append(allocation.Status.Families, family)
	}
	slices.SortStableFunc(allocation.Status.Families, func(a, b v1alpha1.AllocationFamily) int { return cmp.Compare(a.Family, b.Family) })
	return allocation
}

// judge puts External first: what is wrong with a range that no pod uses matters least.
func (v View) judge(m *model.Member) (v1alpha1.AllocationPhase, metav1.Condition) {
	const allocated = v1alpha1.ConditionAllocated
	switch plugin := v.Network.PluginRanges(m); {
	case len(plugin.Prefixes) > 0:
		return v1alpha1.AllocationExternal, condition.Unknown(allocated, "ExternalIPAM", plugin.Plugin+" keeps the node's range; ask it how many addresses are left")
	case m.Strays > 0 || v.Network.PodCIDRsUnused():
		return v1alpha1.AllocationExternal, condition.Unknown(allocated, "ExternalIPAM",
			"pods get addresses from outside the node's podCIDRs, so the network plugin keeps its own; ask it how many are left")
	case len(m.PodCIDRs) == 0:
		return v1alpha1.AllocationPending, condition.False(allocated, "NoPodCIDR",
			"the node has no pod range yet; see \"kubectl get ipamranges\" for blocks left, and check that an allocator runs")
	}
	for _, prefix := range m.PodCIDRs {
		if others := v.sharers(m.Name, prefix); len(others) > 0 {
			return v1alpha1.AllocationConflict, condition.False(allocated, "DuplicateRange", fmt.Sprintf(
				"%s overlaps the range of %s; replace all but one of these nodes, then restart kube-controller-manager, or it hands the block out again",
				prefix, condition.List(others)))
		}
		if i := slices.IndexFunc(v.services, prefix.Overlaps); i >= 0 {
			return v1alpha1.AllocationConflict, condition.False(allocated, "OverlapsServiceRange", fmt.Sprintf(
				"%s overlaps the service range %s; give the allocator that range in --service-cluster-ip-range, and replace the node",
				prefix, v.services[i]))
		}
	}
	for _, prefix := range m.PodCIDRs {
		if len(v.pods) > 0 && v.rangeOf(prefix) == "" {
			return v1alpha1.AllocationOutOfRange, condition.False(allocated, "OutOfRange", fmt.Sprintf(
				"%s is outside the cluster's range %s and every declared one, which stops kube-controller-manager's allocator at its next start; "+
					"replace the node or correct --cluster-cidr",
				prefix, condition.List(cidr.Strings(v.pods))))
		}
	}
	return v1alpha1.AllocationAllocated, condition.True(allocated, "Allocated", "the node has a pod range of its own")
}

// sharers returns the other nodes whose range overlaps prefix, sorted.
func (v View) sharers(node string, prefix netip.Prefix) []string {
	var others []string
	for _, block := range v.Network.Overlapping(prefix) {
		if block.Node != node {
			others = append(others, block.Node)
		}
	}
	slices.Sort(others)
	return others
}
