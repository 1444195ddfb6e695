package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/headroom-dev/headroom/internal/apiserver/certs"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
	"github.com/headroom-dev/headroom/pkg/generated/informers/externalversions"
)

const (
	apiService = "apiservice/v1alpha1.headroom.dev"
	leaseRef   = "lease/headroom-system/headroom"
)

// replicaSet is two Headrooms that make their own certificates, behind a balancer on the port that the APIService names.
type replicaSet struct {
	t         *testing.T
	flags     []string
	ports     []int
	processes [2]*harness.Process
	// out is set for a replica that the balancer skips, as a Service does one that is not ready.
	out [2]atomic.Bool
}

// useReplicas runs two replicas in place of the usual server until the test ends.
func useReplicas(t *testing.T, flags ...string) *replicaSet {
	t.Helper()
	bundle := read(t, apiService, "{.spec.caBundle}")
	server.Stop()
	ports, err := harness.FreePorts(2)
	check(t, err)
	r := &replicaSet{t: t, flags: flags, ports: ports}
	listener, err := net.Listen("tcp", loopback(cluster.Port()))
	check(t, err)
	t.Cleanup(func() {
		listener.Close()
		for _, p := range r.processes {
			p.Signal(syscall.SIGCONT)
			p.Stop()
		}
		patch(t, apiService, fmt.Sprintf(`{"spec":{"caBundle":%q}}`, bundle))
		restart(t, func() {})
	})
	go r.balance(listener)
	kubectl(t, "delete secret headroom-ca -n headroom-system")
	r.spawn(0)
	r.spawn(1)
	r.await(0)
	r.await(1)
	return r
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func (r *replicaSet) balance(listener net.Listener) {
	for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
		go func() {
			defer client.Close()
			for _, i := range rand.Perm(2) {
				if r.out[i].Load() {
					continue
				}
				if backend, err := net.Dial("tcp", loopback(r.ports[i])); err == nil {
					go func() { _, _ = io.Copy(backend, client); backend.Close() }()
					_, _ = io.Copy(client, backend)
					return
				}
			}
		}()
	}
}

func (r *replicaSet) spawn(i int) {
	var err error
	r.processes[i], err = cluster.SpawnReplica(r.ports[i], r.flags...)
	check(r.t, err)
}

