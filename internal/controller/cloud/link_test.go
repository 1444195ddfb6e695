package cloud

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/api"
	"k8s.io/cloud-provider/fake"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// scripted is a cloud whose calls about instances and load balancers all go to answer.
type scripted struct {
	*fake.Cloud
	untagged bool
	answer   func(context.Context) error
}

func (s scripted) HasClusterID() bool                               { return !s.untagged }
func (s scripted) InstancesV2() (cloudprovider.InstancesV2, bool)   { return s, true }
func (s scripted) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return s, true }

func (s scripted) InstanceMetadata(ctx context.Context, _ *corev1.Node) (*cloudprovider.InstanceMetadata, error) {
	return nil, s.answer(ctx)
}

func (s scripted) UpdateLoadBalancer(ctx context.Context, _ string, _ *corev1.Service, _ []*corev1.Node) error {
	return s.answer(ctx)
}

func (s scripted) EnsureLoadBalancerDeleted(ctx context.Context, _ string, _ *corev1.Service) error {
	return s.answer(ctx)
}

// rig is a leader in its term, under synctest's clock.
type rig struct {
	*Link
	t       *testing.T
	mu      sync.Mutex
	cluster *model.Cluster
	behind  atomic.Bool
	endTerm func()
}

func (r *rig) Current() bool { return !r.behind.Load() }

func (*rig) Informers() informers.SharedInformerFactory {
	return informers.NewSharedInformerFactory(nil, 0)
}

func (r *rig) use(use func(*model.Cluster)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	use(r.cluster)
}

func newRig(t *testing.T, factory provider.CloudFactory) *rig {
	r := &rig{t: t, cluster: model.NewCluster(model.Settings{})}
	r.Link = &Link{Server: Server{Term: r, Read: r.use, Update: r.use, Clock: clock.RealClock{}}, flags: &Flags{name: "test"}, factory: factory}
	term, cancel := context.WithCancel(klog.NewContext(t.Context(), logr.Discard()))
	end := r.Begin(term)
	r.endTerm = func() {
		cancel()
		end()
	}
	t.Cleanup(r.endTerm)
	return r
}

func answering(answer func(context.Context) error) provider.CloudFactory {
	return func(context.Context, provider.CloudConfig) (cloudprovider.Interface, error) {
		return scripted{Cloud: &fake.Cloud{}, answer: answer}, nil
	}
}

func (r *rig) guard(controller string) *Guarded {
	guarded, err := r.Guard(r.t.Context(), controller, time.Minute)
	if err != nil {
		r.t.Fatal(err)
	}
	return guarded
}

// after lets time pass, and checks the health that the model then has.
func (r *rig) after(d time.Duration, state model.CloudState, text string) {
	r.t.Helper()
	<-time.After(d)
	synctest.Wait()
	var got model.CloudHealth
	r.use(func(c *model.Cluster) { got = c.CloudHealth() })
	if got.State != state || !strings.Contains(got.Message, text) {
		r.t.Errorf("the health is %+v, want %q with %q", got, state, text)
	}
}

// node adds a node to the model.
func (r *rig) node(name, providerID string) *corev1.Node {
	node := fixture.Node(name, "", func(n *corev1.Node) { n.Spec.ProviderID = providerID })
	r.use(func(c *model.Cluster) { c.SetNode(nil, model.NewNode(node)) })
	return node
}

func metadata(ctx context.Context, g *Guarded, node *corev1.Node) (*cloudprovider.InstanceMetadata, error) {
	instances, _ := g.InstancesV2()
	return instances.InstanceMetadata(ctx, node)
}

func TestNoCloud(t *testing.T) {
	link := (&Flags{}).Connect(Server{Read: func(func(*model.Cluster)) {}})
	link.Begin(t.Context())()
	if _, err := link.Await(t.Context()); !errors.Is(err, controller.ErrNoCloud) {
		t.Errorf("the error is %v, want ErrNoCloud", err)
	}
}

func TestCloudIsOpenedOnDemandAndUntilThatWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts atomic.Int32
		outcomes := make(chan func() cloudprovider.Interface)
		r := newRig(t, func(context.Context, provider.CloudConfig) (cloudprovider.Interface, error) {
			attempts.Add(1)
			return (<-outcomes)(), nil
		})
		r.after(time.Hour, "", "")
		if attempts.Load() > 0 {
			t.Error("it was opened although no controller asked")
		}
		go func() {
			if _, err := r.Await(t.Context()); err != nil {
				t.Error(err)
			}
		}()
		r.after(time.Second, model.CloudOpening, "")
		r.after(time.Minute, model.CloudSlow, "opening has taken more than 30s")
		outcomes <- func() cloudprovider.Interface { panic("no region") }
		r.after(time.Second, model.CloudCannotOpen, "no region")
		outcomes <- func() cloudprovider.Interface { return scripted{Cloud: &fake.Cloud{}, untagged: true} }
		r.after(time.Second, model.CloudCannotOpen, "--allow-untagged-cloud")
		outcomes <- func() cloudprovider.Interface { return &fake.Cloud{} }
		r.after(time.Second, model.CloudWorking, "")
		r.guard(model.NodeRouteController).SetObstacle("no routes")
		r.after(time.Second, model.CloudCannotRun, "node-route-controller cannot run: no routes")
		r.endTerm()
		r.after(0, "", "")
	})
}

