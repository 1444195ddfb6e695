package poolautoscaler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

const drainPoll = 250 * time.Millisecond

func (a *autoscaler) setTaint(ctx context.Context, name string, on bool) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		return kube.Edit(ctx, a.Kube.CoreV1().Nodes(), name, func(node *corev1.Node) error {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == world.DeletionTaint })
			delete(node.Annotations, model.Draining)
			if on {
				metav1.SetMetaDataAnnotation(&node.ObjectMeta, model.Draining, "true")
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: world.DeletionTaint, Value: fmt.Sprint(a.engine.Now().Unix()), Effect: corev1.TaintEffectNoSchedule})
			}
			return nil
		})
	})
}

// remove taints a node, checks again, evicts its pods and deletes its instance. Until the last step
// the taint is all that it has done, and refresh takes that off a node whose instance lives on.
func (a *autoscaler) remove(ctx context.Context, m *model.Member, group string) error {
	if err := a.setTaint(ctx, m.Name, true); err != nil {
		return err
	}
	err := a.emptyWhileAllowed(ctx, m)
	var node *corev1.Node
	if err == nil {
		node, err = a.Kube.CoreV1().Nodes().Get(ctx, m.Name, metav1.GetOptions{})
	}
	if err != nil {
		return errors.Join(err, a.setTaint(ctx, m.Name, false))
	}
	return a.call(ctx, func(ctx context.Context) error { return a.provider.DeleteInstance(ctx, group, m.ProviderID, node) })
}

// standsDown returns why the autoscaler must no longer act on a pool, or nil.
func (a *autoscaler) standsDown(name string) (err error) {
	if !a.Term.Current() {
		return errors.New("the view that Headroom has of the cluster is not current")
	}
	a.engine.Read(func(c *model.Cluster) {
		if autoscaled := pool.Autoscaled(c, name, c.PoolMembers(name)); autoscaled.Status != metav1.ConditionTrue {
			err = errors.New(autoscaled.Message)
		}
	})
	return err
}

// emptyWhileAllowed empties a node, and stops midway if the autoscaler stands down from its pool.
func (a *autoscaler) emptyWhileAllowed(ctx context.Context, m *model.Member) error {
	allowed, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go wait.UntilWithContext(allowed, func(context.Context) {
		if err := a.standsDown(m.Pool); err != nil {
			stop(err)
		}
	}, drainPoll)
	err := a.empty(allowed, m)
	return cmp.Or(context.Cause(allowed), err, a.standsDown(m.Pool))
}

// evictable returns the pods on a node, as the host has them, that must leave before it does.
func (a *autoscaler) evictable(ctx context.Context, node string) ([]corev1.Pod, error) {
	pods, err := a.Kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		record := model.NewPod(&pod)
		return record == nil || record.Daemon || record.Mirror
	}), nil
}

func (a *autoscaler) empty(ctx context.Context, m *model.Member) error {
	// Pods may have come since the plan. The second look must see every one of them.
	var pods []corev1.Pod
	if err := wait.PollUntilContextTimeout(ctx, drainPoll, callTimeout, false, func(ctx context.Context) (seen bool, err error) {
		pods, err = a.evictable(ctx, m.Name)
		a.engine.Read(func(c *model.Cluster) {
			now := c.Member(m.Name)
			seen = now != nil && now.UID == m.UID && world.Leaving(now) && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
				return !slices.ContainsFunc(now.Pods, func(known *model.Pod) bool { return known.Namespace == pod.Namespace && known.Name == pod.Name })
			})
		})
		return seen && a.Term.Current(), err
	}); err != nil {
		return err
	}
	verdict, err := answer.Recheck(ctx, a.engine.Snapshot(), m.Name)
	if err != nil {
		return fmt.Errorf("there was no second look: %w", err)
	}
	if !ptr.Deref(verdict.Removable, false) {
		return fmt.Errorf("at a second look it is not removable (%s)", verdict.Blockers[0].Reason)
	}

	for _, pod := range pods {
		if err := a.standsDown(m.Pool); err != nil {
			return err
		}
		if err := a.evict(ctx, &pod); err != nil {
			// The pod is not named: the pool's status is open to more readers than pods are.
			return fmt.Errorf("the eviction of a pod was refused (%s)", cmp.Or(apierrors.ReasonForError(err), "no answer"))
		}
	}
	if err := wait.PollUntilContextTimeout(ctx, drainPoll, time.Duration(a.graceSeconds)*time.Second+drainPoll, true, func(ctx context.Context) (bool, error) {
		left, err := a.evictable(ctx, m.Name)
		return err == nil && len(left) == 0, nil
	}); err != nil {
		return errors.New("its pods did not end in time")
	}
	return nil
}

// evict tries for as long as a disruption budget refuses, up to --max-pod-eviction-time, and returns the last answer.
func (a *autoscaler) evict(ctx context.Context, pod *corev1.Pod) (answer error) {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
	err := wait.PollUntilContextTimeout(ctx, drainPoll, a.longestForEviction, true, func(context.Context) (bool, error) {
		// The typed client would wait out each Retry-After by itself, for 100 seconds in all.
		answer = kube.IgnoreNotFound(a.Kube.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
			SubResource("eviction").MaxRetries(0).Timeout(callTimeout).Body(eviction).Do(ctx).Error())
		return !apierrors.IsTooManyRequests(answer), nil
	})
	return cmp.Or(answer, err)
}
