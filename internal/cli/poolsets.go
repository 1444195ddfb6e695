package cli

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// diagnosePoolSets reports the sets that the installation holds up. It says nothing where there is none, as on an older server.
func (s *session) diagnosePoolSets(ctx context.Context, d *diagnoses) {
	list, err := s.api.PoolSets("").List(ctx, metav1.ListOptions{})
	switch {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err), err == nil && len(list.Items) == 0:
		return
	case err != nil:
		d.add(poolSetsResource, checkFailed, "%v", err)
		return
	}
	d.add(poolSetsResource, checkOK, "%d served", len(list.Items))
	for _, set := range list.Items {
		i := slices.IndexFunc(set.Status.Conditions, func(c metav1.Condition) bool {
			return c.Status == metav1.ConditionFalse && installFaults[c.Reason] != ""
		})
		if i >= 0 {
			c := set.Status.Conditions[i]
			d.add(poolSetsResource, installFaults[c.Reason], "%s/%s: %s", set.Namespace, set.Name, c.Message)
		}
	}
}

// lacksPoolSets reports whether there are more PoolSets than those whose declarations were found.
func (s *session) lacksPoolSets(ctx context.Context, found int) bool {
	all, _ := listOf[v1alpha1.PoolSetList](ctx, s.answers, poolSetsResource, "", labels.Everything()) // It has just been listed.
	return len(all.Items) > found
}

// noteCopiesStay tells whoever uninstalls what PoolSets leave behind.
func (s *session) noteCopiesStay(ctx context.Context) {
	if list, err := s.api.PoolSets("").List(ctx, metav1.ListOptions{Limit: 1}); err == nil && len(list.Items) > 0 {
		s.say("The workloads and Services of PoolSets keep running; to list them: kubectl get deployments,statefulsets,services -A -l %s", v1alpha1.LabelPoolSet)
	}
}
