package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (s *session) scaleCommand() *cobra.Command {
	var (
		command                  *cobra.Command
		minReplicas, maxReplicas int32
		duration                 time.Duration
		dryRun, policy           string
	)
	command = s.intentCommand(s.connected, "scale NAME", "Override a workload's min and max, for good or for a while",
		"  kubectl headroom scale web --min 10 --max 50 --for 4h\n  kubectl headroom scale statefulset/db --max 5 --dry-run",
		func(ctx context.Context, name string) error {
			given := command.Flags().Changed
			if given("for") && duration < time.Second {
				return errors.New("--for must be at least a second, such as 90m, 4h or 3d")
			}
			options, known := map[string][]string{"none": nil, "server": {metav1.DryRunAll}}[dryRun]
			if !known {
				return errors.New("--dry-run must be none or server")
			}
			now := s.now
			intent, err := s.editIntent(ctx, name, options, func(intent *v1alpha1.ScaleIntent) error {
				spec := &intent.Spec
				forgetExpired(spec, now)
				if given("for") && spec.ExpiresAt == nil && (spec.MinReplicas != nil || spec.MaxReplicas != nil || len(spec.Schedules) > 0) {
					fmt.Fprintln(s.ErrOut, "Warning: the intent had no expiry; its earlier bounds and schedules now end with it too")
				}
				if given("min") {
					spec.MinReplicas = &minReplicas
				}
				if given("max") {
					spec.MaxReplicas = &maxReplicas
				}
				if given("capacity-policy") {
					spec.CapacityPolicy = v1alpha1.CapacityPolicy(policy)
				}
				if given("for") {
					spec.ExpiresAt = new(metav1.NewTime(now.Add(duration)))
				}
				if spec.MinReplicas == nil && spec.MaxReplicas == nil && len(spec.Schedules) == 0 {
					return errors.New("there is nothing to extend: give --min, --max or both")
				}
				return s.checkTarget(ctx, intent)
			})
			if err != nil {
				return err
			}
			return emit(s, intent, func() { s.say("%s%s", describeSpec(intent), map[string]string{"server": " (dry run)"}[dryRun]) })
		})
	command.Flags().Int32Var(&minReplicas, "min", 0, "The lower bound. Left out, it stays as it is.")
	command.Flags().Int32Var(&maxReplicas, "max", 0, "The upper bound. Left out, it stays as it is.")
	command.Flags().DurationVar(&duration, "for", 0, "How long until the workload's own bounds return, such as 90m, 4h or 3d.")
	command.Flags().StringVar(&policy, "capacity-policy", "", "For a raise that is known not to fit: Warn, Clamp or Hold.")
	command.Flags().StringVar(&dryRun, "dry-run", "none", "With 'server', show the result and its warnings, and change nothing.")
	command.Flags().Lookup("dry-run").NoOptDefVal = "server"
	command.MarkFlagsOneRequired("min", "max", "for")
	return command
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
	return text
}
