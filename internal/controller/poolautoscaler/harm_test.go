package poolautoscaler_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// large is a pod that needs a node to itself, and keeps it. small is one that lets its node go.
const large, small = 3000, 500

var (
	paused  = provider.Hold{Reason: "Paused", Message: "it is paused"}
	rolling = provider.Hold{Reason: "RollingOut", Message: "it is rolling out", MayGrow: true}
)

func (s *site) awaitTaint(node string) {
	s.t.Helper()
	s.await(5*time.Minute, "the taint on "+node, func() bool { return slices.Contains(s.tainted(), node) })
}

func (s *site) expectTainted(want ...string) {
	s.t.Helper()
	if got := s.tainted(); !slices.Equal(got, want) {
		s.t.Fatalf("%s: %v are tainted, want %v", s.age(), got, want)
	}
}

// draining runs a test from the moment at which a-2 is tainted, so that its pod can move to a-1.
func draining(t *testing.T, test func(*site)) {
	onSite(t, []*group{{id: "a", most: 9, target: 2}}, func(s *site) {
		s.addPod("a-1", large, "")
		s.addPod("a-2", small, "")
		s.awaitTaint("a-2")
		test(s)
	})
}

func TestNodesComeFromTheGroupThatThePodsFit(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9}, {id: "b", most: 9, target: 1}, {id: "c", most: 9}}, func(s *site) {
		s.addPod("b-1", large, "b")
		s.addPod("", large, "b")
		s.pass(20 * time.Second)
		s.expectChanges("b +1")
		// The node that is on its way is of no use in another zone.
		s.addPod("", large, "c")
		s.pass(10 * time.Minute)
		s.expectChanges("b +1, c +1")
	})
}

func TestGroupStaysInItsPoolWhileANewNodeLacksItsLabels(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, target: 1}, {id: "b", most: 9, target: 2}}, func(s *site) {
		s.addPod("a-1", large, "")
		s.addPod("b-1", large, "")
		s.putNode(fixture.With(s.nodes["b-2"].DeepCopy(), func(n *corev1.Node) { n.Labels, n.CreationTimestamp = nil, metav1.Now() }))
		s.addPod("", large, "b")
		s.pass(time.Minute)
		s.expectChanges("")
		if size := s.pool().Status.Size; size == nil || size.Target == nil || *size.Target != 3 {
			t.Errorf("the pool's size is %+v, want a target of 3", size)
		}
	})
}

func TestEachMachineHasItsOwnClock(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 20}}, func(s *site) {
		// For a quarter of an hour some machine is always starting, and none is late.
		s.bootTime = provisionTime - time.Minute
		for range 5 {
			s.addPod("", large, "")
			s.pass(3 * time.Minute)
		}
		s.pass(provisionTime)
		s.expectChanges("a +1, a +1, a +1, a +1, a +1")

		s.changes, s.groups[0].noBoot = nil, true
		s.addPod("", large, "")
		s.pass(3 * time.Minute)
		s.addPod("", large, "")
		s.pass(2*time.Minute + 30*time.Second)
		s.expectChanges("a +1, a +1, -a-6")
	})
}

func TestEachOrderHasItsOwnClock(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, noStock: true}}, func(s *site) {
		s.addPod("", large, "")
		s.pass(3 * time.Minute)
		s.addPod("", large, "")
		s.pass(2*time.Minute + 30*time.Second)
		s.expectChanges("a +1, a +1, a -1")
	})
}

func TestGivingUpStopsAtTheMin(t *testing.T) {
	onSite(t, []*group{{id: "a", least: 2, most: 9, noBoot: true}}, func(s *site) {
		s.groups[0].target = 3
		s.pass(3 * provisionTime)
		s.expectChanges("-a-1")

		// A pod does not wait for the two that stay. Its node then lets one of them go.
		s.groups[0].noBoot = false
		s.addPod("", large, "")
		s.pass(provisionTime)
		s.expectChanges("-a-1, a +1, -a-2")
		if pending := len(s.podsOn("")); pending > 0 {
			t.Errorf("%d pods are pending", pending)
		}
	})
}

