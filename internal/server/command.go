package server

import (
	"github.com/spf13/cobra"
	cliflag "k8s.io/component-base/cli/flag"
	_ "k8s.io/component-base/logs/json/register" // --logging-format=json
)

// NewCommand returns the server's command line. It runs until the command's context ends.
func NewCommand() *cobra.Command {
	options := NewOptions()
	command := &cobra.Command{
		Use:  "apiserver",
		Long: "Headroom serves node pools, pod ranges and scaling bounds as Kubernetes resources.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return options.Run(command.Context()) },
	}
	sections := options.Flags()
	for _, flags := range sections.FlagSets {
		command.Flags().AddFlagSet(flags)
	}
	cliflag.SetUsageAndHelpFunc(command, sections, 100)
	return command
}
