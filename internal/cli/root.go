// Package cli is "kubectl headroom".
package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/model/duration"
	"github.com/headroom-dev/headroom/internal/release/version"
	"github.com/headroom-dev/headroom/internal/source"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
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
	clock  clock.WithTicker

	// These say where a command that only reads gets its answers.
	local             bool
	snapshots         []string
	headroomNamespace string
	shaping           source.Flags
	shapingFlags      *pflag.FlagSet
	// prices holds the rows of pricesFile, once a command that reads has started.
	pricesFile string
	prices     []v1alpha1.InstancePrice

	// reading sets these. now is the snapshot's time if there is one.
	answers      answerer
	inputs       source.Config
	now          time.Time
	snapshotTime *metav1.Time

	// connect sets the rest.
	config    *rest.Config
	kube      kubernetes.Interface
	dynamic   dynamic.Interface
	api       headroomclient.HeadroomV1alpha1Interface
	namespace string
}

// Run runs a command line, program name included, and returns the exit code.
func Run(args []string, streams genericiooptions.IOStreams) int {
	return run(args, streams, clock.RealClock{})
}

func run(args []string, streams genericiooptions.IOStreams, clock clock.WithTicker) int {
	s := &session{IOStreams: streams, flags: genericclioptions.NewConfigFlags(true), clock: clock, now: clock.Now()}
	root := &cobra.Command{
		Use:   "kubectl-headroom",
		Short: "See how much room the cluster has, and change scaling bounds safely",
		Long: "See how much room the cluster has, and change scaling bounds safely.\n\n" +
			"Commands that only read ask the Headroom in the cluster. If there is none, they compute the same answer here.",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl headroom"},
		Args:          cobra.NoArgs,
		RunE:          s.reading(func(command *cobra.Command, _ []string) error { return s.overview(command.Context()) }),
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	s.flags.AddFlags(root.PersistentFlags())
	s.addSourceFlags(root.PersistentFlags())
	root.PersistentFlags().VarP(&s.output, "output", "o", "Print json or yaml in place of text. With get, wide adds columns.")
	cobra.CheckErr(root.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml", "wide"}, cobra.ShellCompDirectiveNoFileComp)))
	root.AddCommand(s.scaleCommand(), s.historyCommand(), s.undoCommand(), s.annotationsCommand(), s.whyCommand(), s.fitCommand(), s.whatIfCommand(),
		s.costCommand(), s.reportCommand(), s.getCommand(), s.snapshotCommand(), s.exportCommand(), s.uninstallCommand(), s.doctorCommand())
	root.AddCommand(s.upgradesCommand(), s.approveCommand())
	duration.AcceptDays(root.PersistentFlags())
	for _, command := range root.Commands() {
		duration.AcceptDays(command.Flags())
	}

	// kubectl asks a program of this name for completions, so a link to the plugin is all that it takes.
	args = slices.Clone(args)
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl_complete-") {
		args[0] = cobra.ShellCompRequestCmd
	} else {
		args = args[1:]
	}
	root.SetArgs(args)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err != nil {
		for line := range strings.SplitSeq("error: "+err.Error(), "\n") {
			s.note("%s", strings.ReplaceAll(line, "\t", "  "))
		}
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

// connected makes the RunE of a command that works on the installed Headroom.
func (s *session) connected(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if s.local || len(s.snapshots) > 0 {
			return fmt.Errorf("%s works on the Headroom that is installed in a cluster, so it takes neither --local nor --snapshot", command.Name())
		}
		if err := s.connect(); err != nil {
			return err
		}
		return run(command, args)
	}
}
