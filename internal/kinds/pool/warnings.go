package pool

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
)

// Warnings lists what would surprise someone who has just declared the pool.
func Warnings(c *model.Cluster, key types.NamespacedName, now time.Time) []string {
	spec, members := c.Pools.Spec(key.Name), c.PoolMembers(key.Name)
	var warnings []string
	sized := spec.Template != nil && len(spec.Template.Allocatable)+len(spec.Template.Capacity) > 0
	owner := ownersBounds(c, key.Name, members, now)
	sized = sized || slices.ContainsFunc(owner.Groups, func(g Group) bool { return g.Template != nil && g.Template.Capacity.CPU > 0 })
	if len(members) == 0 && spec.MaxSize != nil && !sized {
		warnings = append(warnings, "the pool has no nodes to learn their size from; check its name, or set spec.template.allocatable")
	}
	if found := owner.Size; found != nil && found.Max != nil && spec.MaxSize != nil && *spec.MaxSize > *found.Max {
		warnings = append(warnings, fmt.Sprintf("the pool's autoscaler stops at %d nodes, and spec.maxSize does not change that; raise it in %s", *found.Max, owner.MaxIn))
	}
	if controllers := c.Settings().Controllers; ptr.Deref(spec.Autonomy, false) && !controllers.Has(model.PodBindingController) {
		effect := "does nothing"
		if controllers.Has(model.PodReadinessController) {
			effect = "keeps pods ready, but stops no eviction"
		}
		warnings = append(warnings, "spec.autonomy "+effect+" until "+model.PodBindingController+" is added to Headroom's --controllers")
	}
	if spec.Replicas != nil && !c.Autoscales() {
		warnings = append(warnings, "spec.replicas changes no nodes until "+model.PoolAutoscaler+" is added to Headroom's --controllers")
	} else if spec.Replicas != nil {
		warnings = append(warnings, fmt.Sprintf("the pool is held at %d nodes; remove spec.replicas to have it follow demand again", *spec.Replicas))
	}
	if s := spec.NodeSelector; s != nil && len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
		warnings = append(warnings, "spec.nodeSelector is empty, so it selects every node")
	}
	for _, taint := range spec.Taints {
		if taint.Effect == corev1.TaintEffectNoExecute {
			warnings = append(warnings, fmt.Sprintf("the taint %s will evict %d pods that do not tolerate it", taint.ToString(), evictedBy(taint, members)))
		}
	}
	return warnings
}

// evictedBy counts the pods that a taint would evict, at once or when their toleration runs out.
func evictedBy(taint corev1.Taint, members []*model.Member) (count int) {
	for _, m := range members {
		for _, pod := range m.Pods {
			i := slices.IndexFunc(pod.Nodes.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, false) })
			if !pod.Terminating && (i < 0 || pod.Nodes.Tolerations[i].TolerationSeconds != nil) {
				count++
			}
		}
	}
	return count
}
