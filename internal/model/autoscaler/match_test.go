package autoscaler_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func TestMatch(t *testing.T) {
	const (
		uuid = "-4ec4d1f0-7a2b-91c3-05de-6f708192a3b4"
		gce  = "https://example.invalid/zones/a/instanceGroups/"
	)
	for _, c := range []struct {
		node, labels, groups string
		want                 int
	}{
		{"n", "eks.amazonaws.com/nodegroup=web", "eks-web" + uuid + " eks-web-large" + uuid, 1},
		{"n", "eks.amazonaws.com/nodegroup=web", "my-web-asg", 0},
		{"n", "alpha.eksctl.io/nodegroup-name=web", "eksctl-prod-nodegroup-web-NodeGroup-A1B2", 1},
		{"n", "kubernetes.azure.com/agentpool=web", "aks-web-12345678-vmss aks-web2-12345678-vmss", 1},
		{"n", "kops.k8s.io/instancegroup=web", "web.prod.example.com", 1},
		{"n", "doks.digitalocean.com/node-pool-id=1234", "1234 12345", 1},
		{"gke-prod-cut-0a1b2c3d-x7k2", "cloud.google.com/gke-nodepool=web", gce + "gke-prod-cut-0a1b2c3d-grp " + gce + "gke-prod-cut-99999999-grp", 2},
		{"n", "cloud.google.com/gke-nodepool=web", gce + "gke-prod-web-0a1b2c3d-grp " + gce + "gke-prod-big-web-0a1b2c3d-grp", 1},
		{"n", "", "assigned", 1},
	} {
		clues := map[autoscaler.Clue]sets.Set[string]{}
		for _, clue := range autoscaler.NodeClues(c.node, "web", nil, fixture.Pairs(c.labels), nil) {
			clues[clue] = sets.New("web")
		}
		var groups []autoscaler.Group
		for name := range strings.FieldsSeq(c.groups) {
			groups = append(groups, autoscaler.Group{Name: name})
		}
		if byPool, _ := autoscaler.Match(groups, clues, map[string]string{"assigned": "web"}); len(byPool["web"]) != c.want {
			t.Errorf("%s among %s: matched %v, want %d groups", c.labels, c.groups, byPool, c.want)
		}
	}
}

func TestGroupThatFitsTwoPoolsGoesToNeither(t *testing.T) {
	clues := map[autoscaler.Clue]sets.Set[string]{autoscaler.PoolClue("shared"): sets.New("a", "b")}
	byPool, ambiguous := autoscaler.Match([]autoscaler.Group{{Name: "shared"}}, clues, nil)
	if len(byPool) != 0 || !ambiguous.HasAll("a", "b") {
		t.Errorf("matched %v, with %v ambiguous", byPool, ambiguous)
	}
}
