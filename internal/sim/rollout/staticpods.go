package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// StaticPods is what there is to plan for StaticPodSets. They are planned together, since two may claim one pod.
type StaticPods struct {
	Sets []*v1alpha1.StaticPodSet
	// Partial is set if there may be more sets than could be read. Workers that no set claims are then left alone.
	Partial bool
	Mirrors []*Mirror
	Workers []*Worker
}

// Order asks for a worker. Set is nil for a rollback that no set claims.
type Order struct {
	Task
	Node string
	Set  *v1alpha1.StaticPodSet
}

// StaticPlan says what to do now for all StaticPodSets.
type StaticPlan struct {
	// Progress is by the name of the set.
	Progress map[string]Progress
	Create   []Order
	Delete   []*Worker
	// Wake is when to plan again if nothing changes, or zero.
	Wake time.Time
}

// site is one static pod on one node. Any of its pods may be nil.
type site struct {
	node              *Node
	mirror            *Pod
	install, rollback *Worker
}

// judge places the sites of one set. Without a set, it sees to the end those upgrades that none claims any more.
type judge struct {
	survey
	set      *v1alpha1.StaticPodSet
	selector labels.Selector
	deadline time.Duration
	plan     *StaticPlan
}

func newJudge(c Cluster, set *v1alpha1.StaticPodSet, plan *StaticPlan) *judge {
	j := &judge{survey: survey{Cluster: c}, set: set, selector: labels.Everything(), plan: plan}
	spec := &v1alpha1.StaticPodSetSpec{}
	if set != nil {
		spec, j.subject, j.revision = &set.Spec, upgrade.StaticPodSet(set.Name), upgrade.Revision(set)
	}
	if spec.NodeSelector != nil {
		j.selector = shape.Selector(spec.NodeSelector)
	}
	timing := upgrade.TimingOf(spec)
	j.strategy, j.minReady, j.deadline = upgrade.StrategyOf(spec), timing.MinReady, timing.Deadline
	return j
}

// Plan works out the next step at every node.
func (p StaticPods) Plan(c Cluster) StaticPlan {
	plan := StaticPlan{Progress: map[string]Progress{}}
	unclaimed := newJudge(c, nil, &plan)
	judges := map[types.NamespacedName][]*judge{}
	for _, set := range p.Sets {
		pod := upgrade.StaticPod(set)
		judges[pod] = append(judges[pod], newJudge(c, set, &plan))
	}
	for pod, sites := range p.sites(c.Nodes) {
		for _, s := range sites {
			claims := slices.DeleteFunc(slices.Clone(judges[pod]), func(j *judge) bool { return !j.selector.Matches(labels.Set(s.node.Labels)) })
			if len(claims) == 1 {
				claims[0].add(s.node, s.mirror, claims[0].place(s))
				continue
			}
			contest(claims, s)
			if !p.Partial && (s.install != nil || s.rollback != nil) {
				unclaimed.place(s)
			}
		}
	}
	for pod, all := range judges {
		for _, j := range all {
			for _, node := range j.choose() {
				task := Task{Format: taskFormat, Step: Install, Namespace: pod.Namespace, Name: pod.Name, Revision: j.revision, File: j.set.Spec.StaticPodManifest}
				plan.Create = append(plan.Create, Order{task, node.Name, j.set})
			}
			plan.Progress[j.set.Name] = j.progress(fmt.Sprintf("no node that the set selects runs the static pod %s; a set only upgrades pods that are there", pod))
			unclaimed.before(j.wake)
		}
	}
	plan.Wake = unclaimed.wake
	return plan
}

// sites returns, for each static pod, those on nodes that exist.
func (p StaticPods) sites(nodes []*Node) map[types.NamespacedName]map[string]*site {
	named := make(map[string]*Node, len(nodes))
	for _, node := range nodes {
		named[node.Name] = node
	}
	all := map[types.NamespacedName]map[string]*site{}
	at := func(pod types.NamespacedName, node string) *site {
		if named[node] == nil {
			return &site{} // Kubernetes collects its pods.
		}
		if all[pod] == nil {
			all[pod] = map[string]*site{}
		}
		if all[pod][node] == nil {
			all[pod][node] = &site{node: named[node]}
		}
		return all[pod][node]
	}
	for _, mirror := range p.Mirrors {
		at(mirror.Of, mirror.Node).mirror = &mirror.Pod
	}
	for _, w := range p.Workers {
		if s := at(w.StaticPod(), w.Pod.Node); w.Step == Install {
			s.install = w
		} else {
			s.rollback = w
		}
	}
	return all
}

