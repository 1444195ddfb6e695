package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/cli/brief"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var reportFormats = []string{"text", "markdown", "html", "json", "yaml"}

func (s *session) reportCommand() *cobra.Command {
	var format, title string
	command := &cobra.Command{
		Use: "report", Short: "Write one page on size, cost, the peak, a lost zone, waste and what to change",
		Long: "Write one page for a manager or a weekly review: size, use and cost, the peak, the worst zone to lose,\n" +
			"waste, pending pods, what is unknown, and what to change. It is no gate: it exits with 0 whatever the verdicts.",
		Example: "  kubectl headroom report --prices prices.csv -o html > report.html\n  kubectl headroom report -o markdown --title 'Production, week 47'",
		Args: func(_ *cobra.Command, args []string) error {
			if format = strings.ToLower(format); format == "md" {
				format = "markdown"
			}
			switch {
			case len(args) > 0:
				return errors.New("report takes no file; redirect it, as in: kubectl headroom report -o html > report.html")
			case !slices.Contains(reportFormats, format):
				return errors.New("--output: use text, markdown, html, json or yaml")
			default:
				return nil
			}
		},
		RunE: s.reading(func(command *cobra.Command, _ []string) error {
			r, err := s.gatherReport(command.Context())
			if err != nil {
				return err
			}
			r.Title = cmp.Or(title, defaultTitle)
			return s.writeReport(r, format)
		}),
	}
	command.Flags().StringVarP(&format, "output", "o", "text", "The format: "+strings.Join(reportFormats, ", ")+". HTML is one file that loads nothing.")
	command.Flags().StringVar(&title, "title", defaultTitle, "The page's heading, such as the cluster's name.")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(reportFormats, cobra.ShellCompDirectiveNoFileComp)))
	return command
}

const defaultTitle = "Cluster capacity report"

func (s *session) gatherReport(ctx context.Context) (r brief.Report, err error) {
	if r.Costs, r.Pending.Review, err = s.costs(ctx, true); err != nil {
		return r, err
	}
	pools, err := listOf[v1alpha1.NodePoolList](ctx, s.answers, poolsResource, "", labels.Everything())
	if err != nil {
		return r, err
	}
	refused, undecided := s.unplaceableIn(ctx, pools.Items)
	r.Pending.Pods, r.Pending.Unplaceable, r.Pending.Undecided, r.Pending.Examples = r.Costs.PendingPods, refused.Pods, undecided, refused.Examples
	if r.Unread = s.answers.unread().Except(); r.Unread == nil {
		r.Unread = s.warnUnreadByServer(pools.Items, nil)
	}
	r.Time = metav1.NewTime(s.now)
	r.Peak = s.askForReport(ctx, v1alpha1.CapacityReviewSpec{Scale: &v1alpha1.ReviewScale{ToMax: true}})
	if slices.ContainsFunc(r.Costs.Zones, func(zone v1alpha1.NodeCosts) bool { return zone.Name != "" }) {
		r.ZoneLoss = new(s.askForReport(ctx, v1alpha1.CapacityReviewSpec{Lose: []v1alpha1.NodeSet{{Zone: v1alpha1.Each}}}))
	}
	return r, nil
}

// askForReport makes an answer of a failure, such as a timeout, so that it costs only its own part of the page.
func (s *session) askForReport(ctx context.Context, spec v1alpha1.CapacityReviewSpec) v1alpha1.CapacityReviewStatus {
	spec.Prices = s.prices
	review, err := s.answers.capacity(ctx, spec)
	if err != nil {
		s.note("Warning: a part of the report is Unknown: %v", err)
		return v1alpha1.CapacityReviewStatus{Verdict: v1alpha1.VerdictUnknown, Message: "the question could not be answered: " + err.Error()}
	}
	return review.Status
}

func (s *session) writeReport(r brief.Report, format string) (err error) {
	switch format {
	case "text":
		_, err = io.WriteString(s.Out, r.Page(changeOf).Text())
	case "markdown":
		_, err = io.WriteString(s.Out, r.Page(changeOf).Markdown(markdownWithFigures))
	case "html":
		err = r.Page(changeOf).HTML(s.Out)
	default:
		s.output = outputFormat(format)
		err = emit(s, r, nil)
	}
	return err
}

// figureWord is a number, a time or an amount, such as ($10.49/h), or the dash that stands for none.
var figureWord = regexp.MustCompile(`^(-|\(?\+?\p{Sc}?\d[\d,]*([.:]\d+)?(\+|%|/h|[KMGT]i)?\)?[.,;:]?)$`)

// markdownWithFigures is markdownText, but does not set figures as code. Two bare dollar signs would start a formula.
func markdownWithFigures(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if figureWord.MatchString(word) {
			words[i] = strings.ReplaceAll(word, "$", `\$`)
		} else {
			words[i] = markdownText(word)
		}
	}
	return strings.Join(words, " ")
}
