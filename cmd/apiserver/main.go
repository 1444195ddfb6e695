// Command apiserver is Headroom's aggregated API server.
package main

import (
	"os"

	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/cli"

	_ "github.com/headroom-dev/headroom/pkg/provider/clusterapi"
	_ "github.com/headroom-dev/headroom/pkg/provider/externalgrpc"
	_ "github.com/headroom-dev/headroom/pkg/provider/simulated"
	"github.com/headroom-dev/headroom/pkg/server"
)

func main() {
	command := server.NewCommand(server.Controllers())
	command.SetContext(genericapiserver.SetupSignalContext())
	os.Exit(cli.Run(command))
}
