package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/cli/moment"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (s *session) scaleCommand() *cobra.Command {
	var o scaleOptions
	command := &cobra.Command{
		Use: "scale (NAME | --all | -l LABELS)", Short: "Override a workload's min and max, or book an event that raises those of many",
		Long: "With a NAME, override that workload's min and max, for good or for a while.\n\n" +
			"With --all, -l or -A, book a ScaleEvent: it raises the bounds of those workloads from --start until its end, and never lowers one.\n" +
			"The answer says whether they all fit together, and what must change if not.\n\n" +
			"The exit code is 0 if bounds were set or booked, even if they do not fit. It is 1 if none were, 2 if a capacity policy\n" +
			"holds them back, and 3 if the server has not said within 30 seconds.",
		Example: "  kubectl headroom scale web --min 10 --max 50 --for 4h\n  kubectl headroom scale statefulset/db --max 5 --dry-run\n" +
			"  kubectl headroom scale --all -n shop --min 2x --max 3x --start 'fri 08:00 Europe/Paris' --for 3d --name sale\n" +
			"  kubectl headroom scale -A -l tier=front --min 150% --until 22:00",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeIntent,
		PreRunE:           func(command *cobra.Command, args []string) error { return o.settle(command.Flags(), args, s.now) },
		RunE: s.connected(func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return s.bookEvent(command.Context(), &o)
			}
			return s.scaleIntent(command.Context(), args[0], &o)
		}),
	}
	o.addFlags(command)
	return command
}

// deployedIntent returns the intent of that name if a tool such as Helm deploys it under another name than its workload's, or else nil.
func (s *session) deployedIntent(ctx context.Context, name string) *v1alpha1.ScaleIntent {
	intent, err := s.api.ScaleIntents(s.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil || intent.Status.TargetRef.IntentName() == name || model.DeployedBy(intent, "ScaleIntent") == "" {
		return nil
	}
	return intent
}

func (s *session) scaleIntent(ctx context.Context, arg string, o *scaleOptions) error {
	name := s.findIntent(ctx, s.namespace, arg)
	// The tool would undo a change to its intent, and an expiry would end it for good. One of the workload's own name goes before it.
	var deployed *v1alpha1.ScaleIntent
	if name != intentName(arg) {
		if deployed = s.deployedIntent(ctx, name); deployed != nil {
			s.note("%s manages the intent %s, so that stays as it is, and applies again when this raise ends.", model.DeployedBy(deployed, "ScaleIntent"), name)
			name = intentName(arg)
		}
	}
	var before v1alpha1.ScaleIntentStatus
	intent, err := s.editIntent(ctx, name, o.dryRun, func(intent *v1alpha1.ScaleIntent) error {
		if deployed != nil {
			if intent.UID != "" && intent.Status.TargetRef.IntentName() != name {
				return fmt.Errorf("the intent %s is for %s; to change %s itself, give that name", name, intent.Status.TargetRef, deployed.Name)
			}
			// A bound that is left out stays as it is.
			intent.Spec, intent.Status = *deployed.Spec.DeepCopy(), deployed.Status
			if !o.end.IsZero() {
				intent.Spec.ExpiresAt = new(metav1.NewTime(o.end))
			}
		}
		before = intent.Status
		if err := s.checkTarget(ctx, intent); err != nil {
			return err
		}
		return s.amend(intent, o)
	})
	if err != nil {
		return err
	}
	if o.dryRun == nil {
		intent = settled(ctx, intent, s.api.ScaleIntents(s.namespace).Get, func(i *v1alpha1.ScaleIntent) []metav1.Condition { return i.Status.Conditions })
	}
	if err := emit(s, intent, func() { s.say("%s%s", describeSpec(intent), o.dryRunMark()) }); err != nil {
		return err
	}
	if o.untilText != "" {
		s.note("It ends on %s.", moment.Show(o.end))
	}
	return s.outcomeOf(intent, before, o.dryRun != nil)
}

// amend lays the flags over an intent's spec.
func (s *session) amend(intent *v1alpha1.ScaleIntent, o *scaleOptions) (err error) {
	spec, status := &intent.Spec, &intent.Status
	forgetExpired(spec, s.now)
	if !o.end.IsZero() {
		if spec.ExpiresAt == nil && setsBounds(spec) {
			s.note("Warning: the intent had no expiry; its earlier bounds and schedules now end with it too")
		}
		spec.ExpiresAt = new(metav1.NewTime(o.end))
	}
	if o.policy != nil {
		spec.CapacityPolicy = *o.policy
	}
	// A factor goes by the workload's own bounds, so that it never compounds.
	ownMin, ownMax := status.MinReplicas, status.MaxReplicas
	if own := status.Baseline; own != nil {
		ownMin, ownMax = &own.MinReplicas, &own.MaxReplicas
	}
	if spec.MinReplicas, err = o.min.over(spec.MinReplicas, ownMin); err != nil {
		return fmt.Errorf("--min: %w", err)
	}
	if spec.MaxReplicas, err = o.max.over(spec.MaxReplicas, ownMax); err != nil {
		return fmt.Errorf("--max: %w", err)
	}
	if !setsBounds(spec) {
		return errors.New("there is nothing to extend: give --min, --max or both")
	}
	return nil
}

func setsBounds(spec *v1alpha1.ScaleIntentSpec) bool {
	return spec.MinReplicas != nil || spec.MaxReplicas != nil || len(spec.Schedules) > 0
}

// forgetExpired keeps a new change from bringing an expired intent's bounds back to life.
func forgetExpired(spec *v1alpha1.ScaleIntentSpec, now time.Time) {
	if spec.ExpiresAt != nil && !now.Before(spec.ExpiresAt.Time) {
		spec.MinReplicas, spec.MaxReplicas, spec.ExpiresAt, spec.Schedules = nil, nil, nil, nil
	}
}

// checkTarget catches a mistyped name. The server would accept it, and wait for such a workload.
func (s *session) checkTarget(ctx context.Context, intent *v1alpha1.ScaleIntent) error {
	target := v1alpha1.TargetOf(intent.Name)
	resource := map[string]string{"Deployment": "deployments", "StatefulSet": "statefulsets"}[target.Kind]
	if intent.UID != "" || resource == "" {
		return nil
	}
	err := s.kube.AppsV1().RESTClient().Get().Namespace(s.namespace).Resource(resource).Name(target.Name).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("namespace %s has no %s; check --namespace, or write another kind as statefulset/NAME", s.namespace, target)
	}
	return nil
}

func describeSpec(intent *v1alpha1.ScaleIntent) string {
	text := fmt.Sprintf("scaleintent.headroom.dev/%s: min %s, max %s", intent.Name, bound(intent.Spec.MinReplicas), bound(intent.Spec.MaxReplicas))
	if intent.Spec.ExpiresAt != nil {
		text += ", until " + intent.Spec.ExpiresAt.Format(time.RFC3339)
	}
	if target := intent.Spec.TargetRef; target != nil && target.IntentName() != intent.Name {
		text += ", for " + target.String()
	}
	return text
}
