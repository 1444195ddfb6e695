package placement_test

import (
	"fmt"
	"math"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func noLabels(string) labels.Set { return nil }

func build(s fixture.Scenario) (*placement.Cluster, shape.Pod) {
	c := placement.New(noLabels)
	for _, node := range s.Nodes {
		n := c.AddNode(placement.NodeInfo{Name: node.Name, Labels: node.Labels, Taints: node.Spec.Taints,
			Unschedulable: node.Spec.Unschedulable, Allocatable: resources.From(node.Status.Allocatable)})
		for _, pod := range s.Pods {
			if pod.Spec.NodeName == node.Name {
				c.Bind(shape.Of(pod), n, 1)
			}
		}
	}
	return c, shape.Of(shape.NewTemplate(&s.Template).Pod("ns", nil))
}

// everyOrder places pods one by one in every possible order, and returns the fewest and the most at which that ends.
func everyOrder(c *placement.Cluster, probe *placement.Probe, want int64) (fewest, most int64) {
	fewest = math.MaxInt64
	seen, on := map[string]bool{}, make([]int, len(c.Nodes()))
	var explore func(placed int64)
	explore = func(placed int64) {
		if seen[fmt.Sprint(on)] {
			return
		}
		seen[fmt.Sprint(on)] = true
		stuck := true
		for i, n := range c.Nodes() {
			c.Try(func() bool {
				if placed < want && probe.Place(n, 1) == 1 {
					stuck = false
					on[i]++
					explore(placed + 1)
					on[i]--
				}
				return false
			})
		}
		if stuck {
			fewest, most = min(fewest, placed), max(most, placed)
		}
	}
	explore(0)
	return fewest, most
}

func TestCountBoundsEveryOrderOfPlacement(t *testing.T) {
	const scenarios = 5000
	var exact int
	for seed := range uint64(scenarios) {
		s := fixture.RandomScenario(seed, "ns")
		c, pod := build(s)
		count := c.Probe(pod).Count(int64(s.Replicas))
		fewest, most := everyOrder(c, c.Probe(pod), int64(s.Replicas))
		if count.AtLeast > fewest || count.AtMost < most || (count.LimitedBy == "") != (count.AtLeast == int64(s.Replicas)) {
			t.Errorf("seed %d: counted %+v of %d, but placing gives %d to %d", seed, count, s.Replicas, fewest, most)
		}
		if count.AtLeast == count.AtMost {
			exact++
		}
	}
	if exact < scenarios*9/10 {
		t.Errorf("only %d of %d counts are exact", exact, scenarios)
	}
}

func TestProbeKeptUpToDateEqualsAFreshOne(t *testing.T) {
	for seed := range uint64(2000) {
		s := fixture.RandomScenario(seed, "ns")
		fresh, pod := build(s)

		// This probe is made first, and sees the cluster arrive, along with changes that are taken back.
		live := placement.New(noLabels)
		probe := live.Probe(pod)
		for _, node := range fresh.Nodes() {
			live.Try(func() bool {
				n := live.AddNode(fresh.Nodes()[0].NodeInfo)
				probe.Pack(live.Nodes(), 3)
				live.Drain(live.AddNode(n.NodeInfo))
				return false
			})
			n := live.AddNode(node.NodeInfo)
			for _, resident := range s.Pods {
				if resident.Spec.NodeName == n.Name {
					live.Bind(shape.Of(resident), n, 2)
					live.Bind(shape.Of(resident), n, -1)
				}
			}
		}
		if got, want := probe.Count(20), fresh.Probe(pod).Count(20); got != want {
			t.Errorf("seed %d: counted %+v, want %+v", seed, got, want)
		}
	}
}
