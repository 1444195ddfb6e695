// Command apiserver is Headroom's aggregated API server.
package main

import (
	"os"

	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/cli"

	"github.com/headroom-dev/headroom/pkg/server"
)

func main() {
	command := server.NewCommand(server.Controllers())
	command.SetContext(genericapiserver.SetupSignalContext())
	os.Exit(cli.Run(command))
}
