package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/source/chart"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// fitOptions are the flags of "fit".
type fitOptions struct {
	source   chart.Source
	allAtMax bool
	criteria criteria
	format   string
}

const markdownOutput = "markdown"

func (s *session) fitCommand() *cobra.Command {
	var o fitOptions
	command := &cobra.Command{
		Use: "fit", Short: "Check that workloads fit all at once, at their max", Args: cobra.NoArgs,
		Long: "Check that workloads fit all at once, at their max.\n\n" +
			"The exit code is 0 if they fit, now or once pools have grown, 2 if they do not, 3 if that is unknown, and 1 for an error,\n" +
			"such as a manifest that the API server would refuse.",
		Example: "  helm template ./chart | kubectl headroom fit -f -\n" +
			"  kubectl headroom fit -k overlays/prod --require=Fits --allow-unknown=admission -o markdown\n  kubectl headroom fit --all-at-max",
		PreRunE: func(*cobra.Command, []string) error { return s.checkFitFlags(&o) },
		RunE:    s.reading(func(command *cobra.Command, _ []string) error { return s.fit(command.Context(), &o) }),
	}
	flags := command.Flags()
	flags.StringSliceVarP(&o.source.Paths, "filename", "f", nil, "A file or directory of manifests, or - for standard input. Live workloads of the same name are replaced.")
	flags.BoolVarP(&o.source.Recursive, "recursive", "R", true, "Read the directories in a directory too. Turn it off with --recursive=false.")
	flags.StringVarP(&o.source.Kustomization, "kustomize", "k", "", "A directory with a kustomization to build.")
	flags.BoolVar(&o.source.Validate, "validate", true, "Refuse what the API server would refuse. Turn it off with --validate=false, for a cluster that is newer than this plugin.")
	flags.BoolVar(&o.allAtMax, "all-at-max", false, "Check every ScaleIntent, in every namespace unless one is given.")
	flags.StringSliceVar(&o.criteria.required, "require", nil,
		"What it takes to pass, beside fitting at all: Fits, for room on today's nodes, or Rollout, for no rollout that would hang, or both.")
	flags.StringSliceVar(&o.criteria.allowed, "allow-unknown", nil, "What may be unknown and still pass: all, some words of what was not checked, or any of "+strings.Join(doubtNames(), ", ")+".")
	flags.StringVarP(&o.format, "output", "o", "", "Print json, yaml, or markdown for a pull request, in place of text.")
	flags.BoolP("all-namespaces", "A", true, "Accepted for habit's sake: it is the default with --all-at-max.")
	command.MarkFlagsOneRequired("filename", "kustomize", "all-at-max")
	command.MarkFlagsMutuallyExclusive("filename", "kustomize", "all-at-max")
	for name, values := range map[string][]string{"output": {"json", "yaml", markdownOutput}, "require": requirements, "allow-unknown": doubtNames()} {
		cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
	}
	return command
}

func (s *session) checkFitFlags(o *fitOptions) error {
	if slices.Contains(o.source.Paths, "-") && slices.Contains(s.snapshots, "-") {
		return errors.New("--filename and --snapshot cannot both be standard input; put one in a file")
	}
	o.format = strings.ToLower(o.format)
	if o.format != "" && o.format != markdownOutput && s.output.Set(o.format) != nil {
		return errors.New("--output must be json, yaml or markdown")
	}
	return o.criteria.checkRequired()
}

