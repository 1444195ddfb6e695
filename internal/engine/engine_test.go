package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/client-go/kubernetes/fake"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The tests run in a bubble of testing/synctest, whose clock moves only while every goroutine waits.

const namespace = "headroom-system"

type rig struct {
	*Engine
	t    *testing.T
	host *fake.Clientset
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs an engine on a node of 4 CPUs in the pool p, with the workload web, whose max is 3, in the namespaces a and b.
func start(t *testing.T) rig {
	host := fake.NewSimpleClientset()
	var version atomic.Int64
	host.PrependReactor("*", "configmaps", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if write, ok := action.(clienttesting.CreateAction); ok {
			write.GetObject().(metav1.Object).SetResourceVersion(fmt.Sprint(version.Add(1)))
		}
		return false, nil, nil
	})
	settings := model.Settings{PoolLabels: []string{"pool"}, Controllers: sets.New(model.ScaleIntentController)}
	e := New(Config{Settings: settings, ConfigMaps: unstreamed{host.CoreV1().ConfigMaps(namespace)}, Clock: clock.RealClock{}})
	e.Update(func(c *model.Cluster) {
		c.SetNode(nil, model.NewNode(fixture.Node("n", "pool=p")))
		for _, name := range []string{"a", "b"} {
			c.SetNamespace(nil, &model.Namespace{Name: name})
			c.SetWorkload(nil, settings.NewDeployment(fixture.Deployment(name, "web", 0, "cpu=1", "")))
			c.SetHPA(nil, model.NewHPA(fixture.HPA(name, "web", "Deployment/web", 1, 3)))
		}
	})
	var running sync.WaitGroup
	running.Go(func() { e.Run(klog.NewContext(t.Context(), logr.Discard())) })
	t.Cleanup(running.Wait)
	<-e.Ready()
	r := rig{e, t, host}
	r.pass(time.Second)
	return r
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

// pass lets the bubble's time go by, and the engine do all that is due.
func (r rig) pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func (r rig) pool(name string) *v1alpha1.NodePool {
	pool, _ := r.Store("nodepools").Peek("/nodepools/" + name).(*v1alpha1.NodePool)
	return pool
}

func (r rig) intent(key string) *v1alpha1.ScaleIntent {
	intent, _ := r.Store("scaleintents").Peek("/scaleintents/" + key).(*v1alpha1.ScaleIntent)
	return intent
}

func (r rig) bind(name, node string) {
	r.Update(func(c *model.Cluster) { c.SetPod(nil, model.NewPod(fixture.Pod("other", name, node, "cpu=1"))) })
}

func newIntent(namespace, name string, most int32) *v1alpha1.ScaleIntent {
	return &v1alpha1.ScaleIntent{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: "uid", Generation: 1}, Spec: v1alpha1.ScaleIntentSpec{MaxReplicas: &most}}
}

func (r rig) declare(ctx context.Context, intent *v1alpha1.ScaleIntent) (*v1alpha1.ScaleIntent, error) {
	out := &v1alpha1.ScaleIntent{}
	return out, r.Declarations("scaleintents").Create(ctx, "/scaleintents/"+kinds.KeyOf(intent).String(), intent, out, 0)
}

func (r rig) remove(key string) error {
	return r.Declarations("scaleintents").Delete(r.t.Context(), "/scaleintents/"+key, &v1alpha1.ScaleIntent{}, nil, storage.ValidateAllObjectFunc, nil, storage.DeleteOptions{})
}

func TestQuietObjectGoesOutAtOnceAndBusyOneRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.Update(func(c *model.Cluster) { c.SetNode(nil, model.NewNode(fixture.Node("m", "pool=q"))) })
		r.pass(time.Minute + time.Second)
		var told atomic.Int32
		r.Subscribe(t.Context(), func(changes model.Changes) { told.Add(int32(len(changes.Allocations))) })
		expect := func(want string) {
			t.Helper()
			if got := fmt.Sprint(r.pool("p").Status.Requested.Pods(), r.pool("q").Status.Requested.Pods(), told.Load()); got != want {
				t.Errorf("the pods in p and q, and the changes told, are %s, want %s", got, want)
			}
		}
		r.bind("first", "n")
		r.pass(0)
		expect("1 0 1")
		r.bind("second", "n")
		r.bind("third", "m")
		r.pass(flushGap)
		expect("1 1 3")
		r.pass(shortestRest)
		expect("2 1 3")
	})
}

func TestDryRunChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		var touched atomic.Int32
		r.Subscribe(t.Context(), func(c model.Changes) {
			touched.Add(int32(len(c.Pools) + len(c.Nodes) + len(c.Intents) + len(c.Ranges)))
		})
		ctx, calls := DryRun(t.Context()), len(r.host.Actions())

		intent, err := r.declare(ctx, newIntent("a", "web", 9))
		check(t, err)
		pool := &v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "all"}, Spec: v1alpha1.NodePoolSpec{NodeSelector: &metav1.LabelSelector{}}}
		check(t, r.Declarations("nodepools").Create(ctx, "/nodepools/all", pool, pool, 0))
		if fit := intent.Status.Fit; fit.Replicas != 9 || *fit.ReplicasNow != 4 || pool.Status.Nodes.Total != 1 {
			t.Errorf("the answers are %+v and %+v, want 4 of 9 and one node", fit, pool.Status.Nodes)
		}

		r.pass(time.Second)
		r.Read(func(c *model.Cluster) {
			if c.Member("n").Pool != "p" || len(c.PoolKeys()) != 1 || c.Fit(kinds.KeyOf(intent)).Replicas != 3 || touched.Load() > 0 || len(r.host.Actions()) > calls {
				t.Errorf("the model or the host has changed: %d objects touched, pools %v", touched.Load(), c.PoolKeys())
			}
		})
	})
}

func TestWritesAndOtherNamespacesDoNotWaitForReviews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		for range mostInLine {
			go func() { _ = r.Reviewing(t.Context(), "a", func(*answer.Snapshot) { <-t.Context().Done() }) }()
		}
		r.pass(0)
		began := time.Now()
		if err := r.Reviewing(t.Context(), "a", func(*answer.Snapshot) {}); !errors.Is(err, ErrBusy) {
			t.Errorf("one review too many gave %v", err)
		}
		check(t, r.Reviewing(t.Context(), "b", func(*answer.Snapshot) {}))
		intent, err := r.declare(t.Context(), newIntent("a", "web", 9))
		check(t, err)
		if intent.Status.Fit == nil || time.Since(began) > 0 {
			t.Errorf("the write took %s, and has the fit %+v", time.Since(began), intent.Status.Fit)
		}
	})
}

func TestExpiryIsPublishedAndTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		intent := newIntent("a", "web", 9)
		intent.Spec.ExpiresAt = new(metav1.NewTime(time.Now().Add(time.Minute)))
		_, err := r.declare(t.Context(), intent)
		check(t, err)
		r.pass(58 * time.Second)
		var told atomic.Bool
		r.Subscribe(t.Context(), func(c model.Changes) { told.Store(told.Load() || c.Intents.Has(kinds.KeyOf(intent))) })
		r.pass(3 * time.Second)
		if status := r.intent("a/web").Status; !told.Load() || status.NextChangeTime != nil || status.Fit.Replicas != 3 {
			t.Errorf("told is %t, and the status %+v", told.Load(), status)
		}
	})
}

func TestDeclarationsAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		large := func(namespace string, i int) *v1alpha1.ScaleIntent {
			intent := newIntent(namespace, fmt.Sprint("w", i), 3)
			intent.Annotations = map[string]string{"note": strings.Repeat("x", 500<<10)}
			return intent
		}
		fitting := limits.NamespaceDeclarationBytes.Max / (501 << 10)
		for i := range fitting {
			_, err := r.declare(t.Context(), large("a", i))
			check(t, err)
		}
		for _, ctx := range []context.Context{t.Context(), DryRun(t.Context())} {
			if _, err := r.declare(ctx, large("a", fitting)); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), limits.NamespaceDeclarationBytes.Of) {
				t.Errorf("one too many gave %v", err)
			}
		}
		_, err := r.declare(t.Context(), large("b", 0))
		check(t, errors.Join(err, r.remove("a/w0")))
		_, err = r.declare(t.Context(), large("a", fitting))
		check(t, err)
	})
}

