package nodelifecycle

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// cloudWitness answers the gate's two questions about one Node: the cloud says whether its instance exists, and the node groups whether any is on hold.
type cloudWitness struct {
	// Provider is nil if there are no node groups.
	provider.Provider
	cloud *cloud.Guarded
	// existing is the Node that was asked about, if its instance exists.
	existing *corev1.Node
}

func (w *cloudWitness) Exists(ctx context.Context, node *corev1.Node) (bool, error) {
	// The gate has read the Node afresh, and it may be another by now.
	if !w.cloud.Owns(node.Spec.ProviderID) {
		return false, provider.ErrUnmanaged
	}
	exists, err := w.cloud.InstanceExists(ctx, node)
	if exists && err == nil {
		w.existing = node
	}
	return exists, err
}

func (w *cloudWitness) Groups(ctx context.Context) ([]provider.Group, error) {
	if w.Provider == nil {
		return nil, nil
	}
	return w.Provider.Groups(ctx)
}

// markedStopped reports whether a node has the shutdown taint, other than from its pool, which would put it back.
func markedStopped(m *model.Member) bool {
	_, fromPool := m.Record.Taints[platform.ShutdownTaint+":"+string(corev1.TaintEffectNoSchedule)]
	return slices.ContainsFunc(m.Taints, isShutdownTaint) && !fromPool
}

func isShutdownTaint(t corev1.Taint) bool {
	return t.Key == platform.ShutdownTaint && t.Effect == corev1.TaintEffectNoSchedule
}

func (r *reaper) markIfStopped(ctx context.Context, instances *cloud.Guarded, asked *corev1.Node) error {
	stopped, err := instances.InstanceShutdown(ctx, asked)
	if !stopped || err != nil {
		return err
	}
	return kube.Edit(ctx, r.Kube.CoreV1().Nodes(), asked.Name, func(node *corev1.Node) error {
		if node.UID == asked.UID && !model.NewNode(node).Ready && !slices.ContainsFunc(node.Spec.Taints, isShutdownTaint) {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: platform.ShutdownTaint, Effect: corev1.TaintEffectNoSchedule})
		}
		return nil
	})
}

func (r *reaper) markRunning(ctx context.Context, m *model.Member) error {
	return kube.Edit(ctx, r.Kube.CoreV1().Nodes(), m.Name, func(node *corev1.Node) error {
		if node.UID == m.UID {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isShutdownTaint)
		}
		return nil
	})
}

// Withdraw implements controller.Withdrawer. During an uninstall Run lifts the shutdown taint, which nothing else might.
func (r *reaper) Withdraw(context.Context) (left []string, _ error) {
	var marked []*model.Member
	r.Engine.Read(func(c *model.Cluster) {
		marked = slices.DeleteFunc(slices.Collect(c.Members()), func(m *model.Member) bool { return !markedStopped(m) || m.Terminating })
	})
	if r.link == nil || len(marked) == 0 {
		return nil, nil
	}
	instances := r.instances.Load()
	if instances == nil {
		return nil, errors.New("the cloud is not open, so the shutdown taints stay")
	}
	for _, m := range marked {
		if instances.HasInstances() && instances.Owns(m.ProviderID) {
			left = append(left, "nodes/"+m.Name)
		}
	}
	slices.Sort(left)
	return left, nil
}
