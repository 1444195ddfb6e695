package upgrades

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/rollout"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const daemonWorkers = 4

// DaemonSets describes daemon-pod-updater-controller.
func DaemonSets() controller.Definition {
	return builtin.Define(controller.Definition{
		Aliases: []string{"daemonpodupdater"}, OffByDefault: true,
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"delete"}},
			{APIGroups: []string{""}, Resources: []string{"pods/status"}, Verbs: []string{"patch"}},
			{APIGroups: []string{"apps"}, Resources: []string{"controllerrevisions"}, Verbs: []string{"list"}},
			heartbeatRule, controller.EventsRule(),
		},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		return &daemonController{host: host{shared, e}}, nil
	})
}

type daemonController struct {
	host
	// term is nil until Run has read the DaemonSets.
	term atomic.Pointer[daemonTerm]
}

// daemonTerm is what the controller holds while it leads.
type daemonTerm struct {
	host
	queue queue.Queue[cache.ObjectName]
	nodes view[rollout.Node]
	sets  view[rollout.DaemonSet]

	mu       sync.Mutex
	followed map[cache.ObjectName]*daemon
}

// daemon is a DaemonSet whose pods are followed. But for pods, only the worker that has its key may use it.
type daemon struct {
	ref  *corev1.ObjectReference
	pods view[rollout.DaemonPod]
	stop context.CancelFunc
	// revision is that of the generation.
	generation int64
	revision   string
	// deleted holds the pods that pods may still show as running.
	deleted    sets.Set[types.UID]
	heartbeats heartbeats
	// announced is the last reason or fault.
	announced string
}

// Run implements controller.Controller.
func (c *daemonController) Run(ctx context.Context) error {
	t := &daemonTerm{host: c.host, followed: map[cache.ObjectName]*daemon{},
		queue: queue.NewFair(model.DaemonPodUpdater, func(name cache.ObjectName) string { return name.Namespace }, daemonWorkers/2)}
	t.sets = follow(ctx, appsinformers.NewDaemonSetInformer(c.Kube, "", 0, nil), rollout.NewDaemonSet, t.soon)
	t.nodes = c.followNodes(ctx, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for name := range t.followed {
			t.soon(name)
		}
	})
	if cache.WaitForCacheSync(ctx.Done(), t.sets.synced, t.nodes.synced) {
		c.term.Store(t)
		defer c.term.Store(nil)
	}
	t.queue.Run(ctx, daemonWorkers, t.sync)
	return nil
}

// Withdraw implements controller.Withdrawer. During an uninstall Run takes its condition off the pods.
func (c *daemonController) Withdraw(context.Context) (left []string, _ error) {
	t := c.term.Load()
	if t == nil {
		return nil, errNotLooked
	}
	for _, set := range t.sets.all() {
		d := t.lookUp(cache.NewObjectName(set.Namespace, set.Name))
		if d == nil || !d.pods.synced() {
			return nil, errNotLooked
		}
		for _, pod := range d.running() {
			if pod.Offer != (rollout.Offer{}) {
				left = append(left, "pods/"+set.Namespace+"/"+pod.Name)
			}
		}
	}
	slices.Sort(left)
	return left, nil
}

func (t *daemonTerm) soon(name cache.ObjectName) { t.queue.AddAfter(name, gather) }

func (t *daemonTerm) lookUp(name cache.ObjectName) *daemon {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.followed[name]
}

// track starts to follow a DaemonSet's pods. Each has a watch of its own, so those of the others take no memory.
func (t *daemonTerm) track(ctx context.Context, name cache.ObjectName, set *rollout.DaemonSet) *daemon {
	ctx, stop := context.WithCancel(ctx)
	d := &daemon{stop: stop, deleted: sets.New[types.UID](), heartbeats: heartbeats{},
		ref:  &corev1.ObjectReference{APIVersion: "apps/v1", Kind: "DaemonSet", Namespace: set.Namespace, Name: set.Name, UID: set.UID},
		pods: follow(ctx, podInformer(t.Kube, set.Namespace, set.Selector), rollout.NewDaemonPod, func(cache.ObjectName) { t.soon(name) })}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.followed[name] = d
	return d
}

