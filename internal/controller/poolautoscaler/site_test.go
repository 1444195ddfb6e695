package poolautoscaler_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	cloudflags "github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/controller/nodelifecycle"
	"github.com/headroom-dev/headroom/internal/controller/poolautoscaler"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// The tests run the real engine and both controllers on a made-up site, in a bubble of testing/synctest, where an hour takes a moment.

const provisionTime = 5 * time.Minute

var flags = []string{
	"--cloud-provider=site", "--max-node-provision-time=" + provisionTime.String(), "--scale-down-unneeded-time=1m", "--scale-down-delay-after-add=1m",
	"--initial-node-group-backoff-duration=1m", "--max-node-group-backoff-duration=2m", "--scale-down-delay-after-failure=1m", "--max-pod-eviction-time=20s",
}

type processKey struct{}

func init() {
	provider.Register("site", func(ctx context.Context, _ provider.Config) (provider.Provider, error) {
		return cloud{ctx.Value(processKey{}).(*process)}, nil
	})
}

// faults holds how likely each is at a call, and how far the cloud's answers lag.
type faults struct {
	errors, lostRequests, lostReplies, late, crashes, host float64
	lag                                                    time.Duration
}

// site is a cluster on a cloud. A test changes it between steps, while Headroom's goroutines all wait.
type site struct {
	t       *testing.T
	began   time.Time
	records *fake.Clientset
	running *process

	mu                  sync.Mutex
	random              *rand.Rand
	faults              faults
	bootTime, dyingTime time.Duration
	budgetSpent         bool
	groups              []*group
	machines            map[string]*machine
	nodes               map[string]*corev1.Node
	pods                map[string]*corev1.Pod
	names               map[string]int
	timers              map[*func()]time.Time
	reports             []report
	reportedAt, heldAt  time.Time
	// changes lists what Headroom has had the cloud do, and ordered counts the nodes that it has asked for.
	changes   []string
	changedAt time.Time
	ordered   int
}

// process is one run of Headroom.
type process struct {
	site   *site
	engine *engine.Engine
	stop   func()
	// killed cuts it off from everything. The site's lock guards it.
	killed bool
	nodes  map[string]seen[corev1.Node, model.Node]
	pods   map[string]seen[corev1.Pod, model.Pod]
}

type seen[O, R any] struct {
	object *O
	record *R
}

func (*process) Informers() informers.SharedInformerFactory { return nil }
func (*process) Current() bool                              { return true }

// onSite runs a test on a site whose groups have their nodes already. Headroom starts at the first step.
func onSite(t *testing.T, groups []*group, test func(*site)) {
	synctest.Test(t, func(t *testing.T) {
		s := &site{
			t: t, began: time.Now(), records: fake.NewSimpleClientset(), random: rand.New(rand.NewPCG(0, 0)), bootTime: time.Minute, dyingTime: time.Minute, groups: groups,
			machines: map[string]*machine{}, nodes: map[string]*corev1.Node{}, pods: map[string]*corev1.Pod{}, names: map[string]int{}, timers: map[*func()]time.Time{},
		}
		var version atomic.Int64
		s.records.PrependReactor("*", "configmaps", func(action clienttesting.Action) (bool, runtime.Object, error) {
			if write, ok := action.(clienttesting.CreateAction); ok {
				write.GetObject().(metav1.Object).SetResourceVersion(fmt.Sprint(version.Add(1)))
			}
			return false, nil, nil
		})
		for _, g := range groups {
			for range g.target {
				m := s.launch(g)
				s.join(m)
				s.nodes[m.name].CreationTimestamp = metav1.NewTime(s.began.Add(-time.Hour))
			}
		}
		defer s.kill()
		test(s)
	})
}

func (s *site) age() time.Duration { return time.Since(s.began) }

func (s *site) chance(p float64) bool { return p > 0 && s.random.Float64() < p }

