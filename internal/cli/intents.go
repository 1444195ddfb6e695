package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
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

// access is how a command gets at the cluster, such as session.reading.
type access func(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error

// intentCommand returns a command that takes one intent.
func (s *session) intentCommand(through access, use, short, example string, run func(ctx context.Context, name string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: example, Args: cobra.ExactArgs(1),
		RunE:              through(func(command *cobra.Command, args []string) error { return s.onIntent(command.Context(), args[0], run) }),
		ValidArgsFunction: s.completeIntent,
	}
}

// onIntent calls run with the name of the intent that an argument stands for.
func (s *session) onIntent(ctx context.Context, arg string, run func(ctx context.Context, name string) error) error {
	return run(ctx, s.findIntent(ctx, s.namespace, arg))
}

// findIntent returns the name of a workload's intent, which may be any: the one that decides, if there are several.
// Where it finds none, it returns the usual name, and leaves it to the caller's own request to fail.
func (s *session) findIntent(ctx context.Context, namespace, arg string) string {
	name := intentName(arg)
	usual, err := getOf[v1alpha1.ScaleIntent](ctx, s.intentSource(), intentsResource, namespace, name)
	own := err == nil && usual.Status.TargetRef.IntentName() == name
	if own && (usual.Labels[v1alpha1.LabelDeclared] == "" || decides(*usual)) || ignoreNotFound(err) != nil {
		return name
	}
	declared := s.declaredFor(ctx, namespace, name)
	switch i := slices.IndexFunc(declared, decides); {
	case i >= 0:
		return declared[i].Name
	case own || len(declared) == 0:
		return name
	default:
		return declared[0].Name
	}
}

// intentSource is the server for a command that writes, which has chosen no other.
func (s *session) intentSource() answerer {
	if s.answers == nil {
		return serverAnswers{api: s.api}
	}
	return s.answers
}

// declaredFor returns the declared intents of the workload whose own would have this name, or none if they cannot be listed.
func (s *session) declaredFor(ctx context.Context, namespace, name string) []v1alpha1.ScaleIntent {
	list, _ := listOf[v1alpha1.ScaleIntentList](ctx, s.intentSource(), intentsResource, namespace, onlyDeclared)
	return slices.DeleteFunc(list.Items, func(i v1alpha1.ScaleIntent) bool { return i.Status.TargetRef.IntentName() != name })
}

func decides(intent v1alpha1.ScaleIntent) bool {
	applied := meta.FindStatusCondition(intent.Status.Conditions, v1alpha1.ConditionApplied)
	return setsBounds(&intent.Spec) && applied != nil && applied.Reason != "Superseded" && applied.Reason != "Expired"
}

func (s *session) completeIntent(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return s.completeIntents(command.Context()), cobra.ShellCompDirectiveNoFileComp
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
	return result, serverNeeded(err)
}

func raced(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// serverNeeded explains the error for a resource that the cluster does not serve. It returns any other as it is.
func serverNeeded(err error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(status) {
		return errors.New(`bounds are changed by Headroom's server, which this cluster does not have, or has in too old a release; see "kubectl headroom doctor"`)
	}
	return err
}

func bound(n *int32) string {
	if n == nil {
		return "as it is"
	}
	return fmt.Sprint(*n)
}
