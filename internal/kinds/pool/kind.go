package pool

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// Kind describes NodePools.
var Kind = kinds.Describe(kinds.Description[v1alpha1.NodePool, *v1alpha1.NodePool]{
	Names:   kinds.Names{Kind: "NodePool", Plural: "nodepools", Singular: "nodepool", ShortNames: []string{"pool", "pools"}},
	NewList: func() runtime.Object { return &v1alpha1.NodePoolList{} },
	Columns: columns,
	Needs:   []model.Input{model.InputNodes},
	Keys:    func(c *model.Cluster) []kinds.Key { return kinds.ClusterScoped(c.PoolKeys()) },
	Touched: func(c model.Changes) []kinds.Key { return kinds.ClusterScoped(c.Pools) },
	Derive: func(c *model.Cluster, key kinds.Key, now time.Time) *v1alpha1.NodePool {
		return Derive(c, key.Name, now)
	},
	Conditions: func(p *v1alpha1.NodePool) []metav1.Condition { return p.Status.Conditions },
	Declarable: &kinds.Declarable[v1alpha1.NodePool, *v1alpha1.NodePool]{
		Set: (*model.Cluster).SetDeclaredPool, Draft: (*model.Cluster).DraftFleet,
		Validate: validation.ValidateStoredNodePool, Warn: Warnings, Serial: true,
		ClearStatus: func(p *v1alpha1.NodePool) { p.Status = v1alpha1.NodePoolStatus{} },
	},
})
