package cloudmanager

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/cloud-provider/controllers/node"

	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// longestNodeBackoff is that of client-go's default rate limiter, which upstream's controller uses.
const longestNodeBackoff = 1000 * time.Second

type nodeOptions struct {
	statusPeriod           time.Duration
	workers, statusWorkers int32
}

func (o *nodeOptions) add(flags *pflag.FlagSet) {
	flags.DurationVar(&o.statusPeriod, "node-status-update-frequency", 5*time.Minute, "How often the cloud is asked for every node's addresses.")
	flags.Int32Var(&o.workers, "concurrent-node-syncs", 1, "How many nodes are initialized at once.")
	flags.Int32Var(&o.statusWorkers, "concurrent-node-status-updates", 0, "How many nodes' addresses are refreshed at once. With 0, as many as --concurrent-node-syncs.")
}

// NodeDefinition describes cloud-node-controller, which gives new nodes their IDs, labels and addresses.
func NodeDefinition(choice *cloud.Flags) controller.Definition {
	var o nodeOptions
	return define(choice, "cloud-node", o.add, []rbacv1.PolicyRule{rule("nodes", "get", "update", "patch"), rule("nodes/status", "patch")},
		func(h host) (controller.Controller, error) {
			if o.statusPeriod <= 0 || o.workers <= 0 || o.statusWorkers < 0 {
				return nil, errors.New("--node-status-update-frequency and --concurrent-node-syncs must be above 0, and --concurrent-node-status-updates not below")
			}
			return nodeController{h, o}, nil
		})
}

type nodeController struct {
	host
	nodeOptions
}

// Run implements controller.Controller.
func (c nodeController) Run(ctx context.Context) error {
	return c.run(ctx, model.CloudNodeController, max(c.statusPeriod, longestNodeBackoff), func(guarded *cloud.Guarded) error {
		if !guarded.HasInstances() {
			return lacks("instances")
		}
		nodes := c.Term.Informers().Core().V1().Nodes()
		upstream, err := node.NewCloudNodeController(nodes, c.Kube, guarded, c.statusPeriod, c.workers, cmp.Or(c.statusWorkers, c.workers))
		if err != nil {
			return err
		}
		c.load(ctx, guarded, "Nodes", nodes.Informer().HasSynced)
		upstream.RunWithContext(ctx, managerMetrics())
		return nil
	})
}