// config reaches one replica directly. It trusts what the APIService does.
func (r *replicaSet) config(i int) *rest.Config {
	ca, err := base64.StdEncoding.DecodeString(read(r.t, apiService, "{.spec.caBundle}"))
	check(r.t, err)
	return &rest.Config{Host: "https://" + loopback(r.ports[i]), BearerToken: cluster.Config.BearerToken, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
}

func (r *replicaSet) client(i int) *versioned.Clientset {
	return versioned.NewForConfigOrDie(r.config(i))
}

func (r *replicaSet) await(i int) {
	r.t.Helper()
	eventually(r.t, func() error {
		return r.client(i).Discovery().RESTClient().Get().AbsPath("/readyz").Do(r.t.Context()).Error()
	})
	r.out[i].Store(false)
	check(r.t, cluster.AwaitServed(r.t.Context(), r.processes[i]))
}

// leader waits until one of the replicas other than not holds the Lease, and returns which.
func (r *replicaSet) leader(not int) (i int) {
	r.t.Helper()
	eventually(r.t, func() error {
		holder, err := lookUp(leaseRef, "{.spec.holderIdentity}")
		for i = range r.ports {
			if i != not && strings.HasSuffix(holder, loopback(r.ports[i])) {
				return nil
			}
		}
		return fmt.Errorf("the holder is %q: %w", holder, err)
	})
	return i
}

func TestAnyReplicaServesAnyRequest(t *testing.T) {
	ns, intent, _ := service(t)
	r := useReplicas(t)
	leader := r.leader(-1)
	follower := r.client(1 - leader).HeadroomV1alpha1().ScaleIntents(ns)
	before, err := r.client(leader).HeadroomV1alpha1().ScaleIntents(ns).List(t.Context(), metav1.ListOptions{})
	check(t, err)

	grant(t, "dev", "edit", ns)
	as := func(user string) *versioned.Clientset {
		config := r.config(1 - leader)
		config.Impersonate.UserName = user
		return versioned.NewForConfigOrDie(config)
	}
	declaration := &v1alpha1.ScaleIntent{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: v1alpha1.ScaleIntentSpec{MaxReplicas: new(int32(20))}}
	_, err = as("stranger").HeadroomV1alpha1().ScaleIntents(ns).Create(t.Context(), declaration, metav1.CreateOptions{})
	equal(t, "whether a stranger is refused", apierrors.IsForbidden(err), true)
	_, err = as("dev").HeadroomV1alpha1().ScaleIntents(ns).Create(t.Context(), declaration, metav1.CreateOptions{})
	check(t, err)
	seen, err := r.client(leader).HeadroomV1alpha1().ScaleIntents(ns).Get(t.Context(), "web", metav1.GetOptions{})
	check(t, err)
	equal(t, "the source on the other replica", seen.Status.Source, v1alpha1.IntentSourceDeclared)
	expect(t, intent, "{.status.history[*].user}", "dev")

	w, err := follower.Watch(t.Context(), metav1.ListOptions{ResourceVersion: before.ResourceVersion})
	check(t, err)
	defer w.Stop()
	for next(t, w).Object.(*v1alpha1.ScaleIntent).Status.Source != v1alpha1.IntentSourceDeclared {
		continue
	}

	// Only a peer's certificate makes this header count.
	for i := range r.ports {
		config := r.config(i)
		config.BearerToken = ""
		err := versioned.NewForConfigOrDie(config).HeadroomV1alpha1().RESTClient().Get().Resource("nodepools").
			SetHeader("X-Headroom-Caller", base64.StdEncoding.EncodeToString([]byte(`{"Name":"admin","Groups":["system:masters"]}`))).Do(t.Context()).Error()
		equal(t, "whether a caller who poses as a peer is refused", apierrors.IsUnauthorized(err), true)
	}

	bundle := read(t, apiService, "{.spec.caBundle}")
	equal(t, "the number of authorities", strings.Count(string(r.config(0).CAData), "BEGIN CERTIFICATE"), 1)
	patch(t, apiService, `{"spec":{"caBundle":null}}`)
	expect(t, apiService, "{.spec.caBundle}", bundle)

	// A new authority takes over with no restart.
	kubectl(t, "delete secret headroom-ca -n headroom-system")
	eventually(t, func() error {
		if read(t, apiService, "{.spec.caBundle}") == bundle {
			return fmt.Errorf("the bundle is still the old one")
		}
		_, err := r.client(1-leader).HeadroomV1alpha1().NodePools().List(t.Context(), metav1.ListOptions{})
		return err
	})
}

func TestAuthorityNearItsEndGetsASuccessor(t *testing.T) {
	r := useReplicas(t)
	for i, p := range r.processes {
		r.out[i].Store(true)
		p.Stop()
	}
	kubectl(t, "delete secret headroom-ca -n headroom-system")
	aged := certs.NewManager(cluster.Kube.CoreV1(), harness.Namespace, clocktesting.NewFakePassiveClock(time.Now().AddDate(-4, -6, 0)))
	check(t, aged.Sync(t.Context()))
	r.spawn(0)
	r.spawn(1)
	r.await(0)
	r.await(1)

	bundle := string(r.config(0).CAData)
	equal(t, "whether the old authority is still trusted", strings.Contains(bundle, string(aged.Bundle())), true)
	equal(t, "the number of authorities", strings.Count(bundle, "BEGIN CERTIFICATE"), 2)
	_, err := r.client(1-r.leader(-1)).HeadroomV1alpha1().NodePools().List(t.Context(), metav1.ListOptions{})
	check(t, err)
}

func TestFailoversLoseNothing(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node("n", in("web")))
	r := useReplicas(t)
	create(t, dependent(t, ns, "NodePool", "pool/web"))
	uid := read(t, "pool/web", "{.metadata.uid}")

	factory := externalversions.NewSharedInformerFactory(cluster.Client, 0)
	intents := factory.Headroom().V1alpha1().ScaleIntents()
	var mu sync.Mutex
	var faults []string
	_, err := intents.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{UpdateFunc: func(before, after any) {
		mu.Lock()
		defer mu.Unlock()
		if a, b := before.(metav1.Object).GetResourceVersion(), after.(metav1.Object).GetResourceVersion(); b < a {
			faults = append(faults, "the version went from "+a+" to "+b)
		}
	}})
	check(t, err)
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)

	hammer(t, func(progress func()) {
		for _, stop := range []func(*harness.Process){(*harness.Process).Kill, (*harness.Process).Stop, (*harness.Process).Stop} {
			old := r.leader(-1)
			r.out[old].Store(true)
			stop(r.processes[old])
			// With client-go's own retries, a read gets through a failover.
			_, err := r.client(1-old).HeadroomV1alpha1().NodePools().Get(t.Context(), "web", metav1.GetOptions{})
			check(t, err)
			progress()
			r.spawn(old)
			r.await(old)
		}
		logged := len(server.Log())
		cluster.Host.Kill()
		check(t, cluster.StartHost(t.Context()))
		progress()
		logsOfHostRestarts = append(logsOfHostRestarts, server.Log()[logged:])
	})

	eventually(t, func() error {
		want, err := api.ScaleIntents("").List(t.Context(), metav1.ListOptions{LabelSelector: v1alpha1.LabelDeclared})
		if err != nil {
			return err
		}
		got, _ := intents.Lister().List(labels.SelectorFromSet(labels.Set{v1alpha1.LabelDeclared: "true"}))
		for _, intent := range want.Items {
			if cached, err := intents.Lister().ScaleIntents(intent.Namespace).Get(intent.Name); err != nil || cached.ResourceVersion != intent.ResourceVersion || len(got) != len(want.Items) {
				return fmt.Errorf("the informer is behind on %s/%s", intent.Namespace, intent.Name)
			}
		}
		return nil
	})
	mu.Lock()
	defer mu.Unlock()
	equal(t, "the informer's faults", fmt.Sprint(faults), "[]")
	equal(t, "the pool and its dependent", read(t, "pool/web", "{.metadata.uid}")+read(t, "configmap/"+ns+"/dependent", "{.metadata.name}"), uid+"dependent")
	freshCollector(t)
}

