package staticpodfile

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/sim/rollout"
)

const (
	commandName = "static-pod"
	// manifestVariable holds the new file in base64, since the kubelet would expand a $(NAME) in plain text.
	manifestVariable = "HEADROOM_MANIFEST"
)

// Invocation returns the arguments and the environment that have the server's program do a task in a directory.
// The file's new content counts only in an install.
func Invocation(task rollout.Task, dir string, content []byte) ([]string, []corev1.EnvVar) {
	args := []string{commandName, string(task.Step), dir, task.StaticPod().String()}
	if task.Step == rollout.Rollback {
		return append(args, "--revision="+task.Revision), nil
	}
	return append(args, "--file="+task.File), []corev1.EnvVar{{Name: manifestVariable, Value: base64.StdEncoding.EncodeToString(content)}}
}

// Command returns the subcommand that a worker runs. Users have no call for it.
func Command() *cobra.Command {
	var file, revision string
	command := &cobra.Command{
		Use: commandName + " install|rollback DIR NAMESPACE/NAME", Long: "Replace a static pod's file, or put the one before it back.",
		Args: cobra.ExactArgs(3), Hidden: true,
		// The output becomes the pod's termination message, and the controller reads the exit code.
		Run: func(command *cobra.Command, args []string) {
			namespace, name, _ := strings.Cut(args[2], "/")
			err := run(rollout.Step(args[0]), args[1], types.NamespacedName{Namespace: namespace, Name: name}, file, revision)
			if err == nil {
				return
			}
			fmt.Fprintln(command.ErrOrStderr(), err)
			if errors.Is(err, errUntouched) {
				os.Exit(rollout.ExitUntouched)
			}
			os.Exit(1)
		},
	}
	command.Flags().StringVar(&file, "file", "", "What the pod's file must be called.")
	command.Flags().StringVar(&revision, "revision", "", "The revision to take away.")
	return command
}

func run(step rollout.Step, dir string, pod types.NamespacedName, file, revision string) error {
	content, err := base64.StdEncoding.DecodeString(os.Getenv(manifestVariable))
	switch {
	case step == rollout.Install && err == nil && len(content) > 0:
		return install(dir, pod, file, content)
	case step == rollout.Rollback && revision != "":
		return rollback(dir, pod, revision)
	default:
		return fmt.Errorf("give install with the new file as base64 in %s, or rollback with --revision; %w", manifestVariable, errUntouched)
	}
}
