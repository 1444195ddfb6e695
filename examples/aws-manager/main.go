// Command aws-manager is Headroom as the cloud controller manager of AWS, with Cluster API for its node groups:
//
//	aws-manager --controllers=*,cloud-node,service,route,autoscaler --cloud-provider=aws --node-group-provider=clusterapi
package main

import (
	"os"

	genericapiserver "k8s.io/apiserver/pkg/server"
	_ "k8s.io/cloud-provider-aws/pkg/providers/v1"
	"k8s.io/component-base/cli"

	_ "github.com/headroom-dev/headroom/pkg/provider/clusterapi"
	"github.com/headroom-dev/headroom/pkg/server"
)

func main() {
	command := server.NewCommand(server.Controllers())
	command.SetContext(genericapiserver.SetupSignalContext())
	os.Exit(cli.Run(command))
}
