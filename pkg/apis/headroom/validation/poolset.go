package validation

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/patch"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// ValidatePoolSet checks a PoolSet's name and spec.
func ValidatePoolSet(set *v1alpha1.PoolSet) field.ErrorList {
	spec, template := &set.Spec, specPath.Child("templateRef")
	// The name is a label's value, and starts the names of Services.
	faults := slices.Concat(limits.CheckTimes(set), invalid(namePath, set.Name, content.IsDNS1123Label(set.Name)),
		validateReference(spec.TemplateRef.Name, "the workload to copy", template.Child("name")),
		validateChoice(spec.Pools, spec.PoolSelector, specPath), notNegative(spec.Replicas, specPath.Child("replicas")))
	if kinds := []string{"Deployment", "StatefulSet"}; !slices.Contains(kinds, spec.TemplateRef.Kind) {
		faults = append(faults, field.NotSupported(template.Child("kind"), spec.TemplateRef.Kind, kinds))
	}
	if spec.ServiceRef != nil {
		faults = append(faults, validateReference(spec.ServiceRef.Name, "the Service to copy", specPath.Child("serviceRef", "name"))...)
	}
	overrides := specPath.Child("overrides")
	if tooMany := limits.PoolOverrides.Check(overrides, len(spec.Overrides)); tooMany != nil {
		return limits.Brief(append(faults, tooMany...))
	}
	for i := 0; i < len(spec.Overrides) && !enough(faults); i++ {
		faults = append(faults, validateOverride(&spec.Overrides[i], overrides.Index(i))...)
	}
	return limits.Brief(faults)
}

func validateReference(name, what string, path *field.Path) field.ErrorList {
	if name == "" {
		return field.ErrorList{field.Required(path, "name "+what+", which must be in the same namespace")}
	}
	return invalid(path, name, content.IsDNS1123Subdomain(name))
}

// validateChoice checks the fields pools and poolSelector under a path.
func validateChoice(pools []string, selector *metav1.LabelSelector, path *field.Path) (faults field.ErrorList) {
	names := path.Child("pools")
	if len(pools) == 0 && selector == nil {
		return field.ErrorList{field.Required(names, "choose pools by name or with poolSelector, in which {} is all")}
	}
	if tooMany := limits.SetPools.Check(names, len(pools)); tooMany != nil {
		return tooMany
	}
	seen := sets.New[string]()
	for i, name := range pools {
		switch {
		case name == "":
			faults = append(faults, field.Required(names.Index(i), "name a pool"))
		case name == v1alpha1.UnassignedPool:
			faults = append(faults, field.Invalid(names.Index(i), name, "its nodes have nothing in common to keep pods there; put them in a pool"))
		case seen.Has(name):
			faults = append(faults, field.Duplicate(names.Index(i), name))
		default:
			faults = append(faults, validateText(name, names.Index(i))...)
		}
		seen.Insert(name)
	}
	if selector == nil {
		return faults
	}
	if tooMany := limits.PoolSelectorTerms.Check(path.Child("poolSelector"), selectorTerms(selector)); tooMany != nil {
		return append(faults, tooMany...)
	}
	return append(faults, metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path.Child("poolSelector"))...)
}

func validateOverride(o *v1alpha1.PoolOverride, path *field.Path) field.ErrorList {
	faults := append(validateChoice(o.Pools, o.PoolSelector, path), notNegative(o.Replicas, path.Child("replicas"))...)
	for _, container := range slices.Sorted(maps.Keys(o.Images)) {
		if enough(faults) {
			break
		}
		faults = append(faults, invalid(path.Child("images"), container, content.IsDNS1123Label(container))...)
		if image := o.Images[container]; image == "" || strings.TrimSpace(image) != image {
			faults = append(faults, field.Invalid(path.Child("images").Key(limits.Excerpt(container)), image, "must be an image's name, with no space around it"))
		}
	}
	if o.Patch != nil {
		if _, err := patch.Parse(o.Patch.JSON); err != nil {
			faults = append(faults, field.Invalid(path.Child("patch"), field.OmitValueType{}, limits.Shorten(err.Error(), 300)))
		}
	}
	return faults
}