func TestSlowCallShowsAndDoesNotOutlastTheTerm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cancelled, release := make(chan struct{}), make(chan struct{})
		defer close(release)
		r := newRig(t, answering(func(ctx context.Context) error {
			<-ctx.Done()
			close(cancelled)
			<-release
			return nil
		}))
		returned := make(chan error, 1)
		go func() {
			_, err := metadata(context.Background(), r.guard(model.CloudNodeController), r.node("a", "fake://a"))
			returned <- err
		}()
		r.after(29*time.Second, model.CloudWorking, "")
		r.after(2*time.Second, model.CloudSlow, "cloud-node-controller: InstanceMetadata for node a")
		<-cancelled
		r.after(time.Hour, model.CloudSlow, "")
		r.endTerm()
		if err := <-returned; !errors.Is(err, errNotLeading) {
			t.Errorf("the call returned %v", err)
		}
	})
}

func TestOnlyACurrentLeaderCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		r := newRig(t, answering(func(context.Context) error {
			calls.Add(1)
			return nil
		}))
		balancers, _ := r.guard(model.ServiceLBController).LoadBalancer()
		update := func() { _ = balancers.UpdateLoadBalancer(context.Background(), "", &corev1.Service{}, nil) }
		expectCalls := func(when string, want int32) {
			<-time.After(time.Minute)
			if got := calls.Load(); got != want {
				t.Errorf("%s there were %d calls, want %d", when, got, want)
			}
		}
		r.behind.Store(true)
		go update()
		expectCalls("while behind", 0)
		r.behind.Store(false)
		expectCalls("once in step", 1)
		r.endTerm()
		update()
		expectCalls("after the term", 1)
	})
}

func TestFailureLastsUntilItIsMadeUpFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var outcome error
		r := newRig(t, answering(func(context.Context) error { return outcome }))
		nodes, a, b := r.guard(model.CloudNodeController), r.node("a", "fake://a"), r.node("b", "fake://b")
		ask := func(node *corev1.Node, err error) {
			outcome = err
			if got, err := metadata(t.Context(), nodes, node); got == nil && err == nil {
				t.Error("upstream would panic on nil metadata")
			}
		}
		ask(r.node("foreign", "metal://1"), errors.New("not an ID of ours"))
		ask(a, cloudprovider.InstanceNotFound)
		r.after(time.Second, model.CloudWorking, "")
		ask(a, errors.New("denied, request 1"))
		ask(a, errors.New("denied, request 2"))
		ask(b, nil)
		r.after(time.Second, model.CloudCallsFailing, "for node a fails: denied, request 1")
		ask(a, nil)
		r.after(time.Second, model.CloudWorking, "")

		ask(a, errors.New("denied"))
		r.use(func(c *model.Cluster) { c.SetNode(c.Member("a").Node, nil) })
		r.after(time.Second, model.CloudWorking, "")
		ask(b, errors.New("denied"))
		r.after(2*time.Minute, model.CloudCallsFailing, "node b")
		r.after(2*time.Minute, model.CloudWorking, "")

		balancers, _ := r.guard(model.ServiceLBController).LoadBalancer()
		for _, step := range []struct {
			outcome error
			want    model.CloudState
		}{{api.NewRetryError("on its way", time.Second), model.CloudWorking}, {errors.New("quota"), model.CloudBalancersFailing}} {
			outcome = step.outcome
			if err := balancers.UpdateLoadBalancer(t.Context(), "", &corev1.Service{}, nil); !errors.Is(err, outcome) {
				t.Errorf("the error is %v, want %v", err, outcome)
			}
			r.after(time.Second, step.want, "")
		}
		outcome = nil
		_ = balancers.EnsureLoadBalancerDeleted(t.Context(), "", &corev1.Service{})
		r.after(time.Second, model.CloudWorking, "")
	})
}

func TestOwnNodes(t *testing.T) {
	for prefixes, owned := range map[string]map[string]bool{
		"":                    {"fake://a": true, "fakes://a": false, "a": false, "": false},
		"hcloud://, robot://": {"fake://a": false, "hcloud://1": true, "robot://1": true},
	} {
		g := &Guarded{session: &session{cloud: inspect(&fake.Cloud{}, strings.Split(prefixes, ","))}}
		for id, want := range owned {
			if got := g.Owns(id); got != want {
				t.Errorf("with the prefixes %q, owning %q is %v", prefixes, id, got)
			}
		}
	}
}
