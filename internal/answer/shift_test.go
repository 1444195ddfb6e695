package answer_test

import (
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// The strangers are mostly too small to change a node's room, which is when a fit is not worked out again.
func TestFitsStayRightAsSmallPodsComeAndGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newChurner(t)
		for range 8 {
			c.change()
		}
		var kept simulators
		for range 25 {
			pod := fixture.Pod("strangers", oneOf(t, "p", "q", "r", "s", "t"), oneOf(t, "n1", "n2", "n3", "n4"), oneOf(t, "cpu=10m", "cpu=200m", "cpu=600m"))
			pod.Spec.Priority = new(oneOf[int32](t, 0, 0, -9))
			swap(t, c.pods, pod.Name, model.NewPod(pod), c.SetPod)
			if diff := gocmp.Diff(summary(c.Cluster, c.plan()), summary(c.Cluster, kept.catchUp(c.Cluster))); diff != "" {
				t.Fatalf("-fresh +advanced:\n%s", diff)
			}
		}
	})
}

func TestAFitIsWorkedOutAgainOnlyIfItsRoomChanges(t *testing.T) {
	f := newFleet()
	f.node("a", "pool=a", fixture.Allocatable("cpu=4"))
	port := []corev1.ContainerPort{{HostPort: 80}}
	d := fixture.Deployment("ns", "web", 0, "cpu=3", "")
	d.Spec.Template.Spec.Containers[0].Ports = port
	f.scaled(d, 2)
	var fitter answer.Fitter
	check(t, fitter.Advance(answer.Take(f.Cluster, now), now))
	drain(t, &fitter)
	for i, step := range []struct {
		requests string
		priority int32
		ports    []corev1.ContainerPort
		want     string
	}{
		{requests: "cpu=600m"},
		{requests: "cpu=300m"},
		{requests: "cpu=200m", want: "ns/web"},
		{requests: "cpu=1m"},
		{requests: "cpu=1m", ports: port, want: "ns/web"},
		{requests: "cpu=1m", priority: -1, want: "ns/web"},
	} {
		pod := fixture.Pod("other", fmt.Sprint("p", i), "a", step.requests)
		pod.Spec.Priority, pod.Spec.Containers[0].Ports = &step.priority, step.ports
		f.SetPod(nil, model.NewPod(pod))
		check(t, fitter.Advance(answer.Take(f.Cluster, now), now))
		if got := strings.Join(drain(t, &fitter), " "); got != step.want {
			t.Errorf("step %d worked out %q, want %q", i, got, step.want)
		}
	}
}

func TestPodsThatHaveLeftCostASimulationNothing(t *testing.T) {
	f := newFleet()
	f.node("a", "pool=a,"+corev1.LabelTopologyZone+"=x")
	d := fixture.Deployment("ns", "web", 0, "cpu=1m", "", fixture.SpreadOver(corev1.LabelTopologyZone))
	f.deployment(d)("a", 1)
	first := answer.Take(f.Cluster, now).Simulate()
	pod := model.NewPod(fixture.Replica(d, "passing", "a"))
	steps := func() (taken int64) {
		first.Aside(func() { taken, _ = first.Metered(t.Context(), 1<<30, func() { first.Probe(pod.Pod).Count(5) }) })
		return taken
	}
	steps() // This fills the caches.
	before := steps()
	for range 50 {
		for _, change := range [][2]*model.Pod{{nil, pod}, {pod, nil}} {
			f.SetPod(change[0], change[1])
			if sim, _ := first.Advance(answer.Take(f.Cluster, now)); sim != first {
				t.Fatal("the simulation was set up afresh")
			}
		}
	}
	if after := steps(); after != before {
		t.Errorf("a count took %d steps, and now takes %d", before, after)
	}
}
