package cli

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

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
