package externalgrpc_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/testing/fakecloud"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/provider"
	_ "github.com/headroom-dev/headroom/pkg/provider/externalgrpc"
	"github.com/headroom-dev/headroom/pkg/provider/providertest"
)

func open(t *testing.T, config string) provider.Provider {
	t.Helper()
	opened, err := provider.Lookup("externalgrpc")(t.Context(), provider.Config{File: []byte(config)})
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func nodeOf(instance string) *corev1.Node {
	return &corev1.Node{Spec: corev1.NodeSpec{ProviderID: instance}}
}

func TestConformance(t *testing.T) {
	cloud := fakecloud.Start(t, &fakecloud.Group{ID: "other", Max: 1}, &fakecloud.Group{ID: "web", Max: 5, Target: 1})
	cloud.Launch("web")
	providertest.Run(t, providertest.Subject{Provider: open(t, cloud.Config), Group: "web", Node: nodeOf, Settle: func() { cloud.Launch("web") },
		Cloud: providertest.Cloud{Bound: func(least, most int32) func() {
			cloud.Edit("web", func(g *fakecloud.Group) { g.Min, g.Max = least, most })
			return func() { cloud.Edit("web", func(g *fakecloud.Group) { g.Min, g.Max = 0, 5 }) }
		}}})
}

func TestOnlyAnInstanceThatWasListedCanBeGone(t *testing.T) {
	listed, respelled := nodeOf(fakecloud.ID("web", "a")), nodeOf(fakecloud.ID("web", "b"))
	cloud := fakecloud.Start(t, &fakecloud.Group{ID: "web", Max: 5, Target: 2, Instances: []fakecloud.Instance{{ID: listed.Spec.ProviderID}, {ID: "i-0b"}}})
	opened := open(t, cloud.Config)
	if _, err := opened.Groups(t.Context()); err != nil {
		t.Fatal(err)
	}
	cloud.Edit("web", func(g *fakecloud.Group) { g.Instances = g.Instances[1:] })
	if exists, err := opened.Exists(t.Context(), listed); exists || err != nil {
		t.Errorf("for an instance that is no longer listed, Exists gave %v and %v", exists, err)
	}
	if _, err := opened.Exists(t.Context(), respelled); !errors.Is(err, provider.ErrNeverListed) {
		t.Errorf("for a node whose instance has another ID, Exists gave the error %v", err)
	}
}

func TestBothTemplateEncodings(t *testing.T) {
	node := fixture.Node("template", "tier=gold", fixture.Allocatable("cpu=6"))
	opened := open(t, fakecloud.Start(t, &fakecloud.Group{ID: "old", Template: node, OldEncoding: true}, &fakecloud.Group{ID: "new", Template: node}).Config)
	for _, group := range []string{"old", "new"} {
		got, err := opened.Template(t.Context(), group)
		if err != nil || got == nil || got.Labels["tier"] != "gold" || got.Status.Allocatable.Cpu().Value() != 6 {
			t.Errorf("the %s encoding gave %v and %v", group, got, err)
		}
	}
}

func TestErrorsSayWhetherTheCallMayYetTakeEffect(t *testing.T) {
	cloud := fakecloud.Start(t, &fakecloud.Group{ID: "web", Max: 5})
	opened := open(t, cloud.Config)
	for code, inDoubt := range map[codes.Code]bool{codes.DeadlineExceeded: true, codes.Unavailable: true, codes.ResourceExhausted: false} {
		cloud.Intercept(func(method, _ string, serve func() error) error {
			if method == "NodeGroupIncreaseSize" {
				return status.Error(code, "no")
			}
			return serve()
		})
		if err := opened.Resize(t.Context(), "web", 0, 1); err == nil || errors.Is(err, context.DeadlineExceeded) != inDoubt {
			t.Errorf("%s gave %v", code, err)
		}
	}
}

func TestBothSidesMustBeTrusted(t *testing.T) {
	ours := strings.Split(fakecloud.Start(t).Config, "\n")
	theirs := strings.Split(fakecloud.Start(t).Config, "\n")
	for name, lines := range map[string][]string{
		"another server's authority":   {ours[0], theirs[1], ours[2], ours[3]},
		"another client's certificate": {ours[0], ours[1], theirs[2], theirs[3]},
	} {
		if _, err := open(t, strings.Join(lines, "\n")).Groups(t.Context()); err == nil {
			t.Errorf("a call with %s worked", name)
		}
	}
	if _, err := provider.Lookup("externalgrpc")(t.Context(), provider.Config{File: []byte(ours[0])}); err == nil {
		t.Error("a configuration with no certificates was accepted")
	}
}
