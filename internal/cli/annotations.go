package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/clock"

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
	var prefix string
	command := &cobra.Command{
		Use: "annotations", Short: "List stale, unknown and broken annotations, in every namespace unless one is given", Args: cobra.NoArgs,
		RunE: s.connected(func(command *cobra.Command, _ []string) error {
			findings, err := s.findAnnotations(command.Context(), annotation.Prefix(strings.TrimSuffix(prefix, "/")))
			if err != nil {
				return err
			}
			return emit(s, findings, func() {
				if len(findings) == 0 {
					s.say("No annotation under %s has a problem.", prefix)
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
	command.Flags().StringVar(&prefix, "annotation-prefix", string(annotation.DefaultPrefix), "The prefix that the server was started with.")
	command.Flags().BoolP("all-namespaces", "A", true, "Accepted for habit's sake: it is the default.")
	return command
}

func (s *session) findAnnotations(ctx context.Context, prefix annotation.Prefix) ([]finding, error) {
	namespace := *s.flags.Namespace
	intents, err := s.api.ScaleIntents(namespace).List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.LabelDeclared})
	if err != nil {
		return nil, err
	}
	overruled := map[[2]string]bool{}
	for _, intent := range intents.Items {
		overruled[[2]string{intent.Namespace, intent.Status.TargetRef.String()}] = intent.Status.Source == v1alpha1.IntentSourceDeclared &&
			meta.IsStatusConditionFalse(intent.Status.Conditions, v1alpha1.ConditionAnnotationsValid)
	}
	client, err := metadata.NewForConfig(s.config)
	if err != nil {
		return nil, err
	}
	findings := []finding{}
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		list, err := client.Resource(appsv1.SchemeGroupVersion.WithResource(strings.ToLower(kind)+"s")).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			workload := kind + "/" + item.Name
			for _, problem := range problemsOf(prefix.Read(item.Annotations), overruled[[2]string{item.Namespace, workload}], clock.RealClock{}.Now()) {
				findings = append(findings, finding{item.Namespace, workload, problem.Key, strings.TrimSuffix(string(problem.Reason), "Annotation"), problem.Message})
			}
		}
	}
	return findings, nil
}

func problemsOf(reading *annotation.Reading, overruled bool, now time.Time) []annotation.Problem {
	switch {
	case reading == nil:
		return nil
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
