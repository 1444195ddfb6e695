// Package ipamallocation serves IPAMAllocations.
package ipamallocation

import (
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// NewREST serves an engine's IPAMAllocations.
func NewREST(e *engine.Engine) apirest.Storage {
	return rest.NewReader(rest.Resource{
		Plural:     "ipamallocations",
		Singular:   "ipamallocation",
		ShortNames: []string{"ipam"},
		New:        func() runtime.Object { return &v1alpha1.IPAMAllocation{} },
		NewList:    func() runtime.Object { return &v1alpha1.IPAMAllocationList{} },
		Table:      columns,
		Fields: func(object runtime.Object) fields.Set {
			status := object.(*v1alpha1.IPAMAllocation).Status
			return fields.Set{"status.pool": status.Pool, "status.phase": string(status.Phase)}
		},
	}, e.Store("ipamallocations"))
}
