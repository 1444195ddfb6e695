package removal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/internal/storage/records"
)

func isDeletionTaint(t corev1.Taint) bool { return t.Key == world.DeletionTaint }

func tainted(node *corev1.Node) bool { return slices.ContainsFunc(node.Spec.Taints, isDeletionTaint) }

// ours reports whether a node's deletion taint is Headroom's.
func ours(node *corev1.Node) bool { return node.Annotations[model.Draining] != "" }

func edit(ctx context.Context, nodes corev1client.NodeInterface, name string, change func(*corev1.Node) error) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error { return kube.Edit(ctx, nodes, name, change) })
}

// Taint keeps new pods off a node.
func Taint(ctx context.Context, nodes corev1client.NodeInterface, m *model.Node, now time.Time) error {
	return edit(ctx, nodes, m.Name, func(node *corev1.Node) error {
		if node.UID != m.UID || tainted(node) && !ours(node) {
			return errors.New("it has been replaced, or another autoscaler is removing it")
		}
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, model.Draining, "true")
		node.Spec.Taints = append(slices.DeleteFunc(node.Spec.Taints, isDeletionTaint),
			corev1.Taint{Key: world.DeletionTaint, Value: fmt.Sprint(now.Unix()), Effect: corev1.TaintEffectNoSchedule})
		return nil
	})
}

// Untaint takes Headroom's taint off a node, and leaves another's.
func Untaint(ctx context.Context, nodes corev1client.NodeInterface, name string) error {
	return edit(ctx, nodes, name, func(node *corev1.Node) error {
		if ours(node) {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isDeletionTaint)
			delete(node.Annotations, model.Draining)
		}
		return nil
	})
}

// Spared returns the nodes that have Headroom's taint, and whose machines it has not asked the provider to delete.
func Spared(c *model.Cluster) (spared []*model.Member) {
	for m := range c.Members() {
		if m.Annotations[model.Draining] != "" && spares(c, m) {
			spared = append(spared, m)
		}
	}
	return spared
}

func spares(c *model.Cluster, m *model.Member) bool {
	_, removed := c.RemovalOf(m.ProviderID)
	return !removed && c.ScalingState(m.Pool).Fault == ""
}

// Release takes the taint off a node that Spared returned. It may be from an earlier
// leader, whose last write has not shown yet, so the pool's record is first proved current.
func Release(ctx context.Context, nodes corev1client.NodeInterface, e *engine.Engine, m *model.Member) error {
	err := e.ScalingStates.Edit(ctx, types.NamespacedName{Name: m.Pool}, func(state *model.ScalingState, save records.Save[model.ScalingState]) error {
		return save(state)
	})
	var spared bool
	e.Read(func(c *model.Cluster) { spared = spares(c, m) })
	if err != nil || !spared {
		return err
	}
	return Untaint(ctx, nodes, m.Name)
}

// Sweep is for a term in which pool-autoscaler is off. It releases the nodes that an earlier run left tainted, and returns.
func Sweep(ctx context.Context, nodes corev1client.NodeInterface, e *engine.Engine) {
	var left []*model.Member
	var found bool
	slowly := wait.Backoff{Duration: time.Second, Factor: 2, Steps: 8}.DelayFunc()
	_ = slowly.Until(ctx, true, true, func(ctx context.Context) (bool, error) { // It fails only when the term ends.
		e.Read(func(c *model.Cluster) {
			if !found && !c.Unread().Lacks("", model.InputNodes) {
				left, found = Spared(c), true
			}
		})
		left = slices.DeleteFunc(left, func(m *model.Member) bool {
			err := Release(ctx, nodes, e, m)
			if err != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot remove the taint that pool-autoscaler left; turn it on, or remove the taint by hand", "node", m.Name)
			}
			return err == nil
		})
		return found && len(left) == 0, nil
	})
}
