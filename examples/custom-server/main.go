// Command custom-server is Headroom with one controller added and one removed.
// It uses only public packages, so it can be copied into a module of its own.
package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/cli"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/generated/informers/externalversions"
	"github.com/headroom-dev/headroom/pkg/server"
)

func main() {
	controllers := server.Controllers()
	delete(controllers, "scale-intent-controller")

	alarm := &rangeAlarm{}
	controllers["range-alarm-controller"] = controller.Definition{
		Aliases: []string{"rangealarm"},
		AddFlags: func(flags *pflag.FlagSet) {
			flags.Int64Var(&alarm.below, "range-alarm-below", 10, "Warn when a pod range has room for fewer nodes than this.")
		},
		Rules: []rbacv1.PolicyRule{controller.EventsRule()},
		New: func(_ context.Context, shared controller.Context) (controller.Controller, error) {
			alarm.Context = shared
			return alarm, nil
		},
	}

	command := server.NewCommand(controllers)
	command.SetContext(genericapiserver.SetupSignalContext())
	os.Exit(cli.Run(command))
}

// rangeAlarm leaves a Warning event on a pod range that is running out.
type rangeAlarm struct {
	controller.Context
	below int64
}

func (a *rangeAlarm) Run(ctx context.Context) error {
	check := func(object any) {
		if r := object.(*v1alpha1.IPAMRange); r.Status.NodesLeft != nil && *r.Status.NodesLeft < a.below {
			a.Events.Eventf(r, corev1.EventTypeWarning, "RunningOut", "Only %d more nodes can get a block", *r.Status.NodesLeft)
		}
	}
	informer := externalversions.NewSharedInformerFactory(a.Headroom, 0).Headroom().V1alpha1().IPAMRanges().Informer()
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: check, UpdateFunc: func(_, object any) { check(object) }})
	if err == nil {
		informer.RunWithContext(ctx)
	}
	return err
}
