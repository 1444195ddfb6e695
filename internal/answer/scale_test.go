package answer_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The first two are the cases in Cluster Autoscaler's own benchmarks.

func packing() (fleet, func(whole) (got, want int32)) {
	f := newFleet()
	f.pool("p", sized("cpu=1,memory=5000Mi,pods=100", 3000))
	f.deployment(fixture.Deployment("ns", "small", 0, "cpu=50m,memory=100Mi", ""))("", 50_000)
	f.deployment(fixture.Deployment("ns", "large", 0, "cpu=95m,memory=190Mi", ""))("", 1_000)
	return f, func(p whole) (int32, int32) { return p.Pools["p"].ScaleUp.NodesNeeded, 2595 }
}

func shrinking() (fleet, func(whole) (got, want int32)) {
	f := newFleet()
	add := f.deployment(fixture.Deployment("ns", "web", 0, "cpu=100m,memory=100Mi", ""))
	for i := range 2000 {
		f.node(fmt.Sprint("n", i), "pool=p", fixture.Allocatable("cpu=10,memory=10000Mi"))
		add(fmt.Sprint("n", i), 40)
	}
	return f, func(p whole) (int32, int32) { return p.Pools["p"].ScaleDown.RemovableNodes, 1200 }
}

// fullSize has 5,000 nodes in 50 pools, 150,000 pods and 2,000 intents. Half of the workloads have
// spread or anti-affinity, a tenth need their pool to grow, and every node is a candidate for removal.
func fullSize() (fleet, func(whole) (got, want int32)) {
	f := newFleet()
	node := func(pool, i int) string { return fmt.Sprint("n", pool, "-", i) }
	for pool := range 50 {
		f.pool(fmt.Sprint("p", pool), v1alpha1.NodePoolSpec{MaxSize: new(int32(200))})
		for i := range 100 {
			f.node(node(pool, i), fmt.Sprintf("pool=p%d,%s=%d", pool, corev1.LabelTopologyZone, i%3), fixture.Allocatable("cpu=8"))
		}
	}
	for w := range 2000 {
		pool, nth := w%50, w/50
		rule := []func(*appsv1.Deployment){fixture.SpreadOver(corev1.LabelTopologyZone), fixture.OnePerNode, func(*appsv1.Deployment) {}}[min(nth%4, 2)]
		d := fixture.Deployment("ns", fmt.Sprint("w", w), 75, "cpu=100m,memory=128Mi", fmt.Sprint("pool=p", pool), rule)
		add := f.deployment(d)
		for i := range 75 {
			add(node(pool, (nth*75+i)%100), 1)
		}
		f.SetHPA(nil, model.NewHPA(fixture.HPA("ns", d.Name, "Deployment/"+d.Name, 75, []int32{6000, 90}[min(nth%10, 1)]+int32(nth%2)*30)))
	}
	return f, func(p whole) (int32, int32) { return int32(len(p.Fits)), 2000 }
}

var large = map[string]func() (fleet, func(whole) (got, want int32)){"Packing": packing, "Shrinking": shrinking, "FullSize": fullSize}

func TestLargeCases(t *testing.T) {
	for _, name := range []string{"Packing", "Shrinking"} {
		f, result := large[name]()
		if got, want := result(f.plan()); got != want {
			t.Errorf("%s gives %d nodes, want %d", name, got, want)
		}
	}
}

// BenchmarkPlan times a whole plan, from taking the snapshot on.
func BenchmarkPlan(b *testing.B) {
	for _, name := range []string{"Packing", "Shrinking", "FullSize"} {
		b.Run(name, func(b *testing.B) {
			f, result := large[name]()
			for b.Loop() {
				if got, want := result(f.plan()); got != want {
					b.Fatalf("got %d, want %d", got, want)
				}
			}
		})
	}
}

// busy is the fleet of hack/bench: 5,000 nodes that are over half full, and 2,000 intents that fit, a quarter of them spread over zones.
func busy() fleet {
	f := newFleet()
	for i := range 5000 {
		f.node(fmt.Sprint("n", i), fmt.Sprintf("pool=p%d,%s=%d", i%50, corev1.LabelTopologyZone, i/50%3), fixture.Allocatable("cpu=8,memory=32Gi"))
	}
	for w := range 2000 {
		d := fixture.Deployment(fmt.Sprint("team-", w%50), fmt.Sprint("w", w), 75, "cpu=150m,memory=320Mi", fmt.Sprint("pool=p", w%50))
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromString("25%"))}
		if w/50%4 == 0 {
			fixture.SpreadOver(corev1.LabelTopologyZone)(d)
		}
		add := f.scaled(d, 150)
		for i := range 75 {
			add(fmt.Sprint("n", w%50+50*((w/50*75+i)%100)), 1)
		}
	}
	return f
}

// BenchmarkChurn times catching up with 100 new pods, spread over every pool.
func BenchmarkChurn(b *testing.B) {
	f := busy()
	var s simulators
	s.catchUp(f.Cluster)
	for i := 0; b.Loop(); {
		for range 100 {
			f.SetPod(nil, model.NewPod(fixture.Pod("other", fmt.Sprint("p", i), fmt.Sprint("n", i%5000), "cpu=1m")))
			i++
		}
		s.catchUp(f.Cluster)
	}
}
