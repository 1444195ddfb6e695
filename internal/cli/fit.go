package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// gate holds the exit codes of "fit". 1 is for errors.
var gate = map[v1alpha1.Verdict]exitCode{v1alpha1.VerdictDoesNotFit: 2, v1alpha1.VerdictUnknown: 3}

func (s *session) fitCommand() *cobra.Command {
	var files []string
	var allAtMax bool
	command := &cobra.Command{
		Use: "fit", Short: "Check that workloads fit all at once, at their max", Args: cobra.NoArgs,
		Long: "Check that workloads fit all at once, at their max.\n\n" +
			"The exit code is 0 if they fit, now or once pools have grown, 2 if they do not, 3 if that is unknown, and 1 for an error.",
		Example: "  helm template ./chart | kubectl headroom fit -f -\n  kubectl headroom fit --all-at-max",
		PreRunE: func(*cobra.Command, []string) error {
			if slices.Contains(files, "-") && slices.Contains(s.snapshots, "-") {
				return errors.New("--filename and --snapshot cannot both be standard input; put one in a file")
			}
			return nil
		},
		RunE: s.reading(func(command *cobra.Command, _ []string) (err error) {
			var c *chart
			if allAtMax {
				c, err = s.everyIntent(command.Context())
			} else {
				c, err = readChart(files, s.In, s.namespace, s.inputs.Settings.AnnotationPrefix)
			}
			if err != nil {
				return err
			}
			return s.fit(command.Context(), c)
		}),
	}
	command.Flags().StringSliceVarP(&files, "filename", "f", nil, "A file or directory of manifests, or - for standard input. Live workloads of the same name are replaced.")
	command.Flags().BoolVar(&allAtMax, "all-at-max", false, "Check every ScaleIntent, in every namespace unless one is given.")
	command.Flags().BoolP("all-namespaces", "A", true, "Accepted for habit's sake: it is the default with --all-at-max.")
	command.MarkFlagsOneRequired("filename", "all-at-max")
	command.MarkFlagsMutuallyExclusive("filename", "all-at-max")
	return command
}

func (s *session) fit(ctx context.Context, c *chart) (err error) {
	review := &v1alpha1.FitReview{Status: v1alpha1.FitReviewStatus{Verdict: v1alpha1.VerdictFits}}
	if len(c.workloads) > 0 {
		if review, err = s.answers.review(ctx, c.workloads); err != nil {
			return err
		}
	}
	if len(c.notChecked) > 0 && review.Status.Verdict != v1alpha1.VerdictDoesNotFit {
		review.Status.Verdict = v1alpha1.VerdictUnknown
	}
	if len(c.notChecked) > 0 && s.output.structured() {
		s.note("Not checked: %s", strings.Join(c.notChecked, ", "))
	}
	if err := emit(s, review, func() { s.printReview(review, c.notChecked) }); err != nil || gate[review.Status.Verdict] == 0 {
		return err
	}
	return gate[review.Status.Verdict]
}

// everyIntent leaves the replicas out, so that the review takes each intent's largest max.
func (s *session) everyIntent(ctx context.Context) (*chart, error) {
	namespace := *s.flags.Namespace
	intents, err := listOf[v1alpha1.ScaleIntentList](ctx, s.answers, intentsResource, namespace, labels.Everything())
	if err != nil && !isUnread(err) {
		return nil, err
	}
	// An input that was not read may hold intents that are not in the list.
	c := &chart{notChecked: s.answers.unread().Among(namespace, intentInputs...)}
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
