package poolautoscaler_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/provider"
)

var seeds = flag.Int("seeds", 10, "How many random stories to run in each test.")

// The site itself fails a test at once if a machine goes under a pod or goes twice, a group
// leaves its bounds or changes while it is held, or the taint comes off a dying node.

// eachSeed runs a story on random groups and faults. story has a source of its own, so a seed tells the same events whatever Headroom does.
func eachSeed(t *testing.T, tell func(s *site, story *rand.Rand)) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			story := rand.New(rand.NewPCG(seed, 1))
			var groups []*group
			for _, id := range []string{"a", "b", "c"}[:1+story.IntN(3)] {
				least := story.Int32N(3)
				groups = append(groups, &group{id: id, least: least, most: least + 2 + story.Int32N(6), target: least + story.Int32N(3), lingers: story.IntN(2) == 0})
			}
			onSite(t, groups, func(s *site) {
				rate := func(most float64) float64 { return float64(story.IntN(3)) / 2 * most }
				s.random = rand.New(rand.NewPCG(seed, 2))
				s.bootTime, s.dyingTime = time.Duration(5+story.IntN(120))*time.Second, time.Duration(1+story.IntN(200))*time.Second
				s.faults = faults{errors: rate(0.1), lostRequests: rate(0.2), lostReplies: rate(0.3), late: rate(0.2), crashes: rate(0.3), host: rate(0.01),
					lag: time.Duration(story.IntN(3)) * 20 * time.Second}
				tell(s, story)
			})
		})
	}
}

func pick[T any](story *rand.Rand, from []T) (one T) {
	if draw := story.Float64(); len(from) > 0 {
		one = from[int(draw*float64(len(from)))]
	}
	return one
}

func (s *site) anyZone(story *rand.Rand) string {
	if zone := pick(story, s.groups).id; story.IntN(2) == 0 {
		return zone
	}
	return ""
}

func (s *site) maybeRestart(story *rand.Rand) {
	switch story.IntN(12) {
	case 0:
		s.kill()
	case 1:
		s.stop()
	}
}

// settle ends the faults, and checks that Headroom comes to rest with nothing left to do.
func (s *site) settle() {
	s.t.Helper()
	s.faults, s.budgetSpent = faults{}, false
	for _, g := range s.groups {
		g.hold, g.noStock, g.noBoot = provider.Hold{}, false, false
	}
	s.changedAt = time.Now()
	// A node that dies young is taken to be starting for a while.
	s.await(2*time.Hour, "rest", func() bool { return time.Since(s.changedAt) > world.ProvisionTime+provisionTime })
	fail := func(what string) {
		s.t.Helper()
		s.t.Errorf("at rest %s; %s", what, s.summary())
	}
	if len(s.tainted()) > 0 {
		fail("a node is tainted")
	}
	for _, g := range s.groups {
		for _, pod := range s.podsOn("") {
			if zone := pod.Spec.NodeSelector[corev1.LabelTopologyZone]; g.target < g.most && (zone == "" || zone == g.id) {
				fail("a pod is pending that " + g.id + " could take")
			}
		}
		for _, m := range s.machinesOf(g) {
			running := slices.DeleteFunc(s.podsOn(m.name), func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil })
			if len(running) == 0 && g.target > g.least {
				fail("nothing needs " + m.name)
			}
		}
	}
	for name := range s.nodes {
		if s.machines[name] == nil {
			fail("the Node " + name + " has no machine")
		}
	}
}

func TestRandomFaultsDoNoHarm(t *testing.T) {
	eachSeed(t, func(s *site, story *rand.Rand) {
		for range 60 {
			g, pod, node := pick(story, s.groups), pick(story, sorted(s.pods)), pick(story, sorted(s.nodes))
			switch event := story.IntN(20); {
			case event < 7:
				s.addPod("", pick(story, []int64{small, small, 1500, large}), s.anyZone(story))
			case event < 9:
				s.addPod("", small, s.anyZone(story), bare)
			case event < 14 && pod != nil:
				delete(s.pods, pod.Name)
			case event == 14 && node != nil && story.IntN(2) == 0:
				s.die(node.Name)
				// Kubernetes deletes a dead node's pods after five minutes.
				s.after(5*time.Minute, func() {
					for _, pod := range s.podsOn(node.Name) {
						s.terminate(pod)
					}
				})
			case event == 15:
				g.hold, s.heldAt = pick(story, []provider.Hold{{}, {}, paused, rolling}), time.Now()
			case event == 16:
				g.noStock, g.noBoot = story.IntN(4) == 0, story.IntN(4) == 0
			case event == 17:
				s.budgetSpent = story.IntN(2) == 0
			}
			s.pass(time.Duration(1+story.IntN(60)) * time.Second)
			s.maybeRestart(story)
		}
		s.settle()
	})
}

// Here each pod needs a node to itself and keeps it, and every machine joins. So each node that is ordered can be told to a pod.
func TestRandomFaultsOrderOnceForEachPod(t *testing.T) {
	eachSeed(t, func(s *site, story *rand.Rand) {
		for name := range s.nodes {
			s.addPod(name, large, "")
		}
		// All pods are tied to a zone, or none: one that may run anywhere could take the node of one that may not.
		tied := story.IntN(2) == 0
		for pods := 1; pods <= 10; pods++ {
			zone := pick(story, s.groups).id
			if !tied {
				zone = ""
			}
			s.addPod("", large, zone)
			for range 3 {
				s.pass(time.Duration(1+story.IntN(40)) * time.Second)
				s.maybeRestart(story)
			}
			if s.ordered > pods {
				s.t.Fatalf("%d nodes were ordered for %d pods", s.ordered, pods)
			}
		}
		s.settle()
		if placed := 10 - len(s.podsOn("")); s.ordered != placed {
			s.t.Errorf("%d nodes were ordered for the %d pods that got one", s.ordered, placed)
		}
	})
}
