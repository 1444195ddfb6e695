package cli

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/sim/rollout"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// diagnoseSets reports the PoolSets that the installation holds up, and the StaticPodSets that need attention.
func (s *session) diagnoseSets(ctx context.Context, d *diagnoses) {
	for _, set := range servedSets[v1alpha1.PoolSet](ctx, s, d, poolSetsResource) {
		i := slices.IndexFunc(set.Status.Conditions, func(c metav1.Condition) bool {
			return c.Status == metav1.ConditionFalse && installFaults[c.Reason] != ""
		})
		if i >= 0 {
			c := set.Status.Conditions[i]
			d.add(poolSetsResource, installFaults[c.Reason], "%s/%s: %s", set.Namespace, set.Name, c.Message)
		}
	}
	for _, set := range servedSets[v1alpha1.StaticPodSet](ctx, s, d, staticPodSetsResource) {
		switch p := progressOfStatic(&set); {
		case installFaults[p.Reason] != "":
			d.add(staticPodSetsResource, installFaults[p.Reason], "%s: %s", p.Name, p.Message)
		case rollout.Troubled(p.Reason):
			d.add(staticPodSetsResource, checkWarning, "%s: %s", p.Name, p.Message)
		}
	}
}

// servedSets lists and counts a kind. It says nothing where there are none, the server is older than the kind, or the caller may not list it.
func servedSets[Set any](ctx context.Context, s *session, d *diagnoses, resource string) []Set {
	var list struct {
		Items []Set `json:"items"`
	}
	served, err := s.dynamic.Resource(v1alpha1.SchemeGroupVersion.WithResource(resource)).List(ctx, metav1.ListOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(served.UnstructuredContent(), &list)
	}
	switch {
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
	case err != nil:
		d.add(resource, checkFailed, "%v", err)
	case len(list.Items) > 0:
		d.add(resource, checkOK, "%d served", len(list.Items))
	}
	return list.Items
}
