package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/internal/testing/fakecloud"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

func TestAddedControllerFollowsTermsAndWithdraws(t *testing.T) {
	const cordoned = `{.metadata.labels.example\.com/cordoned}`
	program, err := cluster.Program(t.Context(), "examples/custom-server")
	check(t, err)
	var cut atomic.Bool
	proxy := throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if cut.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		host.ServeHTTP(w, r)
	})
	stock := cluster.Headroom
	cluster.Headroom = program
	defer func() { cluster.Headroom = stock }()
	useFlags(t, proxy, "--controllers=nodepool,cordon-label-controller")
	cordon := func(n *corev1.Node) { n.Spec.Unschedulable = true }
	create(t, fixture.Node("a", in("web"), cordon))
	expect(t, "node/a", cordoned, "true")

	logged := len(server.Log())
	cut.Store(true)
	eventually(t, func() error {
		if !strings.Contains(server.Log()[logged:], "the controllers have stopped") {
			return fmt.Errorf("the controllers run on")
		}
		return nil
	})
	create(t, fixture.Node("b", in("web"), cordon))
	cut.Store(false)
	expect(t, "node/b", cordoned, "true")
	apply(t, poolYAML("web", "{labels: {tier: gold}}"))
	expect(t, "node/b", "{.metadata.labels.tier}", "gold")

	// No autoscaler runs to finish this drain.
	patch(t, "node/b", `{"metadata":{"annotations":{"headroom.dev/draining":"true"}}}`)
	request := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: "headroom-uninstall"}}
	create(t, request)
	eventually(t, func() error {
		// The report may also name intents of earlier tests, whose namespaces are still being deleted.
		left := read(t, "configmap/"+harness.Namespace+"/"+request.Name, "{.data.left}")
		if !strings.HasPrefix(left, "nodes/b (turn pool-autoscaler on)\n") || strings.Count(left, "nodes/") != 1 {
			return fmt.Errorf("what is left is %q", left)
		}
		return nil
	})
	expect(t, "node/b", cordoned+"{.metadata.labels.tier}", "")
	remove(t, request)
	expect(t, "node/b", cordoned+" {.metadata.labels.tier}", "true gold")
}

func TestNoRequestHoldsUpTheHandOver(t *testing.T) {
	ns := namespace(t)
	grant(t, "dev", "edit", ns)
	proxy := interfere(t)
	useFlags(t, proxy.flag, "--authorization-kubeconfig=proxy.kubeconfig")

	// The review lasts for as long as its question about another namespace is held.
	proxy.hold(func(_ *http.Request, body string) bool { return strings.Contains(body, "elsewhere") })
	config := cluster.Direct()
	config.Impersonate.UserName = "dev"
	reviewed := make(chan error, 1)
	go func() {
		reviewed <- versioned.NewForConfigOrDie(config).HeadroomV1alpha1().RESTClient().Post().Namespace(ns).Resource("fitreviews").MaxRetries(0).
			Body([]byte(`{"apiVersion":"headroom.dev/v1alpha1","kind":"FitReview","spec":{"workloads":[{"targetRef":{"kind":"Deployment","name":"web"},"namespace":"elsewhere"}]}}`)).Do(t.Context()).Error()
	}()
	proxy.awaitHeld(t, 1)

	client, err := rest.HTTPClientFor(config)
	check(t, err)
	body, sender := io.Pipe()
	defer sender.Close()
	go func() {
		if response, err := client.Post(config.Host+"/apis/headroom.dev/v1alpha1/namespaces/"+ns+"/scaleintents", "application/json", body); err == nil {
			response.Body.Close()
		}
	}()
	// This is more than the connection buffers, so the server is reading it.
	_, err = sender.Write([]byte(strings.Repeat(" ", 2<<20)))
	check(t, err)

	server.Signal(syscall.SIGTERM)
	// Either request would last a minute.
	select {
	case <-server.Exited():
	case <-time.After(patience / 2):
		t.Fatal("the server has not exited")
	}
	equal(t, "the Lease's holder", read(t, leaseRef, "{.spec.holderIdentity}"), "")
	if err := <-reviewed; !apierrors.IsTooManyRequests(err) {
		t.Errorf("the review's answer is %v, want one that has the client send it again", err)
	}
}

func TestAutoscalerStandsDownWhileInputsAreUnread(t *testing.T) {
	_, cloud := idleNode(t)
	proxy := interfere(t)
	proxy.hold(func(r *http.Request, _ string) bool { return evicts(r) })
	useCloud(t, cloud, append(eager, proxy.flag, "--node-monitor-period=100ms")...)
	proxy.awaitHeld(t, 1)
	proxy.forbid("/poddisruptionbudgets")
	// The drain may stop at the broken watch, before the input counts as unread.
	expectSpared(t, cloud, "node web-1 stays")
	expect(t, "pool/web", autoscaled, "Unread")

	cloud.Edit("web", func(g *fakecloud.Group) { g.Target = 2 })
	arrive(t, cloud, "web", fixture.NotReady)
	expect(t, "ipam/web-2", "{.status.pool}", "web")
	proxy.forbid("/nodes")
	eventually(t, func() error {
		if why := read(t, "pool/web", messageOf("Autoscaled")); !strings.Contains(why, "Nodes (") {
			return fmt.Errorf("the pool says %q", why)
		}
		return nil
	})
	cloud.Edit("web", func(g *fakecloud.Group) { g.Target, g.Instances = 0, nil })
	afterScans(t, cloud)
	expectChanges(t, cloud, "")
	equal(t, "the node whose instance is gone", read(t, "node/web-2", "{.metadata.name}"), "web-2")
	proxy.forbid("")
	expect(t, "node/web-2", "", gone)
}
