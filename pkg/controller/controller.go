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
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

// Controller acts on the cluster.
type Controller interface {
	// Run works until ctx ends, and must then return. It is called on the replica that holds the Lease, once
	// Headroom's resources can be read. ctx ends when the Lease may have run out, and when the server stops.
	// An error before that stops the server.
	//
	// A process that was paused wakes before it learns of this, while another replica may lead already. The clients in
	// Context then refuse to write. Ask Term.Current before changing anything by other means.
	Run(ctx context.Context) error
}

// Withdrawer is a Controller that can undo its work. "kubectl headroom uninstall" waits for that.
type Withdrawer interface {
	// Withdraw undoes what it can, and names what is left, such as "nodes/a". An error counts as something left.
	// During an uninstall the leader calls it again and again, beside Run, which must add nothing while ctx lasts.
	// ctx ends when the uninstall is called off, or the term ends.
	Withdraw(ctx context.Context) (left []string, err error)
}

// Term is the time for which this replica holds the Lease. It always stands for the present term.
type Term interface {
	// Informers returns the term's factory for the host's objects, which all controllers share. Call it in Run,
	// ask for informers, and then start it. They stop with the term. Their objects lack managedFields and nodes' images.
	// Outside a term the factory starts nothing.
	Informers() informers.SharedInformerFactory
	// Current reports whether this replica still holds the Lease, and Headroom's view is in step with the host.
	Current() bool
}

// ErrNoCloud says that --cloud-provider names no cloud.
var ErrNoCloud = errors.New("--cloud-provider names no cloud")

// Cloud gives access to the cloud that --cloud-provider names.
type Cloud interface {
	// Await returns the present term's cloud, which all controllers share, as its provider made it and already initialized.
	// Call it in Run. It waits for as long as the cloud cannot be opened, and fails only with ErrNoCloud, or when ctx or the term ends.
	// Nothing fences calls to the result: ask Term.Current before each.
	Await(ctx context.Context) (cloudprovider.Interface, error)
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
	// Both refuse to send anything but a GET while this replica does not hold the Lease.
	Config *rest.Config
	Kube   kubernetes.Interface
	// Headroom reaches this server directly. It cannot be used before Run.
	Headroom versioned.Interface
	// Events knows the built-in kinds and Headroom's.
	Events record.EventRecorder
	// Term and Cloud are for use in Run.
	Term  Term
	Cloud Cloud
}

// Definition describes a controller.
type Definition struct {
	// Aliases are other names for it in --controllers.
	Aliases []string
	// OffByDefault keeps it out of "*".
	OffByDefault bool
	// EachTerm says that Run may be called again after it has returned, when a Lease that had lapsed comes back.
	// While any controller without it is on, the server exits instead. The built-in ones set it.
	EachTerm bool
	// AddFlags may be nil. The flags exist whether or not the controller is on.
	// The server refuses to start if one has the name of another flag, unless both set the same variable.
	AddFlags func(*pflag.FlagSet)
	// Rules are the permissions that it needs beyond the server's. "apiserver roles" prints them.
	Rules []rbacv1.PolicyRule
	// SystemRules are like Rules, but hold only in the namespace kube-system.
	SystemRules []rbacv1.PolicyRule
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
