package poolset

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func TestAPinSelectsNoNodeOfAnotherPool(t *testing.T) {
	c := model.NewCluster(model.Settings{})
	selecting := func(labels string) v1alpha1.NodePoolSpec {
		return v1alpha1.NodePoolSpec{NodeSelector: &metav1.LabelSelector{MatchLabels: fixture.Pairs(labels)}}
	}
	for name, spec := range map[string]v1alpha1.NodePoolSpec{
		"gpu": selecting("gpu=yes"), "rack": selecting("rack=1"), "bare": {},
		"zero": {Template: &v1alpha1.NodeTemplate{Labels: fixture.Pairs("agentpool=zero")}},
	} {
		pool := v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
		c.SetDeclaredPool(kinds.Key{Name: name}, model.Stored[model.Declaration[v1alpha1.NodePool]]{Value: &model.Declaration[v1alpha1.NodePool]{Object: pool}})
	}
	for name, labels := range map[string]string{"a": "agentpool=web", "b": "agentpool=batch", "c": "agentpool=batch,gpu=yes,rack=1", "d": ""} {
		c.SetNode(nil, model.NewNode(fixture.Node(name, labels)))
	}
	c.SetNode(nil, model.NewNode(fixture.Node("e", "", fixture.Annotated("oci.oraclecloud.com/node-pool-id=oke"))))

	sites, want := Sites(c), map[string]string{
		"web": "agentpool=web;", "gpu": "gpu=yes;", "zero": "agentpool=zero;", "bare": "<none>;", "oke": "<none>;no node label names the pool",
		"batch": "agentpool=batch;node c has the labels of this pool but is in pool gpu", "rack": "rack=1;node c has the labels of this pool but is in pool gpu",
	}
	if len(sites) != len(want) {
		t.Errorf("got %d sites, want %d", len(sites), len(want))
	}
	for name, site := range sites {
		if got, _, _ := strings.Cut(metav1.FormatLabelSelector(site.Pin)+";"+site.Unpinnable, ", so"); got != want[name] {
			t.Errorf("%s: got %q, want %q", name, got, want[name])
		}
	}
}
