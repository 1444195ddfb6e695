// Package ipamrange serves IPAMRanges.
package ipamrange

import (
	"k8s.io/apimachinery/pkg/runtime"
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/rest"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// NewREST serves an engine's IPAMRanges.
func NewREST(e *engine.Engine) apirest.Storage {
	return rest.NewReader(rest.Resource{
		Plural:   "ipamranges",
		Singular: "ipamrange",
		New:      func() runtime.Object { return &v1alpha1.IPAMRange{} },
		NewList:  func() runtime.Object { return &v1alpha1.IPAMRangeList{} },
		Table:    columns,
	}, e.Store("ipamranges"))
}
