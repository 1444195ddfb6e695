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
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/controller/removal"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

const drainPoll = 250 * time.Millisecond

// standsDown returns why a removal must not go on, or nil.
func (a *autoscaler) standsDown(j *job) (err error) {
	if !a.Term.Current() {
		return errors.New("the view that Headroom has of the cluster is not current")
	}
	a.Engine.Read(func(c *model.Cluster) {
		if why := removal.StandDown(c, j.Pool); why != "" {
			err = errors.New(why)
			return
		}
		for _, group := range c.CloudPool(j.Pool).Groups {
			if group.ID == j.group && group.Hold.StopsShrinking() {
				err = errors.New(group.Hold.Message)
			}
		}
	})
	return err
}

// emptyWhileAllowed empties a node, and stops midway if the autoscaler stands down from its group.
func (a *autoscaler) emptyWhileAllowed(ctx context.Context, j *job) error {
	allowed, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go wait.UntilWithContext(allowed, func(context.Context) {
		if err := a.standsDown(j); err != nil {
			stop(err)
		}
	}, drainPoll)
	err := a.empty(allowed, j)
	return cmp.Or(context.Cause(allowed), err)
}

func (a *autoscaler) empty(ctx context.Context, j *job) error {
	pods, err := a.secondLook(ctx, j.Member)
	if err != nil {
		return err
	}
	for _, pod := range slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }) {
		if j.Ready && !j.drains {
			return errors.New("it is no longer empty")
		}
		if err := a.standsDown(j); err != nil {
			return err
		}
		if err := a.evict(ctx, &pod); err != nil {
			// The pod is not named: the pool's status is open to more readers than pods are.
			return fmt.Errorf("the eviction of a pod was refused (%s)", cmp.Or(apierrors.ReasonForError(err), "no answer"))
		}
	}
	if err := wait.PollUntilContextTimeout(ctx, drainPoll, time.Duration(a.graceSeconds)*time.Second+drainPoll, true, func(ctx context.Context) (bool, error) {
		left, err := a.PodsToMove(ctx, j.Name)
		return err == nil && len(left) == 0, nil
	}); err != nil {
		return errors.New("its pods did not end in time")
	}
	return nil
}

// secondLook judges a tainted node again, since pods may have come after the plan. It returns the pods that it has judged.
func (a *autoscaler) secondLook(ctx context.Context, m *model.Member) (pods []corev1.Pod, _ error) {
	if err := wait.PollUntilContextTimeout(ctx, drainPoll, removal.CallTimeout, false, func(ctx context.Context) (seen bool, err error) {
		pods, err = a.PodsToMove(ctx, m.Name)
		a.Engine.Read(func(c *model.Cluster) {
			now := c.Member(m.Name)
			seen = now != nil && now.UID == m.UID && world.Leaving(now) && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
				return !slices.ContainsFunc(now.Pods, func(known *model.Pod) bool { return known.Namespace == pod.Namespace && known.Name == pod.Name })
			})
		})
		return seen && a.Term.Current(), err
	}); err != nil {
		return nil, fmt.Errorf("there was no second look: %w", err)
	}
	// Each look is a whole plan, with the memory that that takes.
	done, err := a.rechecking.await(ctx, "")
	if err != nil {
		return nil, err
	}
	defer done()
	verdict, err := answer.Recheck(ctx, a.Engine.Snapshot(), m.Name)
	if err != nil {
		return nil, fmt.Errorf("there was no second look: %w", err)
	}
	if !ptr.Deref(verdict.Removable, false) {
		return nil, fmt.Errorf("at a second look it is not removable (%s)", verdict.Blockers[0].Reason)
	}
	return pods, nil
}

// evict tries for as long as a disruption budget refuses, up to --max-pod-eviction-time, and returns the last answer.
func (a *autoscaler) evict(ctx context.Context, pod *corev1.Pod) (answer error) {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
	err := wait.PollUntilContextTimeout(ctx, drainPoll, a.longestForEviction, true, func(context.Context) (bool, error) {
		// The typed client would wait out each Retry-After by itself, for 100 seconds in all.
		answer = kube.IgnoreNotFound(a.Kube.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
			SubResource("eviction").MaxRetries(0).Timeout(removal.CallTimeout).Body(eviction).Do(ctx).Error())
		return !apierrors.IsTooManyRequests(answer), nil
	})
	return cmp.Or(answer, err)
}
