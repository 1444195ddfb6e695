package main

import (
	"context"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/generated/informers/externalversions"
)

// rangeAlarm leaves a Warning event on a pod range that is running out. It shows how to have a flag and read Headroom's resources.
type rangeAlarm struct {
	controller.Context
	below int64
}

func rangeAlarmDefinition() controller.Definition {
	alarm := &rangeAlarm{}
	return controller.Definition{
		Aliases:  []string{"rangealarm"},
		EachTerm: true,
		AddFlags: func(flags *pflag.FlagSet) {
			flags.Int64Var(&alarm.below, "range-alarm-below", 10, "Warn when a pod range has room for fewer nodes than this.")
		},
		Rules: []rbacv1.PolicyRule{controller.EventsRule()},
		New: func(_ context.Context, shared controller.Context) (controller.Controller, error) {
			alarm.Context = shared
			return alarm, nil
		},
	}
}

// Run implements controller.Controller.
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
