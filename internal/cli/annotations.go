package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// finding is an annotation that has no effect.
type finding struct {
	Namespace string `json:"namespace"`
	Workload  string `json:"workload"`
	Key       string `json:"key"`
	Problem   string `json:"problem"`
	Message   string `json:"message"`
}

func (s *session) annotationsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "annotations", Short: "List stale, unknown and broken annotations, in every namespace unless one is given", Args: cobra.NoArgs,
		RunE: s.reading(func(command *cobra.Command, _ []string) error {
			findings, err := s.findAnnotations(command.Context())
			if err != nil {
				return err
			}
			return emit(s, findings, func() {
				if len(findings) == 0 {
					s.say("No annotation under %s has a problem.", s.inputs.Settings.AnnotationPrefix)
					return
				}
				rows := [][]string{{"NAMESPACE", "WORKLOAD", "PROBLEM", "DETAIL"}}
				for _, f := range findings {
					rows = append(rows, []string{f.Namespace, f.Workload, f.Problem, f.Message})
				}
				s.table(rows)
			})
		}),
	}
	command.Flags().BoolP("all-namespaces", "A", true, "Accepted for habit's sake: it is the default.")
	return command
}

func (s *session) findAnnotations(ctx context.Context) ([]finding, error) {
	namespace := *s.flags.Namespace
	intents, err := listOf[v1alpha1.ScaleIntentList](ctx, s.answers, intentsResource, namespace, onlyDeclared)
	if err != nil {
		return nil, err
	}
	overruled := map[[2]string]bool{}
	for _, intent := range intents.Items {
		overruled[[2]string{intent.Namespace, intent.Status.TargetRef.String()}] = intent.Status.Source == v1alpha1.IntentSourceDeclared &&
			meta.IsStatusConditionFalse(intent.Status.Conditions, v1alpha1.ConditionAnnotationsValid)
	}
	workloads, err := s.answers.annotated(ctx, namespace)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(workloads, func(a, b annotatedWorkload) int {
		return cmp.Or(cmp.Compare(a.ref.Kind, b.ref.Kind), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.ref.Name, b.ref.Name))
	})
	findings := []finding{}
	for _, w := range workloads {
		for _, problem := range problemsOf(w.reading, overruled[[2]string{w.namespace, w.ref.String()}], s.now) {
			findings = append(findings, finding{w.namespace, w.ref.String(), problem.Key, strings.TrimSuffix(string(problem.Reason), "Annotation"), problem.Message})
		}
	}
	return findings, nil
}

func problemsOf(reading *annotation.Reading, overruled bool, now time.Time) []annotation.Problem {
	switch {
	case reading.Spec == nil:
		return reading.Problems
	case reading.Spec.ExpiresAt != nil && !now.Before(reading.Spec.ExpiresAt.Time):
		return append(reading.Problems, annotation.Problem{Key: reading.Key, Reason: "Stale",
			Message: fmt.Sprintf("%s expired at %s; remove it", reading.Key, reading.Spec.ExpiresAt.Format(time.RFC3339))})
	case overruled:
		return append(reading.Problems, reading.Overruled())
	default:
		return reading.Problems
	}
}
