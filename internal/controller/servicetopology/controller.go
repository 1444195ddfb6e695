// Package servicetopology touches a Service's Endpoints and EndpointSlices when its topology changes.
// yurthub filters those only as they pass through it, so they must be sent again.
package servicetopology

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/controller/watched"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	topologyKey = "openyurt.io/topologyKeys"
	triggerKey  = "openyurt.io/update-trigger"
	// recordKey holds recordFormat and the topology at the last stamp, so that a change is not lost while no controller runs.
	recordKey    = "headroom.dev/topology-record"
	recordFormat = "1:"
)

// Endpoints describes the controller for Endpoints.
func Endpoints() controller.Definition {
	return define(model.TopologyEndpointsController, "servicetopologyendpoints", corev1.SchemeGroupVersion.WithResource("endpoints"), metav1.Object.GetName)
}

// Slices describes the controller for EndpointSlices.
func Slices() controller.Definition {
	return define(model.TopologySlicesController, "servicetopologyendpointslices", discoveryv1.SchemeGroupVersion.WithResource("endpointslices"),
		func(slice metav1.Object) string { return slice.GetLabels()[discoveryv1.LabelServiceName] })
}

func define(name, alias string, resource schema.GroupVersionResource, serviceOf func(metav1.Object) string) controller.Definition {
	return builtin.Define(controller.Definition{
		Aliases: []string{alias}, OffByDefault: true,
		Rules: []rbacv1.PolicyRule{watched.Rule("", "services", watched.WatchAnd()), watched.Rule(resource.Group, resource.Resource, watched.WatchAnd("patch"))},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		config := rest.CopyConfig(shared.Config)
		config.WarningHandlerWithContext = rest.NoWarnings{} // Each request for Endpoints would log that they are deprecated.
		client, err := metadata.NewForConfig(config)
		if err != nil {
			return nil, err
		}
		s := &stamper{client, resource, serviceOf, clock.RealClock{}}
		return &watched.Controller{Name: name, Shared: shared, Engine: e, SetUp: s.setUp, Undo: s.undo}, nil
	})
}

type stamper struct {
	client    metadata.Interface
	resource  schema.GroupVersionResource
	serviceOf func(metav1.Object) string
	clock     clock.PassiveClock
}

// target is what is kept of an object to stamp.
type target struct{ namespace, name, version, record, trigger string }

func targetOf(object *metav1.PartialObjectMetadata) target {
	return target{object.Namespace, object.Name, object.ResourceVersion, object.Annotations[recordKey], object.Annotations[triggerKey]}
}

// stamp returns the annotations to set, or nil if none is due.
func (t target) stamp(topology string, now time.Time) map[string]*string {
	if t.record == recordFormat+topology || t.record == "" && topology == "" {
		return nil
	}
	trigger := now.Unix()
	if t.trigger == strconv.FormatInt(trigger, 10) {
		trigger++
	}
	return map[string]*string{recordKey: new(recordFormat + topology), triggerKey: new(strconv.FormatInt(trigger, 10))}
}

func (s *stamper) setUp(_ context.Context, loop *watched.Loop) watched.Sync {
	topologies := watched.Watch(loop, watched.All(s.client.Resource(corev1.SchemeGroupVersion.WithResource("services"))),
		func(service *metav1.PartialObjectMetadata) (string, string) {
			return service.Namespace + "/" + service.Name, service.Annotations[topologyKey]
		}, loop.Add)
	targets := watched.Watch(loop, watched.All(s.client.Resource(s.resource)), func(object *metav1.PartialObjectMetadata) (string, target) {
		return object.Namespace + "/" + s.serviceOf(object), targetOf(object)
	}, loop.Add)

	return func(ctx context.Context, service string) error {
		topology, exists := topologies.One(service)
		if !exists {
			return nil
		}
		var faults []error
		for _, t := range targets.Under(service) {
			if annotations := t.stamp(topology, s.clock.Now()); annotations != nil {
				faults = append(faults, s.annotate(ctx, t, annotations))
			}
		}
		return errors.Join(faults...)
	}
}

func (s *stamper) undo(ctx context.Context) (found []string, _ error) {
	var faults []error
	err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return s.client.Resource(s.resource).List(ctx, options)
	}).EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		if t := targetOf(object.(*metav1.PartialObjectMetadata)); t.record != "" {
			found = append(found, s.resource.Resource+"/"+t.namespace+"/"+t.name)
			faults = append(faults, s.annotate(ctx, t, map[string]*string{recordKey: nil, triggerKey: nil}))
		}
		return nil
	})
	return found, errors.Join(append(faults, err)...)
}

// annotate sets annotations, and removes those that are nil.
func (s *stamper) annotate(ctx context.Context, t target, annotations map[string]*string) error {
	type meta struct {
		Version     string             `json:"resourceVersion"`
		Annotations map[string]*string `json:"annotations"`
	}
	patch, err := json.Marshal(map[string]meta{"metadata": {t.version, annotations}})
	if err == nil {
		_, err = s.client.Resource(s.resource).Namespace(t.namespace).Patch(ctx, t.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: model.FieldManager})
	}
	return kube.IgnoreNotFound(err)
}
