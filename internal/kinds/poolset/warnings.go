package poolset

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Target names a workload of the kind that a set copies.
func Target(spec *v1alpha1.PoolSetSpec, name string) v1alpha1.TargetRef {
	return v1alpha1.TargetRef{APIVersion: "apps/v1", Kind: spec.TemplateRef.Kind, Name: name}
}

// warnings says nothing of a template that is missing, which is often applied in the same breath.
func warnings(c *model.Cluster, key kinds.Key, _ time.Time) (found []string) {
	spec := &c.PoolSets.Get(key.Namespace, key.Name).Value.Object.Spec
	if !c.Settings().Controllers.Has(model.PoolSetController) {
		found = append(found, "the PoolSet does nothing until you "+turnOn)
	}
	target := Target(spec, spec.TemplateRef.Name)
	if w := c.Scaling.Subject(kinds.Key{Namespace: key.Namespace, Name: target.IntentName()}).Workload; w != nil && w.Replicas > 0 {
		found = append(found, fmt.Sprintf("%s runs pods of its own, in any pool; scale it to 0 to have it be only a template", target))
	}
	named := sets.New(spec.Pools...)
	for _, override := range spec.Overrides {
		named.Insert(override.Pools...)
	}
	if missing := named.Difference(c.PoolKeys()); len(missing) > 0 {
		found = append(found, "there is no pool "+condition.List(sets.List(missing))+" at present")
	}
	return found
}
