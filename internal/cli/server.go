package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned/scheme"
	headroomclient "github.com/headroom-dev/headroom/pkg/generated/clientset/versioned/typed/headroom/v1alpha1"
)

// serverAnswers asks the Headroom that runs in the cluster.
type serverAnswers struct {
	api      headroomclient.HeadroomV1alpha1Interface
	kube     kubernetes.Interface
	metadata metadata.Interface
	prefix   annotation.Prefix
	prices   []v1alpha1.InstancePrice
}

func (s *session) answerFromServer() (answerer, error) {
	s.shapingFlags.VisitAll(func(flag *pflag.Flag) {
		// The plugin reads annotations itself, in manifests and on workloads.
		if flag.Changed && flag.Name != "annotation-prefix" {
			s.note("Warning: --%s has no effect, since the server answers with its own flags; add --local", flag.Name)
		}
	})
	if err := s.settle(s.shaping); err != nil {
		return nil, err
	}
	client, err := metadata.NewForConfig(s.config)
	return serverAnswers{s.api, s.kube, client, s.inputs.Settings.AnnotationPrefix, s.prices}, err
}

func (a serverAnswers) list(ctx context.Context, resource, namespace string, selector labels.Selector) (runtime.Object, error) {
	return a.api.RESTClient().Get().NamespaceIfScoped(namespace, namespace != "").Resource(resource).
		VersionedParams(&metav1.ListOptions{LabelSelector: selector.String()}, scheme.ParameterCodec).Do(ctx).Get()
}

func (a serverAnswers) get(ctx context.Context, resource, namespace, name string) (runtime.Object, error) {
	return a.api.RESTClient().Get().NamespaceIfScoped(namespace, namespace != "").Resource(resource).Name(name).Do(ctx).Get()
}

func (a serverAnswers) poolNodes(ctx context.Context, pool string) (*v1alpha1.NodePoolNodes, error) {
	return a.api.NodePools().GetNodes(ctx, pool, metav1.GetOptions{})
}

func (a serverAnswers) review(ctx context.Context, workloads []v1alpha1.ReviewWorkload) (*v1alpha1.FitReview, error) {
	spec := v1alpha1.FitReviewSpec{Workloads: workloads, Prices: a.prices}
	return a.api.FitReviews(workloads[0].Namespace).Create(ctx, &v1alpha1.FitReview{Spec: spec}, metav1.CreateOptions{})
}

// capacity is strict, since an older server would drop the fields that it does not know, and answer another question.
func (a serverAnswers) capacity(ctx context.Context, spec v1alpha1.CapacityReviewSpec) (*v1alpha1.CapacityReview, error) {
	if spec.Standing == "" {
		spec.Prices = a.prices
	}
	review, err := a.api.CapacityReviews().Create(ctx, &v1alpha1.CapacityReview{Spec: spec}, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	switch {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("the Headroom in this cluster is older than this plugin; add --local: %w", err)
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w; ask for the ClusterRole headroom:planner, or add --local to use what you may read", err)
	case err == nil:
		review.Spec.Prices = nil // As in an answer that is computed here.
	}
	return review, err
}

func (a serverAnswers) selectNodes(ctx context.Context, selector labels.Selector) (sets.Set[string], error) {
	nodes, err := a.metadata.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	names := sets.New[string]()
	for _, node := range nodes.Items {
		names.Insert(node.Name)
	}
	return names, nil
}

func (a serverAnswers) findPod(ctx context.Context, namespace, name string) (podPlace, error) {
	pod, err := a.kube.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return podPlace{}, err
	}
	return podPlace{pod.Spec.NodeName, pod.Status.Phase}, nil
}

func (a serverAnswers) annotated(ctx context.Context, namespace string) (found []annotatedWorkload, _ error) {
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		list, err := a.metadata.Resource(appsv1.SchemeGroupVersion.WithResource(strings.ToLower(kind)+"s")).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			if reading := a.prefix.Read(item.Annotations); reading != nil {
				found = append(found, annotatedWorkload{item.Namespace, v1alpha1.TargetRef{Kind: kind, Name: item.Name}, reading})
			}
		}
	}
	return found, nil
}

func (serverAnswers) unread() model.Unread { return nil }
