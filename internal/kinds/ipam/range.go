package ipam

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Range returns the range of that name, or nil if there is none. The default
// one always exists, if only to say why its addresses are not known.
func Range(c *model.Cluster, name string) *v1alpha1.IPAMRange {
	v, declaration := NewView(c), c.Network.DeclaredRange(types.NamespacedName{Name: name})
	result := &v1alpha1.IPAMRange{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if declaration.Value != nil {
		result = declaration.Value.Object.DeepCopy()
		declared.Mark(result)
	} else if name != v1alpha1.DefaultRange && declaration.Fault == "" {
		return nil
	}
	status := &result.Status
	status.Nodes, status.ServiceCIDRs = v.countPhases(name), cidr.Strings(v.services)
	status.Conditions = append(declared.Readable(declaration.Fault), allocating(c))
	status.Conditions = append(status.Conditions, condition.InputsRead(slices.Concat(v.unread(), c.Unread().Among("", model.InputPods), c.Unread().Among("", model.PluginInputs...)))...)
	status.Conditions = append(status.Conditions, condition.CloudReady(c.CloudHealth())...)

	parts, source, faults := PartsOf(result), declaredSource, []string(nil)
	if name == v1alpha1.DefaultRange {
		parts, source, faults = v.own()
	}
	if len(parts) == 0 {
		status.Conditions = append(status.Conditions,
			condition.False(v1alpha1.ConditionRangeKnown, "RangeUnknown", strings.Join(append(faults,
				"no usable pod range was found in the ConfigMaps kubeadm-config and kube-proxy; start Headroom with --cluster-cidr"), "; ")),
			condition.Unknown(v1alpha1.ConditionBlocksAvailable, "RangeUnknown", "blocks cannot be counted until the range is known"))
		return result
	}

	status.Source = source
	for _, part := range parts {
		family := v.countBlocks(part.Range)
		status.Families = append(status.Families, family)
		if status.NodesLeft == nil || family.Free < *status.NodesLeft {
			status.NodesLeft = new(family.Free)
		}
	}
	status.Conditions = append(status.Conditions, rangeKnown(source), blocksAvailable(status))
	return result
}

const (
	declaredSource = "Declared"
	notAllocating  = "Headroom hands out no blocks until it runs with " + model.NodeIPAMController + " and --allocate-node-cidrs"
)

func allocating(c *model.Cluster) metav1.Condition {
	switch allocator, halted := c.Network.Allocator(), Halted(c); {
	case !allocator.On:
		return condition.False(v1alpha1.ConditionAllocating, "ControllerDisabled", notAllocating)
	case allocator.Stopped != "":
		return condition.False(v1alpha1.ConditionAllocating, "AnotherAllocator", allocator.Stopped)
	case halted != "":
		return condition.False(v1alpha1.ConditionAllocating, "Halted", "no node gets a pod range while "+halted)
	default:
		return condition.True(v1alpha1.ConditionAllocating, "Allocating", model.NodeIPAMController+" hands out the blocks")
	}
}

// Halted says why the model cannot tell which blocks are free to give out, or returns "".
func Halted(c *model.Cluster) string {
	if unread := c.Unread().Among("", model.InputNodes, model.InputServiceCIDRs); len(unread) > 0 {
		return "Headroom cannot read " + strings.Join(unread, " and ")
	}
	if c.Scaling.Withdrawn {
		return "Headroom is being uninstalled"
	}
	for _, name := range c.Network.DeclaredRanges() {
		if fault := c.Network.DeclaredRange(types.NamespacedName{Name: name}).Fault; fault != "" {
			return "the declaration of the range " + name + " cannot be read: " + fault
		}
	}
	return ""
}

// Warnings lists what would surprise someone who has just declared the range.
func Warnings(c *model.Cluster, key types.NamespacedName, _ time.Time) []string {
	declaration, v := &c.Network.DeclaredRange(key).Value.Object, NewView(c)
	var warnings []string
	for _, part := range PartsOf(declaration) {
		if !c.Network.Allocator().On {
			return []string{notAllocating}
		}
		if !slices.ContainsFunc(v.pods, func(own netip.Prefix) bool { return cidr.Family(own) == part.family() }) {
			warnings = append(warnings, fmt.Sprintf("%s will not be used, because --cluster-cidr has no %s range", part.Prefix, part.family()))
		}
	}
	for _, pool := range declaration.Spec.Pools {
		if !c.PoolNames().Has(pool) {
			warnings = append(warnings, fmt.Sprintf("there is no pool %q yet; check its spelling", pool))
		}
	}
	return warnings
}

func (v View) countBlocks(r cidr.Range) v1alpha1.RangeFamily {
	taken := slices.Clone(v.services)
	for _, block := range v.Network.Overlapping(r.Prefix) {
		taken = append(taken, block.Prefix)
	}
	reserved, used := r.Count(v.services), r.Count(taken)
	return v1alpha1.RangeFamily{
		Family: cidr.Family(r.Prefix), CIDR: r.Prefix.String(), NodeMaskSize: int32(r.NodeBits),
		Blocks: r.Blocks(), Allocated: used - reserved, Reserved: reserved, Free: r.Blocks() - used,
	}
}

// concerns reports whether a node holds one of a range's blocks or could get one. The default range has all the others too.
func (v View) concerns(name string, m *model.Member) bool {
	if len(m.PodCIDRs) == 0 {
		return name == v1alpha1.DefaultRange || slices.ContainsFunc(v.declared, func(p Part) bool { return p.Name == name && p.Serves(m.Pool) })
	}
	return slices.ContainsFunc(m.PodCIDRs, func(block netip.Prefix) bool { return cmp.Or(v.rangeOf(block), v1alpha1.DefaultRange) == name })
}

func (v View) countPhases(name string) v1alpha1.RangeNodeCounts {
	counts := map[v1alpha1.AllocationPhase]int32{}
	for m := range v.Members() {
		if v.concerns(name, m) {
			phase, _ := v.judge(m)
			counts[phase]++
		}
	}
	return v1alpha1.RangeNodeCounts{
		Allocated:  counts[v1alpha1.AllocationAllocated],
		Pending:    counts[v1alpha1.AllocationPending],
		Conflict:   counts[v1alpha1.AllocationConflict],
		OutOfRange: counts[v1alpha1.AllocationOutOfRange],
		External:   counts[v1alpha1.AllocationExternal],
	}
}

func rangeKnown(source string) metav1.Condition {
	switch source {
	case declaredSource:
		return condition.True(v1alpha1.ConditionRangeKnown, declaredSource, "from the spec")
	case model.KubeadmConfig:
		return condition.True(v1alpha1.ConditionRangeKnown, "KubeadmConfig", "from ConfigMap kube-system/kubeadm-config")
	case model.KubeProxyConfig:
		return condition.True(v1alpha1.ConditionRangeKnown, "KubeProxyConfig",
			"from ConfigMap kube-system/kube-proxy, which need not agree with the allocator; start Headroom with --cluster-cidr to be sure")
	default:
		return condition.True(v1alpha1.ConditionRangeKnown, "Flag", "from "+source)
	}
}

func blocksAvailable(status *v1alpha1.IPAMRangeStatus) metav1.Condition {
	const available = v1alpha1.ConditionBlocksAvailable
	switch nodes := status.Nodes; {
	case *status.NodesLeft == 0:
		return condition.False(available, "Exhausted",
			fmt.Sprintf("no block is left, and %d nodes are waiting; remove nodes or add a range", nodes.Pending))
	case nodes.External > 0:
		return condition.True(available, "BlocksFree", fmt.Sprintf(
			"%d more nodes can get a block, but on %d nodes the network plugin does not use it; check the plugin's own pools too",
			*status.NodesLeft, nodes.External))
	default:
		return condition.True(available, "BlocksFree", fmt.Sprintf("%d more nodes can get a block", *status.NodesLeft))
	}
}