func TestRecordThatMakesNoSenseIsReportedAndKept(t *testing.T) {
	for name, edit := range map[string][2]string{
		"min above max":     {`"maxReplicas":9`, `"minReplicas":500,"maxReplicas":3`},
		"another's name":    {`"name":"lone"`, `"name":"web"`},
		"the year 10000":    {`"maxReplicas":9`, `"maxReplicas":9,"expiresAt":"9999-12-31T23:59:59-05:00"`},
		"a field not known": {`"maxReplicas":9`, `"maxReplicas":9,"colour":"red"`},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t)
				_, err := r.declare(t.Context(), newIntent("a", "lone", 9))
				check(t, err)
				configMaps := r.host.CoreV1().ConfigMaps(namespace)
				list, err := configMaps.List(t.Context(), metav1.ListOptions{LabelSelector: records.Label})
				check(t, err)
				record := &list.Items[0]
				record.Data["value"] = strings.Replace(record.Data["value"], edit[0], edit[1], 1)
				_, err = configMaps.Update(t.Context(), record, metav1.UpdateOptions{})
				check(t, err)
				r.pass(time.Second)

				if intent := r.intent("a/lone"); !meta.IsStatusConditionFalse(intent.Status.Conditions, v1alpha1.ConditionRecordsReadable) || intent.Spec.MaxReplicas != nil {
					t.Errorf("the intent is %+v", intent)
				}
				_, err = r.declare(t.Context(), newIntent("a", "lone", 4))
				kept, _ := configMaps.Get(t.Context(), record.Name, metav1.GetOptions{})
				if !apierrors.IsForbidden(err) || kept.Data["value"] != record.Data["value"] {
					t.Errorf("a write gave %v, and left %s", err, kept.Data["value"])
				}
			})
		})
	}
}

// TestEverythingAtOnce is for the race detector. Afterwards, what is published must be up to date.
func TestEverythingAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		var busy sync.WaitGroup
		repeat := func(pause time.Duration, step func(i int) error) {
			busy.Go(func() {
				for i := range 40 {
					if err := step(i); err != nil {
						t.Error(err)
					}
					<-time.After(pause)
				}
			})
		}
		repeat(20*time.Millisecond, func(i int) error {
			r.Update(func(c *model.Cluster) {
				c.SetNode(nil, model.NewNode(fixture.Node(fmt.Sprint("n", i), fmt.Sprint("pool=p", i%3))))
			})
			return nil
		})
		repeat(50*time.Millisecond, func(i int) error {
			r.bind(fmt.Sprint("pod", i), fmt.Sprint("n", i%7))
			return nil
		})
		for _, name := range []string{"a", "b"} {
			repeat(50*time.Millisecond, func(i int) error {
				if i%2 == 0 {
					_, err := r.declare(t.Context(), newIntent(name, "web", int32(100+i)))
					return err
				}
				if i == 39 {
					return nil // The last declaration stays.
				}
				return r.remove(name + "/web")
			})
			repeat(25*time.Millisecond, func(int) (err error) {
				review := &v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{Workloads: []v1alpha1.ReviewWorkload{{Namespace: name, Name: "web"}}}}
				waited := r.Reviewing(t.Context(), name, func(s *answer.Snapshot) { _, err = answer.Review(t.Context(), s, review, nil) })
				return errors.Join(waited, err)
			})
		}
		busy.Wait()
		r.pass(2 * time.Second)

		r.Read(func(c *model.Cluster) {
			published := map[string]*v1alpha1.Fit{"a": r.intent("a/web").Status.Fit, "b": r.intent("b/web").Status.Fit}
			for name, fit := range published {
				// 41 nodes of 4 CPUs, of which seven are filled by their 40 pods.
				if fit.Replicas != 138 || *fit.ReplicasNow != 136 {
					t.Errorf("%s has %d of %d, want 136 of 138", name, *fit.ReplicasNow, fit.Replicas)
				}
			}
			for name := range c.PoolKeys() {
				if got, want := r.pool(name).Status, pool.Derive(c, name, time.Time{}).Status; !equality.Semantic.DeepEqual(got.Requested, want.Requested) || *got.ScaleDown != *want.ScaleDown {
					t.Errorf("pool %s is published as %+v, want %+v", name, got, want)
				}
			}
		})
		if age := r.PlanAge(); age > 0 {
			t.Errorf("the plan is %s old with nothing left to do", age)
		}
	})
}
