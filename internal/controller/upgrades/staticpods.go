package upgrades

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/sim/rollout"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	// notWorkloads leaves out the pods of the built-in workloads, since no selector picks mirror pods.
	notWorkloads = "!pod-template-hash,!controller-revision-hash,!batch.kubernetes.io/controller-uid"
	// unseenFor is how long a new worker counts although the watch does not show it. It may have been deleted at once.
	unseenFor = 30 * time.Second
)

var errNoImage = errors.New("give Headroom --static-pod-worker-image")

// StaticPodSets describes static-pod-set-controller. Its rights to make workers are in a Role for their namespace.
func StaticPodSets() controller.Definition {
	flags := &workerFlags{}
	return builtin.Define(controller.Definition{
		Aliases: []string{"yurtstaticset"}, OffByDefault: true, AddFlags: flags.addTo, Rules: []rbacv1.PolicyRule{heartbeatRule, controller.EventsRule()},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		return &staticController{host: host{shared, e}, flags: flags}, flags.check()
	})
}

type staticController struct {
	host
	flags *workerFlags
	// left names the workers, as of the last pass. It is nil unless that was during an uninstall.
	left atomic.Pointer[[]string]
}

// staticTerm is what the controller holds while it leads. All sets share one key, and so one goroutine.
type staticTerm struct {
	*staticController
	queue      queue.Queue[struct{}]
	nodes      view[rollout.Node]
	pods       view[staticPod]
	heartbeats heartbeats
	// unseen holds, by name, the workers that were made and that pods does not show yet.
	unseen map[string]unseenWorker
	// announced holds the last reason of each set.
	announced map[string]string
}

// staticPod is a mirror pod or a worker. One watch brings both, so that they are seen in the order in which they changed.
type staticPod struct {
	mirror *rollout.Mirror
	worker *rollout.Worker
}

type unseenWorker struct {
	*rollout.Worker
	until time.Time
}

// Run implements controller.Controller.
func (c *staticController) Run(ctx context.Context) error {
	defer c.left.Store(nil)
	t := &staticTerm{staticController: c, queue: queue.New[struct{}](model.StaticPodSetController), heartbeats: heartbeats{}, unseen: map[string]unseenWorker{}}
	t.nodes = c.followNodes(ctx, t.soon)
	t.pods = follow(ctx, podInformer(c.Kube, "", notWorkloads), t.compact, func(cache.ObjectName) { t.soon() })
	c.engine.Subscribe(ctx, func(changes model.Changes) {
		if len(changes.StaticPodSets) > 0 {
			t.soon()
		}
	})
	t.soon()
	cache.WaitForCacheSync(ctx.Done(), t.nodes.synced, t.pods.synced)
	t.queue.Run(ctx, 1, t.sync)
	return nil
}

// Withdraw implements controller.Withdrawer. During an uninstall Run starts nothing, sees through what is under way, and removes the workers.
func (c *staticController) Withdraw(context.Context) ([]string, error) {
	if left := c.left.Load(); left != nil {
		return *left, nil
	}
	return nil, errNotLooked
}

func (t *staticTerm) soon() { t.queue.AddAfter(struct{}{}, gather) }

func (t *staticTerm) compact(pod *corev1.Pod) *staticPod {
	p := staticPod{mirror: rollout.NewMirror(pod)}
	// A kubelet can make a mirror pod in any namespace, so that is never taken for a worker.
	if _, mirrors := pod.Annotations[corev1.MirrorPodAnnotationKey]; !mirrors && pod.Namespace == t.flags.namespace {
		p.worker = rollout.NewWorker(pod)
	}
	if p == (staticPod{}) {
		return nil
	}
	return &p
}

// look adds the mirror pods and the workers to what is to be planned.
func (t *staticTerm) look(all *rollout.StaticPods) {
	for _, pod := range t.pods.all() {
		if pod.mirror != nil {
			all.Mirrors = append(all.Mirrors, pod.mirror)
		} else if made, awaited := t.unseen[pod.worker.Pod.Name]; !awaited || made.Pod.UID == pod.worker.Pod.UID {
			delete(t.unseen, pod.worker.Pod.Name)
			all.Workers = append(all.Workers, pod.worker)
		}
	}
	now := t.engine.Now()
	maps.DeleteFunc(t.unseen, func(_ string, w unseenWorker) bool { return !now.Before(w.until) })
	for _, w := range t.unseen {
		all.Workers = append(all.Workers, w.Worker)
		t.queue.AddAfter(struct{}{}, w.until.Sub(now))
	}
}

