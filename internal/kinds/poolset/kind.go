package poolset

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// Kind describes PoolSets.
var Kind = kinds.Describe(kinds.Description[v1alpha1.PoolSet, *v1alpha1.PoolSet]{
	Names:      kinds.Names{Kind: "PoolSet", Plural: "poolsets", Singular: "poolset", Namespaced: true},
	NewList:    func() runtime.Object { return &v1alpha1.PoolSetList{} },
	Columns:    columns,
	Needs:      []model.Input{model.InputDeclarations},
	Keys:       func(c *model.Cluster) []kinds.Key { return c.PoolSets.Keys().UnsortedList() },
	Touched:    func(c model.Changes) []kinds.Key { return c.PoolSets.UnsortedList() },
	Derive:     Derive,
	Conditions: func(s *v1alpha1.PoolSet) []metav1.Condition { return s.Status.Conditions },
	Declarable: &kinds.Declarable[v1alpha1.PoolSet, *v1alpha1.PoolSet]{
		Set: (*model.Cluster).SetDeclaredPoolSet, Draft: (*model.Cluster).DraftPoolSets,
		Validate: validation.ValidatePoolSet, Warn: warnings,
		ClearStatus: func(s *v1alpha1.PoolSet) { s.Status = v1alpha1.PoolSetStatus{} },
	},
})
