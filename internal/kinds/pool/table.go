package pool

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type nodePool = *v1alpha1.NodePool

var columns = table.Columns[nodePool]{
	{Name: "Ready", Description: "Ready nodes, of all nodes.",
		Cell: func(p nodePool) string { return fmt.Sprintf("%d/%d", p.Status.Nodes.Ready, p.Status.Nodes.Total) }},
	{Name: "Size", Description: "The fewest and the most nodes.", Cell: sizeRange},
	{Name: "CPU", Description: "Cores requested, of allocatable.", Cell: usage(corev1.ResourceCPU, cores, "")},
	{Name: "Memory", Description: "Memory requested, of allocatable.", Cell: usage(corev1.ResourceMemory, gibibytes, "Gi")},
	{Name: "Pods", Description: "Pods bound, of pod slots.",
		Cell: func(p nodePool) string { return fraction(p, corev1.ResourcePods) }},
	{Name: "Free CPU", Wide: true, Description: "Cores free on ready, uncordoned nodes.",
		Cell: free(corev1.ResourceCPU, cores, "")},
	{Name: "Free Memory", Wide: true, Description: "Memory free on ready, uncordoned nodes.",
		Cell: free(corev1.ResourceMemory, gibibytes, "Gi")},
	{Name: "GPU", Wide: true, Description: "GPUs requested, of allocatable.", Cell: gpus},
	{Name: "Spot", Wide: true, Description: "Spot nodes.", Cell: func(p nodePool) string { return table.Number(p.Status.Nodes.Spot) }},
	{Name: "Plan", Wide: true, Description: "Nodes needed for pending pods, and nodes that could go.", Cell: func(p nodePool) string {
		if p.Status.ScaleUp == nil {
			return table.Unknown
		}
		return fmt.Sprintf("+%d/-%d", p.Status.ScaleUp.NodesNeeded, p.Status.ScaleDown.RemovableNodes)
	}},
	{Name: "Type", Wide: true, Description: "Edge or Cloud.", Cell: func(p nodePool) string { return cmp.Or(string(p.Status.Type), table.None) }},
	{Name: "Platform", Wide: true, Description: "The platform that named the pool.", Cell: func(p nodePool) string {
		if p.Status.Source == nil {
			return table.None
		}
		return p.Status.Source.Platform
	}},
	{Name: "Limits", Wide: true, Description: "What is used of each of Karpenter's limits.", Cell: func(p nodePool) string {
		return table.Join(p.Status.Limits, func(l v1alpha1.PoolLimit) string { return fmt.Sprintf("%s=%s/%s", l.Resource, &l.Used, &l.Limit) })
	}},
}

func sizeRange(p nodePool) string {
	s := p.Status.Size
	if s == nil || s.Min == nil && s.Max == nil {
		return table.Unknown
	}
	return strings.ReplaceAll(table.Number(s.Min)+".."+table.Number(s.Max), table.Unknown, "?")
}

func usage(name corev1.ResourceName, format func(resource.Quantity) string, unit string) func(nodePool) string {
	return func(p nodePool) string {
		requested, allocatable := p.Status.Requested[name], p.Status.Allocatable[name]
		if p.Status.Requested == nil {
			return "?/" + format(allocatable) + unit
		}
		text := format(requested) + "/" + format(allocatable) + unit
		if allocatable.IsZero() {
			return text
		}
		// Rounded down, so that 100% means full.
		return fmt.Sprintf("%s (%.0f%%)", text, math.Floor(100*requested.AsFloat64Slow()/allocatable.AsFloat64Slow()+1e-9))
	}
}

func free(name corev1.ResourceName, format func(resource.Quantity) string, unit string) func(nodePool) string {
	return func(p nodePool) string {
		if p.Status.Free == nil {
			return table.Unknown
		}
		return format(p.Status.Free[name]) + unit
	}
}

func fraction(p nodePool, name corev1.ResourceName) string {
	requested, allocatable := p.Status.Requested[name], p.Status.Allocatable[name]
	if p.Status.Requested == nil {
		return fmt.Sprintf("?/%d", allocatable.Value())
	}
	return fmt.Sprintf("%d/%d", requested.Value(), allocatable.Value())
}

func gpus(p nodePool) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(p.Status.Allocatable)), func(name corev1.ResourceName) bool {
		return !strings.HasSuffix(string(name), "/gpu")
	})
	return table.Join(names, func(name corev1.ResourceName) string { return fraction(p, name) })
}

func cores(q resource.Quantity) string     { return round(q.AsFloat64Slow()) }
func gibibytes(q resource.Quantity) string { return round(q.AsFloat64Slow() / (1 << 30)) }

// round keeps about three digits.
func round(value float64) string {
	scale := 1.0
	if value < 10 {
		scale = 100
	} else if value < 100 {
		scale = 10
	}
	return strconv.FormatFloat(math.Round(value*scale)/scale, 'f', -1, 64)
}