func (t *staticTerm) sync(ctx context.Context, key struct{}) error {
	if !t.Term.Current() {
		t.queue.AddAfter(key, time.Second)
		return nil
	}
	var declared model.Shelf[model.StaticPodSet]
	var withdrawn bool
	t.engine.Read(func(c *model.Cluster) { declared, withdrawn = c.StaticPodSets, c.Scaling.Withdrawn })
	var all rollout.StaticPods
	for record := range declared.All() {
		if record.Value == nil {
			all.Partial = !withdrawn
		} else if !withdrawn {
			all.Sets = append(all.Sets, &record.Value.Object)
		}
	}
	t.look(&all)
	t.noteLeft(withdrawn, all.Workers)

	plan := all.Plan(t.cluster(ctx, t.nodes, t.heartbeats))
	if !plan.Wake.IsZero() {
		t.queue.AddAfter(key, plan.Wake.Sub(t.engine.Now()))
	}
	refusals, err := t.carryOut(ctx, plan)
	announced := map[string]string{}
	for _, set := range all.Sets {
		progress := plan.Progress[set.Name]
		if refusal := refusals[set.Name]; refusal != nil {
			progress.Condition = condition.False(v1alpha1.ConditionUpgraded, "WriteRefused", "cannot make a worker: "+limits.Shorten(refusal.Error(), 400))
		}
		announced[set.Name] = progress.Condition.Reason
		t.report(declared.Get("", set.Name), progress)
	}
	t.announced = announced
	return err
}

func (t *staticTerm) noteLeft(withdrawn bool, workers []*rollout.Worker) {
	if !withdrawn {
		t.left.Store(nil)
		return
	}
	var left []string
	for _, w := range workers {
		// One that is being deleted from a node that is offline stays until the node returns.
		if !w.Pod.Terminating {
			left = append(left, "pods/"+t.flags.namespace+"/"+w.Pod.Name+" (on "+w.Pod.Node+")")
		}
	}
	slices.Sort(left)
	t.left.Store(&left)
}

// carryOut also returns, by the name of the set, why a worker of it could not be made. That set starts no more upgrades in this pass.
func (t *staticTerm) carryOut(ctx context.Context, plan rollout.StaticPlan) (refusals map[string]error, _ error) {
	var faults []error
	refusals = map[string]error{}
	// The rollbacks are first.
	for _, order := range plan.Create[:min(len(plan.Create), burst)] {
		if order.Step == rollout.Install && refusals[order.Set.Name] != nil {
			continue
		}
		err := t.create(ctx, order)
		if err != nil && order.Set != nil {
			refusals[order.Set.Name] = err
		}
		faults = append(faults, err)
	}
	for _, w := range plan.Delete[:min(len(plan.Delete), burst)] {
		faults = append(faults, t.deletePod(ctx, t.flags.namespace, &w.Pod))
	}
	return refusals, errors.Join(faults...)
}

func (t *staticTerm) create(ctx context.Context, order rollout.Order) error {
	if t.flags.image == "" {
		return errNoImage
	}
	pod, err := t.flags.worker(order)
	if err != nil {
		return err
	}
	pods := t.Kube.CoreV1().Pods(t.flags.namespace)
	made, err := pods.Create(ctx, pod, metav1.CreateOptions{FieldManager: model.FieldManager})
	if apierrors.IsAlreadyExists(err) { // The last leader made it.
		made, err = pods.Get(ctx, pod.Name, metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	w := rollout.NewWorker(made)
	if w == nil {
		return errors.New("the pod " + made.Namespace + "/" + made.Name + " has a record that this release cannot read; delete it")
	}
	t.unseen[made.Name] = unseenWorker{w, t.engine.Now().Add(unseenFor)}
	return nil
}

func (t *staticTerm) report(record *model.StaticPodSet, p rollout.Progress) {
	set := &record.Value.Object
	status := &v1alpha1.StaticPodSetStatus{Revision: p.Revision, TotalNumber: new(p.Total), ReadyNumber: new(p.Ready), UpgradedNumber: new(p.Upgraded),
		Nodes: slices.Clone(p.Nodes[:min(len(p.Nodes), limits.UpgradeListed.Max)]), Conditions: []metav1.Condition{p.Condition}}
	if !reflect.DeepEqual(status, record.Status) {
		t.engine.Update(func(c *model.Cluster) { c.SetStaticPodStatus(set, status) })
	}
	t.announce(&corev1.ObjectReference{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "StaticPodSet", Name: set.Name, UID: set.UID}, t.announced[set.Name], p.Condition)
}
