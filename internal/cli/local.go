package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/all"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/bookkeeping"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// intentInputs are those from which an intent can come.
var intentInputs = []model.Input{model.InputHPAs, model.InputDeployments, model.InputStatefulSets, model.InputDeclarations}

// localAnswers computes answers from a model that was filled from the cluster or from a snapshot.
type localAnswers struct {
	cluster *model.Cluster
	local   *answer.Local
}

func newLocalAnswers(cluster *model.Cluster, now time.Time) localAnswers {
	return localAnswers{cluster, answer.NewLocal(cluster, now)}
}

// requireRead fails if one of the inputs is unread in a namespace. what is a plural for what depends on them.
func requireRead(unread model.Unread, what, namespace string, inputs ...model.Input) error {
	if missing := unread.Among(namespace, inputs...); len(missing) > 0 {
		return &answer.UnreadError{Plural: what, Inputs: missing}
	}
	return nil
}

func isUnread(err error) bool {
	_, unread := errors.AsType[*answer.UnreadError](err)
	return unread
}

// objects labels the derived ones as the server does, so that a selector picks the same from every source.
func (a localAnswers) objects(ctx context.Context, resource, namespace string) ([]kinds.Object, error) {
	objects, err := a.local.List(ctx, resource, namespace)
	for _, object := range objects {
		if !declared.Is(object) {
			object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{bookkeeping.ExcludeFromBackup: "true"}))
		}
	}
	return objects, err
}

func (a localAnswers) list(ctx context.Context, resource, namespace string, selector labels.Selector) (runtime.Object, error) {
	objects, err := a.objects(ctx, resource, namespace)
	if err != nil {
		return nil, err
	}
	var items []runtime.Object
	for _, object := range objects {
		if selector.Matches(labels.Set(object.GetLabels())) {
			items = append(items, object)
		}
	}
	list := all.Named(resource).NewList()
	return list, meta.SetList(list, items)
}

func (a localAnswers) get(ctx context.Context, resource, namespace, name string) (runtime.Object, error) {
	objects, err := a.objects(ctx, resource, namespace)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(objects, func(o kinds.Object) bool { return o.GetName() == name }); i >= 0 {
		return objects[i], nil
	}
	err = apierrors.NewNotFound(v1alpha1.Resource(resource), name)
	if missing := a.unread().Among(namespace, intentInputs...); resource == intentsResource && len(missing) > 0 {
		err = fmt.Errorf("%w, but it may come from what could not be read: %s", err, strings.Join(missing, "; "))
	}
	return nil, err
}

func (a localAnswers) poolNodes(ctx context.Context, pool string) (*v1alpha1.NodePoolNodes, error) {
	return a.local.PoolNodes(ctx, pool)
}

func (a localAnswers) review(ctx context.Context, workloads []v1alpha1.ReviewWorkload) (*v1alpha1.FitReview, error) {
	return a.local.Review(ctx, &v1alpha1.FitReview{ObjectMeta: metav1.ObjectMeta{Namespace: workloads[0].Namespace}, Spec: v1alpha1.FitReviewSpec{Workloads: workloads}})
}

func (a localAnswers) capacity(ctx context.Context, spec v1alpha1.CapacityReviewSpec) (*v1alpha1.CapacityReview, error) {
	return a.local.Capacity(ctx, &v1alpha1.CapacityReview{Spec: spec})
}

func (a localAnswers) selectNodes(_ context.Context, selector labels.Selector) (sets.Set[string], error) {
	names := sets.New[string]()
	for member := range a.cluster.Members() {
		if selector.Matches(labels.Set(member.Labels)) {
			names.Insert(member.Name)
		}
	}
	return names, nil
}

func (a localAnswers) findPod(_ context.Context, namespace, name string) (podPlace, error) {
	pods := a.cluster.Unbound()
	for member := range a.cluster.Members() {
		pods = append(pods, member.Pods...)
	}
	if i := slices.IndexFunc(pods, func(pod *model.Pod) bool { return pod.Name == name && pod.Namespace == namespace }); i >= 0 {
		return podPlace{node: pods[i].Node}, nil
	}
	if err := requireRead(a.unread(), "pods", namespace, model.InputPods, model.InputNodes); err != nil {
		return podPlace{}, err
	}
	return podPlace{}, fmt.Errorf("the namespace %s has no unfinished pod %s", namespace, name)
}

func (a localAnswers) annotated(_ context.Context, namespace string) (found []annotatedWorkload, _ error) {
	for subject := range a.cluster.Scaling.Subjects.All() {
		if w := subject.Workload; w != nil && w.Annotations != nil && (namespace == "" || namespace == w.Namespace) {
			found = append(found, annotatedWorkload{w.Namespace, w.Ref, w.Annotations})
		}
	}
	return found, requireRead(a.unread(), "annotations", namespace, model.InputDeployments, model.InputStatefulSets)
}

func (a localAnswers) unread() model.Unread { return a.cluster.Unread() }
