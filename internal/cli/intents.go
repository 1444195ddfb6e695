package cli

import (
	"context"
	"errors"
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
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	switch kind {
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

// access is how a command gets at the cluster: session.reading or session.connected.
type access func(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error

// intentCommand returns a command that takes one intent.
func (s *session) intentCommand(through access, use, short, example string, run func(ctx context.Context, name string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: example, Args: cobra.ExactArgs(1),
		RunE: through(func(command *cobra.Command, args []string) error { return run(command.Context(), intentName(args[0])) }),
		ValidArgsFunction: func(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return s.completeIntents(command.Context()), cobra.ShellCompDirectiveNoFileComp
		},
	}
}

// completeIntents asks only the server: to read a whole cluster would take too long for a key press.
func (s *session) completeIntents(ctx context.Context) (names []string) {
	if s.local || len(s.snapshots) > 0 {
		return nil
	}
	if err := s.connect(); err != nil {
		return nil
	}
	list, err := s.api.ScaleIntents(s.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	for _, intent := range list.Items {
		names = append(names, intent.Name)
	}
	return names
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
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(status) {
		return nil, errors.New(`bounds are changed by Headroom's server, which this cluster does not have; see "kubectl headroom doctor"`)
	}
	return result, err
}

func bound(n *int32) string {
	if n == nil {
		return "as it is"
	}
	return fmt.Sprint(*n)
}
