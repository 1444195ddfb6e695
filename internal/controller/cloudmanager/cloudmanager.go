// Package cloudmanager runs the node, load balancer and route controllers of k8s.io/cloud-provider as Headroom's own.
//
// They are built anew in each term, once the cloud is open. Nothing that the cloud does makes their Run
// fail, since that would stop the server: it shows in the condition CloudReady instead.
package cloudmanager

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/cache"
	controllersmetrics "k8s.io/component-base/metrics/prometheus/controllers"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// syncPatience is how long an informer may take to load before that counts as a fault.
const syncPatience = time.Minute

// managerMetrics returns what upstream's controllers report their starts and stops to.
var managerMetrics = sync.OnceValue(func() *controllersmetrics.ControllerManagerMetrics {
	controllersmetrics.Register()
	return controllersmetrics.NewControllerManagerMetrics("headroom")
})

// host is what each of the controllers is given.
type host struct {
	controller.Context
	engine      *engine.Engine
	link        *cloud.Link
	clusterName string
}

// define describes a controller that is off by default and needs a cloud.
func define(choice *cloud.Flags, alias string, addFlags func(*pflag.FlagSet), rules []rbacv1.PolicyRule,
	build func(host) (controller.Controller, error)) controller.Definition {
	return builtin.Define(controller.Definition{
		Aliases: []string{alias}, OffByDefault: true, Rules: append(rules, controller.EventsRule()),
		AddFlags: func(flags *pflag.FlagSet) {
			choice.Add(flags)
			cloud.AddYielding(flags, addFlags)
		},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		link, err := choice.NeedLink()
		if err != nil {
			return nil, err
		}
		return build(host{shared, e, link, choice.ClusterName()})
	})
}

func rule(resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: verbs}
}

// run opens the cloud and hands it to work, whose error says why the controller cannot run in this term.
func (h host) run(ctx context.Context, name string, retry time.Duration, work func(*cloud.Guarded) error) error {
	// Guard fails only when the term ends.
	if guarded, ended := h.link.Guard(ctx, name, retry); ended == nil {
		if err := work(guarded); err != nil {
			guarded.SetObstacle(err.Error())
		}
	}
	return nil
}

func lacks(what string) error {
	return fmt.Errorf("the cloud has no %s; take the controller out of --controllers", what)
}

// load starts the informers that have been asked for, and waits until some have loaded or ctx has ended.
// Upstream would wait in silence for a right that is missing.
func (h host) load(ctx context.Context, guarded *cloud.Guarded, what string, synced ...cache.InformerSynced) {
	h.Term.Informers().StartWithContext(ctx)
	patient, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	if !cache.WaitForCacheSync(patient.Done(), synced...) {
		guarded.SetObstacle("it cannot list " + what + "; check that its role is installed")
		cache.WaitForCacheSync(ctx.Done(), synced...)
		guarded.SetObstacle("")
	}
}