func (s *session) fit(ctx context.Context, o *fitOptions) (err error) {
	var c *chart.Chart
	if o.allAtMax {
		c, err = s.everyIntent(ctx)
	} else {
		o.source.Stdin, o.source.Namespace, o.source.Prefix = s.In, s.namespace, s.inputs.Settings.AnnotationPrefix
		c, err = o.source.Read()
	}
	if refusal, refused := errors.AsType[*chart.RefusalError](err); refused && o.format == markdownOutput {
		s.printRefusalMarkdown(refusal)
	}
	if err != nil {
		return err
	}
	for _, warning := range c.Warnings {
		s.note("Warning: %s", warning)
	}
	review, err := s.reviewChart(ctx, c)
	if err != nil {
		return err
	}
	result, err := o.criteria.judge(review.Status.Workloads)
	if err != nil {
		return err
	}
	r := report{review.Status, c, result}
	switch {
	case o.format == markdownOutput:
		s.printMarkdown(r)
	case s.output.structured():
		for _, line := range r.footnotes(len(r.Workloads)) {
			s.note("%s", line)
		}
		err = emit(s, review, nil)
	default:
		s.printReport(r)
	}
	if err != nil || result.code == 0 {
		return err
	}
	return result.code
}

// reviewChart answers for a chart's workloads, and adds what could not be put in the review.
func (s *session) reviewChart(ctx context.Context, c *chart.Chart) (review *v1alpha1.FitReview, err error) {
	review = &v1alpha1.FitReview{Spec: c.Spec, Status: v1alpha1.FitReviewStatus{Verdict: v1alpha1.VerdictFits}}
	if len(c.Spec.Workloads) > 0 {
		review.Namespace = c.Spec.Workloads[0].Namespace
		if review, err = s.sendReview(ctx, review); err != nil {
			return nil, err
		}
	}
	for i, remark := range c.Remarks {
		if remark != "" {
			review.Status.Workloads[i].Message += "; " + remark
		}
	}
	for _, w := range c.Unjudged {
		review.Status.Workloads, review.Status.Verdict = append(review.Status.Workloads, w), fit.Worse(review.Status.Verdict, w.Verdict)
	}
	return review, nil
}

// sendReview is strict with the server, since an older one would drop the fields that it does not know, and answer another question.
func (s *session) sendReview(ctx context.Context, review *v1alpha1.FitReview) (*v1alpha1.FitReview, error) {
	if here, ok := s.answers.(localAnswers); ok {
		return here.local.Review(ctx, review)
	}
	review.Spec.Prices = s.prices
	answered, err := s.api.FitReviews(review.Namespace).Create(ctx, review, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if !apierrors.IsBadRequest(err) || !strings.Contains(err.Error(), "unknown field") {
		return answered, err
	}
	s.note("The Headroom in this cluster is older than this plugin, so the answer is computed locally.")
	if s.answers, err = s.answerFromCluster(ctx); err != nil {
		return nil, err
	}
	return s.sendReview(ctx, review)
}

// everyIntent leaves the replicas out, so that the review takes each intent's largest max.
func (s *session) everyIntent(ctx context.Context) (*chart.Chart, error) {
	namespace := *s.flags.Namespace
	intents, err := listOf[v1alpha1.ScaleIntentList](ctx, s.answers, intentsResource, namespace, labels.Everything())
	if err != nil && !isUnread(err) {
		return nil, err
	}
	c := &chart.Chart{}
	unknown := func(namespace, name, message string, notChecked ...string) {
		c.Unjudged = append(c.Unjudged, v1alpha1.WorkloadFit{Namespace: namespace, Name: name, Message: message,
			Fit: v1alpha1.Fit{Verdict: v1alpha1.VerdictUnknown, NotChecked: notChecked}})
	}
	if unread := s.answers.unread().Among(namespace, intentInputs...); len(unread) > 0 {
		unknown(cmp.Or(namespace, "*"), "*", "there may be more intents: could not read "+strings.Join(unread, "; "), unread...)
	}
	for _, intent := range intents.Items {
		if target := intent.Status.TargetRef; intent.Status.Fit == nil && intent.Status.HPA == "" || target.Kind == strings.ToLower(target.Kind) {
			unknown(intent.Namespace, intent.Name, `it has no single max, or its workload is not known; see "kubectl headroom why intent"`, "the workload's pods")
		} else {
			c.Spec.Workloads = append(c.Spec.Workloads, v1alpha1.ReviewWorkload{Namespace: intent.Namespace, TargetRef: &target})
		}
	}
	return c, nil
}
