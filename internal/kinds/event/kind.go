package event

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// Kind describes ScaleEvents.
var Kind = kinds.Describe(kinds.Description[v1alpha1.ScaleEvent, *v1alpha1.ScaleEvent]{
	Names:      kinds.Names{Kind: "ScaleEvent", Plural: "scaleevents", Singular: "scaleevent", ShortNames: []string{"sale"}, Namespaced: true},
	NewList:    func() runtime.Object { return &v1alpha1.ScaleEventList{} },
	Columns:    columns,
	Needs:      []model.Input{model.InputDeclarations},
	Keys:       func(c *model.Cluster) []kinds.Key { return c.Scaling.EventKeys().UnsortedList() },
	Touched:    func(c model.Changes) []kinds.Key { return c.Events.UnsortedList() },
	Derive:     Derive,
	Conditions: func(e *v1alpha1.ScaleEvent) []metav1.Condition { return e.Status.Conditions },
	NextChange: func(e *v1alpha1.ScaleEvent) *metav1.Time { return e.Status.NextChangeTime },
	Touch:      (*model.Cluster).TouchEvent,
	Declarable: &kinds.Declarable[v1alpha1.ScaleEvent, *v1alpha1.ScaleEvent]{
		Set: (*model.Cluster).SetDeclaredEvent, Draft: (*model.Cluster).DraftScaling,
		Validate: validation.ValidateScaleEvent, Warn: warnings,
		ClearStatus: func(e *v1alpha1.ScaleEvent) { e.Status = v1alpha1.ScaleEventStatus{} },
	},
})