func contest(claims []*judge, s *site) {
	var names []string
	for _, j := range claims {
		names = append(names, j.set.Name)
	}
	for _, j := range claims {
		j.add(s.node, s.mirror, place{state: v1alpha1.UpgradeContested, message: "the sets " + condition.List(names) + " claim its pod; narrow their nodeSelectors"})
	}
}

func (j *judge) place(s *site) place {
	switch {
	case s.rollback != nil:
		return j.rollingBack(s)
	case s.install != nil && s.install.Ended.IsZero():
		return j.installing(s)
	case s.install != nil:
		return j.installed(s)
	case s.mirror.Revision == j.revision:
		return j.current(s.node, s.mirror, true)
	default:
		return j.old(s.node, s.mirror)
	}
}

func (j *judge) dismiss(w *Worker) {
	if w != nil && !w.Pod.Terminating {
		j.plan.Delete = append(j.plan.Delete, w)
	}
}

// clearing places a node whose worker is of no more use.
func (j *judge) clearing(s *site, w *Worker) place {
	j.dismiss(w)
	if !s.node.Ready {
		return offline()
	}
	return upgrading("an earlier worker is being removed")
}

func (j *judge) installing(s *site) place {
	switch w := s.install; {
	case w.Pod.Terminating || !w.Pod.Started && w.Revision != j.revision:
		return j.clearing(s, w)
	case !s.node.Ready && w.Pod.Started && w.Revision == j.revision:
		return lost()
	case !s.node.Ready:
		return offline()
	case j.before(later(w.Pod.Created, s.node.Since).Add(j.deadline)):
		return upgrading("its file is being replaced")
	default:
		return failed(fmt.Sprintf("the worker %s has not finished: %s", w.Pod.Name, cmp.Or(w.Problem, "the node does not say why")))
	}
}

// installed judges by the mirror pod, also where the worker failed in a way that leaves open whether it replaced the file.
func (j *judge) installed(s *site) place {
	w := s.install
	wanted, shows := w.Revision == j.revision, s.mirror != nil && s.mirror.Revision == w.Revision
	switch {
	case w.Untouched && wanted && w.File == j.set.Spec.StaticPodManifest:
		return failed(w.Problem + "; to try again, delete the worker " + w.Pod.Name)
	case w.Untouched:
		return j.clearing(s, w)
	case !s.node.Ready && wanted:
		return lost()
	case !s.node.Ready:
		return offline()
	case shows && s.mirror.Ready:
		p := j.proving(s.node, s.mirror)
		if p.state == v1alpha1.UpgradeDone {
			j.dismiss(w)
			if !wanted {
				return upgrading("an earlier worker is being removed")
			}
		}
		return p
	}
	// A node that has been away gets the whole time again, to report its pod.
	superseded := !wanted && j.set != nil && shows && !s.mirror.ContainersReady
	if !superseded && j.before(later(w.Ended, s.node.Since).Add(j.deadline)) {
		return upgrading("its new pod is not ready")
	}
	task := w.Task
	switch task.Step = Rollback; {
	case superseded:
		task.Reason = "the template changed before the new pod was ready"
	case shows:
		task.Reason = fmt.Sprintf("the new pod was not ready within %v", j.deadline)
	case w.Failed:
		task.Reason = "the worker failed: " + w.Problem
	default:
		task.Reason = fmt.Sprintf("the kubelet showed no new pod within %v, and its log says why", j.deadline)
	}
	j.plan.Create = append(j.plan.Create, Order{task, s.node.Name, j.set})
	return place{state: v1alpha1.UpgradeRollingBack, message: task.Reason, costs: true}
}

// rollingBack keeps the worker for as long as the set asks for the revision that failed, so that it is not tried there again.
func (j *judge) rollingBack(s *site) place {
	w := s.rollback
	j.dismiss(s.install)
	wanted := w.Revision == j.revision
	switch {
	case w.Ended.IsZero() || s.install != nil:
		return place{state: v1alpha1.UpgradeRollingBack, message: w.Reason, costs: wanted || s.node.Ready}
	case !wanted:
		return j.clearing(s, w)
	case w.Failed:
		return failed(w.Reason + ", and the old file could not be put back: " + w.Problem)
	default:
		return failed(w.Reason + "; it was rolled back; to try again, delete the worker " + w.Pod.Name)
	}
}
