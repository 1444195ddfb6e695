package nodeipam

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/model"
)

// catchUpEvery is how often the host is asked about a node that the model does not show yet.
const catchUpEvery = 100 * time.Millisecond

// sighting is a node as the host had it.
type sighting struct {
	name, version string
	uid           types.UID
	ranged        bool
	// mark is the value of builtin.AllocatorLabel.
	mark string
}

func sight(node *corev1.Node) *sighting {
	return &sighting{node.Name, node.ResourceVersion, node.UID, len(node.Spec.PodCIDRs) > 0, node.Labels[builtin.AllocatorLabel]}
}

// shownBy reports whether the model's record of a node, which may be nil, is at least as new as the sighting.
func (s *sighting) shownBy(m *model.Member) bool {
	return m != nil && m.UID == s.uid && (len(m.PodCIDRs) > 0 || !s.ranged && m.Labels[builtin.AllocatorLabel] == s.mark)
}

// takeOver makes it safe to allocate from the model, and returns false if ctx ends first.
//
// An earlier leader may have given out blocks that the model does not show yet, and its patches may still be on their
// way. Those can only be for nodes that are waiting now, and each holds only while the node's mark is as that leader saw
// it. So every waiting node gets a new mark: from then on the patch has landed or never will. Then the model must catch up.
func (a *allocator) takeOver(ctx context.Context) bool {
	mark := rand.Text()
	backoff := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Cap: 5 * time.Second, Steps: 10}
	return backoff.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		nodes, err := a.list(ctx)
		if err == nil {
			err = a.markAll(ctx, nodes, mark)
		}
		if err == nil {
			err = a.catchUp(ctx, nodes)
		}
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot take over from the last leader, so no node gets a pod range yet")
		}
		return err == nil, nil
	}) == nil
}

// list asks for no version, so its answer holds every write that the host has acknowledged.
func (a *allocator) list(ctx context.Context) (nodes []*sighting, err error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return a.Kube.CoreV1().Nodes().List(ctx, options)
	})
	pages.PageBufferSize = 0
	err = pages.EachListItem(ctx, metav1.ListOptions{}, func(node runtime.Object) error {
		nodes = append(nodes, sight(node.(*corev1.Node)))
		return nil
	})
	return nodes, err
}

// reread brings a sighting up to date. It returns a NotFound error if the node is gone.
func (a *allocator) reread(ctx context.Context, s *sighting) error {
	node, err := a.Kube.CoreV1().Nodes().Get(ctx, s.name, metav1.GetOptions{})
	if err == nil {
		*s = *sight(node)
	}
	return err
}

func (a *allocator) markAll(ctx context.Context, nodes []*sighting, mark string) error {
	var marking errgroup.Group
	marking.SetLimit(workers)
	for _, s := range nodes {
		marking.Go(func() error {
			err := kube.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error { return a.mark(ctx, s, mark) }))
			if err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
				a.Events.Eventf(kube.NodeRef(&model.Node{Name: s.name, UID: s.uid}), corev1.EventTypeWarning, "AllocatorBlocked",
					"No node gets a pod range until this one can be given the label %s; allow that, or delete the node: %v", builtin.AllocatorLabel, err)
			}
			return err
		})
	}
	return marking.Wait()
}

// mark labels a node that is waiting. The version keeps a mark that arrives late from replacing the next leader's.
func (a *allocator) mark(ctx context.Context, s *sighting, mark string) error {
	if s.ranged || s.mark == mark {
		return nil
	}
	patch, err := json.Marshal(corev1apply.Node(s.name).WithResourceVersion(s.version).WithLabels(map[string]string{builtin.AllocatorLabel: mark}))
	if err != nil {
		return err
	}
	var node corev1.Node
	err = a.patch(s.name, types.MergePatchType, patch).Do(ctx).Into(&node)
	switch {
	case apierrors.IsConflict(err):
		if err := a.reread(ctx, s); err != nil {
			return err
		}
		return err
	case err != nil:
		return err
	case node.Labels[builtin.AllocatorLabel] != mark:
		return fmt.Errorf("an admission rule drops the label of node %s", s.name)
	}
	*s = *sight(&node)
	return nil
}

// catchUp waits until the model shows each node as the host had it, or the node is gone.
func (a *allocator) catchUp(ctx context.Context, nodes []*sighting) error {
	for _, s := range nodes {
		if a.shown(s) {
			continue
		}
		err := wait.PollUntilContextCancel(ctx, catchUpEvery, true, func(ctx context.Context) (bool, error) {
			err := a.reread(ctx, s)
			return a.shown(s), err
		})
		if kube.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (a *allocator) shown(s *sighting) (shown bool) {
	a.engine.Read(func(c *model.Cluster) { shown = s.shownBy(c.Member(s.name)) })
	return shown
}

// Withdraw implements controller.Withdrawer. It takes the marks off. Nodes keep their ranges, which cannot be changed.
func (c *ipamController) Withdraw(ctx context.Context) ([]string, error) {
	var marked []string
	c.engine.Read(func(cluster *model.Cluster) {
		for m := range cluster.Members() {
			if m.Labels[builtin.AllocatorLabel] != "" {
				marked = append(marked, m.Name)
			}
		}
	})
	for _, name := range marked {
		if err := kube.Edit(ctx, c.Kube.CoreV1().Nodes(), name, func(node *corev1.Node) error {
			delete(node.Labels, builtin.AllocatorLabel)
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return builtin.Left(c.engine, model.NodeIPAMController)
}
