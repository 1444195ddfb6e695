// Package staticpodset derives StaticPodSets, from their declarations and what their controller has found.
package staticpodset

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

type staticPodSet = *v1alpha1.StaticPodSet

const disabled = "nothing upgrades static pods; add " + model.StaticPodSetController + " to Headroom's --controllers"

// Kind describes StaticPodSets.
var Kind = kinds.Describe(kinds.Description[v1alpha1.StaticPodSet, staticPodSet]{
	Names:      kinds.Names{Kind: "StaticPodSet", Plural: "staticpodsets", Singular: "staticpodset"},
	NewList:    func() runtime.Object { return &v1alpha1.StaticPodSetList{} },
	Columns:    columns,
	Needs:      []model.Input{model.InputDeclarations},
	Keys:       func(c *model.Cluster) []kinds.Key { return kinds.ClusterScoped(c.StaticPodSetNames()) },
	Touched:    func(c model.Changes) []kinds.Key { return kinds.ClusterScoped(c.StaticPodSets) },
	Derive:     derive,
	Conditions: func(s staticPodSet) []metav1.Condition { return s.Status.Conditions },
	Declarable: &kinds.Declarable[v1alpha1.StaticPodSet, staticPodSet]{
		Set: (*model.Cluster).SetDeclaredStaticPodSet, Draft: (*model.Cluster).DraftStaticPodSets,
		Validate: validation.ValidateStaticPodSet, Warn: warnings,
		ClearStatus: func(s staticPodSet) { s.Status = v1alpha1.StaticPodSetStatus{} },
	},
})

func derive(c *model.Cluster, key kinds.Key, _ time.Time) staticPodSet {
	record := c.StaticPodSets.Get("", key.Name)
	if record == nil {
		return nil
	}
	if record.Value == nil {
		return &v1alpha1.StaticPodSet{ObjectMeta: metav1.ObjectMeta{Name: key.Name}, Status: v1alpha1.StaticPodSetStatus{Conditions: declared.Readable(record.Fault)}}
	}
	set := record.Value.Object.DeepCopy()
	declared.Mark(set)
	if record.Status != nil {
		set.Status = *record.Status.DeepCopy()
		return set
	}
	upgraded := condition.Unknown(v1alpha1.ConditionUpgraded, "Pending", "Headroom has yet to look at the nodes")
	if !c.Settings().Controllers.Has(model.StaticPodSetController) {
		upgraded = condition.False(v1alpha1.ConditionUpgraded, "ControllerDisabled", disabled)
	}
	set.Status = v1alpha1.StaticPodSetStatus{Revision: upgrade.Revision(set), Conditions: []metav1.Condition{upgraded}}
	return set
}

func warnings(c *model.Cluster, _ kinds.Key, _ time.Time) []string {
	if c.Settings().Controllers.Has(model.StaticPodSetController) {
		return nil
	}
	return []string{disabled}
}
