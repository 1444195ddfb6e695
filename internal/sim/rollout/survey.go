package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	// probation is how long after its upgrade the loss of a node is blamed on that.
	probation = 10 * time.Minute
	// silence outlasts the 50 s after which Kubernetes takes a silent node for not ready.
	silence = time.Minute
	// ListenEvery is how often it is worth asking for a heartbeat.
	ListenEvery = 2 * time.Second
)

// place is where one node stands.
type place struct {
	node    *Node
	state   v1alpha1.UpgradeState
	message string
	ready   bool
	// costs is set if it holds a place in the budget.
	costs bool
}

// survey gathers the places of one set's nodes.
type survey struct {
	Cluster
	subject  upgrade.Subject
	revision string
	strategy upgrade.Strategy
	minReady time.Duration

	places []place
	// wake is the first time at which one of them changes by itself, or zero.
	wake time.Time
}

// before reports whether a time is yet to come, and if so has the plan made again then.
func (s *survey) before(t time.Time) bool {
	if !s.Now.Before(t) {
		return false
	}
	if s.wake.IsZero() || t.Before(s.wake) {
		s.wake = t
	}
	return true
}

// add takes a place, with the node's pod if it has one.
func (s *survey) add(node *Node, pod *Pod, p place) {
	p.node, p.ready = node, node.Ready && pod != nil && pod.Ready && !pod.Terminating
	s.places = append(s.places, p)
}

func offline() place { return place{state: v1alpha1.UpgradeOffline, message: "the node is not ready"} }

func upgrading(message string) place {
	return place{state: v1alpha1.UpgradeInProgress, message: message, costs: true}
}

func failed(message string) place {
	return place{state: v1alpha1.UpgradeFailed, message: message, costs: true}
}

func lost() place {
	return place{state: v1alpha1.UpgradeLost, message: "the node stopped being ready soon after its upgrade", costs: true}
}

func (s *survey) available(pod *Pod) bool {
	return pod.Ready && (s.minReady == 0 || !s.before(pod.Since.Add(s.minReady)))
}

// old places a node whose pod is of another revision.
func (s *survey) old(node *Node, pod *Pod) place {
	if !node.Ready {
		return offline()
	}
	// A node that has just returned has yet to say that its pods are ready. They are not broken, so they wait their turn.
	returning := !pod.Ready && pod.ContainersReady && s.before(node.Since.Add(silence))
	p := place{state: v1alpha1.UpgradeWaiting, costs: !returning && !s.available(pod)}
	if p.costs {
		p.message = "its old pod is not available"
	}
	return p
}

// proving places a ready node whose new pod is ready. A pod that has cut its node off stays ready until Kubernetes notices, so the node must be heard from.
func (s *survey) proving(node *Node, pod *Pod) place {
	if !s.available(pod) {
		return upgrading("its new pod has not been ready for minReadySeconds")
	}
	// Conditions have whole seconds.
	proven := pod.Since.Add(s.minReady + time.Second)
	if s.Heard != nil && s.Now.Before(proven.Add(silence)) && !s.Heard(node.Name, proven) {
		s.before(s.Now.Add(ListenEvery))
		return upgrading("its new pod is available, and the node has yet to send a heartbeat")
	}
	return place{state: v1alpha1.UpgradeDone}
}

// current places a node whose pod has the revision. blamable is false unless this rollout made the pod: a set's first revision is no upgrade.
func (s *survey) current(node *Node, pod *Pod, blamable bool) place {
	switch {
	case node.Ready && pod.Ready:
		return s.proving(node, pod)
	case node.Ready && (s.before(pod.Created.Add(probation)) || s.before(node.Since.Add(silence))):
		return upgrading("its new pod is not ready")
	case node.Ready:
		return failed("its new pod is not ready")
	case !pod.Started && !node.Since.After(pod.Created):
		return offline()
	case blamable && node.Since.Before(pod.Created.Add(probation)):
		return lost()
	default:
		return place{state: v1alpha1.UpgradeDone}
	}
}

func (s *survey) count(match func(place) bool) (n int) {
	for _, p := range s.places {
		if match(p) {
			n++
		}
	}
	return n
}

// halted reports whether the revision has used up the budget with nodes that it has harmed.
func (s *survey) halted() bool {
	harmed := s.count(func(p place) bool {
		return p.costs && (p.state == v1alpha1.UpgradeLost || p.state == v1alpha1.UpgradeFailed)
	})
	return !s.strategy.OTA && harmed >= s.strategy.Budget.Of(len(s.places))
}

// choose returns the nodes to upgrade now. It goes by their names, so two leaders that overlap choose the same.
func (s *survey) choose() (chosen []*Node) {
	slices.SortFunc(s.places, func(a, b place) int { return cmp.Compare(a.node.Name, b.node.Name) })
	halted := s.halted()
	room := s.strategy.Budget.Of(len(s.places)) - s.count(func(p place) bool { return p.costs })
	for i := range s.places {
		switch p := &s.places[i]; {
		case p.state != v1alpha1.UpgradeWaiting:
		case s.strategy.OTA && !p.node.Approvals.Has(s.subject, s.revision):
			p.state = v1alpha1.UpgradeAwaitingApproval
		case s.strategy.OTA || p.costs && !halted: // One that is down already has nothing to lose.
			chosen = append(chosen, p.node)
		case room > 0:
			room--
			chosen = append(chosen, p.node)
		}
	}
	return chosen
}