func TestHeldGroupIsLeftAlone(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, target: 1, hold: paused}}, func(s *site) {
		s.addPod("a-1", small, "", bare)
		s.addPod("", nodeMillis, "")
		s.pass(10 * time.Minute)
		s.expectChanges("")
		s.expectAutoscaled("False Paused")

		s.groups[0].hold = rolling
		s.pass(2 * time.Minute)
		clear(s.pods)
		s.pass(10 * time.Minute)
		s.expectChanges("a +1")
		s.expectAutoscaled("True RollingOut")

		s.groups[0].hold = provider.Hold{}
		s.pass(2 * time.Minute)
		slices.Sort(s.changes)
		s.expectChanges("-a-1, -a-2, a +1")
	})
}

func TestOtherGroupsGoOnBesideAHeldOne(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, hold: paused}, {id: "b", most: 9}}, func(s *site) {
		s.addPod("", large, "")
		s.pass(time.Minute)
		s.expectChanges("b +1")
		s.expectAutoscaled("True Paused")
	})
}

// Each of these comes after the last scan, in the second in which the drain ends.
func TestGateReadsAfresh(t *testing.T) {
	for name, change := range map[string]func(*site){
		"a pause":      func(s *site) { s.groups[0].hold = paused },
		"a rollout":    func(s *site) { s.groups[0].hold = rolling },
		"a higher min": func(s *site) { s.groups[0].least = 2 },
		"a rival": func(s *site) {
			status := model.NewAutoscalerStatus(fixture.ConfigMap("cluster-autoscaler-status", "status", "autoscalerStatus: Initializing\n"))
			s.running.engine.Update(func(c *model.Cluster) { c.SetAutoscalerStatus(nil, status) })
		},
		"the taint's removal": func(s *site) {
			node := s.nodes["a-2"].DeepCopy()
			node.Spec.Taints = nil
			s.putNode(node)
		},
	} {
		t.Run(name, func(t *testing.T) {
			draining(t, func(s *site) {
				s.await(time.Minute, "the pod to end", func() bool { return len(s.podsOn("a-2")) == 0 })
				change(s)
				s.pass(30 * time.Second)
				s.expectChanges("")
				s.expectTainted()
			})
		})
	}
}

func TestLastNodeStaysWithoutATemplate(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, target: 3, noTemplate: true}}, func(s *site) {
		s.pass(10 * time.Minute)
		if len(s.nodes) != 1 {
			t.Errorf("%d nodes are left, want 1", len(s.nodes))
		}
		s.expectAutoscaled("True NoTemplate")
	})
}

func TestTaintStaysOnADyingNodeThatIsListedAsRunning(t *testing.T) {
	for name, f := range map[string]faults{"answered": {}, "the reply is lost": {lostReplies: 1}, "it takes effect late": {late: 1}, "killed at once": {crashes: 1}} {
		t.Run(name, func(t *testing.T) {
			onSite(t, []*group{{id: "a", most: 9, target: 1, lingers: true}}, func(s *site) {
				s.faults, s.dyingTime = f, 20*time.Minute
				s.pass(5 * time.Minute)
				s.stop()
				s.pass(10 * time.Minute)
				s.expectTainted("a-1")
				s.await(10*time.Minute, "the Node to go", func() bool { return len(s.nodes) == 0 })
				s.expectChanges("-a-1")
			})
		})
	}
}

func TestDeletionThatNeverArrivedIsTriedAgain(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, target: 1}}, func(s *site) {
		s.faults.lostRequests = 1
		s.awaitTaint("a-1")
		s.pass(time.Minute)
		s.faults.lostRequests = 0
		s.expectTainted("a-1")
		s.await(2*time.Minute, "the taint to come off", func() bool { return len(s.tainted()) == 0 })
		s.pass(5 * time.Minute)
		s.expectChanges("-a-1")
	})
}

