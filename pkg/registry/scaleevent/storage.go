// Package scaleevent serves ScaleEvents.
package scaleevent

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/event"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

type scaleEvent = *v1alpha1.ScaleEvent

// NewREST serves an engine's ScaleEvents.
func NewREST(e *engine.Engine) apirest.Storage {
	return rest.NewWriter(rest.ResourceOf(event.Kind), rest.Rules[scaleEvent, v1alpha1.ScaleEventSpec, v1alpha1.ScaleEventStatus]{
		Parts: func(e scaleEvent) (*v1alpha1.ScaleEventSpec, *v1alpha1.ScaleEventStatus) { return &e.Spec, &e.Status },
		Validate: func(_ context.Context, object, _ scaleEvent) field.ErrorList {
			return append(validation.ValidateScaleEvent(object), refuseTooMany(e, object)...)
		},
		Undeletable: func(scaleEvent) string {
			return "repair or delete the ConfigMap that its RecordsReadable condition names"
		},
	}, e.Declarations(event.Kind.Plural))
}

// refuseTooMany keeps down the work for each workload, which every event in its namespace adds to.
func refuseTooMany(e *engine.Engine, object scaleEvent) field.ErrorList {
	var events model.Shelf[model.Event]
	e.Read(func(c *model.Cluster) { events = c.Scaling.ScaleEvents })
	var count int
	for other := range events.In(object.Namespace) {
		if other.Name == object.Name {
			return nil
		}
		count++
	}
	if count < limits.NamespaceEvents.Max {
		return nil
	}
	return field.ErrorList{field.Forbidden(field.NewPath("metadata", "namespace"), limits.NamespaceEvents.String()+"; delete some that have ended")}
}
