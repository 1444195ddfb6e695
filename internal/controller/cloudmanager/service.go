package cloudmanager

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/cloud-provider/controllers/service"
	servicehelpers "k8s.io/cloud-provider/service/helpers"

	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// longestServiceBackoff is upstream's.
const longestServiceBackoff = 5 * time.Minute

// ServiceDefinition describes service-lb-controller, which keeps a load balancer for each Service of that type.
func ServiceDefinition(choice *cloud.Flags) controller.Definition {
	var workers int32
	addFlags := func(flags *pflag.FlagSet) {
		flags.Int32Var(&workers, "concurrent-service-syncs", 1, "How many Services' load balancers are worked on at once.")
	}
	return define(choice, "service", addFlags, []rbacv1.PolicyRule{rule("services", "list", "watch"), rule("services/status", "patch")},
		func(h host) (controller.Controller, error) {
			if workers <= 0 {
				return nil, errors.New("--concurrent-service-syncs must be above 0")
			}
			return serviceController{h, int(workers)}, nil
		})
}

type serviceController struct {
	host
	workers int
}

// Run implements controller.Controller. It goes on during an uninstall, since only it can release a Service that is deleted.
func (c serviceController) Run(ctx context.Context) error {
	return c.run(ctx, model.ServiceLBController, longestServiceBackoff, func(guarded *cloud.Guarded) error {
		if _, offered := guarded.LoadBalancer(); !offered {
			return lacks("load balancers")
		}
		core := c.Term.Informers().Core().V1()
		upstream, err := service.New(guarded, c.Kube, core.Services(), core.Nodes(), c.clusterName, feature.DefaultFeatureGate)
		if err != nil {
			return err
		}
		c.load(ctx, guarded, "Services and Nodes", core.Services().Informer().HasSynced, core.Nodes().Informer().HasSynced)
		upstream.Run(ctx, c.workers, managerMetrics())
		return nil
	})
}

// Withdraw implements controller.Withdrawer. It undoes nothing: to delete a
// load balancer would cut its traffic off, and to drop its finalizer would orphan it.
func (c serviceController) Withdraw(ctx context.Context) ([]string, error) {
	services := c.Term.Informers().Core().V1().Services()
	informer := services.Informer()
	c.Term.Informers().StartWithContext(ctx)
	if !informer.HasSynced() {
		return nil, errors.New("the Services have not been listed yet")
	}
	all, err := services.Lister().List(labels.Everything())
	var held []string
	for _, s := range all {
		if servicehelpers.HasLBFinalizer(s) {
			held = append(held, s.Namespace+"/"+s.Name)
		}
	}
	if len(held) == 0 {
		return nil, err
	}
	slices.Sort(held)
	return []string{install.BalancedServices + condition.List(held)}, err
}
