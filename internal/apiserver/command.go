package apiserver

import (
	"github.com/spf13/cobra"
	cliflag "k8s.io/component-base/cli/flag"
	_ "k8s.io/component-base/logs/json/register" // --logging-format=json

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
		RunE: func(command *cobra.Command, _ []string) error { return options.Run(command.Context()) },
	}
	sections := options.Flags()
	for _, flags := range sections.FlagSets {
		command.PersistentFlags().AddFlagSet(flags)
	}
	command.CompletionOptions.DisableDefaultCmd = true
	command.AddCommand(&cobra.Command{
		Use:  "roles",
		Long: "Print the RBAC that the controllers picked by --controllers need.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return options.printRoles(command.OutOrStdout()) },
	})
	cliflag.SetUsageAndHelpFunc(command, sections, 100)
	return command
}
