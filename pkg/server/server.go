// Package server builds Headroom's API server, for a program that wants other controllers in it.
package server

import (
	"github.com/spf13/cobra"

	"github.com/headroom-dev/headroom/internal/apiserver"
	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/controller/cloudmanager"
	"github.com/headroom-dev/headroom/internal/controller/coordinatorcert"
	"github.com/headroom-dev/headroom/internal/controller/csrapprover"
	"github.com/headroom-dev/headroom/internal/controller/delegatelease"
	"github.com/headroom-dev/headroom/internal/controller/nodeipam"
	"github.com/headroom-dev/headroom/internal/controller/nodelifecycle"
	"github.com/headroom-dev/headroom/internal/controller/nodepool"
	"github.com/headroom-dev/headroom/internal/controller/podbinding"
	"github.com/headroom-dev/headroom/internal/controller/podreadiness"
	"github.com/headroom-dev/headroom/internal/controller/poolautoscaler"
	"github.com/headroom-dev/headroom/internal/controller/poolset"
	"github.com/headroom-dev/headroom/internal/controller/raven"
	"github.com/headroom-dev/headroom/internal/controller/scaleintent"
	"github.com/headroom-dev/headroom/internal/controller/servicetopology"
	"github.com/headroom-dev/headroom/internal/controller/upgrades"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// Controllers returns a new registry of the built-in controllers, for the caller to change.
func Controllers() controller.Registry {
	choice := &cloud.Flags{}
	return controller.Registry{
		model.PoolAutoscaler:          poolautoscaler.Definition(choice),
		model.NodeLifecycleController: nodelifecycle.Definition(choice),
		model.ScaleIntentController:   scaleintent.Definition(),
		model.NodePoolController:      nodepool.Definition(),
		model.DaemonPodUpdater:        upgrades.DaemonSets(),
		model.StaticPodSetController:  upgrades.StaticPodSets(),
		model.NodeIPAMController:      nodeipam.Definition(),
		model.PodBindingController:    podbinding.Definition(),
		model.CloudNodeController:     cloudmanager.NodeDefinition(choice),
		model.ServiceLBController:     cloudmanager.ServiceDefinition(choice),
		model.NodeRouteController:     cloudmanager.RouteDefinition(choice),
		model.PoolSetController:       poolset.Definition(),
		model.PodReadinessController:  podreadiness.Definition(),
		model.DelegateLeaseController: delegatelease.Definition(),
		model.CSRApproverController:   csrapprover.Definition(),

		model.TopologyEndpointsController: servicetopology.Endpoints(),
		model.TopologySlicesController:    servicetopology.Slices(),
		model.GatewayPickupController:     raven.Pickup(),
		model.GatewayDNSController:        raven.DNS(),
		model.GatewayInternalController:   raven.InternalService(),
		model.GatewayPublicController:     raven.PublicService(),
		model.CoordinatorCertController:   coordinatorcert.Definition(),
	}
}

// NewCommand returns the server's command line. It runs until the command's context ends.
func NewCommand(controllers controller.Registry) *cobra.Command {
	return apiserver.NewCommand(controllers)
}
