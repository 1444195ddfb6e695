package providertest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/pkg/provider"
	"github.com/headroom-dev/headroom/pkg/provider/providertest"
)

const flawVariable = "PROVIDERTEST_FLAW"

// toy is a provider of one group, with none of the optional interfaces. It keeps every rule but its flaw.
type toy struct {
	flaw         string
	group        provider.Group
	made         int
	strangerGone bool
}

func (*toy) ClusterID() string { return "toy" }

func (p *toy) Groups(context.Context) ([]provider.Group, error) {
	group := p.group
	group.Instances = slices.Clone(group.Instances)
	if p.flaw == "hides a pause" {
		group.Hold = provider.Hold{}
	}
	return []provider.Group{group}, nil
}

func (p *toy) Resize(_ context.Context, group string, from, to int32) error {
	if group != p.group.ID {
		return errors.New("no such group")
	}
	if err := p.group.CheckResize(from, to); err != nil {
		return err
	}
	for ; p.group.Target < to; p.group.Target++ {
		p.made++
		p.group.Instances = append(p.group.Instances, provider.Instance{ID: fmt.Sprint("toy://", p.made)})
	}
	return nil
}

func (p *toy) DeleteInstance(_ context.Context, group, instance string, _ *corev1.Node) error {
	p.strangerGone = p.strangerGone || p.flaw == "reaches a namesake" && instance == "toy://theirs"
	i := slices.Index(p.group.Instances, provider.Instance{ID: instance})
	if i < 0 || group != p.group.ID && p.flaw != "ignores the group" {
		return nil
	}
	checked := p.group
	if p.flaw == "ignores the min" {
		checked.Min = nil
	}
	if p.flaw == "shrinks in a rollout" && checked.Hold.MayGrow {
		checked.Hold = provider.Hold{}
	}
	if err := checked.CheckDelete(); err != nil {
		return err
	}
	p.group.Instances, p.group.Target = slices.Delete(p.group.Instances, i, i+1), p.group.Target-1
	return nil
}

func (*toy) Template(context.Context, string) (*corev1.Node, error) { return nil, nil }

func (p *toy) Exists(_ context.Context, node *corev1.Node) (bool, error) {
	if !strings.HasPrefix(node.Spec.ProviderID, "toy://") {
		return false, provider.ErrUnmanaged
	}
	return slices.Contains(p.group.Instances, provider.Instance{ID: node.Spec.ProviderID}), nil
}

func (p *toy) holding(hold provider.Hold) func() func() {
	return func() func() {
		p.group.Hold = hold
		return func() { p.group.Hold = provider.Hold{} }
	}
}

func TestToyConforms(t *testing.T) {
	p := &toy{flaw: os.Getenv(flawVariable), group: provider.Group{ID: "web"}}
	providertest.Run(t, providertest.Subject{
		Provider: p, Group: "web",
		Node: func(instance string) *corev1.Node { return &corev1.Node{Spec: corev1.NodeSpec{ProviderID: instance}} },
		Cloud: providertest.Cloud{
			Bound: func(least, most int32) func() {
				p.group.Min, p.group.Max = &least, &most
				return func() { p.group.Min, p.group.Max = nil, nil }
			},
			Pause:   p.holding(provider.Hold{Reason: "Paused", Message: "it is paused"}),
			RollOut: p.holding(provider.Hold{Reason: "RollingOut", Message: "it is rolling out", MayGrow: true}),
			Stranger: func() (string, string, func() bool) {
				return "theirs", "toy://theirs", func() bool { return !p.strangerGone }
			},
		},
	})
}

// A test cannot fail and go on, so each flawed toy gets a process of its own.
func TestFlawsAreFound(t *testing.T) {
	for flaw, rule := range map[string]string{
		"ignores the group":    "an_instance_is_deleted_only_through_its_own_group",
		"ignores the min":      "a_group_stays_within_its_bounds",
		"hides a pause":        "a_paused_group_is_left_alone",
		"shrinks in a rollout": "nothing_is_removed_in_a_rollout",
		"reaches a namesake":   "another_cluster's_machines_are_out_of_reach",
	} {
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestToyConforms$")
		command.Env = append(os.Environ(), flawVariable+"="+flaw)
		if out, err := command.CombinedOutput(); err == nil || !strings.Contains(string(out), "FAIL: TestToyConforms/"+rule) {
			t.Errorf("a provider that %s did not fail the rule %s:\n%s", flaw, rule, out)
		}
	}
}
