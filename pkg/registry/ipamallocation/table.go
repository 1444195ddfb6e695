package ipamallocation

import (
	"cmp"
	"math"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type (
	allocation = *v1alpha1.IPAMAllocation
	family     = v1alpha1.AllocationFamily
)

var columns = table.Columns[allocation]{
	{Name: "Pool", Description: "The node's pool.", Cell: func(a allocation) string { return a.Status.Pool }},
	{Name: "Phase", Description: "The state of the node's range.", Cell: func(a allocation) string { return string(a.Status.Phase) }},
	{Name: "CIDRs", Description: "The node's pod ranges.", Cell: func(a allocation) string {
		return table.Join(a.Status.Families, func(f family) string { return f.CIDR })
	}},
	{Name: "Used", Description: "Pod addresses in use, of capacity, in the first family.", Cell: used},
	{Name: "Range", Wide: true, Description: "The IPAMRange that each range is cut from.", Cell: func(a allocation) string {
		return table.Join(a.Status.Families, func(f family) string { return cmp.Or(f.Range, table.None) })
	}},
	{Name: "Source", Wide: true, Description: "Who holds the range.", Cell: func(a allocation) string { return cmp.Or(a.Status.Source, table.None) }},
	{Name: "Reason", Wide: true, Description: "The reason for the phase.", Cell: func(a allocation) string {
		return table.Reason(a.Status.Conditions, v1alpha1.ConditionAllocated)
	}},
}

func used(a allocation) string {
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
