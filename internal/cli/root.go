// Package cli is "kubectl headroom".
package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/internal/release/version"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
	headroomclient "github.com/headroom-dev/headroom/pkg/generated/clientset/versioned/typed/headroom/v1alpha1"
)

// fieldManager is the name under which the plugin writes.
const fieldManager = "kubectl-headroom"

// exitCode is an outcome that has already been printed.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// session is what every command works with.
type session struct {
	genericiooptions.IOStreams
	flags  *genericclioptions.ConfigFlags
	output outputFormat

	// connect sets the rest.
	config    *rest.Config
	kube      kubernetes.Interface
	dynamic   dynamic.Interface
	api       headroomclient.HeadroomV1alpha1Interface
	namespace string
}

// Run runs a command line, program name included, and returns the exit code.
func Run(args []string, streams genericiooptions.IOStreams) int {
	s := &session{IOStreams: streams, flags: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:           "kubectl-headroom",
		Short:         "See how much room the cluster has, and change scaling bounds safely",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl headroom"},
		Args:          cobra.NoArgs,
		RunE:          s.connected(func(command *cobra.Command, _ []string) error { return s.overview(command.Context()) }),
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	s.flags.AddFlags(root.PersistentFlags())
	root.PersistentFlags().VarP(&s.output, "output", "o", "Print json or yaml in place of text.")
	cobra.CheckErr(root.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp)))
	root.AddCommand(s.scaleCommand(), s.historyCommand(), s.undoCommand(), s.annotationsCommand(), s.whyCommand(), s.fitCommand(),
		s.exportCommand(), s.uninstallCommand(), s.doctorCommand())

	// kubectl asks a program of this name for completions, so a link to the plugin is all that it takes.
	if args = append([]string(nil), args...); strings.HasPrefix(filepath.Base(args[0]), "kubectl_complete-") {
		args[0] = cobra.ShellCompRequestCmd
	} else {
		args = args[1:]
	}
	root.SetArgs(args)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	err := root.Execute()
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err != nil {
		fmt.Fprintln(streams.ErrOut, "error:", err)
		return 1
	}
	return 0
}

func (s *session) connect() (err error) {
	if s.config, err = s.flags.ToRESTConfig(); err != nil {
		return err
	}
	s.config.QPS = -1
	s.config.WarningHandler = rest.NewWarningWriter(s.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	client, err := versioned.NewForConfig(s.config)
	if err != nil {
		return err
	}
	if s.kube, err = kubernetes.NewForConfig(s.config); err != nil {
		return err
	}
	if s.dynamic, err = dynamic.NewForConfig(s.config); err != nil {
		return err
	}
	s.api = client.HeadroomV1alpha1()
	s.namespace, _, err = s.flags.ToRawKubeConfigLoader().Namespace()
	return err
}

// connected makes a command's RunE.
func (s *session) connected(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := s.connect(); err != nil {
			return err
		}
		return run(command, args)
	}
}
