package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// gate holds the exit codes of "fit". 1 is for errors.
var gate = map[v1alpha1.Verdict]exitCode{v1alpha1.VerdictDoesNotFit: 2, v1alpha1.VerdictUnknown: 3}

func (s *session) fitCommand() *cobra.Command {
	var files []string
	var allAtMax bool
	var prefix string
	command := &cobra.Command{
		Use: "fit", Short: "Check that workloads fit all at once, at their max", Args: cobra.NoArgs,
		Long: "Check that workloads fit all at once, at their max.\n\n" +
			"The exit code is 0 if they fit, now or once pools have grown, 2 if they do not, 3 if that is unknown, and 1 for an error.",
		Example: "  helm template ./chart | kubectl headroom fit -f -\n  kubectl headroom fit --all-at-max",
		RunE: s.connected(func(command *cobra.Command, _ []string) (err error) {
			var c *chart
			if allAtMax {
				c, err = s.everyIntent(command.Context())
			} else if c, err = s.readChart(files, annotation.Prefix(prefix)); err == nil && len(c.workloads)+len(c.notChecked) == 0 {
				err = errors.New("the manifests hold no workload; check that the chart was rendered")
			}
			if err != nil {
				return err
			}
			review := &v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{Workloads: c.workloads}, Status: v1alpha1.FitReviewStatus{Verdict: v1alpha1.VerdictFits}}
			if len(c.workloads) > 0 {
				if review, err = s.api.FitReviews(c.workloads[0].Namespace).Create(command.Context(), review, metav1.CreateOptions{}); err != nil {
					return err
				}
			}
			if len(c.notChecked) > 0 && review.Status.Verdict != v1alpha1.VerdictDoesNotFit {
				review.Status.Verdict = v1alpha1.VerdictUnknown
			}
			if err := emit(s, review, func() { s.printReview(review, c.notChecked) }); err != nil || gate[review.Status.Verdict] == 0 {
				return err
			}
			return gate[review.Status.Verdict]
		}),
	}
	command.Flags().StringSliceVarP(&files, "filename", "f", nil, "A file or directory of manifests, or - for standard input. Live workloads of the same name are replaced.")
	command.Flags().BoolVar(&allAtMax, "all-at-max", false, "Check every ScaleIntent, in every namespace unless one is given.")
	command.Flags().StringVar(&prefix, "annotation-prefix", string(annotation.DefaultPrefix), "The prefix that the server was started with.")
	command.Flags().BoolP("all-namespaces", "A", true, "Accepted for habit's sake: it is the default with --all-at-max.")
	command.MarkFlagsOneRequired("filename", "all-at-max")
	command.MarkFlagsMutuallyExclusive("filename", "all-at-max")
	return command
}

// everyIntent leaves the replicas to the server, which takes each intent's largest max.
func (s *session) everyIntent(ctx context.Context) (*chart, error) {
	intents, err := s.api.ScaleIntents(*s.flags.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	c := &chart{}
	for _, intent := range intents.Items {
		if target := intent.Status.TargetRef; intent.Status.Fit == nil && intent.Status.HPA == "" || target.Kind == strings.ToLower(target.Kind) {
			c.notChecked = append(c.notChecked, intent.Namespace+"/"+intent.Name)
		} else {
			c.workloads = append(c.workloads, v1alpha1.ReviewWorkload{Namespace: intent.Namespace, TargetRef: &target})
		}
	}
	return c, nil
}

func (s *session) printReview(review *v1alpha1.FitReview, notChecked []string) {
	rows := [][]string{{"NAMESPACE", "WORKLOAD", "VERDICT", "DETAIL"}}
	for _, w := range review.Status.Workloads {
		rows = append(rows, []string{w.Namespace, w.Name, string(w.Verdict), w.Message})
	}
	s.table(rows)
	if len(notChecked) > 0 {
		s.say("Not checked: %s", strings.Join(notChecked, ", "))
	}
	s.say("Verdict: %s", review.Status.Verdict)
}
