package scaleintent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/client-go/kubernetes/fake"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const shop = "shop"

// naive is all that users have said about a workload.
type naive struct {
	tier  string
	own   v1alpha1.Bounds
	asked *int32
	// intent names the ScaleIntent that asks for that max.
	intent string
	edits  int
}

// site is a host, and the engine and controller of the present term. It runs under the clock of testing/synctest.
type site struct {
	*testing.T
	*rand.Rand
	host   *fake.Clientset
	engine *engine.Engine
	stop   func()
	// crashes counts down the writes to the host until all fail, as for a leader that has died.
	crashes atomic.Int64

	workloads map[string]*naive
	events    map[string]v1alpha1.ScaleEventSpec
	hpas      map[string]*model.HPA
	serial    int
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// unstreamed refuses to stream a list, which the fake client would never finish.
type unstreamed struct {
	corev1client.ConfigMapInterface
}

func (u unstreamed) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if options.SendInitialEvents != nil {
		return nil, errors.New("not supported")
	}
	return u.ConfigMapInterface.Watch(ctx, options)
}

func newSite(t *testing.T, seed uint64) *site {
	s := &site{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), host: fake.NewSimpleClientset(), workloads: map[string]*naive{}, events: map[string]v1alpha1.ScaleEventSpec{}}
	var version atomic.Int64
	s.host.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if verb := action.GetVerb(); verb != "get" && verb != "list" && s.crashes.Add(-1) < 0 {
			return true, nil, errors.New("the leader has died")
		}
		if write, ok := action.(clienttesting.CreateAction); ok {
			write.GetObject().(metav1.Object).SetResourceVersion(fmt.Sprint(version.Add(1)))
		}
		// The fake would carry a dry run out.
		if patch, ok := action.(clienttesting.PatchActionImpl); ok && len(patch.PatchOptions.DryRun) > 0 {
			before, err := s.host.Tracker().Get(action.GetResource(), shop, patch.Name)
			if err != nil {
				return true, nil, err
			}
			return clienttesting.ObjectReaction(fake.NewSimpleClientset(before).Tracker())(action)
		}
		return false, nil, nil
	})
	s.lead()
	t.Cleanup(func() { s.stop() })
	return s
}

// lead starts a term that knows only what the host does.
func (s *site) lead() {
	s.crashes.Store(math.MaxInt64)
	ctx, cancel := context.WithCancel(klog.NewContext(s.Context(), logr.Discard()))
	e := engine.New(engine.Config{
		Settings:   model.Settings{Controllers: sets.New(model.ScaleIntentController)},
		ConfigMaps: unstreamed{s.host.CoreV1().ConfigMaps("headroom")}, Clock: clock.RealClock{},
	})
	s.engine, s.hpas = e, map[string]*model.HPA{}
	e.Update(func(c *model.Cluster) { c.SetNamespace(nil, &model.Namespace{Name: shop}) })
	for name := range s.workloads {
		s.deploy(name)
	}
	s.feed()
	var running sync.WaitGroup
	running.Go(func() { e.Run(ctx) })
	<-e.Ready()
	c := &intentController{Context: controller.Context{Kube: s.host, Events: &record.FakeRecorder{}}, engine: e}
	running.Go(func() { _ = c.Run(ctx) }) // It returns nil.
	s.stop = func() {
		cancel()
		running.Wait()
	}
}

func (s *site) workload(name, tier string) *model.Workload {
	d := fixture.Deployment(shop, name, 1, "", "")
	d.Labels = map[string]string{"tier": tier}
	return model.Settings{}.NewDeployment(d)
}

func (s *site) deploy(name string) {
	s.engine.Update(func(c *model.Cluster) { c.SetWorkload(nil, s.workload(name, s.workloads[name].tier)) })
}

// feed does what the watch on HPAs would.
func (s *site) feed() {
	list, err := s.host.AutoscalingV2().HorizontalPodAutoscalers(shop).List(s.Context(), metav1.ListOptions{})
	s.check(err)
	live := map[string]*model.HPA{}
	for i := range list.Items {
		live[list.Items[i].Name] = model.NewHPA(&list.Items[i])
	}
	for name := range sets.KeySet(live).Union(sets.KeySet(s.hpas)) {
		if before, after := s.hpas[name], live[name]; !equality.Semantic.DeepEqual(before, after) {
			s.engine.Update(func(c *model.Cluster) { c.SetHPA(before, after) })
			s.hpas[name] = after
		}
	}
}

