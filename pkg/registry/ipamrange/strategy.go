package ipamrange

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

type strategy struct{ *engine.Engine }

func pathOf(part ipam.Part) *field.Path {
	return field.NewPath("spec", strings.ToLower(string(cidr.Family(part.Prefix))))
}

func (s strategy) validate(_ context.Context, r, old ipamRange) field.ErrorList {
	faults, parts := validation.ValidateIPAMRange(r), ipam.PartsOf(r)
	s.Read(func(c *model.Cluster) {
		v := ipam.NewView(c)
		for _, part := range parts {
			if name, prefix := v.Overlap(part); name != "" {
				faults = append(faults, field.Invalid(pathOf(part).Child("cidr"), part.Prefix.String(), fmt.Sprintf("overlaps %s of the range %s; choose other addresses", prefix, name)))
			}
		}
		if old == nil {
			return
		}
		for _, before := range ipam.PartsOf(old) {
			kept := slices.ContainsFunc(parts, func(p ipam.Part) bool { return cidr.Contains(p.Prefix, before.Prefix) && p.NodeBits == before.NodeBits })
			if holders := v.Holders(before); !kept && len(holders) > 0 {
				faults = append(faults, field.Forbidden(pathOf(before), fmt.Sprintf(
					"%s is in use by %s, so it can grow, but not shrink, move or change its nodeMaskSize; remove those nodes first", before.Prefix, condition.List(holders))))
			}
		}
	})
	return faults
}

func (s strategy) inUse(r ipamRange) (err error) {
	s.Read(func(c *model.Cluster) {
		for _, part := range ipam.PartsOf(r) {
			if holders := ipam.NewView(c).Holders(part); len(holders) > 0 {
				err = fmt.Errorf("%s is in use by %s; remove those nodes first", part.Prefix, condition.List(holders))
			}
		}
	})
	return err
}
