package answer_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (f fleet) whatIf(t testing.TB, spec v1alpha1.CapacityReviewSpec) v1alpha1.CapacityReviewStatus {
	t.Helper()
	review, err := answer.NewLocal(f.Cluster, now).Capacity(t.Context(), &v1alpha1.CapacityReview{Spec: spec})
	check(t, err)
	return review.Status
}

var atMax = v1alpha1.CapacityReviewSpec{Scale: &v1alpha1.ReviewScale{ToMax: true}}

// blueprint is a random cluster that can be built again with other bounds, or without some nodes.
type blueprint struct {
	seed      uint64
	workloads int
	// weight multiplies every request.
	weight int64
	// bounds holds the pools' max and the namespaces' quota of CPU, in millicores, by name. build draws those that it lacks.
	bounds map[string]int64
}

// build leaves out the nodes for which lost holds, and their pods are then pending.
func (b blueprint) build(lost func(node string) bool) fleet {
	f, random := newFleet(), rand.New(rand.NewPCG(b.seed, 7))
	bound := func(name string, drawn int64) int64 {
		if _, set := b.bounds[name]; !set {
			b.bounds[name] = drawn
		}
		return b.bounds[name]
	}
	pools, nodes := 1+random.IntN(4), map[string][]string{}
	for p := range pools {
		pool, size := fmt.Sprint("p", p), fixture.Allocatable(fmt.Sprintf("cpu=%d,memory=64Gi", 4<<random.IntN(2)))
		for n := range 6 + random.IntN(4) + b.workloads/4 {
			name := fmt.Sprint(pool, "-n", n)
			if nodes[pool] = append(nodes[pool], name); !lost(name) {
				f.node(name, fmt.Sprintf("pool=%s,%s=z%d", pool, corev1.LabelTopologyZone, n%3), size)
			}
		}
		f.pool(pool, v1alpha1.NodePoolSpec{MaxSize: new(int32(bound(pool, int64(len(nodes[pool])+random.IntN(3)))))})
	}
	used := map[string]int64{}
	for w := range b.workloads {
		namespace, pool, milliCPU := fmt.Sprint("ns", w%2), fmt.Sprint("p", random.IntN(pools)), b.weight*[]int64{100, 250, 400}[random.IntN(3)]
		rule := []func(*appsv1.Deployment){fixture.SpreadOver(corev1.LabelTopologyZone), fixture.OnePerNode, func(*appsv1.Deployment) {}}[min(random.IntN(5), 2)]
		selector := "pool=" + pool
		if b.workloads < 20 && random.IntN(3) == 0 {
			selector = ""
		}
		replicas := 3 + 3*random.IntN(2)
		add := f.scaled(fixture.Deployment(namespace, fmt.Sprint("w", w), int32(replicas), fmt.Sprintf("cpu=%dm", milliCPU), selector, rule), int32(replicas+random.IntN(90)))
		for i := range replicas {
			node := nodes[pool][(w%(len(nodes[pool])/6))*6+i]
			if lost(node) {
				node = ""
			}
			add(node, 1)
		}
		used[namespace] += int64(replicas) * milliCPU
	}
	for _, namespace := range slices.Sorted(maps.Keys(used)) {
		cpu := func(milli int64) corev1.ResourceList {
			return corev1.ResourceList{"requests.cpu": *resource.NewMilliQuantity(milli, resource.DecimalSI)}
		}
		f.Catalog.Quotas.Set(nil, model.NewQuota(&corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: namespace},
			Spec: corev1.ResourceQuotaSpec{Hard: cpu(bound(namespace, used[namespace]*int64(1+random.IntN(20))))}, Status: corev1.ResourceQuotaStatus{Used: cpu(used[namespace])}}))
	}
	return f
}

func none(string) bool { return false }

// The remedies are applied to the model itself, which is then asked afresh.
func TestRemediesSufficeAndAreLeast(t *testing.T) {
	kinds := map[v1alpha1.RemedyKind]int{}
	for seed := range uint64(48) {
		// Past 64 workloads, each trial places only those that bear on one pool.
		b := blueprint{seed, []int{1, 3, 8, 8, 8, 8, 8, 8, 8, 8, 8, 70}[seed%12], 1, map[string]int64{}}
		status := b.build(none).whatIf(t, atMax)
		if (status.Verdict == v1alpha1.VerdictDoesNotFit) != (len(status.Remedies) > 0) {
			t.Errorf("seed %d: the verdict is %s, with the remedies %v", seed, status.Verdict, status.Remedies)
		}
		for _, r := range status.Remedies {
			kinds[r.Kind]++
			if b.bounds[r.Name] = r.To.Value(); r.Kind == v1alpha1.RemedyResourceQuota {
				b.bounds[r.Name] = r.To.MilliValue()
			}
		}
		verdict := func() v1alpha1.Verdict {
			return b.build(none).whatIf(t, v1alpha1.CapacityReviewSpec{Scale: atMax.Scale, SkipRemedies: true}).Verdict
		}
		if got := verdict(); len(status.Remedies) > 0 && (!fit.Passes(got) || got != status.WithRemedies.Verdict) {
			t.Errorf("seed %d: with the remedies the verdict is %s, and %s was promised", seed, got, status.WithRemedies.Verdict)
		}
		for _, r := range status.Remedies {
			if b.bounds[r.Name]--; fit.Passes(verdict()) {
				t.Errorf("seed %d: it fits with less than this: %s", seed, r.Message)
			}
			b.bounds[r.Name]++
		}
	}
	if kinds[v1alpha1.RemedyNodePool] < 15 || kinds[v1alpha1.RemedyResourceQuota] < 15 {
		t.Errorf("too few remedies were tried: %v", kinds)
	}
}

