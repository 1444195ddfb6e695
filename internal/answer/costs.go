package answer

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/internal/sim/cost"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Costs says what the nodes cost, and what is wasted. rows, if there are any, take the place of the cluster's
// own prices. It plans afresh, so that all its figures are from one moment. Its error is an API status, unless it is ErrBug.
func Costs(ctx context.Context, s *Snapshot, rows []v1alpha1.InstancePrice) (costs *v1alpha1.Costs, _ error) {
	if unread := s.Unread.Among("", pool.Kind.Needs...); len(unread) > 0 {
		return nil, apierrors.NewServiceUnavailable((&UnreadError{"costs", unread}).Error())
	}
	plan, err := new(Planner).Plan(ctx, s)
	if ctx.Err() != nil {
		return nil, ReviewTimeout()
	} else if err != nil {
		return nil, err
	}
	prices, gap := price.NewTable(rows), ""
	if len(rows) == 0 {
		prices, gap = s.PriceTable(), s.PriceGap(s.Unread)
	}
	if err := Guard(func() { costs = cost.Of(s, plan, prices) }); err != nil {
		return nil, err
	}
	costs.NotChecked = slices.DeleteFunc([]string{gap,
		lacking(s, "pools' own prices", model.InputDeclarations), lacking(s, "use and waste", model.InputPods)}, func(text string) bool { return text == "" })
	return costs, nil
}

// lacking says that some figures are missing for want of an input, or returns "".
func lacking(s *Snapshot, figures string, input model.Input) string {
	if unread := s.Unread.Among("", input); len(unread) > 0 {
		return figures + " are not known: could not read " + strings.Join(unread, "; ")
	}
	return ""
}
