package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (s *session) undoCommand() *cobra.Command {
	var (
		revision           int64
		event              string
		end, allNamespaces bool
	)
	command := &cobra.Command{
		Use: "undo (NAME | --event NAME)", Short: "End a raise or an event, or go back to earlier bounds",
		Long: "With --end, give a workload its own bounds back, however often its raise was amended. With --event, end an event or call it off.\n" +
			"Otherwise go back to the bounds before the last change, or to those that a revision left. An undo is itself a change.",
		Example: "  kubectl headroom undo web --end\n  kubectl headroom undo --event sale\n  kubectl headroom undo web\n  kubectl headroom undo web --to-revision 3",
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) > 1 || (len(args) == 1) == (event != ""):
				return errors.New("say what to undo: one workload's name, or --event NAME")
			case allNamespaces && event == "":
				return errors.New("-A goes with --event; for a workload, give --namespace")
			}
			return nil
		},
		ValidArgsFunction: s.completeIntent,
		RunE: s.connected(func(command *cobra.Command, args []string) error {
			switch ctx := command.Context(); {
			case event != "":
				return s.endEvent(ctx, event, allNamespaces)
			case end:
				return s.endRaise(ctx, args[0])
			default:
				return s.onIntent(ctx, args[0], func(ctx context.Context, name string) error { return s.goBack(ctx, name, revision) })
			}
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&end, "end", false, "End the raise: the workload gets its own bounds back. Its schedules stay.")
	flags.StringVar(&event, "event", "", "The ScaleEvent to end. One that was booked with -A ends everywhere, unless you give --namespace.")
	flags.BoolVarP(&allNamespaces, "all-namespaces", "A", false, "End the events of that name in every namespace.")
	flags.Int64Var(&revision, "to-revision", 0, `A revision from "kubectl headroom history". The default is the one before the last.`)
	command.MarkFlagsMutuallyExclusive("end", "to-revision")
	command.MarkFlagsMutuallyExclusive("event", "to-revision")
	return command
}

func (s *session) goBack(ctx context.Context, name string, revision int64) error {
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
			return
		}
		s.say("%s", describeSpec(intent))
		if own := intent.Status.Baseline; own != nil && *own != restored && revision == 0 {
			s.note("The workload's own bounds are %s. To go back to those, run: kubectl headroom undo %s --end -n %s", own, name, s.namespace)
		}
	})
}

// errUnchanged keeps editIntent from writing, which would declare a derived intent.
var errUnchanged = errors.New("there is nothing to change")

// endRaise takes the bounds out of an intent. It fails if there were none, and something else overrides the workload's own.
func (s *session) endRaise(ctx context.Context, arg string) error {
	name := s.findIntent(ctx, s.namespace, arg)
	if name != intentName(arg) {
		if deployed := s.deployedIntent(ctx, name); deployed != nil && decides(*deployed) {
			return fmt.Errorf("the bounds are those of the intent %s, which %s manages; change it there, or give its name to end it all the same", name, model.DeployedBy(deployed, "ScaleIntent"))
		}
	}
	var before *v1alpha1.ScaleIntent
	intent, err := s.editIntent(ctx, name, nil, func(intent *v1alpha1.ScaleIntent) error {
		before = intent.DeepCopy()
		switch spec := &intent.Spec; {
		case intent.UID == "":
			return fmt.Errorf("the namespace %s has no intent for %s, so there is no raise to end; check the name and --namespace", s.namespace, name)
		case spec.MinReplicas == nil && spec.MaxReplicas == nil:
			return errUnchanged
		case len(spec.Schedules) == 0:
			spec.ExpiresAt = nil
		}
		intent.Spec.MinReplicas, intent.Spec.MaxReplicas = nil, nil
		return nil
	})
	switch unchanged := errors.Is(err, errUnchanged); {
	case unchanged && heldBy(before) != "":
		return errors.New(heldBy(before))
	case unchanged:
		return emit(s, before, func() { s.say("scaleintent.headroom.dev/%s: there is no raise to end", name) })
	case err != nil:
		return err
	}
	return emit(s, intent, func() {
		holder := heldBy(intent)
		for _, other := range s.declaredFor(ctx, s.namespace, intent.Status.TargetRef.IntentName()) {
			if other.Name != name && decides(other) {
				holder = "the intent " + other.Name + " sets the bounds now"
			}
		}
		switch {
		case holder != "":
			s.say("scaleintent.headroom.dev/%s: its raise has ended, but %s", name, holder)
		case before.Status.Baseline != nil:
			s.say("scaleintent.headroom.dev/%s: back to the baseline, %s", name, before.Status.Baseline)
		default:
			s.say("scaleintent.headroom.dev/%s: its raise has ended", name)
		}
	})
}

// heldBy says what overrides a workload's bounds, apart from the intent's own min and max, or returns "".
func heldBy(intent *v1alpha1.ScaleIntent) string {
	status := &intent.Status
	switch applied := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionApplied); {
	case len(status.ActiveEvents) > 0:
		return fmt.Sprintf(`the event %s raises the bounds now, until "kubectl headroom undo --event %[1]s -n %s" ends it`, status.ActiveEvents[0], intent.Namespace)
	case status.ActiveSchedule != "":
		return fmt.Sprintf("the schedule %s sets the bounds now; edit it, or wait until it ends", status.ActiveSchedule)
	case status.Source == v1alpha1.IntentSourceAnnotation && applied != nil && applied.Reason != "Expired" && applied.Reason != "Idle":
		return fmt.Sprintf("an annotation on %s sets the bounds now; edit that", status.TargetRef)
	default:
		return ""
	}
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
	case len(status.ActiveEvents) > 0:
		return bounds, fmt.Errorf("%s; to end only the intent's own raise, give --end", heldBy(intent))
	case revision == 0 && status.History[len(status.History)-1].Reason == "EventEnded":
		return bounds, errors.New("the last change was the end of an event; book another, or give --to-revision")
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
