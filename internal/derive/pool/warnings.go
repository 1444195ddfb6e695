package pool

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model"
)

// Warnings lists what would surprise someone who has just declared the pool.
func Warnings(c *model.Cluster, key types.NamespacedName, _ time.Time) []string {
	spec, members := c.PoolSpec(key.Name), c.PoolMembers(key.Name)
	var warnings []string
	sized := spec.Template != nil && len(spec.Template.Allocatable)+len(spec.Template.Capacity) > 0
	if len(members) == 0 && spec.MaxSize != nil && !sized {
		warnings = append(warnings, "the pool has no nodes to learn their size from; check its name, or set spec.template.allocatable")
	}
	if found, _ := autoscalerSize(c, key.Name, namerOf(members)); found != nil && found.Max != nil && spec.MaxSize != nil && *spec.MaxSize > *found.Max {
		warnings = append(warnings, fmt.Sprintf("the pool's autoscaler stops at %d nodes, and spec.maxSize does not change that; fits will count on %d", *found.Max, *spec.MaxSize))
	}
	return warnings
}
