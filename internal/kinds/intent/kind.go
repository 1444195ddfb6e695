package intent

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// Kind describes ScaleIntents.
var Kind = kinds.Describe(kinds.Description[v1alpha1.ScaleIntent, *v1alpha1.ScaleIntent]{
	Names:      kinds.Names{Kind: "ScaleIntent", Plural: "scaleintents", Singular: "scaleintent", ShortNames: []string{"intent", "intents"}, Namespaced: true},
	NewList:    func() runtime.Object { return &v1alpha1.ScaleIntentList{} },
	Columns:    columns,
	Needs:      []model.Input{model.InputHPAs},
	Keys:       func(c *model.Cluster) []kinds.Key { return c.Scaling.Keys().UnsortedList() },
	Touched:    func(c model.Changes) []kinds.Key { return c.Intents.UnsortedList() },
	Derive:     Derive,
	Conditions: func(i *v1alpha1.ScaleIntent) []metav1.Condition { return i.Status.Conditions },
	NextChange: func(i *v1alpha1.ScaleIntent) *metav1.Time { return i.Status.NextChangeTime },
	Touch:      (*model.Cluster).TouchIntent,
	Declarable: &kinds.Declarable[v1alpha1.ScaleIntent, *v1alpha1.ScaleIntent]{
		Set: (*model.Cluster).SetDeclaredIntent, Draft: (*model.Cluster).DraftScaling,
		Validate: validation.ValidateStoredScaleIntent, Warn: Warnings,
		ClearStatus: func(i *v1alpha1.ScaleIntent) { i.Status = v1alpha1.ScaleIntentStatus{} },
	},
})