func (s *site) newName(prefix string) string {
	s.names[prefix]++
	return fmt.Sprint(prefix, "-", s.names[prefix])
}

func (s *site) group(id string) *group {
	return s.groups[slices.IndexFunc(s.groups, func(g *group) bool { return g.id == id })]
}

func (s *site) after(d time.Duration, do func()) { s.timers[&do] = time.Now().Add(d) }

func (s *site) start() {
	p := &process{site: s, nodes: map[string]seen[corev1.Node, model.Node]{}, pods: map[string]seen[corev1.Pod, model.Pod]{}}
	settings := model.Settings{PoolLabels: []string{"pool"}, Controllers: sets.New(model.PoolAutoscaler)}
	p.engine = engine.New(engine.Config{Settings: settings, ConfigMaps: storage{s.records.CoreV1().ConfigMaps("headroom"), p}, Clock: clock.RealClock{}, Current: p.Current})
	p.engine.Update(func(c *model.Cluster) {
		c.SetNamespace(nil, &model.Namespace{Name: tenant})
		c.Catalog.Controllers.Set(nil, model.NewController("ReplicaSet")(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: tenant, Name: "web-1"}}))
	})
	p.watch()

	quiet := context.WithValue(klog.NewContext(context.Background(), logr.Discard()), processKey{}, p)
	serving, exit := context.WithCancel(quiet)
	term, resign := context.WithCancel(serving)
	var engineRuns, controllersRun sync.WaitGroup
	engineRuns.Go(func() { p.engine.Run(serving) })
	<-p.engine.Ready()

	choice, set := &cloudflags.Flags{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	definitions := []controller.Definition{poolautoscaler.Definition(choice), nodelifecycle.Definition(choice)}
	definitions[0].AddFlags(set)
	definitions[1].AddFlags(pflag.NewFlagSet("", pflag.ContinueOnError))
	kube, err := kubernetes.NewForConfigAndClient(&rest.Config{Host: "http://127.0.0.1", QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON}},
		&http.Client{Transport: p})
	s.check(errors.Join(err, set.Parse(flags)))
	for _, definition := range definitions {
		c, err := definition.New(builtin.NewContext(serving, p.engine, p), controller.Context{Kube: kube, Events: &record.FakeRecorder{}})
		s.check(err)
		controllersRun.Go(func() { _ = c.Run(term) }) // Neither returns an error.
	}
	s.running, p.stop = p, func() {
		resign()
		controllersRun.Wait()
		exit()
		engineRuns.Wait()
	}
}

