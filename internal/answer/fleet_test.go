package answer_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/expander"
)

var now = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// fleet builds a model. The label "pool" names a node's pool.
type fleet struct{ *model.Cluster }

func newFleet() fleet {
	chain, _ := expander.NewChain([]string{"least-waste"})
	f := fleet{model.NewCluster(model.Settings{PoolLabels: []string{"pool"}, Expanders: chain,
		AnnotationPrefix: annotation.DefaultPrefix, Controllers: sets.New(model.ScaleIntentController)})}
	f.SetNamespace(nil, &model.Namespace{Name: "ns"})
	return f
}

func (f fleet) node(name, labels string, changes ...func(*corev1.Node)) {
	f.SetNode(nil, model.NewNode(fixture.Node(name, labels, changes...)))
}

func (f fleet) pool(name string, spec v1alpha1.NodePoolSpec) {
	f.SetDeclaredPool(types.NamespacedName{Name: name}, model.Stored[model.Declaration[v1alpha1.NodePool]]{
		Value: &model.Declaration[v1alpha1.NodePool]{Object: v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}}})
}

// deployment adds a Deployment and its ReplicaSet, and returns a function that adds replicas to a node, or as unschedulable.
func (f fleet) deployment(d *appsv1.Deployment) func(node string, count int) {
	f.SetWorkload(nil, f.Settings().NewDeployment(d))
	f.Catalog.Controllers.Set(nil, &model.Controller{Named: model.Named{Namespace: d.Namespace, Name: "ReplicaSet/" + d.Name + "-1"}})
	pod := fixture.Replica(d, "", "")
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
	pod.CreationTimestamp = metav1.NewTime(now)
	prototype, made := model.NewPod(pod), 0
	return func(node string, count int) {
		for range count {
			replica := *prototype
			replica.Name, replica.Node, replica.Unschedulable = fmt.Sprint(d.Name, "-", made), node, node == ""
			f.SetPod(nil, &replica)
			made++
		}
	}
}

// scaled adds a Deployment with an autoscaler, and its namespace.
func (f fleet) scaled(d *appsv1.Deployment, most int32) func(node string, count int) {
	f.SetNamespace(nil, &model.Namespace{Name: d.Namespace})
	f.SetHPA(nil, model.NewHPA(fixture.HPA(d.Namespace, d.Name, "Deployment/"+d.Name, 1, most)))
	return f.deployment(d)
}

// whole is the pools' plan with every fit.
type whole struct {
	*model.Plan
	Fits map[types.NamespacedName]*model.Fit
}

// simulators keeps a model's answers up to date, as the engine does.
type simulators struct {
	planner answer.Planner
	fitter  answer.Fitter
	fits    map[types.NamespacedName]*model.Fit
	last    *answer.Snapshot
}

func (s *simulators) catchUp(c *model.Cluster) whole {
	s.last = world.Take(c, now, s.last)
	plan, err := s.planner.Plan(context.Background(), s.last)
	if err := errors.Join(err, s.fitter.Advance(s.last, now)); err != nil {
		panic(err)
	}
	if s.fits == nil {
		s.fits = map[types.NamespacedName]*model.Fit{}
	}
	for fitted, more := s.fitter.Next(context.Background()); more; fitted, more = s.fitter.Next(context.Background()) {
		if fitted.Err != nil {
			panic(fitted.Err)
		}
		s.fits[fitted.Subject.Key()] = fitted.Fit
	}
	return whole{plan, s.fits}
}

func (f fleet) plan() whole { return new(simulators).catchUp(f.Cluster) }

func sized(allocatable string, most int32) v1alpha1.NodePoolSpec {
	return v1alpha1.NodePoolSpec{MaxSize: &most, Template: &v1alpha1.NodeTemplate{Allocatable: fixture.Resources(allocatable)}}
}
