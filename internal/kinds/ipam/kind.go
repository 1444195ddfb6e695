package ipam

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// AllocationKind describes IPAMAllocations.
var AllocationKind = kinds.Describe(kinds.Description[v1alpha1.IPAMAllocation, *v1alpha1.IPAMAllocation]{
	Names:   kinds.Names{Kind: "IPAMAllocation", Plural: "ipamallocations", Singular: "ipamallocation", ShortNames: []string{"ipam"}},
	NewList: func() runtime.Object { return &v1alpha1.IPAMAllocationList{} },
	Columns: allocationColumns,
	Needs:   []model.Input{model.InputNodes},
	Keys:    func(c *model.Cluster) []kinds.Key { return kinds.ClusterScoped(c.NodeNames()) },
	Touched: func(c model.Changes) []kinds.Key { return kinds.ClusterScoped(c.Allocations) },
	Derive: func(c *model.Cluster, key kinds.Key, _ time.Time) *v1alpha1.IPAMAllocation {
		return Allocation(c, key.Name)
	},
	Conditions: func(a *v1alpha1.IPAMAllocation) []metav1.Condition { return a.Status.Conditions },
})

// RangeKind describes IPAMRanges.
var RangeKind = kinds.Describe(kinds.Description[v1alpha1.IPAMRange, *v1alpha1.IPAMRange]{
	Names:   kinds.Names{Kind: "IPAMRange", Plural: "ipamranges", Singular: "ipamrange"},
	NewList: func() runtime.Object { return &v1alpha1.IPAMRangeList{} },
	Columns: rangeColumns,
	Needs:   []model.Input{model.InputNodes},
	Keys: func(c *model.Cluster) []kinds.Key {
		return kinds.ClusterScoped(sets.New(c.Network.DeclaredRanges()...).Insert(v1alpha1.DefaultRange))
	},
	Touched:    func(c model.Changes) []kinds.Key { return kinds.ClusterScoped(c.Ranges) },
	Derive:     func(c *model.Cluster, key kinds.Key, _ time.Time) *v1alpha1.IPAMRange { return Range(c, key.Name) },
	Conditions: func(r *v1alpha1.IPAMRange) []metav1.Condition { return r.Status.Conditions },
	Declarable: &kinds.Declarable[v1alpha1.IPAMRange, *v1alpha1.IPAMRange]{
		Set: (*model.Cluster).SetDeclaredRange, Draft: (*model.Cluster).DraftFleet,
		Validate: validation.ValidateStoredIPAMRange, Warn: Warnings, Serial: true,
		ClearStatus: func(r *v1alpha1.IPAMRange) { r.Status = v1alpha1.IPAMRangeStatus{} },
	},
})
