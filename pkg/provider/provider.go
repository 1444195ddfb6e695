// Package provider is the interface between Headroom and whatever makes nodes.
// A provider registers itself from an init function, so a blank import adds it to a server.
// Package providertest checks one.
//
// A Provider has node groups. Instances, load balancers and routes come from a cloud, which is a cloudprovider.Interface.
// One name may stand for either or both.
package provider

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

var (
	// ErrTargetMoved says that a group's target size is not the one that the caller saw. Nothing was changed.
	ErrTargetMoved = errors.New("the group's target size has changed")
	// ErrUnmanaged says that a provider knows nothing of a node.
	ErrUnmanaged = errors.New("the node is not this provider's")
	// ErrNeverListed says that a node's group lists no instance with its ID, and was never seen to. It may be gone, or spelled differently.
	ErrNeverListed = errors.New("no instance with the node's ID has been listed")
	// ErrHeld says that a group's Hold or its bounds forbid a change. Nothing was changed.
	ErrHeld = errors.New("the group is left as it is")
)

// Provider adds and removes machines. Its methods may be called concurrently.
//
// An error that wraps context.DeadlineExceeded means that the call may yet take effect. Any other means that it will not.
//
// A provider lists and changes only its own cluster's machines. It refuses a change that Group.CheckResize or
// Group.CheckDelete refuses, since a group can change after the caller has read it.
type Provider interface {
	// ClusterID names the cluster that the machines are tagged for. It is empty if they are not tagged.
	ClusterID() string
	// Groups returns every group as it is now, or an error. It never returns only some.
	Groups(ctx context.Context) ([]Group, error)
	// Resize changes a group's target size, if that is still from, and else returns ErrTargetMoved.
	// So a repeated call orders nothing twice. A lower target only cancels orders that have no instance yet.
	Resize(ctx context.Context, group string, from, to int32) error
	// DeleteInstance removes one instance, and lowers the target by one. For an instance that is
	// going or gone it does nothing. node is nil if the instance never joined the cluster.
	DeleteInstance(ctx context.Context, group, instance string, node *corev1.Node) error
	// Template returns what a new node would be like, or nil if that is not known.
	// Its allocatable is empty if only its capacity is known.
	Template(ctx context.Context, group string) (*corev1.Node, error)
	// Exists returns false only if it is certain that a node's instance is gone.
	Exists(ctx context.Context, node *corev1.Node) (bool, error)
}

// Rereader is a Provider that can read one group afresh. A provider whose Groups answers from a cache must be one.
type Rereader interface {
	// Reread returns a group as the cloud has it at this moment. It is called before each removal.
	Reread(ctx context.Context, group string) (Group, error)
}

// Locator is a Provider whose instance IDs may differ from its nodes' spec.providerID.
type Locator interface {
	// GroupOf returns the ID of a node's group, or ErrUnmanaged. It is called for nodes that match no instance.
	GroupOf(ctx context.Context, node *corev1.Node) (string, error)
}

// Group is a set of like machines.
type Group struct {
	ID string
	// Pool is the pool that its nodes join. It may be empty: nodes and the template tell too.
	Pool string
	// Min and Max are nil if the group has no bounds of its own.
	Min, Max *int32
	// Target is the number of instances asked for. Those being deleted are not in it.
	Target    int32
	Instances []Instance
	// Hold is blank unless the group must be left alone.
	Hold Hold
	// KeepOne says that nothing describes a new node, so that the group could not grow from zero.
	// Its last node then stays, unless the pool's spec describes one or asks for no nodes.
	KeepOne bool
}

// Hold says why a group must be left alone: it is paused, is rolling out, or its size is another's to set.
type Hold struct {
	// Reason is one word in CamelCase. It and Message show in the pool's Autoscaled condition.
	Reason, Message string
	// MayGrow is set if only removals must wait.
	MayGrow bool
}

// Instance is one machine.
type Instance struct {
	// ID is its node's spec.providerID, once it has one.
	ID       string
	Deleting bool
	// Error says why it will never run, or is empty.
	Error string
	// Name is for a provider that learns IDs late. It stays the same, and is the ID until then.
	Name string
	// Joined is set if the instance is known to have become a node. It is then never given up on.
	Joined bool
}

// Config is what a provider is made from.
type Config struct {
	// File holds the contents of --node-group-config or else --cloud-config, and may be empty.
	File []byte
	// Host reaches the cluster under Headroom's ServiceAccount.
	Host *rest.Config
	// Headroom reaches the server itself. It cannot be used until the factory has returned.
	Headroom versioned.Interface
	// Uninitialized is set while cloud-node-controller is on, so that new nodes may join with the taint that it removes.
	Uninitialized bool
}

// Factory makes a provider. It need not be able to reach the cloud yet.
type Factory func(ctx context.Context, config Config) (Provider, error)

var factories = map[string]Factory{}

// Register adds a provider for --cloud-provider to name. Call it from an init function.
func Register(name string, factory Factory) {
	if factories[name] != nil {
		panic("provider " + name + " is registered twice")
	}
	factories[name] = factory
}

// Lookup returns the factory of that name, or nil.
func Lookup(name string) Factory { return factories[name] }

// Names returns the names of all providers, sorted.
func Names() []string { return slices.Sorted(maps.Keys(factories)) }
