package delegatelease

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
)

// OpenYurt's keys.
const (
	markKey      = "openyurt.io/delegate-heartbeat"
	taintKey     = "node.openyurt.io/unschedulable"
	vouchedReady = "NodeDelegateLease"
)

// marked reports whether a peer renews a Lease, which may be nil.
func marked(lease *coordinationv1.Lease) bool {
	return lease != nil && lease.Annotations[markKey] == "true"
}

// trim is a cache.TransformFunc, which is untyped.
func trim(object any) (any, error) {
	lease, ok := object.(*coordinationv1.Lease)
	if !ok {
		return object, nil
	}
	kept := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: lease.Namespace, Name: lease.Name, ResourceVersion: lease.ResourceVersion}}
	if marked(lease) {
		kept.Annotations, kept.Spec = map[string]string{markKey: "true"}, lease.Spec
	}
	return kept, nil
}

func isTaint(t corev1.Taint) bool {
	return t.Key == taintKey && t.Effect == corev1.TaintEffectNoSchedule
}

// lifts reports whether the taint must go from a node whose Lease is not marked. One that yurt-manager
// left goes too, once a Lease shows that it is out of date. One that the node's pool declares is the pool's.
func lifts(node *model.Node, lease *coordinationv1.Lease) bool {
	_, ofPool := node.Record.Taints[taintKey+":"+string(corev1.TaintEffectNoSchedule)]
	return !ofPool && (lease != nil || node.Annotations[model.Delegated] != "")
}

// outdated reports whether follow would change a node.
func outdated(node *model.Node, lease *coordinationv1.Lease) bool {
	tainted, annotated := slices.ContainsFunc(node.Taints, isTaint), node.Annotations[model.Delegated] != ""
	if marked(lease) {
		return !tainted || !annotated
	}
	return annotated || tainted && lifts(node, lease)
}

// follow taints a node whose Lease is marked, and restores any other.
func follow(node *corev1.Node, lease *coordinationv1.Lease) {
	if marked(lease) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, model.Delegated, "true")
		if !slices.ContainsFunc(node.Spec.Taints, isTaint) {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: taintKey, Value: "true", Effect: corev1.TaintEffectNoSchedule})
		}
		return
	}
	if lifts(model.NewNode(node), lease) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isTaint)
	}
	delete(node.Annotations, model.Delegated)
}

// clockSkew is how far a peer's clock may be ahead. With more, an old renewal would pass for a new one.
const clockSkew = 10 * time.Second

// revive makes a node ready that was given up on before a peer took over its heartbeat. Only a kubelet would do that
// otherwise, and its pods would be evicted meanwhile. The taint must be there first, or the scheduler could use the node.
func revive(node *corev1.Node, lease *coordinationv1.Lease, now time.Time) {
	silence := model.Silence(node)
	if silence == nil || lease.Spec.RenewTime == nil || !slices.ContainsFunc(node.Spec.Taints, isTaint) {
		return
	}
	renewed, life := lease.Spec.RenewTime.Time, time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second
	if renewed.After(silence.LastTransitionTime.Time) && renewed.Before(now.Add(clockSkew)) && now.Before(renewed.Add(life)) {
		silence.Status, silence.LastTransitionTime = corev1.ConditionTrue, metav1.NewTime(now)
		silence.Reason, silence.Message = vouchedReady, "A peer renews the node's Lease."
	}
}
