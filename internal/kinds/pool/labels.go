package pool

import (
	"maps"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Outline returns the labels that Derive gives a pool with those members, and what named it, which may be nil.
func Outline(c *model.Cluster, name string, members []*model.Member) (labels.Set, *v1alpha1.PoolSource) {
	set, source := labels.Set{}, sourceOf(c, name, namerOf(members))
	if declaration := c.Pools.Declared(types.NamespacedName{Name: name}).Value; declaration != nil {
		maps.Copy(set, declaration.Object.Labels)
		set[v1alpha1.LabelDeclared] = "true"
	}
	if source != nil {
		set[v1alpha1.LabelPlatform] = source.Platform
	}
	return set, source
}