// pass lets whole seconds go by.
func (s *site) pass(seconds int) {
	for range 4 * seconds {
		<-time.After(time.Second / 4)
		synctest.Wait()
		s.feed()
	}
}

func (s *site) create(plural string, object kinds.Object) {
	s.serial++
	object.SetNamespace(shop)
	object.SetUID(types.UID(fmt.Sprint(s.serial)))
	object.SetGeneration(1)
	s.check(s.engine.Declarations(plural).Create(s.Context(), "/"+plural+"/shop/"+object.GetName(), object, object.DeepCopyObject(), 0))
}

func (s *site) remove(plural, name string, out runtime.Object) {
	s.check(s.engine.Declarations(plural).Delete(s.Context(), "/"+plural+"/shop/"+name, out, nil, storage.ValidateAllObjectFunc, nil, storage.DeleteOptions{}))
}

func oneOf[T any](s *site, values ...T) T { return values[s.IntN(len(values))] }

func (s *site) bookOrCallOff(name string) {
	if _, booked := s.events[name]; booked {
		s.remove("scaleevents", name, &v1alpha1.ScaleEvent{})
		delete(s.events, name)
		return
	}
	// The test looks at odd seconds and the times are at even ones, so the controller has a second to follow.
	now := time.Now().Truncate(2 * time.Second)
	start := now.Add(time.Duration(s.IntN(4)) * 2 * time.Second)
	spec := v1alpha1.ScaleEventSpec{
		Selector: &metav1.LabelSelector{MatchLabels: fixture.Pairs(oneOf(s, "", "tier=front", "tier=back"))},
		Start:    new(metav1.NewTime(start)), End: metav1.NewTime(start.Add(time.Duration(1+s.IntN(12)) * 2 * time.Second)),
		MinReplicas: oneOf(s, nil, new(intstr.Parse("3")), new(intstr.Parse("150%")), new(intstr.Parse("900%"))),
		MaxReplicas: oneOf(s, new(intstr.Parse("12")), new(intstr.Parse("50%")), new(intstr.Parse("200%")), new(intstr.Parse("333%"))),
	}
	s.events[name] = spec
	s.create("scaleevents", &v1alpha1.ScaleEvent{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
}

func (s *site) declareOrDelete(name string, w *naive) {
	if w.asked != nil {
		s.remove("scaleintents", w.intent, &v1alpha1.ScaleIntent{})
		w.asked = nil
		return
	}
	w.asked, w.intent = new(oneOf[int32](s, 2, 7, 40)), name+oneOf(s, "", "-chart")
	s.create("scaleintents", &v1alpha1.ScaleIntent{ObjectMeta: metav1.ObjectMeta{Name: w.intent},
		Spec: v1alpha1.ScaleIntentSpec{MaxReplicas: w.asked, TargetRef: &v1alpha1.TargetRef{Kind: "Deployment", Name: name}}})
}

// act does one thing that a user or a fault might, and says what.
func (s *site) act() string {
	name, hpas := oneOf(s, "a", "b", "c"), s.host.AutoscalingV2().HorizontalPodAutoscalers(shop)
	w := s.workloads[name]
	switch action := s.IntN(10); {
	case action < 3:
		s.bookOrCallOff("sale-" + name)
		return "book or call off"
	case action == 3:
		s.stop()
		<-time.After(time.Duration(s.IntN(4)) * 2 * time.Second)
		s.lead()
		return "restart"
	case action == 4:
		s.bookOrCallOff("sale-" + name)
		s.crashes.Store(s.Int64N(4))
		s.pass(2)
		s.stop()
		s.lead()
		return "fail over between two writes"
	case w == nil:
		w = &naive{tier: oneOf(s, "front", "back"), own: v1alpha1.Bounds{MinReplicas: 1 + s.Int32N(3), MaxReplicas: 4 + s.Int32N(9)}}
		s.workloads[name] = w
		s.deploy(name)
		_, err := hpas.Create(s.Context(), fixture.HPA(shop, name, "Deployment/"+name, w.own.MinReplicas, w.own.MaxReplicas), metav1.CreateOptions{})
		s.check(err)
		return "add " + name
	case action == 5 && w.asked == nil:
		delete(s.workloads, name)
		s.engine.Update(func(c *model.Cluster) { c.SetWorkload(s.workload(name, w.tier), nil) })
		s.check(hpas.Delete(s.Context(), name, metav1.DeleteOptions{}))
		return "remove " + name
	case action == 6:
		w.tier = oneOf(s, "front", "back")
		s.deploy(name)
		return "relabel " + name
	case action == 7 && w.edits < maxReverts-1:
		now := s.hpas[name].Bounds
		w.own, w.edits = v1alpha1.Bounds{MinReplicas: now.MinReplicas%3 + 1, MaxReplicas: now.MaxReplicas%5 + 5}, w.edits+1
		if w.own.MaxReplicas == now.MaxReplicas {
			w.own.MaxReplicas++
		}
		_, err := hpas.Update(s.Context(), fixture.HPA(shop, name, "Deployment/"+name, w.own.MinReplicas, w.own.MaxReplicas), metav1.UpdateOptions{})
		s.check(err)
		return "edit " + name
	default:
		s.declareOrDelete(name, w)
		return "declare or delete " + name
	}
}

// want works a workload's bounds out from scratch, as the manual words the rules.
func (s *site) want(w *naive) v1alpha1.Bounds {
	low, high := w.own.MinReplicas, w.own.MaxReplicas
	if w.asked != nil {
		low, high = min(low, *w.asked), *w.asked
	}
	result := v1alpha1.Bounds{MinReplicas: low, MaxReplicas: high}
	scaled := func(bound *intstr.IntOrString, of int32) int32 {
		n, _ := intstr.GetScaledValueFromIntOrPercent(bound, int(of), true) // Nil gives 0.
		return int32(n)
	}
	for _, e := range s.events {
		if tier, picky := e.Selector.MatchLabels["tier"]; (!picky || tier == w.tier) && time.Now().After(e.Start.Time) && time.Now().Before(e.End.Time) {
			result.MinReplicas, result.MaxReplicas = max(result.MinReplicas, scaled(e.MinReplicas, low)), max(result.MaxReplicas, scaled(e.MaxReplicas, high))
		}
	}
	result.MaxReplicas = max(result.MaxReplicas, result.MinReplicas)
	return result
}

// compare returns how many workloads have other bounds than their own.
func (s *site) compare(story []string) (changed int) {
	for name, w := range s.workloads {
		got := s.hpas[name].Bounds
		if want := s.want(w); got != want {
			s.Fatalf("%s has %s, want %s, after: %s", name, got, want, strings.Join(story, "; "))
		}
		if got != w.own {
			changed++
		}
	}
	for name := range s.events {
		status := s.engine.Store("scaleevents").Peek("/scaleevents/shop/" + name).(*v1alpha1.ScaleEvent).Status
		if c := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionApplied); c.Status != metav1.ConditionTrue && c.Reason != "NoWorkloads" {
			s.Fatalf("%s is %s, with %+v, after: %s", name, status.Phase, c, strings.Join(story, "; "))
		}
	}
	return changed
}

func TestBoundsFollowANaiveModelAndEndAsTheirOwn(t *testing.T) {
	var changed int
	for seed := range uint64(16) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSite(t, seed)
				s.pass(1)
				var story []string
				for range 40 {
					story = append(story, s.act())
					s.pass(2)
					changed += s.compare(story)
				}
				for name, w := range s.workloads {
					if w.asked != nil {
						s.declareOrDelete(name, w)
					}
				}
				s.pass(32)
				if s.compare(story) > 0 {
					t.Error("some bounds are not back")
				}
				s.engine.Read(func(c *model.Cluster) {
					for subject := range c.Scaling.Subjects.All() {
						if subject.Override() != nil {
							t.Errorf("%s still has the override %+v", subject.Name, subject.Override())
						}
					}
				})
			})
		})
	}
	if changed < 200 {
		t.Errorf("bounds were changed in only %d comparisons, which proves little", changed)
	}
}
