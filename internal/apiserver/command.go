package apiserver

import (
	"io"

	"github.com/spf13/cobra"
	cliflag "k8s.io/component-base/cli/flag"
	_ "k8s.io/component-base/logs/json/register" // --logging-format=json

	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/controller/staticpodfile"
	"github.com/headroom-dev/headroom/internal/model/duration"
	"github.com/headroom-dev/headroom/internal/release/version"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// NewCommand returns the server's command line. It runs until the command's context ends.
func NewCommand(registry controller.Registry) *cobra.Command {
	options := NewOptions(registry)
	command := &cobra.Command{
		Use: "apiserver",
		Long: "Headroom serves node pools, pod ranges and scaling bounds as Kubernetes resources.\n" +
			`"apiserver roles" prints the RBAC that the controllers picked by --controllers need.`,
		Args: cobra.NoArgs, Version: version.String(),
	}
	sections := options.Flags()
	yielded, clash := mergeFlags(command.PersistentFlags(), sections)
	options.cloud = cloud.FlagsIn(command.PersistentFlags())
	duration.AcceptDays(command.PersistentFlags())
	checked := func(run func(*cobra.Command) error) func(*cobra.Command, []string) error {
		return func(command *cobra.Command, _ []string) error {
			if clash != nil {
				return clash
			}
			if yielded != nil && options.cloud.NamesCloud() {
				return yielded
			}
			return run(command)
		}
	}
	command.RunE = checked(func(command *cobra.Command) error { return options.Run(command.Context()) })
	command.CompletionOptions.DisableDefaultCmd = true
	printing := func(use, long string, write func(io.Writer) error) *cobra.Command {
		return &cobra.Command{Use: use, Long: long, Args: cobra.NoArgs,
			RunE: checked(func(command *cobra.Command) error { return write(command.OutOrStdout()) })}
	}
	roles := printing("roles", "Print the RBAC that the controllers picked by --controllers need.\n"+
		`"roles list" names every controller, and "roles inputs" prints the server's own rules for reading.`, options.printRoles)
	roles.AddCommand(printing("list", "Print every controller's name, and whether it is on by default.", options.printControllers),
		printing("inputs", "Print the cluster-wide rules that the server needs to read its inputs.", printInputRules))
	command.AddCommand(roles, staticpodfile.Command())
	cliflag.SetUsageAndHelpFunc(command, sections, 100)
	return command
}
