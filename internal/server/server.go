// Package server wires the feeds, the engine and the REST layer into an API server.
package server

import (
	"context"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/registry/rest"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/feed"
	"github.com/headroom-dev/headroom/internal/scheme"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/registry/fitreview"
	"github.com/headroom-dev/headroom/pkg/registry/ipamallocation"
	"github.com/headroom-dev/headroom/pkg/registry/ipamrange"
	"github.com/headroom-dev/headroom/pkg/registry/nodepool"
	"github.com/headroom-dev/headroom/pkg/registry/scaleintent"
)

// Run serves until ctx ends.
func (o *Options) Run(ctx context.Context) error {
	if err := logsapi.ValidateAndApply(o.logs, nil); err != nil {
		return err
	}
	flags, err := o.parse()
	if err != nil {
		return err
	}
	host, err := o.hostConfig()
	if err != nil {
		return err
	}
	inputs := feed.Inputs{Settings: flags.settings, AutoscalerStatus: flags.autoscalerStatus}
	if inputs.Kube, err = kubernetes.NewForConfig(host); err != nil {
		return err
	}
	if inputs.Dynamic, err = dynamic.NewForConfig(host); err != nil {
		return err
	}

	if inputs.Metadata, err = metadata.NewForConfig(host); err != nil {
		return err
	}

	objects := engine.New(engine.Config{Settings: flags.settings, ConfigMaps: inputs.Kube.CoreV1().ConfigMaps(o.namespace), Clock: clock.RealClock{}})
	ready := readiness(objects.Ready())
	config, err := o.genericConfig(ctx, inputs.Kube, ready.guard)
	if err != nil {
		return err
	}
	config.AddReadyzChecks(ready)
	server, err := config.Complete().New("headroom", genericapiserver.NewEmptyDelegate())
	if err != nil {
		return err
	}
	if err := server.InstallAPIGroup(apiGroup(objects, config.Authorization.Authorizer)); err != nil {
		return err
	}

	// The engine outlives ctx, so that requests still being served get current answers.
	background, stop := context.WithCancel(engine.NewContext(context.WithoutCancel(ctx), objects))
	defer stop()
	enabled, err := newControllers(background, o.registry, sets.List(flags.settings.Controllers), controller.Context{Config: host, Kube: inputs.Kube}, server)
	if err != nil {
		return err
	}
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error {
		inputs.Run(background, objects.Update, func() { objects.Run(background) })
		return nil
	})
	running.Go(func() error {
		select {
		case <-ready:
			return enabled.run(ctx)
		case <-ctx.Done():
			return nil
		}
	})
	running.Go(func() error {
		defer stop()
		return server.PrepareRun().RunWithContext(ctx)
	})
	return running.Wait()
}

func apiGroup(objects *engine.Engine, access authorizer.Authorizer) *genericapiserver.APIGroupInfo {
	group := genericapiserver.NewDefaultAPIGroupInfo(v1alpha1.GroupName, scheme.Scheme, metav1.ParameterCodec, scheme.Codecs)
	group.NegotiatedSerializer = scheme.WithoutProtobuf{NegotiatedSerializer: group.NegotiatedSerializer}
	group.VersionedResourcesStorageMap[v1alpha1.SchemeGroupVersion.Version] = map[string]rest.Storage{
		"nodepools":       nodepool.NewREST(objects),
		"nodepools/nodes": nodepool.NewNodesREST(objects),
		"fitreviews":      fitreview.NewREST(objects, access),
		"ipamallocations": ipamallocation.NewREST(objects),
		"ipamranges":      ipamrange.NewREST(objects),
		"scaleintents":    scaleintent.NewREST(objects),
	}
	return &group
}
