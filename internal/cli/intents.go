package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// intentName accepts an intent's name, or a workload as kubectl writes it: deploy/web, statefulset.apps/db.
func intentName(arg string) string {
	kind, name, qualified := strings.Cut(strings.TrimSpace(arg), "/")
	if !qualified {
		return kind
	}
	switch kind, _, _ = strings.Cut(strings.ToLower(kind), "."); kind {
	case "deploy", "deployment", "deployments", "intent", "intents", "scaleintent", "scaleintents":
		return name
	case "sts", "statefulsets":
		kind = "statefulset"
	case "rs", "replicasets":
		kind = "replicaset"
	case "rc", "replicationcontrollers":
		kind = "replicationcontroller"
	}
	return kind + ":" + name
}

// intentCommand returns a command that takes one intent.
func (s *session) intentCommand(use, short, example string, run func(ctx context.Context, name string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: example, Args: cobra.ExactArgs(1),
		RunE: s.connected(func(command *cobra.Command, args []string) error { return run(command.Context(), intentName(args[0])) }),
		ValidArgsFunction: func(command *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			if len(args) == 0 && s.connect() == nil {
				if list, err := s.api.ScaleIntents(s.namespace).List(command.Context(), metav1.ListOptions{}); err == nil {
					for _, intent := range list.Items {
						names = append(names, intent.Name)
					}
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
}

// editIntent changes an intent, and starts again if someone else got in first. A new intent has no UID.
func (s *session) editIntent(ctx context.Context, name string, dryRun []string, edit func(*v1alpha1.ScaleIntent) error) (result *v1alpha1.ScaleIntent, _ error) {
	client := s.api.ScaleIntents(s.namespace)
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(retry.DefaultBackoff, raced, func() error {
		intent, err := client.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			intent, err = &v1alpha1.ScaleIntent{ObjectMeta: metav1.ObjectMeta{Name: name}}, nil
		}
		if err == nil {
			err = edit(intent)
		}
		switch {
		case err != nil:
		case intent.UID == "":
			result, err = client.Create(ctx, intent, metav1.CreateOptions{FieldManager: fieldManager, DryRun: dryRun})
		default:
			result, err = client.Update(ctx, intent, metav1.UpdateOptions{FieldManager: fieldManager, DryRun: dryRun})
		}
		return err
	})
	return result, err
}

func bound(n *int32) string {
	if n == nil {
		return "as it is"
	}
	return fmt.Sprint(*n)
}
