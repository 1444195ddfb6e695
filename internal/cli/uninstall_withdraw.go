package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// reportPatience is how long a server may stay silent before it is taken for a release that reports nothing. It outlasts a failover.
const reportPatience = 15 * time.Second

// withdraw has the controllers undo their work, and waits until they have.
func (s *session) withdraw(ctx context.Context, namespace string, timeout time.Duration, force bool) error {
	ranges, err := s.api.IPAMRanges().List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.LabelDeclared})
	if err != nil {
		return fmt.Errorf("nothing can be restored while Headroom does not answer: %w", err)
	}
	for _, r := range ranges.Items {
		if r.Name != v1alpha1.DefaultRange && r.Status.Nodes.Allocated > 0 && !force {
			return fmt.Errorf("%d nodes hold blocks of the range %s, on which kube-controller-manager's allocator would refuse to start", r.Status.Nodes.Allocated, r.Name)
		}
	}
	if err := s.requestWithdrawal(ctx, namespace); err != nil {
		return err
	}
	s.say("Restoring HorizontalPodAutoscalers, nodes and pods")
	patient, cancel := context.WithTimeout(ctx, min(reportPatience, timeout/2))
	defer cancel()
	left := "everything"
	err = wait.PollUntilContextTimeout(ctx, time.Second, timeout, false, func(context.Context) (bool, error) {
		request, err := s.kube.CoreV1().ConfigMaps(namespace).Get(ctx, install.Withdrawal, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		things, reported := install.ReadLeft(request.Data)
		switch {
		case reported:
			// The user has been warned of those.
			things = slices.DeleteFunc(things, func(thing string) bool { return force && strings.HasPrefix(thing, install.BalancedServices) })
			left = strings.Join(things, ", ")
		case patient.Err() == nil:
			return false, nil
		default:
			things, err = s.searchUnrestored(ctx)
			left = condition.List(things)
		}
		return len(things) == 0, err
	})
	if err != nil {
		return fmt.Errorf("still to be restored: %s (%w); to call the uninstall off, delete the ConfigMap %s/%s", table.Printable(left), err, namespace, install.Withdrawal)
	}
	return nil
}

// requestWithdrawal makes the request, or clears the report in an earlier one, which may be out of date.
func (s *session) requestWithdrawal(ctx context.Context, namespace string) error {
	configMaps := s.kube.CoreV1().ConfigMaps(namespace)
	_, err := configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: install.Withdrawal}}, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		request, err := configMaps.Get(ctx, install.Withdrawal, metav1.GetOptions{})
		if err != nil {
			return err
		}
		request.Data = nil
		_, err = configMaps.Update(ctx, request, metav1.UpdateOptions{})
		return err
	})
}

// searchUnrestored is for servers from before the leader reported. It looks for all that their controllers could leave.
func (s *session) searchUnrestored(ctx context.Context) (left []string, _ error) {
	intents, err := s.api.ScaleIntents("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, intent := range intents.Items {
		if intent.Status.Baseline != nil {
			left = append(left, "intent "+intent.Namespace+"/"+intent.Name)
		}
	}
	for resource, keys := range map[string][]string{"nodes": {noderecord.Key, model.Draining}, "pods": {model.TolerationRecord}} {
		if err := s.eachObject(ctx, corev1.SchemeGroupVersion.WithResource(resource), "", func(object metav1.Object) error {
			if slices.ContainsFunc(keys, func(key string) bool { return object.GetAnnotations()[key] != "" }) && object.GetDeletionTimestamp() == nil {
				left = append(left, resource+"/"+object.GetName())
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return left, nil
}
