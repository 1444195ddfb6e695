package answer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	typeIs = "," + corev1.LabelInstanceTypeStable + "="
	zoneIs = "," + corev1.LabelTopologyZone + "="
)

func (f fleet) prices(table string) {
	f.SetPrices(nil, model.NewPrices(fixture.ConfigMap("prices", "any.csv", table)))
}

func (f fleet) costs(t *testing.T, rows ...v1alpha1.InstancePrice) *v1alpha1.Costs {
	t.Helper()
	costs, err := answer.Costs(t.Context(), answer.Take(f.Cluster, now), rows)
	if err != nil {
		t.Fatal(err)
	}
	return costs
}

func amountOf(q *resource.Quantity) float64 {
	if q == nil {
		return 0
	}
	return q.AsFloat64Slow()
}

// pricedFleet has nodes of 4 CPUs and 16Gi.
func pricedFleet() fleet {
	f := newFleet()
	f.prices("type,price\nsmall,1\ngpu,10\n")
	f.node("busy", "pool=web"+typeIs+"small"+zoneIs+"a")
	f.node("held", "pool=web"+typeIs+"small"+zoneIs+"b")
	f.node("empty", "pool=web"+typeIs+"small"+zoneIs+"b")
	f.node("spot", "pool=web,karpenter.sh/capacity-type=spot"+typeIs+"small")
	f.node("gpu", "pool=ml"+typeIs+"gpu"+zoneIs+"a", fixture.Allocatable("nvidia.com/gpu=4"))
	// On busy, 3/4 is used, of which the shares are 1/2 by CPU and 1/2 by memory.
	for _, pod := range []*corev1.Pod{
		fixture.Pod("shop", "by-cpu", "busy", "cpu=2"), fixture.Pod("cache", "by-memory", "busy", "cpu=1,memory=8Gi"),
		fixture.Pod("shop", "bare", "held", "cpu=1"), fixture.Pod("lab", "trainer", "gpu", "cpu=4,nvidia.com/gpu=1"),
	} {
		f.SetPod(nil, model.NewPod(pod))
	}
	f.deployment(fixture.Deployment("ns", "huge", 2, "cpu=99", ""))("", 2)
	return f
}

