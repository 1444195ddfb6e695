package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

func (s *session) undoCommand() *cobra.Command {
	var revision int64
	command := s.intentCommand(s.connected, "undo NAME", "Go back to the bounds before the last change, or to those that a revision left",
		"  kubectl headroom undo web\n  kubectl headroom undo web --to-revision 3",
		func(ctx context.Context, name string) error {
			var restored v1alpha1.Bounds
			intent, err := s.editIntent(ctx, name, nil, func(intent *v1alpha1.ScaleIntent) (err error) {
				restored, err = undo(intent, revision, s.now)
				return err
			})
			if err != nil {
				return err
			}
			return emit(s, intent, func() {
				if intent.Spec.MinReplicas == nil {
					s.say("scaleintent.headroom.dev/%s: back to the baseline, %s", name, restored)
				} else {
					s.say("%s", describeSpec(intent))
				}
			})
		})
	command.Flags().Int64Var(&revision, "to-revision", 0, `A revision from "kubectl headroom history". The default is the one before the last.`)
	return command
}

// undo changes an intent's spec so that it leads to earlier bounds, and returns those.
func undo(intent *v1alpha1.ScaleIntent, revision int64, now time.Time) (bounds v1alpha1.Bounds, _ error) {
	status, spec := intent.Status, &intent.Spec
	i := slices.IndexFunc(status.History, func(r v1alpha1.Revision) bool { return r.Revision == revision })
	switch {
	case len(status.History) == 0:
		return bounds, fmt.Errorf("%s has no history, so there is nothing to undo; check the name and --namespace", intent.Name)
	case revision != 0 && i < 0:
		return bounds, fmt.Errorf("there is no revision %d: the history holds %d to %d",
			revision, status.History[0].Revision, status.History[len(status.History)-1].Revision)
	case status.ActiveSchedule != "":
		return bounds, fmt.Errorf("the schedule %s sets the bounds now; edit it, or wait until it ends", status.ActiveSchedule)
	case revision != 0:
		bounds = status.History[i].After
	default:
		before := cmp.Or(status.History[len(status.History)-1].Before, status.Baseline)
		if before == nil {
			return bounds, errors.New("the last change created the HorizontalPodAutoscaler; delete that to undo it")
		}
		bounds = *before
	}
	forgetExpired(spec, now)
	spec.MinReplicas, spec.MaxReplicas = &bounds.MinReplicas, &bounds.MaxReplicas
	// To reach the baseline, ask for nothing, so that the autoscaler is its owner's again. An annotation would step in, though.
	annotated := slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool { return c.Type == v1alpha1.ConditionAnnotationsValid })
	if status.Baseline != nil && *status.Baseline == bounds && !annotated {
		spec.MinReplicas, spec.MaxReplicas = nil, nil
		if len(spec.Schedules) == 0 {
			spec.ExpiresAt = nil
		}
	}
	return bounds, nil
}
