package validation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// ValidateIPAMRange checks an IPAMRange's name and spec, apart from other ranges.
func ValidateIPAMRange(r *v1alpha1.IPAMRange) field.ErrorList { return ValidateStoredIPAMRange(r) }

// ValidateStoredIPAMRange checks that a stored IPAMRange makes sense. It accepts all that any release rightly stored.
func ValidateStoredIPAMRange(r *v1alpha1.IPAMRange) field.ErrorList {
	return limits.Brief(slices.Concat(limits.CheckTimes(r), rangeFaults(r)))
}

func rangeFaults(r *v1alpha1.IPAMRange) field.ErrorList {
	spec, faults := r.Spec, invalid(namePath, r.Name, content.IsDNS1123Subdomain(r.Name))
	switch sized := spec.IPv4 != nil || spec.IPv6 != nil; {
	case r.Name == v1alpha1.DefaultRange && (sized || len(spec.Pools) > 0):
		return append(faults, field.Forbidden(specPath, `"default" comes from --cluster-cidr; declare a range of another name to add addresses`))
	case r.Name != v1alpha1.DefaultRange && !sized:
		faults = append(faults, field.Required(specPath.Child("ipv4"), "give ipv4, ipv6 or both"))
	}
	faults = slices.Concat(faults, validateFamily(spec.IPv4, corev1.IPv4Protocol, specPath.Child("ipv4")), validateFamily(spec.IPv6, corev1.IPv6Protocol, specPath.Child("ipv6")))
	seen := sets.New[string]()
	for i, pool := range spec.Pools {
		if enough(faults) {
			break
		}
		path := specPath.Child("pools").Index(i)
		faults = append(faults, validatePoolName(pool, path)...)
		if seen.Has(pool) {
			faults = append(faults, field.Duplicate(path, pool))
		}
		seen.Insert(pool)
	}
	return faults
}

func validateFamily(spec *v1alpha1.FamilySpec, family corev1.IPFamily, path *field.Path) field.ErrorList {
	if spec == nil {
		return nil
	}
	prefix, err := cidr.Parse(spec.CIDR)
	switch {
	case err != nil:
		return field.ErrorList{field.Invalid(path.Child("cidr"), spec.CIDR, "must be a range in CIDR notation, such as 10.245.0.0/16 or fd00:1::/48")}
	case cidr.Family(prefix) != family:
		return field.ErrorList{field.Invalid(path.Child("cidr"), spec.CIDR, "must be an "+string(family)+" range")}
	case prefix.String() != spec.CIDR:
		return field.ErrorList{field.Invalid(path.Child("cidr"), spec.CIDR, "must be written as "+prefix.String())}
	}
	if _, err := cidr.Divide(prefix, spec.NodeMaskSize); err != nil {
		return field.ErrorList{field.Invalid(path.Child("nodeMaskSize"), spec.NodeMaskSize, err.Error())}
	}
	return nil
}
