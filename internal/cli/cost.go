package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom-dev/headroom/internal/cli/brief"
	"github.com/headroom-dev/headroom/internal/cli/page"
	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (s *session) costCommand() *cobra.Command {
	var by string
	command := &cobra.Command{
		Use: "cost", Aliases: []string{"costs", "waste"}, Short: "Show what pools, nodes, zones or namespaces cost, and what is wasted",
		Long: "Show what pools, nodes, zones or namespaces cost, what is idle, what removable nodes would save, and what holds the others.\n\n" +
			"It goes by requests. Prices come from --prices, from Headroom's ConfigMap or from a pool's spec.template.price.\n" +
			"Without any, it still shows size, use and the idle share.",
		Example: "  kubectl headroom cost --prices prices.csv\n  kubectl headroom cost --by namespace",
		Args: func(_ *cobra.Command, args []string) error {
			if by = strings.ToLower(by); by == "ns" {
				by = "namespace"
			}
			by = strings.TrimSuffix(by, "s")
			if len(args) > 0 || !slices.Contains(brief.Groupings, by) {
				return errors.New("choose the table with --by pool, --by node, --by zone or --by namespace")
			}
			return nil
		},
		RunE: s.reading(func(command *cobra.Command, _ []string) error {
			money, _, err := s.costs(command.Context(), false)
			if err != nil {
				return err
			}
			if s.output.structured() {
				return emit(s, money, nil)
			}
			_, err = io.WriteString(s.Out, page.Text(money.Answer(by)))
			return err
		}),
	}
	command.Flags().StringVar(&by, "by", "pool", "What each row is for: "+strings.Join(brief.Groupings, ", ")+". JSON and YAML hold them all.")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("by", cobra.FixedCompletions(brief.Groupings, cobra.ShellCompDirectiveNoFileComp)))
	return command
}

// costs also returns the rest of their review, which is about the pending pods.
func (s *session) costs(ctx context.Context, remedies bool) (brief.Money, v1alpha1.CapacityReviewStatus, error) {
	if namespace := *s.flags.Namespace; namespace != "" {
		s.note("Warning: --namespace has no effect, since the answer is for the whole cluster.")
	}
	review, err := s.answers.capacity(ctx, v1alpha1.CapacityReviewSpec{Costs: true, Prices: s.prices, SkipRemedies: !remedies})
	if err != nil {
		return brief.Money{}, v1alpha1.CapacityReviewStatus{}, err
	}
	status := review.Status
	money := brief.Money{Currency: price.Currency(status.Currency), Costs: status.Costs}
	if status.Costs == nil {
		return money, status, errors.New("the server gave no costs; upgrade it, or add --local")
	}
	status.Costs = nil
	return money, status, nil
}