func TestNothingIsGivenUpOnWhileANodeMatchesNoInstance(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, target: 2, respelled: true, noTemplate: true}}, func(s *site) {
		s.addPod("a-1", large, "")
		s.die("a-2")
		s.pass(3 * provisionTime)
		s.expectChanges("")
		s.expectAutoscaled("True UnmatchedNode")

		// The live node is not taken for one that is still to come.
		s.putNode(fixture.With(s.nodes["a-2"].DeepCopy(), func(n *corev1.Node) { n.Status.Conditions[0].Status, n.Spec.Taints = corev1.ConditionTrue, nil }))
		s.addPod("a-2", large, "")
		s.addPod("", large, "")
		s.pass(3 * provisionTime)
		s.expectChanges("a +1")
	})
}

func TestDeadNodeHoldsUpNothing(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, target: 4}}, func(s *site) {
		s.addPod("a-1", 2500, "")
		s.addPod("a-2", small, "")
		s.addPod("a-3", small, "")
		// Kubernetes has deleted the large pod of a-4, and no kubelet will confirm that.
		s.addPod("a-4", large, "", bare, func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Now()) })
		s.die("a-2")
		s.die("a-4")
		s.awaitTaint("a-2")
		s.step()
		s.expectTainted("a-2", "a-3", "a-4")
		s.pass(75 * time.Second)
		s.expectChanges("-a-4, -a-3, -a-2")
	})
}

func TestAutonomousNodeThatIsOutOfTouchStays(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, target: 3}}, func(s *site) {
		s.addPod("a-1", 2500, "")
		for name, autonomy := range map[string]string{"a-2": "apps.openyurt.io/binding=true", "a-3": ""} {
			s.addPod(name, small, "")
			s.die(name)
			s.putNode(fixture.With(s.nodes[name].DeepCopy(), fixture.Annotated(autonomy), func(n *corev1.Node) {
				n.Status.Conditions[0].Status = corev1.ConditionUnknown
			}))
		}
		s.awaitTaint("a-3")
		s.pass(30 * time.Minute)
		s.expectChanges("-a-3")
	})
}

func TestEmptyNodesGoSideBySideAndBesideOneDrain(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, target: 7}}, func(s *site) {
		s.addPod("a-1", 2500, "")
		s.addPod("a-2", small, "")
		s.addPod("a-3", small, "")
		s.awaitTaint("a-2")
		s.pass(3 * time.Second)
		s.expectTainted("a-2", "a-4", "a-5", "a-6", "a-7")
		slices.Sort(s.changes)
		s.expectChanges("-a-4, -a-5, -a-6, -a-7")
	})
}

func TestNodesThatGoSideBySideStopAtTheMinOfACloudThatLags(t *testing.T) {
	onSite(t, []*group{{id: "a", least: 2, most: 9, target: 6, lingers: true}}, func(s *site) {
		s.faults.lag = 40 * time.Second
		s.pass(10 * time.Minute)
		if len(s.nodes) != 2 {
			t.Errorf("%d nodes are left, want 2", len(s.nodes))
		}
	})
}

func TestTaintComesOffWhenItIsNoLongerMeant(t *testing.T) {
	t.Run("after a failed drain", func(t *testing.T) {
		draining(t, func(s *site) {
			s.budgetSpent = true
			s.pass(25 * time.Second)
			s.expectTainted()
		})
	})
	t.Run("at shutdown", func(t *testing.T) {
		draining(t, func(s *site) {
			s.stop()
			s.expectTainted()
		})
	})
	t.Run("after kill -9, while the provider is down", func(t *testing.T) {
		draining(t, func(s *site) {
			s.kill()
			s.expectTainted("a-2")
			s.faults.errors = 1
			s.step()
			s.expectTainted()
		})
	})
}

func TestNodeOfAGoneMachineStaysWhileTheGateIsShut(t *testing.T) {
	onSite(t, []*group{{id: "a", most: 9, target: 2, noStock: true, hold: paused}}, func(s *site) {
		s.machines["a-2"].ends = time.Now()
		s.pass(time.Minute)
		if s.nodes["a-2"] == nil {
			t.Fatal("a paused group lost a Node")
		}
		s.groups[0].hold = provider.Hold{}
		s.await(10*time.Second, "the Node to go", func() bool { return s.nodes["a-2"] == nil })
	})
}
