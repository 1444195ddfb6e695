package cli

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/staticpodset"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/records"
)

const staticPodSetsResource = "staticpodsets"

var errNotInSnapshots = errors.New("a snapshot holds no StaticPodSets, since their templates have commands and environments")

// answersFor returns where a resource is read. StaticPodSets are no input of any answer, so a local model lacks them until they are asked for.
func (s *session) answersFor(ctx context.Context, resource string) (answerer, error) {
	if _, served := s.answers.(serverAnswers); served || resource != staticPodSetsResource {
		return s.answers, nil
	}
	if len(s.snapshots) > 0 {
		return nil, errNotInSnapshots
	}
	stored, err := s.kube.CoreV1().ConfigMaps(s.inputs.Namespace).List(ctx, metav1.ListOptions{LabelSelector: records.Label + "=" + staticpodset.Kind.Singular})
	if err != nil {
		return nil, fmt.Errorf("without the server, StaticPodSets are read from its ConfigMaps: %w", err)
	}
	cluster := model.NewCluster(s.inputs.Settings)
	records.Load(cluster, stored.Items)
	return newLocalAnswers(cluster, s.now), nil
}

// exportsWithoutStaticPodSets reports whether an export goes on after this error in reading them. It warns if some may be missing.
func (s *session) exportsWithoutStaticPodSets(err error) bool {
	if apierrors.IsForbidden(err) {
		s.note("Warning: StaticPodSets, if there are any, are left out: only administrators may read them")
		return true
	}
	return apierrors.IsNotFound(err) || errors.Is(err, errNotInSnapshots)
}
