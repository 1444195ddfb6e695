// Package controller is what a program needs to add a controller to Headroom, or drop one.
// See examples/custom-server.
package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

// Controller acts on the cluster.
type Controller interface {
	// Run works until ctx ends. It is called once Headroom's resources can be read,
	// and on one replica only. An error stops the server.
	Run(ctx context.Context) error
}

// Webhook is a Controller with an admission webhook. While the controller is on,
// every replica serves it, without authorization, at /webhooks/NAME.
type Webhook interface {
	Controller
	http.Handler
}

// Context holds what a controller is given.
type Context struct {
	// Config and Kube reach the host under Headroom's ServiceAccount. Kube has a rate limit of its own.
	Config *rest.Config
	Kube   kubernetes.Interface
	// Headroom reaches this server directly. It cannot be used before Run.
	Headroom versioned.Interface
	// Events knows the built-in kinds and Headroom's.
	Events record.EventRecorder
}

// Definition describes a controller.
type Definition struct {
	// Aliases are other names for it in --controllers.
	Aliases []string
	// OffByDefault keeps it out of "*".
	OffByDefault bool
	// AddFlags may be nil. The flags exist whether or not the controller is on.
	AddFlags func(*pflag.FlagSet)
	// Rules are the permissions that it needs beyond the server's. "apiserver roles" prints them.
	Rules []rbacv1.PolicyRule
	// New is called on every replica at start-up, if the controller is on. An error stops the server.
	New func(ctx context.Context, c Context) (Controller, error)
}

// EventsRule returns the permission that Context.Events needs.
func EventsRule() rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"create", "patch"}}
}

// Registry holds controllers by name.
type Registry map[string]Definition

// Select returns the names, sorted, that the value of --controllers turns on:
// "foo" turns one on, "-foo" turns it off, and "*" stands for those on by default.
func (r Registry) Select(items []string) ([]string, error) {
	names := slices.Sorted(maps.Keys(r))
	canonical := map[string]string{}
	for _, name := range names {
		for _, alias := range append([]string{name}, r[name].Aliases...) {
			if other, taken := canonical[alias]; taken {
				return nil, fmt.Errorf("%q names both %s and %s", alias, other, name)
			}
			canonical[alias] = name
		}
	}

	var faults []error
	var defaults bool
	chosen := map[string]bool{}
	for _, item := range items {
		alias, off := strings.CutPrefix(strings.TrimSpace(item), "-")
		name, known := canonical[alias]
		on, repeated := chosen[name]
		switch {
		case !off && (alias == "*" || alias == ""):
			defaults = defaults || alias == "*"
		case !known:
			faults = append(faults, fmt.Errorf("there is no controller %q: the known ones are %s", alias, strings.Join(names, ", ")))
		case repeated && on == off:
			faults = append(faults, fmt.Errorf("%s is turned both on and off: keep one", name))
		default:
			chosen[name] = !off
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		on, named := chosen[name]
		return !on && (named || !defaults || r[name].OffByDefault)
	}), errors.Join(faults...)
}
