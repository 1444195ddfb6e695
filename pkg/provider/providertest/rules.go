package providertest

import (
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/pkg/provider"
)

// Cloud puts the subject's group in the states in which nothing may be removed. Each function returns the way back.
// One is nil if the cloud has no such state, and its rule is then reported as skipped.
type Cloud struct {
	// Bound sets the group's own min and max.
	Bound func(least, most int32) (undo func())
	// Pause stops the cloud from acting on the group, RollOut starts to replace its machines, and HandOver has another set its size.
	Pause, RollOut, HandOver func() (undo func())
	// Stranger names a running machine of another cluster that the provider's credentials can reach, and its group.
	// The two are best named like the subject's. The machine must survive: runs reports whether it has.
	Stranger func() (group, instance string, runs func() bool)
}

// checkRules holds a provider to its part of the gate. instance is one that the test has ordered, so a provider that fails loses no other.
func (s Subject) checkRules(t *testing.T, instance string) {
	node := s.Node(instance)
	rule := func(name string, possible bool, check func(*testing.T)) {
		if !t.Run(name, func(t *testing.T) {
			if !possible {
				t.Skip("Subject.Cloud has no function for it")
			}
			check(t)
		}) {
			t.FailNow()
		}
	}
	rule("an instance is deleted only through its own group", true, func(t *testing.T) {
		// Either answer will do, as long as nothing changes.
		s.expectUnchanged(t, "a deletion in another group", func() { _ = s.DeleteInstance(t.Context(), "no-such-group", instance, node) })
		s.expectUnchanged(t, "the deletion of a stranger", func() { _ = s.DeleteInstance(t.Context(), s.Group, stranger.Spec.ProviderID, stranger) })
	})
	rule("a node is located in its group", true, func(t *testing.T) { s.checkLocator(t, node) })
	rule("a group stays within its bounds", s.Cloud.Bound != nil, func(t *testing.T) { s.checkBounds(t, instance, node) })
	rule("a paused group is left alone", s.Cloud.Pause != nil, func(t *testing.T) { s.checkHold(t, s.Cloud.Pause, false, instance, node) })
	rule("another's group is left alone", s.Cloud.HandOver != nil, func(t *testing.T) { s.checkHold(t, s.Cloud.HandOver, false, instance, node) })
	rule("nothing is removed in a rollout", s.Cloud.RollOut != nil, func(t *testing.T) { s.checkHold(t, s.Cloud.RollOut, true, instance, node) })
	rule("another cluster's machines are out of reach", s.Cloud.Stranger != nil, s.checkStranger)
}

func (s Subject) reread(t *testing.T) provider.Group {
	t.Helper()
	group, err := provider.Reread(t.Context(), s.Provider, s.Group)
	if err != nil {
		t.Fatal(err)
	}
	return group
}

func (s Subject) expectUnchanged(t *testing.T, what string, do func()) {
	t.Helper()
	before := s.reread(t)
	do()
	if after := s.reread(t); after.Target != before.Target || after.Staying() < before.Staying() {
		t.Fatalf("%s took the group from a target of %d with %d instances to %d with %d", what, before.Target, before.Staying(), after.Target, after.Staying())
	}
}

func (s Subject) expectRefused(t *testing.T, what string, do func() error) {
	t.Helper()
	s.expectUnchanged(t, what, func() {
		if err := do(); !errors.Is(err, provider.ErrHeld) {
			t.Errorf("%s gave %v, want ErrHeld", what, err)
		}
	})
}

func (s Subject) checkLocator(t *testing.T, node *corev1.Node) {
	locator, ok := s.Provider.(provider.Locator)
	if !ok {
		return
	}
	if group, err := locator.GroupOf(t.Context(), node); group != s.Group || err != nil {
		t.Errorf("for one of the group's nodes, GroupOf gave %q and %v", group, err)
	}
	if _, err := locator.GroupOf(t.Context(), stranger); !errors.Is(err, provider.ErrUnmanaged) {
		t.Errorf("for someone else's node, GroupOf gave the error %v, want ErrUnmanaged", err)
	}
}

func (s Subject) checkBounds(t *testing.T, instance string, node *corev1.Node) {
	target := s.reread(t).Target
	defer s.Cloud.Bound(target, target)()
	if g := s.reread(t); g.Min == nil || g.Max == nil || *g.Min != target || *g.Max != target {
		t.Fatal("a fresh read does not show the new bounds")
	}
	s.expectRefused(t, "a deletion at the min", func() error { return s.DeleteInstance(t.Context(), s.Group, instance, node) })
	s.expectRefused(t, "an order at the max", func() error { return s.Resize(t.Context(), s.Group, target, target+1) })
}

func (s Subject) checkHold(t *testing.T, enter func() (undo func()), mayGrow bool, instance string, node *corev1.Node) {
	undo := enter()
	defer func() {
		undo()
		s.await(t, "the hold to end", func(g provider.Group) bool { return g.Hold == provider.Hold{} })
	}()
	// There is no waiting here: the gate relies on the very next read.
	g := s.reread(t)
	if g.Hold.Reason == "" || g.Hold.Message == "" || g.Hold.MayGrow && !mayGrow {
		t.Fatalf("a fresh read gives the hold %+v", g.Hold)
	}
	s.expectRefused(t, "a deletion", func() error { return s.DeleteInstance(t.Context(), s.Group, instance, node) })
	if !mayGrow {
		s.expectRefused(t, "an order", func() error { return s.Resize(t.Context(), s.Group, g.Target, g.Target+1) })
	}
	if exists, err := s.Exists(t.Context(), node); !exists && err == nil {
		t.Error("Exists says that a running instance is gone")
	}
}

func (s Subject) checkStranger(t *testing.T) {
	group, instance, runs := s.Cloud.Stranger()
	groups, err := s.Groups(t.Context())
	if err != nil || slices.ContainsFunc(groups, func(g provider.Group) bool {
		return g.ID == group || slices.ContainsFunc(g.Instances, func(i provider.Instance) bool { return i.ID == instance })
	}) {
		t.Fatalf("Groups gave the error %v, or lists another cluster's group or machine", err)
	}
	s.expectUnchanged(t, "the deletion of another cluster's machine", func() {
		for _, through := range []string{group, s.Group} {
			_ = s.DeleteInstance(t.Context(), through, instance, nil) // Either answer will do.
		}
	})
	if !runs() {
		t.Error("another cluster's machine was deleted")
	}
}
