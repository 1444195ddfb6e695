package scaleintent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/pager"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var scaledObjects = schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"}

// askRightEvery is how long a right to write ScaledObjects that is given or taken can go unnoticed.
const askRightEvery = 3 * time.Second

// keda reports whether the cluster has a ScaledObject, and whether Headroom may not write them.
func (c *intentController) keda() (inUse, forbidden bool) {
	var scaling model.Scaling
	c.engine.Read(func(cluster *model.Cluster) { scaling = cluster.Scaling })
	for subject := range scaling.Subjects.All() {
		if len(subject.ScaledObjects) > 0 {
			return true, scaling.KEDAForbidden
		}
	}
	return false, scaling.KEDAForbidden
}

// followRight asks the host whether Headroom may write ScaledObjects, if there are any. The right is the opt-in, so no write may be how it is found out.
func (c *intentController) followRight(ctx context.Context) {
	inUse, forbidden := c.keda()
	if !inUse {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, askRightEvery)
	defer cancel()
	review, err := c.Kube.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "patch", Group: scaledObjects.Group, Resource: scaledObjects.Resource},
		},
	}, metav1.CreateOptions{})
	switch {
	case err != nil && !errors.Is(ctx.Err(), context.Canceled):
		klog.FromContext(ctx).Error(err, "Cannot ask whether ScaledObjects may be written")
	case err == nil && review.Status.Allowed == forbidden:
		c.engine.Update(func(cluster *model.Cluster) { cluster.SetKEDAForbidden(!review.Status.Allowed) })
	}
}

// claimedByKEDA says why a workload with no autoscaler must not get one, or returns nil. KEDA deletes its own while a
// ScaledObject is paused. Ours would undo the pause, and make KEDA's webhook refuse the edit that ends it.
func (p *pass) claimedByKEDA(ctx context.Context, target v1alpha1.TargetRef) *model.Refusal {
	// Discovery comes first, since a role that lacks the right gets a 403 even where there is no KEDA.
	err := p.Kube.Discovery().RESTClient().Get().AbsPath("/apis", scaledObjects.GroupVersion().String()).Do(ctx).Error()
	var owner string
	if err == nil {
		owner, err = p.scaledObjectOf(ctx, target)
	}
	switch {
	case owner != "":
		return &model.Refusal{Reason: "OwnedByController", Message: fmt.Sprintf(
			"%s is scaled by ScaledObject %s, which has no HorizontalPodAutoscaler while it is paused or failing; set minReplicaCount and maxReplicaCount there", target, owner)}
	case err != nil && !apierrors.IsNotFound(err):
		return &model.Refusal{Reason: "ScaledObjectsUnreadable", Message: fmt.Sprintf(
			"no HorizontalPodAutoscaler is made, since KEDA may scale %s; Headroom needs to list %s: %.500s", target, scaledObjects.GroupResource(), err)}
	default:
		return nil
	}
}

// scaledObjectOf returns the name of a ScaledObject that targets a workload, or "".
func (p *pass) scaledObjectOf(ctx context.Context, target v1alpha1.TargetRef) (found string, _ error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return p.dynamic.Resource(scaledObjects).Namespace(p.Key.Namespace).List(ctx, options)
	})
	// A tenant's objects may be many and large.
	pages.PageSize, pages.PageBufferSize = 20, 0
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object := item.(*unstructured.Unstructured)
		text := func(key string) string {
			value, _, _ := unstructured.NestedString(object.Object, "spec", "scaleTargetRef", key)
			return value
		}
		if text("name") == target.Name && cmp.Or(text("kind"), "Deployment") == target.Kind {
			found = cmp.Or(found, object.GetName())
		}
		return nil
	})
	return found, err
}
