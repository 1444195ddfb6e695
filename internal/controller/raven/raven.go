// Package raven holds the four controllers that Raven's agents rely on. They work on Raven's own Gateways, and are idle without that kind.
package raven

import (
	"context"
	"errors"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/controller/watched"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// namespace is where the agents look for everything but Gateways.
const namespace = metav1.NamespaceSystem

// host is what each of the controllers works with.
type host struct {
	controller.Context
	engine   *engine.Engine
	core     corev1client.CoreV1Interface
	gateways dynamic.ResourceInterface
}

// job is what sets one of the controllers apart.
type job struct {
	name, alias        string
	rules, systemRules []rbacv1.PolicyRule
	setUp              func(*host, context.Context, *watched.Loop) watched.Sync
	undo               func(*host, context.Context) ([]string, error)
}

func (j job) define() controller.Definition {
	return builtin.Define(controller.Definition{Aliases: []string{j.alias}, OffByDefault: true, Rules: j.rules, SystemRules: j.systemRules},
		func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
			config := rest.CopyConfig(shared.Config)
			config.WarningHandlerWithContext = rest.NoWarnings{} // Each request for Endpoints would log that they are deprecated.
			core, coreErr := corev1client.NewForConfig(config)
			untyped, untypedErr := dynamic.NewForConfig(config)
			if err := errors.Join(coreErr, untypedErr); err != nil {
				return nil, err
			}
			h := &host{shared, e, core, untyped.Resource(gatewayResource)}
			return &watched.Controller{
				Name: j.name, Shared: shared, Engine: e, Needed: h.servesGateways,
				SetUp: func(ctx context.Context, loop *watched.Loop) watched.Sync { return j.setUp(h, ctx, loop) },
				Undo:  func(ctx context.Context) ([]string, error) { return j.undo(h, ctx) },
			}, nil
		})
}

func (h *host) servesGateways(ctx context.Context) (bool, error) {
	served, err := h.Kube.Discovery().ServerResourcesForGroupVersionWithContext(ctx, gatewayResource.GroupVersion().String())
	if err != nil {
		return false, kube.IgnoreNotFound(err)
	}
	return slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == gatewayResource.Resource }), nil
}

// addAll queues every key that a cache has, whatever has changed.
func addAll[R any](loop *watched.Loop, all watched.Cache[R]) func(string) {
	return func(string) {
		for _, key := range all.Keys() {
			loop.Add(key)
		}
	}
}
