package ipam

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type (
	ipamRange   = *v1alpha1.IPAMRange
	rangeFamily = v1alpha1.RangeFamily
)

var rangeColumns = table.Columns[ipamRange]{
	{Name: "CIDRs", Description: "The address ranges.", Cell: each(func(f rangeFamily) string { return f.CIDR })},
	{Name: "Allocated", Description: "Blocks held by nodes, of all blocks.",
		Cell: each(func(f rangeFamily) string { return fmt.Sprintf("%d/%d", f.Allocated, f.Blocks) })},
	{Name: "Nodes Left", Description: "How many more nodes can get a block.",
		Cell: func(r ipamRange) string { return table.Number(r.Status.NodesLeft) }},
	{Name: "Pending", Description: "Nodes waiting for a block.", Cell: func(r ipamRange) string { return fmt.Sprint(r.Status.Nodes.Pending) }},
	{Name: "Node Mask", Wide: true, Description: "The prefix length of a block.",
		Cell: each(func(f rangeFamily) string { return fmt.Sprint("/", f.NodeMaskSize) })},
	{Name: "Reserved", Wide: true, Description: "Blocks that a service range touches.",
		Cell: each(func(f rangeFamily) string { return fmt.Sprint(f.Reserved) })},
	{Name: "Pools", Wide: true, Description: "The pools that the range is kept for.",
		Cell: func(r ipamRange) string { return cmp.Or(strings.Join(r.Spec.Pools, ","), "<any>") }},
	{Name: "Source", Wide: true, Description: "Where the range was read.",
		Cell: func(r ipamRange) string { return cmp.Or(r.Status.Source, table.Unknown) }},
}

func each(format func(rangeFamily) string) func(ipamRange) string {
	return func(r ipamRange) string {
		if len(r.Status.Families) == 0 {
			return table.Unknown
		}
		return table.Join(r.Status.Families, format)
	}
}
