package ipam

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/cidr"
	"github.com/headroom-dev/headroom/internal/derive/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Range returns the range of that name, or nil if there is none. The default
// one always exists, if only to say why its addresses are not known.
func Range(c *model.Cluster, name string) *v1alpha1.IPAMRange {
	if name != v1alpha1.DefaultRange {
		return nil
	}
	v := newView(c)
	result := &v1alpha1.IPAMRange{ObjectMeta: metav1.ObjectMeta{Name: name}}
	status := &result.Status
	status.Nodes, status.ServiceCIDRs = v.countPhases(), cidr.Strings(v.services)

	source, faults := podSource(c)
	ranges, err := cut(c, source)
	if err != nil {
		faults = append(faults, fmt.Sprintf("the range from %s cannot be used: %v", source.Source, err))
	}
	if len(ranges) == 0 {
		status.Conditions = []metav1.Condition{
			condition.False(v1alpha1.ConditionRangeKnown, "RangeUnknown", strings.Join(append(faults,
				"no usable pod range was found in the ConfigMaps kubeadm-config and kube-proxy; start Headroom with --cluster-cidr"), "; ")),
			condition.Unknown(v1alpha1.ConditionBlocksAvailable, "RangeUnknown", "blocks cannot be counted until the range is known"),
		}
		return result
	}

	status.Source = source.Source
	for _, r := range ranges {
		family := v.countBlocks(r)
		status.Families = append(status.Families, family)
		if status.NodesLeft == nil || family.Free < *status.NodesLeft {
			status.NodesLeft = new(family.Free)
		}
	}
	status.Conditions = []metav1.Condition{rangeKnown(source.Source), blocksAvailable(status)}
	return result
}

func (v view) countBlocks(r cidr.Range) v1alpha1.RangeFamily {
	taken := slices.Clone(v.services)
	for _, block := range v.Overlapping(r.Prefix) {
		taken = append(taken, block.Prefix)
	}
	reserved, used := r.Count(v.services), r.Count(taken)
	return v1alpha1.RangeFamily{
		Family: cidr.Family(r.Prefix), CIDR: r.Prefix.String(), NodeMaskSize: int32(r.NodeBits),
		Blocks: r.Blocks(), Allocated: used - reserved, Reserved: reserved, Free: r.Blocks() - used,
	}
}

func (v view) countPhases() v1alpha1.RangeNodeCounts {
	counts := map[v1alpha1.AllocationPhase]int32{}
	for m := range v.Members() {
		phase, _ := v.judge(m)
		counts[phase]++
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
			fmt.Sprintf("no block is left, and %d nodes are waiting; remove nodes or widen the range", nodes.Pending))
	case nodes.External > 0:
		return condition.True(available, "BlocksFree", fmt.Sprintf(
			"%d more nodes can get a block, but on %d nodes the network plugin does not use it; check the plugin's own pools too",
			*status.NodesLeft, nodes.External))
	default:
		return condition.True(available, "BlocksFree", fmt.Sprintf("%d more nodes can get a block", *status.NodesLeft))
	}
}
