package source

import (
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

// admissionInputs change or refuse new pods.
func admissionInputs() []*input {
	return []*input{
		{name: model.InputLimitRanges, resource: namespaced(core, "LimitRange", "limitranges"), keep: `spec`,
			records: shelved(model.NewLimitRange, func(c *model.Catalog) *model.Shelf[model.LimitRange] { return &c.LimitRanges })},
		{name: model.InputQuotas, resource: namespaced(core, "ResourceQuota", "resourcequotas"), keep: `spec status`,
			records: shelved(model.NewQuota, func(c *model.Catalog) *model.Shelf[model.Quota] { return &c.Quotas })},
		{name: model.InputRuntimeClasses, resource: global(nodev1.SchemeGroupVersion, "RuntimeClass", "runtimeclasses"), keep: `overhead scheduling`,
			records: shelved(model.NewRuntimeClass, func(c *model.Catalog) *model.Shelf[model.RuntimeClass] { return &c.RuntimeClasses })},
		{name: model.InputPriorityClasses, resource: global(schedulingv1.SchemeGroupVersion, "PriorityClass", "priorityclasses"), keep: `value globalDefault preemptionPolicy`,
			records: shelved(model.NewPriorityClass, func(c *model.Catalog) *model.Shelf[model.PriorityClass] { return &c.PriorityClasses })},
	}
}
