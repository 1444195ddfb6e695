// Package ipamrange serves IPAMRanges.
package ipamrange

import (
	apirest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/rest"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type ipamRange = *v1alpha1.IPAMRange

// NewREST serves an engine's IPAMRanges.
func NewREST(e *engine.Engine) apirest.Storage {
	return rest.NewWriter(rest.ResourceOf(ipam.RangeKind), rest.Rules[ipamRange, v1alpha1.IPAMRangeSpec, v1alpha1.IPAMRangeStatus]{
		Parts:    func(r ipamRange) (*v1alpha1.IPAMRangeSpec, *v1alpha1.IPAMRangeStatus) { return &r.Spec, &r.Status },
		Validate: strategy{e}.validate, InUse: strategy{e}.inUse,
		Undeletable: func(ipamRange) string { return "it is the cluster's own range, and follows --cluster-cidr" },
	}, e.Declarations(ipam.RangeKind.Plural))
}
