package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (s *session) historyCommand() *cobra.Command {
	return s.intentCommand(s.reading, "history NAME", "Show who changed a workload's bounds, and when", "  kubectl headroom history web",
		func(ctx context.Context, name string) error {
			if err := requireRead(s.answers.unread(), "revisions", s.namespace, model.InputDeclarations); err != nil {
				return err
			}
			intent, err := getOf[v1alpha1.ScaleIntent](ctx, s.answers, intentsResource, s.namespace, name)
			if err != nil {
				return err
			}
			return emit(s, append([]v1alpha1.Revision{}, intent.Status.History...), func() {
				if len(intent.Status.History) == 0 {
					s.say("Headroom has not changed the bounds of %s.", intent.Status.TargetRef)
					return
				}
				rows := [][]string{{"REVISION", "TIME", "BY", "REASON", "BEFORE", "AFTER"}}
				for _, r := range intent.Status.History {
					before := table.None
					if r.Before != nil {
						before = r.Before.String()
					}
					rows = append(rows, []string{fmt.Sprint(r.Revision), r.Time.Format(time.RFC3339), cmp.Or(r.User, r.Manager, table.Unknown), r.Reason, before, r.After.String()})
				}
				s.table(rows)
			})
		})
}
