package ipam

import (
	"cmp"
	"math"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type (
	ipamAllocation   = *v1alpha1.IPAMAllocation
	allocationFamily = v1alpha1.AllocationFamily
)

var allocationColumns = table.Columns[ipamAllocation]{
	{Name: "Pool", Description: "The node's pool.", Cell: func(a ipamAllocation) string { return a.Status.Pool }},
	{Name: "Phase", Description: "The state of the node's range.", Cell: func(a ipamAllocation) string { return string(a.Status.Phase) }},
	{Name: "CIDRs", Description: "The node's pod ranges.", Cell: func(a ipamAllocation) string {
		return table.Join(a.Status.Families, func(f allocationFamily) string { return f.CIDR })
	}},
	{Name: "Used", Description: "Pod addresses in use, of capacity, in the first family.", Cell: usedAddresses},
	{Name: "Range", Wide: true, Description: "The IPAMRange that each range is cut from.", Cell: func(a ipamAllocation) string {
		return table.Join(a.Status.Families, func(f allocationFamily) string { return cmp.Or(f.Range, table.None) })
	}},
	{Name: "Source", Wide: true, Description: "Who holds the range.", Cell: func(a ipamAllocation) string { return cmp.Or(a.Status.Source, table.None) }},
	{Name: "Reason", Wide: true, Description: "The reason for the phase.", Cell: func(a ipamAllocation) string {
		return table.Reason(a.Status.Conditions, v1alpha1.ConditionAllocated)
	}},
}

func usedAddresses(a ipamAllocation) string {
	switch families := a.Status.Families; {
	case a.Status.Phase == v1alpha1.AllocationExternal:
		return table.Unknown
	case len(families) == 0:
		return table.None
	case *families[0].Capacity == math.MaxInt64:
		return table.Number(families[0].Used)
	default:
		return table.Number(families[0].Used) + "/" + table.Number(families[0].Capacity)
	}
}