func TestPausedLeaderWritesNothing(t *testing.T) {
	ns, intent, hpa := service(t)
	r := useReplicas(t)
	declare(t, ns, "web", "{maxReplicas: 20}")
	expect(t, intent, conditionOf("Applied"), "True Applied")
	old := r.leader(-1)
	direct := r.client(1 - old).HeadroomV1alpha1().ScaleIntents(ns)
	r.out[old].Store(true)
	r.processes[old].Signal(syscall.SIGSTOP)
	r.leader(old)
	eventually(t, func() error { return direct.Delete(t.Context(), "web", metav1.DeleteOptions{}) })
	eventually(t, func() error {
		restored, err := direct.Get(t.Context(), "web", metav1.GetOptions{})
		if err == nil && restored.Status.Baseline != nil {
			return fmt.Errorf("the baseline is not back")
		}
		return err
	})

	// What it wakes up to looks like an outside edit, which it would undo.
	r.processes[old].Signal(syscall.SIGCONT)
	<-r.processes[old].Exited()
	equal(t, "the autoscaler", read(t, hpa, hpaBounds+`{.metadata.managedFields[?(@.manager=="headroom")].manager}`), "2..10")
	check(t, cluster.AwaitServed(t.Context(), r.processes[1-old]))
	equal(t, "the history", read(t, intent, history), " Declared Withdrawn")
}

type warnings struct{ last atomic.Value }

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.last.Store(text)
}

func TestCutOffLeaderSaysThatItIsStale(t *testing.T) {
	var cut atomic.Bool
	useFlags(t, throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if cut.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		host.ServeHTTP(w, r)
	}))
	ns := namespace(t)
	config, heard := cluster.Direct(), &warnings{}
	config.WarningHandlerWithContext = heard
	client := versioned.NewForConfigOrDie(config)
	cut.Store(true)
	eventually(t, func() error {
		_, err := client.HeadroomV1alpha1().IPAMRanges().Get(t.Context(), "default", metav1.GetOptions{})
		if text := fmt.Sprint(heard.last.Load()); err == nil && !strings.Contains(text, "the data is stale") {
			return fmt.Errorf("the warning is %s", text)
		}
		return err
	})
	expectMetrics(t, "headroom_stale 1", "headroom_leader 0")
	cut.Store(false)
	expectMetrics(t, "headroom_stale 0", "headroom_leader 1")
	declare(t, ns, "web", "{}")
	create(t, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}})
	expect(t, "ipam/n", phase, "Pending")
}
