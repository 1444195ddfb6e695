// Command custom-server is Headroom with two controllers added and one removed.
// It uses only public packages, so it can be copied into a module of its own.
package main

import (
	"os"

	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/cli"

	"github.com/headroom-dev/headroom/pkg/server"
)

func main() {
	controllers := server.Controllers()
	delete(controllers, "scale-intent-controller")
	controllers["range-alarm-controller"] = rangeAlarmDefinition()
	controllers["cordon-label-controller"] = cordonLabelDefinition()

	command := server.NewCommand(controllers)
	command.SetContext(genericapiserver.SetupSignalContext())
	os.Exit(cli.Run(command))
}