// Every case of "each" is taken back before the next. The naive way builds a cluster that never had the nodes.
func TestEachLossIsAsInAClusterWithoutTheNodes(t *testing.T) {
	verdicts := map[v1alpha1.Verdict]int{}
	for seed := range uint64(20) {
		b := blueprint{seed, 4 + int(seed)%8, 4, map[string]int64{}}
		whole := b.build(none)
		for pool := range whole.PoolNames() {
			b.bounds[pool] = int64(len(whole.PoolMembers(pool))) * int64(1+seed%3) / 3
		}
		whole = b.build(none)
		for _, set := range []v1alpha1.NodeSet{{Zone: v1alpha1.Each}, {Node: v1alpha1.Each, Pool: "p0"}} {
			for _, got := range whole.whatIf(t, v1alpha1.CapacityReviewSpec{Lose: []v1alpha1.NodeSet{set}, SkipRemedies: true}).Cases {
				rest := b.build(func(node string) bool {
					return node == got.Name || whole.Member(node).Labels[corev1.LabelTopologyZone] == got.Name
				})
				want := rest.whatIf(t, v1alpha1.CapacityReviewSpec{SkipRemedies: true})
				if verdicts[got.Verdict]++; got.Verdict != want.Verdict || got.PodsShort != want.PodsShort {
					t.Errorf("seed %d: without %s it is %s, short of %d pods; want %s and %d", seed, got.Name, got.Verdict, got.PodsShort, want.Verdict, want.PodsShort)
				}
			}
		}
	}
	if verdicts[v1alpha1.VerdictFits] < 10 || verdicts[v1alpha1.VerdictDoesNotFit] < 5 {
		t.Errorf("the cases are too much alike: %v", verdicts)
	}
}

func TestAFitReviewHasRemediesToo(t *testing.T) {
	f := newFleet()
	f.node("n", "pool=p")
	f.pool("p", v1alpha1.NodePoolSpec{MaxSize: new(int32(2))})
	workload := v1alpha1.ReviewWorkload{Name: "web", Template: new(fixture.Template("web", "cpu=1", "")), Replicas: new(int32(13))}
	for skip, want := range map[bool]int64{false: 4, true: 0} {
		review, err := answer.NewLocal(f.Cluster, now).Review(t.Context(), &v1alpha1.FitReview{ObjectMeta: metav1.ObjectMeta{Namespace: "ns"},
			Spec: v1alpha1.FitReviewSpec{Workloads: []v1alpha1.ReviewWorkload{workload}, SkipRemedies: skip}})
		check(t, err)
		var got int64
		for _, r := range review.Status.Remedies {
			got += new(ptr.Deref(r.To, resource.Quantity{})).Value()
		}
		if got != want {
			t.Errorf("with skipRemedies %t the pool needs %d nodes, want %d", skip, got, want)
		}
	}
}

// BenchmarkWhatIf times whole reviews of the fleet of hack/bench, from taking the snapshot on.
func BenchmarkWhatIf(b *testing.B) {
	f := busy()
	for pool := range 50 {
		f.pool(fmt.Sprint("p", pool), v1alpha1.NodePoolSpec{MaxSize: new(int32(120))})
	}
	zone := []v1alpha1.NodeSet{{Zone: "0"}}
	for _, c := range []struct {
		name string
		spec v1alpha1.CapacityReviewSpec
		want v1alpha1.Verdict
	}{
		{"Zone", v1alpha1.CapacityReviewSpec{Lose: zone}, v1alpha1.VerdictFits},
		{"Peak", atMax, v1alpha1.VerdictFitsWithGrowth},
		{"Remedies", v1alpha1.CapacityReviewSpec{Lose: zone, Scale: &v1alpha1.ReviewScale{Factor: new(resource.MustParse("2.2"))}}, v1alpha1.VerdictDoesNotFit},
		{"EachZone", v1alpha1.CapacityReviewSpec{Standing: v1alpha1.StandingZoneLoss}, v1alpha1.VerdictFits},
		{"EachNode", v1alpha1.CapacityReviewSpec{Lose: []v1alpha1.NodeSet{{Node: v1alpha1.Each}}}, v1alpha1.VerdictFits},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if status := f.whatIf(b, c.spec); status.Verdict != c.want || c.want == v1alpha1.VerdictDoesNotFit && len(status.Remedies) != 50 {
					b.Fatalf("%s: %s, with %d remedies", status.Verdict, status.Message, len(status.Remedies))
				}
			}
		})
	}
}
