package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (s *session) whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "why", Short: "Explain what holds an intent, a node or a pod back",
		RunE: func(_ *cobra.Command, _ []string) error {
			return errors.New("say what to explain: why intent NAME, why node NAME or why pod NAME")
		},
	}
	named := func(use, short string, run func(context.Context, string) error) *cobra.Command {
		return &cobra.Command{Use: use + " NAME", Aliases: []string{use + "s"}, Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
			RunE: s.reading(func(command *cobra.Command, args []string) error {
				return run(command.Context(), strings.TrimPrefix(args[0], use+"/"))
			})}
	}
	command.AddCommand(s.intentCommand(s.reading, "intent NAME", "Say whether a workload reaches its max, and what stops it", "", s.whyIntent),
		named("node", "Say whether a node could be removed, and what keeps it", s.whyNode),
		named("pod", "Say why a pod is pending, and whether a new node would help", s.whyPod))
	return command
}

func (s *session) review(ctx context.Context, target v1alpha1.TargetRef) (*v1alpha1.FitReview, error) {
	return s.answers.review(ctx, []v1alpha1.ReviewWorkload{{Namespace: s.namespace, TargetRef: &target}})
}

func (s *session) printPools(pools []v1alpha1.PoolGrowth) {
	for _, pool := range pools {
		if pool.Message != "" {
			s.say("  Pool %s %s.", pool.Name, pool.Message)
		} else if pool.Nodes > 0 {
			s.say("  Pool %s would grow by %d.", pool.Name, pool.Nodes)
		}
	}
}

func (s *session) whyIntent(ctx context.Context, name string) error {
	intent, err := getOf[v1alpha1.ScaleIntent](ctx, s.answers, intentsResource, s.namespace, name)
	if err != nil {
		return err
	}
	return emit(s, intent, func() {
		status, detail := intent.Status, &v1alpha1.FitReviewStatus{}
		s.say("%s has %s replicas within %s..%s, from the source %s.", status.TargetRef,
			table.Number(status.CurrentReplicas), table.Number(status.MinReplicas), table.Number(status.MaxReplicas), status.Source)
		for _, c := range status.Conditions {
			if c.Type == v1alpha1.ConditionMaxReplicasFit || c.Type == v1alpha1.ConditionApplied || amiss(c) {
				s.say("%s is %s (%s): %s", c.Type, c.Status, c.Reason, c.Message)
			}
			// The detail is a courtesy, which someone who may not create reviews goes without.
			if c.Type == v1alpha1.ConditionMaxReplicasFit && status.Fit != nil {
				if review, err := s.review(ctx, status.TargetRef); err == nil {
					detail = &review.Status
					s.printPools(detail.Workloads[0].Pools)
				}
			}
		}
		s.printRemediesOf(detail)
	})
}

// amiss reports whether a condition of an intent calls for attention.
func amiss(c metav1.Condition) bool {
	if c.Type == v1alpha1.ConditionConflict || c.Type == v1alpha1.ConditionScalingLimited {
		return c.Status == metav1.ConditionTrue
	}
	return c.Status == metav1.ConditionFalse
}

func (s *session) whyNode(ctx context.Context, name string) error {
	allocation, err := getOf[v1alpha1.IPAMAllocation](ctx, s.answers, allocationsResource, "", name)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("there is no node %s", name)
	} else if err != nil {
		return err
	}
	nodes, err := s.answers.poolNodes(ctx, allocation.Status.Pool)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(nodes.Items, func(n v1alpha1.PoolNode) bool { return n.Name == name })
	if i < 0 {
		return fmt.Errorf("node %s has just left pool %s; ask again", name, nodes.Name)
	}
	node := nodes.Items[i]
	return emit(s, node, func() {
		verdict := "may or may not be removable:"
		if node.Removable != nil {
			verdict = map[bool]string{true: "could be removed.", false: "cannot be removed:"}[*node.Removable]
		}
		s.say("Node %s of pool %s %s", name, nodes.Name, verdict)
		for _, blocker := range node.Blockers {
			s.say("  %s (%s): %s", cmp.Or(blocker.Pod, "the node"), blocker.Reason, blocker.Message)
		}
	})
}
