package nodepool

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

type strategy struct{ *engine.Engine }

func selectorKeys(spec *v1alpha1.NodePoolSpec) sets.Set[string] {
	if spec.NodeSelector == nil {
		return nil
	}
	keys := sets.KeySet(spec.NodeSelector.MatchLabels)
	for _, expression := range spec.NodeSelector.MatchExpressions {
		keys.Insert(expression.Key)
	}
	return keys
}

// validate also refuses any key that would be both set by a pool and used to decide membership.
func (s strategy) validate(_ context.Context, p, old nodePool) field.ErrorList {
	faults, path := validation.ValidateNodePool(p), field.NewPath("spec")
	s.Read(func(c *model.Cluster) {
		if c.Settings().Controllers.Has(model.CloudNodeController) {
			faults = append(faults, refuseCloudKeys(p, old)...)
		}
		sources := platform.NewSources(c.Settings().PoolLabels)
		for name, marks := range map[string]map[string]string{"labels": p.Spec.Labels, "annotations": p.Spec.Annotations} {
			for _, key := range slices.Sorted(maps.Keys(marks)) {
				if sources.Decides(key) {
					faults = append(faults, field.Forbidden(path.Child(name).Key(key), "this key decides which pool a node is in; pick members with spec.nodeSelector"))
				}
			}
		}
		for _, name := range sets.List(c.PoolNames().Insert(p.Name)) {
			other := c.Pools.Spec(name)
			if name == p.Name {
				other = &p.Spec
			}
			for _, key := range sets.List(selectorKeys(other).Intersection(sets.KeySet(p.Spec.Labels))) {
				faults = append(faults, field.Forbidden(path.Child("labels").Key(key), fmt.Sprintf("pool %s selects its nodes by this key; use another", name)))
			}
			for _, key := range sets.List(selectorKeys(&p.Spec).Intersection(sets.KeySet(noderecord.Wanted(other).Labels))) {
				if name != p.Name || key == v1alpha1.LabelPoolType {
					faults = append(faults, field.Forbidden(path.Child("nodeSelector"), fmt.Sprintf("pool %s sets the label %s; select by one that nodes have of their own", name, key)))
				}
			}
		}
	})
	return faults
}

// refuseCloudKeys refuses what cloud-node-controller would undo. What the pool had already may stay, so that its other fields can be changed.
func refuseCloudKeys(p, old nodePool) (faults field.ErrorList) {
	const why = model.CloudNodeController + " manages this key; leave it to the cloud, and use spec.template to describe new nodes"
	var had v1alpha1.NodePoolSpec
	if old != nil {
		had = old.Spec
	}
	for _, key := range slices.Sorted(maps.Keys(p.Spec.Labels)) {
		if value, kept := had.Labels[key]; platform.CloudLabel(key) && (!kept || value != p.Spec.Labels[key]) {
			faults = append(faults, field.Forbidden(field.NewPath("spec", "labels").Key(key), why))
		}
	}
	for i, taint := range p.Spec.Taints {
		if platform.CloudTaint(taint) && !slices.ContainsFunc(had.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			faults = append(faults, field.Forbidden(field.NewPath("spec", "taints").Index(i).Child("key"), why))
		}
	}
	return faults
}
