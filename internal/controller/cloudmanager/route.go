package cloudmanager

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/controllers/route"
	_ "k8s.io/controller-manager/pkg/features/register" // route.New reads one of these gates, and panics without it.
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/controller"
)

type routeOptions struct {
	configure bool
	period    time.Duration
}

func (o *routeOptions) add(flags *pflag.FlagSet) {
	flags.BoolVar(&o.configure, "configure-cloud-routes", true, "Have the cloud route each node's pod ranges to it.")
	flags.DurationVar(&o.period, "route-reconciliation-period", 10*time.Second, "How often the cloud's routes are compared with the nodes.")
}

// RouteDefinition describes node-route-controller, which keeps a route for each pod range of each node.
func RouteDefinition(choice *cloud.Flags) controller.Definition {
	var o routeOptions
	return define(choice, "route", o.add, []rbacv1.PolicyRule{rule("nodes/status", "patch")}, func(h host) (controller.Controller, error) {
		if o.period <= 0 {
			return nil, errors.New("--route-reconciliation-period must be above 0")
		}
		return routeController{h, o}, nil
	})
}

type routeController struct {
	host
	routeOptions
}

// Run implements controller.Controller.
func (c routeController) Run(ctx context.Context) error {
	if !c.configure {
		klog.FromContext(ctx).Info("Routing nothing, because --configure-cloud-routes is off")
		return nil
	}
	return c.run(ctx, model.NodeRouteController, c.period, func(guarded *cloud.Guarded) error {
		routes, offered := guarded.Routes()
		if !offered {
			return lacks("routes")
		}
		c.load(ctx, guarded, "Nodes", c.Term.Informers().Core().V1().Nodes().Informer().HasSynced)
		c.follow(ctx, guarded, routes)
		return nil
	})
}

// follow runs upstream's controller, and starts it again whenever the ranges change: it deletes routes only in those that it was made with.
func (c routeController) follow(ctx context.Context, guarded *cloud.Guarded, routes cloudprovider.Routes) {
	ranges := &routedRanges{read: c.engine.Read, configMaps: c.Kube.CoreV1().ConfigMaps(c.link.Namespace)}
	var running []netip.Prefix
	stop := func() {}
	defer func() { stop() }()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// A record that cannot be kept must not stop the routing of new nodes.
		wanted, err := ranges.update(ctx)
		if !slices.Equal(wanted, running) {
			stop()
			var startErr error
			if stop, startErr = c.start(ctx, scopedRoutes{routes, wanted, ranges}); startErr == nil {
				running = wanted
			}
			err = errors.Join(err, startErr)
		}
		switch {
		case err != nil:
			guarded.SetObstacle(err.Error())
		case len(wanted) == 0:
			guarded.SetObstacle("no pod range is known; start Headroom with --cluster-cidr")
		default:
			guarded.SetObstacle("")
		}
	}, min(c.period, time.Second))
}

// start runs upstream's controller until stop is called.
func (c routeController) start(ctx context.Context, routes scopedRoutes) (stop func(), _ error) {
	var networks []*net.IPNet
	for _, prefix := range routes.within {
		networks = append(networks, &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())})
	}
	if len(networks) == 0 {
		return func() {}, nil // Upstream would end the process.
	}
	upstream, err := route.New(routes, c.Kube, c.Term.Informers().Core().V1().Nodes(), c.clusterName, networks)
	if err != nil {
		return func() {}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { upstream.Run(ctx, c.period, managerMetrics()) })
	return func() {
		cancel()
		running.Wait()
	}, nil
}
