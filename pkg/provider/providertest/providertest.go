// Package providertest checks that a provider keeps the promises of its interface.
package providertest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/pkg/provider"
)

// Subject is a provider to check.
type Subject struct {
	provider.Provider
	// Group is the ID of a group that has room for two more instances. It ends one larger than it began.
	Group string
	// Node returns the node that an instance joins as.
	Node func(instance string) *corev1.Node
	// Settle plays the cloud's part, by making and removing instances. It is nil if that happens by itself.
	Settle func()
	// Cloud lets the rules for removals be checked.
	Cloud Cloud
}

// stranger is a node that no provider has made.
var stranger = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "stranger"}, Spec: corev1.NodeSpec{ProviderID: "elsewhere://stranger"}}

// Run grows and shrinks the subject's group. On a real cloud it makes real machines.
func Run(t *testing.T, s Subject) {
	ctx, before := t.Context(), s.group(t)
	target := before.Target
	expectTarget := func(after string, want int32) {
		t.Helper()
		if got := s.group(t).Target; got != want {
			t.Fatalf("after %s the target is %d, want %d", after, got, want)
		}
	}
	if s.Resize(ctx, "no-such-group", 0, 1) == nil {
		t.Error("a group that does not exist was resized")
	}
	if err := s.Resize(ctx, s.Group, target, target+2); err != nil {
		t.Fatal(err)
	}
	if err := s.Resize(ctx, s.Group, target, target+2); !errors.Is(err, provider.ErrTargetMoved) {
		t.Errorf("a repeated order gave %v, want ErrTargetMoved", err)
	}
	expectTarget("an order of 2", target+2)

	// An instance whose ID is only its Name has yet to get its node's.
	grown := s.await(t, "2 more instances", func(g provider.Group) bool {
		return len(g.Instances) == int(target)+2 && !slices.ContainsFunc(g.Instances, func(i provider.Instance) bool { return i.ID == i.Name })
	})
	if template, err := s.Template(ctx, s.Group); err != nil || template != nil && template.Status.Capacity.Cpu().IsZero() {
		t.Errorf("the template is %v, with the error %v; want nil or one with a capacity", template, err)
	}
	if s.Resize(ctx, s.Group, target+2, target+1) == nil {
		t.Error("the target was lowered below the number of instances")
	}
	instance := grown.Instances[slices.IndexFunc(grown.Instances, func(i provider.Instance) bool {
		return !slices.ContainsFunc(before.Instances, func(old provider.Instance) bool { return old.ID == i.ID })
	})].ID
	s.checkRules(t, instance)
	node := s.Node(instance)
	if exists, err := s.Exists(ctx, node); !exists || err != nil {
		t.Errorf("for a running instance, Exists gave %v and %v", exists, err)
	}
	for range 2 {
		if err := s.DeleteInstance(ctx, s.Group, instance, node); err != nil {
			t.Fatal(err)
		}
		expectTarget("deleting one instance", target+1)
	}
	s.await(t, "the named instance to go", func(g provider.Group) bool {
		return !slices.ContainsFunc(g.Instances, func(i provider.Instance) bool { return i.ID == instance })
	})
	if err := s.DeleteInstance(ctx, s.Group, instance, node); err != nil {
		t.Errorf("deleting an instance that is gone gave %v", err)
	}
	expectTarget("deleting an instance that is gone", target+1)
	if exists, err := s.Exists(ctx, node); exists && err == nil {
		t.Error("a deleted instance exists")
	}

	if _, err := s.Exists(ctx, stranger); !errors.Is(err, provider.ErrUnmanaged) {
		t.Errorf("for someone else's node, Exists gave the error %v, want ErrUnmanaged", err)
	}
}

func (s Subject) group(t *testing.T) provider.Group {
	t.Helper()
	groups, err := s.Groups(t.Context())
	i := slices.IndexFunc(groups, func(g provider.Group) bool { return g.ID == s.Group })
	if i < 0 {
		t.Fatalf("the group %s is not listed; the error is %v", s.Group, err)
	}
	return groups[i]
}

// await lets the cloud act until the group passes a check.
func (s Subject) await(t *testing.T, what string, check func(provider.Group) bool) provider.Group {
	t.Helper()
	if err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 15*time.Minute, true, func(context.Context) (bool, error) {
		if s.Settle != nil {
			s.Settle()
		}
		return check(s.group(t)), nil
	}); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
	return s.group(t)
}
