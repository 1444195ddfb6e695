package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The resources that commands read.
const (
	poolsResource       = "nodepools"
	allocationsResource = "ipamallocations"
	rangesResource      = "ipamranges"
	intentsResource     = "scaleintents"
	poolSetsResource    = "poolsets"
)

var onlyDeclared = labels.SelectorFromSet(labels.Set{v1alpha1.LabelDeclared: "true"})

// answerer is where a command that only reads gets its answers: the server, or a model filled here.
// An empty namespace stands for all of them, or for none.
type answerer interface {
	list(ctx context.Context, resource, namespace string, selector labels.Selector) (runtime.Object, error)
	get(ctx context.Context, resource, namespace, name string) (runtime.Object, error)
	poolNodes(ctx context.Context, pool string) (*v1alpha1.NodePoolNodes, error)
	review(ctx context.Context, workloads []v1alpha1.ReviewWorkload) (*v1alpha1.FitReview, error)
	capacity(ctx context.Context, spec v1alpha1.CapacityReviewSpec) (*v1alpha1.CapacityReview, error)
	selectNodes(ctx context.Context, selector labels.Selector) (sets.Set[string], error)
	findPod(ctx context.Context, namespace, name string) (podPlace, error)
	// annotated returns the workloads that have an annotation under Headroom's prefix.
	annotated(ctx context.Context, namespace string) ([]annotatedWorkload, error)
	// unread returns the inputs that could not be read here. The server tells of its own in conditions.
	unread() model.Unread
}

// podPlace says where a pod is. Its node is empty if it is waiting for one, and its phase if that is not known.
type podPlace struct {
	node  string
	phase corev1.PodPhase
}

type annotatedWorkload struct {
	namespace string
	ref       v1alpha1.TargetRef
	reading   *annotation.Reading
}

// listOf returns an empty list along with an error.
func listOf[L any](ctx context.Context, from answerer, resource, namespace string, selector labels.Selector) (*L, error) {
	list, err := from.list(ctx, resource, namespace, selector)
	if err != nil {
		return new(L), err
	}
	return typed[L](list)
}

func getOf[T any](ctx context.Context, from answerer, resource, namespace, name string) (*T, error) {
	object, err := from.get(ctx, resource, namespace, name)
	if err != nil {
		return nil, err
	}
	return typed[T](object)
}

func typed[T any](object runtime.Object) (*T, error) {
	result, ok := any(object).(*T)
	if !ok {
		return new(T), fmt.Errorf("got a %T in place of a %T", object, result)
	}
	return result, nil
}

// reading makes the RunE of a command that only reads.
func (s *session) reading(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) (err error) {
		if s.answers, err = s.chooseAnswerer(command); err != nil {
			return err
		}
		return run(command, args)
	}
}

// chooseAnswerer takes the server, if there is one and the flags do not ask for another source.
func (s *session) chooseAnswerer(command *cobra.Command) (answerer, error) {
	ctx := command.Context()
	if err := s.checkSourceFlags(); err != nil {
		return nil, err
	}
	if len(s.snapshots) > 0 {
		return s.answerFromSnapshot(ctx)
	}
	if err := s.connect(); err != nil {
		return nil, err
	}
	if s.local {
		return s.answerFromCluster(ctx)
	}
	err := s.api.RESTClient().Get().AbsPath("/apis", v1alpha1.SchemeGroupVersion.String()).Do(ctx).Error()
	switch {
	case apierrors.IsNotFound(err):
		s.note("Headroom is not installed in this cluster, so the answer is computed locally.")
	case apierrors.IsServiceUnavailable(err):
		s.note(`Headroom is installed but does not answer, so the answer is computed locally; see "kubectl headroom doctor".`)
	default:
		return s.answerFromServer()
	}
	return s.answerFromCluster(ctx)
}