func TestCostsOfASmallCluster(t *testing.T) {
	costs := pricedFleet().costs(t)
	var got []string
	for _, g := range append(append(costs.Pools, costs.Zones...), costs.Total) {
		got = append(got, fmt.Sprintf("%q: %d nodes, %d unpriced, cost %v, idle %d%% %v, removable %d/%d %v, held %d %v", g.Name, g.Nodes, g.Unpriced, g.Cost,
			*g.IdlePercent, g.IdleCost, g.Removable.Nodes, g.Removable.Unpriced, g.Removable.Cost, g.Held.Nodes, g.Held.Cost))
	}
	for _, n := range costs.Namespaces {
		got = append(got, fmt.Sprint(n.Name, " ", n.Cost))
	}
	for _, h := range costs.Holds {
		got = append(got, fmt.Sprint(h.Holder, " ", h.Reason, " ", h.Node, " ", h.Cost))
	}
	got = append(got, fmt.Sprint(costs.Unpriced, costs.NotChecked, *costs.PendingPods))
	want := []string{
		`"ml": 1 nodes, 0 unpriced, cost 10, idle 75% 7500m, removable 0/0 <nil>, held 1 10`,
		`"web": 4 nodes, 1 unpriced, cost 3, idle 75% 2, removable 2/1 1, held 1 1`,
		`"": 1 nodes, 1 unpriced, cost <nil>, idle 100% <nil>, removable 1/1 <nil>, held 0 <nil>`,
		`"a": 2 nodes, 0 unpriced, cost 11, idle 70% 7750m, removable 0/0 <nil>, held 1 10`,
		`"b": 2 nodes, 0 unpriced, cost 2, idle 88% 1750m, removable 1/0 1, held 1 1`,
		`"": 5 nodes, 1 unpriced, cost 13, idle 75% 9500m, removable 2/1 1, held 2 11`,
		"cache 375m", "lab 2500m", "shop 625m",
		"pod lab/trainer NotReplicated gpu 10", "pod shop/bare NotReplicated held 1",
		"[{small Spot 1}] [] 2",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhichPriceCounts(t *testing.T) {
	f := pricedFleet()
	given := v1alpha1.InstancePrice{InstanceType: "gpu", Price: resource.MustParse("20")}
	if total := f.costs(t, given).Total; total.Cost.String() != "20" || total.Unpriced != 4 {
		t.Errorf("with a review's own prices, the total is %+v", total.NodeSum)
	}
	f.pool("ml", v1alpha1.NodePoolSpec{Template: &v1alpha1.NodeTemplate{Price: new(resource.MustParse("7"))}})
	if total := f.costs(t, given).Total; total.Cost.String() != "7" {
		t.Errorf("with a pool's own price, the total is %v", total.Cost)
	}
}

func TestCostsSayWhatTheyLack(t *testing.T) {
	f := pricedFleet()
	lacks := func(want string) *v1alpha1.Costs {
		t.Helper()
		costs := f.costs(t)
		if got := strings.Join(costs.NotChecked, "; "); !strings.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
		return costs
	}
	f.SetUnread(model.InputPods, model.Gap{Why: "forbidden", ReadIn: "shop"})
	if c := lacks("Pods (forbidden)"); c.Total.Cost.String() != "13" || c.Total.IdleCost != nil || c.Total.IdlePercent != nil ||
		c.Total.Undecided != 5 || c.Namespaces != nil || c.PendingPods != nil {
		t.Errorf("with no pods, the costs are %+v", c)
	}
	f.prices("type,price\nsmall,1\nsmall,2\ngpu,10\n")
	if c := lacks("row 3: small costs 2 here and 1 in row 2"); c.Total.Cost != nil {
		t.Errorf("a part of a bad table is used: %v", c.Total.Cost)
	}
	f.SetUnread(model.InputPrices, model.Gap{Why: "forbidden"})
	lacks("the table of prices could not be read (forbidden)")
	f.SetUnread(model.InputNodes, model.Gap{Why: "forbidden"})
	if _, err := answer.Costs(t.Context(), answer.Take(f.Cluster, now), nil); err == nil || !strings.Contains(err.Error(), "Nodes (forbidden)") {
		t.Errorf("with no nodes, the error is %v", err)
	}
}

func TestCostsAddUp(t *testing.T) {
	for seed := range uint64(50) {
		random, f := rand.New(rand.NewPCG(seed, 0)), newFleet()
		f.prices("type,price\nt0,0.0042\nt1,1.37\nt2,98.32\n")
		var want float64
		for n := range 1 + random.IntN(20) {
			name, kind := fmt.Sprint("n", n), random.IntN(4)
			want += []float64{0.0042, 1.37, 98.32, 0}[kind]
			f.node(name, fmt.Sprint("pool=p", random.IntN(3), typeIs, "t", kind, zoneIs, "z", random.IntN(3)), fixture.Allocatable(fmt.Sprint("amd.com/gpu=", random.IntN(3))))
			// Some nodes are overfull.
			for p := range random.IntN(6) {
				requests := fmt.Sprintf("cpu=%dm,memory=%dGi,amd.com/gpu=%d", random.IntN(2)*random.IntN(3000), random.IntN(6), random.IntN(2))
				f.SetPod(nil, model.NewPod(fixture.Pod(fmt.Sprint("ns", random.IntN(4)), fmt.Sprint(name, "-", p), name, requests)))
			}
		}
		costs := f.costs(t)
		sums := map[string]float64{"total": amountOf(costs.Total.Cost), "namespaces and idle": amountOf(costs.Total.IdleCost), "pools": 0, "zones": 0, "nodes": 0}
		for _, n := range costs.Namespaces {
			sums["namespaces and idle"] += amountOf(n.Cost)
		}
		for _, n := range costs.Nodes {
			sums["nodes"] += amountOf(n.Cost)
		}
		for by, groups := range map[string][]v1alpha1.NodeCosts{"pools": costs.Pools, "zones": costs.Zones} {
			for _, g := range groups {
				sums[by] += amountOf(g.Cost)
			}
		}
		for by, sum := range sums {
			if math.Abs(sum-want) > 1e-5 {
				t.Errorf("seed %d: %s come to %v, want %v", seed, by, sum, want)
			}
		}
	}
}