func (s *site) check(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

// stop ends Headroom as SIGTERM does, and kill as kill -9 does. The next step starts another.
func (s *site) stop() {
	if s.running != nil {
		s.running.stop()
		s.running = nil
	}
}

func (s *site) kill() {
	if s.running != nil {
		s.mu.Lock()
		s.running.killed = true
		s.mu.Unlock()
	}
	s.stop()
}

// watch brings the model up to date.
func (p *process) watch() {
	follow(p, p.site.nodes, p.nodes, model.NewNode, (*model.Cluster).SetNode)
	follow(p, p.site.pods, p.pods, model.NewPod, (*model.Cluster).SetPod)
}

func follow[O, R any](p *process, objects map[string]*O, known map[string]seen[O, R], compact func(*O) *R, set func(*model.Cluster, *R, *R)) {
	for name := range sets.KeySet(objects).Union(sets.KeySet(known)) {
		before, after := known[name], seen[O, R]{object: objects[name]}
		if before.object == after.object {
			continue
		}
		if delete(known, name); after.object != nil {
			after.record = compact(after.object)
			known[name] = after
		}
		p.engine.Update(func(c *model.Cluster) { set(c, before.record, after.record) })
	}
}

// step lets a second pass.
func (s *site) step() {
	if s.running != nil && s.running.killed {
		s.t.Logf("%s: killed", s.age())
		s.stop()
	}
	if s.running == nil {
		s.start()
	}
	// Between steps Headroom is at rest, and a test needs no lock. Taking it here orders what the test did before what Headroom does next.
	s.mu.Lock()
	tick := time.After(time.Second)
	s.mu.Unlock()
	<-tick
	synctest.Wait()
	s.mu.Lock()
	for do, due := range s.timers {
		if !time.Now().Before(due) {
			delete(s.timers, do)
			(*do)()
		}
	}
	s.runCloud()
	s.runPods()
	s.running.watch()
	s.mu.Unlock()
	synctest.Wait()
}

func (s *site) pass(d time.Duration) {
	for range d / time.Second {
		s.step()
	}
}

// await steps until done, for at most d.
func (s *site) await(d time.Duration, what string, done func() bool) {
	s.t.Helper()
	for end := time.Now().Add(d); !done(); s.step() {
		if time.Now().After(end) {
			s.t.Fatalf("%s: waited %s for %s; %s", s.age(), d, what, s.summary())
		}
	}
}

func (s *site) expectChanges(want string) {
	s.t.Helper()
	if got := strings.Join(s.changes, ", "); got != want {
		s.t.Fatalf("%s: the cloud was asked for %q, want %q; %s", s.age(), got, want, s.summary())
	}
}

func (s *site) pool() *v1alpha1.NodePool {
	if s.running != nil {
		if pool, ok := s.running.engine.Store("nodepools").Peek("/nodepools/web").(*v1alpha1.NodePool); ok {
			return pool
		}
	}
	return &v1alpha1.NodePool{}
}

func (s *site) expectAutoscaled(want string) {
	s.t.Helper()
	if c := meta.FindStatusCondition(s.pool().Status.Conditions, v1alpha1.ConditionAutoscaled); c == nil || string(c.Status)+" "+c.Reason != want {
		s.t.Fatalf("Autoscaled is %v, want %s", c, want)
	}
}

func (s *site) tainted() (names []string) {
	for _, node := range sorted(s.nodes) {
		if isTainted(node) {
			names = append(names, node.Name)
		}
	}
	return names
}

func (s *site) summary() string {
	status := s.pool().Status
	return fmt.Sprintf("the nodes are %v, of which %v are tainted; %d pods are pending; the groups are %+v; the pool has %v, %+v and %v",
		sets.List(sets.KeySet(s.nodes)), s.tainted(), len(s.podsOn("")), values(s.groups),
		meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionAutoscaled), status.ScaleUp, status.Actions)
}

// storage holds Headroom's records. A write may fail, or lose its reply.
type storage struct {
	corev1client.ConfigMapInterface
	process *process
}

func (st storage) fails() bool {
	s := st.process.site
	s.mu.Lock()
	defer s.mu.Unlock()
	return st.process.killed || s.chance(s.faults.host)
}

func (st storage) Update(ctx context.Context, configMap *corev1.ConfigMap, options metav1.UpdateOptions) (*corev1.ConfigMap, error) {
	if !strings.HasPrefix(configMap.Name, "scaling-") {
		return st.ConfigMapInterface.Update(ctx, configMap, options)
	}
	if st.fails() {
		return nil, errLost
	}
	// The fake has no preconditions.
	if stored, err := st.Get(ctx, configMap.Name, metav1.GetOptions{}); err == nil && stored.ResourceVersion != configMap.ResourceVersion {
		return nil, apierrors.NewConflict(corev1.Resource("configmaps"), configMap.Name, errors.New("it has changed"))
	}
	stored, err := st.ConfigMapInterface.Update(ctx, configMap, options)
	if st.fails() {
		return nil, errLost
	}
	return stored, err
}

// Watch refuses to stream a list, which the fake client would never finish.
func (st storage) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if options.SendInitialEvents != nil {
		return nil, errors.New("not supported")
	}
	return st.ConfigMapInterface.Watch(ctx, options)
}