func (t *daemonTerm) forget(name cache.ObjectName, d *daemon) {
	d.stop()
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.followed, name)
}

// running returns the set's own pods that are not known to be on their way out.
func (d *daemon) running() []*rollout.DaemonPod {
	return slices.DeleteFunc(d.pods.all(), func(pod *rollout.DaemonPod) bool { return pod.Owner != d.ref.UID || pod.Terminating })
}

func (t *daemonTerm) sync(ctx context.Context, name cache.ObjectName) error {
	if !t.Term.Current() {
		t.queue.AddAfter(name, time.Second)
		return nil
	}
	set, d := t.sets.get(name), t.lookUp(name)
	if d != nil && (set == nil || set.UID != d.ref.UID) {
		if remaining, err := t.retract(ctx, d); remaining || err != nil {
			return err
		}
		t.forget(name, d)
		d = nil
	}
	if set == nil {
		return nil
	}
	if d == nil {
		d = t.track(ctx, name, set)
	}
	if set.Fault != nil && d.announced != set.Fault.Error() {
		d.announced = set.Fault.Error()
		t.Events.Event(d.ref, corev1.EventTypeWarning, "InvalidUpdateStrategy", "Its pods are left alone: "+d.announced)
	}
	switch {
	case !d.pods.synced():
		t.soon(name)
		return nil
	case set.Fault != nil || t.withdrawn():
		_, err := t.retract(ctx, d)
		return err
	case !set.Observed:
		return nil
	}
	if err := t.readRevision(ctx, set, d); err != nil {
		return err
	}
	return t.advance(ctx, name, set, d)
}

func (t *daemonTerm) readRevision(ctx context.Context, set *rollout.DaemonSet, d *daemon) error {
	if d.generation == set.Generation {
		return nil
	}
	history, err := t.Kube.AppsV1().ControllerRevisions(set.Namespace).List(ctx, metav1.ListOptions{LabelSelector: set.Selector})
	if err != nil {
		return err
	}
	if d.revision = set.Revision(history.Items); d.revision == "" {
		return errors.New("the DaemonSet has no ControllerRevision yet")
	}
	d.generation = set.Generation
	return nil
}

func (t *daemonTerm) advance(ctx context.Context, name cache.ObjectName, set *rollout.DaemonSet, d *daemon) error {
	shown := sets.New[types.UID]()
	pods := slices.DeleteFunc(d.running(), func(pod *rollout.DaemonPod) bool {
		shown.Insert(pod.UID)
		return d.deleted.Has(pod.UID)
	})
	d.deleted = d.deleted.Intersection(shown)
	plan := set.Plan(t.cluster(ctx, t.nodes, d.heartbeats), d.revision, pods)
	t.announce(d.ref, d.announced, plan.Condition)
	d.announced = plan.Condition.Reason
	if !plan.Wake.IsZero() {
		t.queue.AddAfter(name, plan.Wake.Sub(t.engine.Now()))
	}
	var faults []error
	for _, pod := range plan.Delete[:min(len(plan.Delete), burst)] {
		if err := t.deletePod(ctx, set.Namespace, &pod.Pod); err != nil {
			t.Events.Eventf(d.ref, corev1.EventTypeWarning, "FailedDelete", "Cannot delete the old pod on %s: %v", pod.Node, err)
			faults = append(faults, err)
			continue
		}
		d.deleted.Insert(pod.UID)
	}
	pods = slices.DeleteFunc(pods, func(pod *rollout.DaemonPod) bool { return d.deleted.Has(pod.UID) })
	_, err := t.offer(ctx, set.Namespace, pods, func(pod *rollout.DaemonPod) rollout.Offer { return set.Offer(pod, d.revision) })
	return errors.Join(append(faults, err)...)
}
