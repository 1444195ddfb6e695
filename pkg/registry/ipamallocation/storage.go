// Package ipamallocation serves IPAMAllocations.
package ipamallocation

import (
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// NewREST serves an engine's IPAMAllocations.
func NewREST(e *engine.Engine) apirest.Storage {
	served := rest.ResourceOf(ipam.AllocationKind)
	served.Fields = func(object runtime.Object) fields.Set {
		status := object.(*v1alpha1.IPAMAllocation).Status
		return fields.Set{"status.pool": status.Pool, "status.phase": string(status.Phase)}
	}
	return rest.NewReader(served, e.Store(served.Plural))
}
