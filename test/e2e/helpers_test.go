package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/jsonpath"

	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// patience is how long a condition may take. It is generous because it only costs time on a failure.
const patience = 60 * time.Second

// gone is what read returns for an object that does not exist.
const gone = "<gone>"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls until try returns nil.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	within(t, patience, try)
}

// within is eventually for a peer whose own timers take much of the usual patience.
func within(t *testing.T, limit time.Duration, try func() error) {
	t.Helper()
	var last error
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	// To go on at the first pace would take a core from what the test is waiting for.
	pace := wait.Backoff{Duration: 10 * time.Millisecond, Factor: 1.2, Cap: 250 * time.Millisecond, Steps: math.MaxInt}
	if pace.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	}) != nil {
		t.Fatal(last)
	}
}

// create makes objects that last until the test ends.
func create(t *testing.T, objects ...harness.Object) {
	t.Helper()
	t.Cleanup(func() { remove(t, objects...) })
	check(t, cluster.Create(t.Context(), objects...))
}

func remove(t *testing.T, objects ...harness.Object) {
	t.Helper()
	check(t, cluster.Delete(context.Background(), objects...))
}

// namespace makes a namespace that lasts until the test ends.
func namespace(t *testing.T) string {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:6])
	create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	return name
}

var resources = map[string]string{
	"staticpodset": "staticpodsets.v1alpha1.headroom.dev",

	"pool": "nodepools.v1alpha1.headroom.dev", "ipam": "ipamallocations.v1alpha1.headroom.dev",
	"range": "ipamranges.v1alpha1.headroom.dev", "intent": "scaleintents.v1alpha1.headroom.dev",
	"gateway": "gateways.v1beta1.raven.openyurt.io", "endpoints": "endpoints.v1.", "svc": "services.v1.",
	"scaleevent": "scaleevents.v1alpha1.headroom.dev", "scaledobject": "scaledobjects.v1alpha1.keda.sh",
	"node": "nodes.v1.", "pod": "pods.v1.", "namespace": "namespaces.v1.", "configmap": "configmaps.v1.", "quota": "resourcequotas.v1.",
	"service":    "services.v1.",
	"apiservice": "apiservices.v1.apiregistration.k8s.io", "lease": "leases.v1.coordination.k8s.io",
	"machine": "machines.v1beta2.cluster.x-k8s.io", "machinedeployment": "machinedeployments.v1beta2.cluster.x-k8s.io", "machinepool": "machinepools.v1beta2.cluster.x-k8s.io",
	"hpa": "horizontalpodautoscalers.v2.autoscaling", "deployment": "deployments.v1.apps", "pdb": "poddisruptionbudgets.v1.policy",
}

// locate reads a reference to an object: KIND/NAME or KIND/NAMESPACE/NAME, with a kind from resources.
func locate(ref string) (dynamic.ResourceInterface, string) {
	parts := strings.Split(ref, "/")
	resource, _ := schema.ParseResourceArg(resources[parts[0]])
	return cluster.Dynamic.Resource(*resource).Namespace(strings.Join(parts[1:len(parts)-1], "")), parts[len(parts)-1]
}

func lookUp(ref, template string) (string, error) {
	client, name := locate(ref)
	object, err := client.Get(context.Background(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return gone, nil
	} else if err != nil {
		return "", err
	}
	path := jsonpath.New(ref).AllowMissingKeys(true)
	if err := path.Parse(template); err != nil {
		return "", err
	}
	var out strings.Builder
	err = path.Execute(&out, object.Object)
	return out.String(), err
}

// read fills a JSONPath template from an object.
func read(t *testing.T, ref, template string) string {
	t.Helper()
	got, err := lookUp(ref, template)
	check(t, err)
	return got
}

// expect waits until a JSONPath template gives want.
func expect(t *testing.T, ref, template, want string) {
	t.Helper()
	eventually(t, func() error {
		got, err := lookUp(ref, template)
		if err == nil && got != want {
			whole, _ := lookUp(ref, "{.status}")
			err = fmt.Errorf("%s %s is %q, want %q; its status is %s", ref, template, got, want, whole)
		}
		return err
	})
}

// conditionOf is a template for a condition's status and reason.
func conditionOf(kind string) string {
	return fmt.Sprintf(`{.status.conditions[?(@.type==%[1]q)].status} {.status.conditions[?(@.type==%[1]q)].reason}`, kind)
}

func messageOf(kind string) string {
	return fmt.Sprintf(`{.status.conditions[?(@.type==%q)].message}`, kind)
}

// patch sends a merge patch.
func patch(t *testing.T, ref, body string, subresource ...string) {
	t.Helper()
	client, name := locate(ref)
	_, err := client.Patch(context.Background(), name, types.MergePatchType, []byte(body), metav1.PatchOptions{FieldManager: "test"}, subresource...)
	check(t, err)
}

// kubectl runs a command line that must succeed. No argument in it holds a space.
func kubectl(t *testing.T, line string, more ...string) string {
	t.Helper()
	out, err := cluster.Kubectl(context.Background(), "", append(strings.Fields(line), more...)...)
	check(t, err)
	return out
}

// refused runs a command line that must fail, and returns its output.
func refused(t *testing.T, stdin, line string) string {
	t.Helper()
	out, err := cluster.Kubectl(t.Context(), stdin, strings.Fields(line)...)
	if err == nil {
		t.Fatalf("kubectl %s succeeded: %s", line, out)
	}
	return out
}

// apply applies a manifest until the test ends, and returns kubectl's output.
func apply(t *testing.T, manifest string, flags ...string) string {
	t.Helper()
	t.Cleanup(func() {
		if out, err := cluster.Kubectl(context.Background(), manifest, "delete", "--ignore-not-found", "-f", "-"); err != nil &&
			!strings.Contains(out, "MethodNotAllowed") {
			t.Error(err)
		}
	})
	out, err := cluster.Kubectl(t.Context(), manifest, append([]string{"apply", "-f", "-"}, flags...)...)
	check(t, err)
	return out
}

// mentions checks that text holds every phrase. Any run of white space counts as one space.
func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err := lacks(text, phrase); err != nil {
			t.Error(err)
		}
	}
}

// lacks names the first phrase that text does not hold.
func lacks(text string, phrases ...string) error {
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			return fmt.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
	return nil
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// next returns a watch's next event.
func next(t *testing.T, w watch.Interface) watch.Event {
	t.Helper()
	select {
	case event, open := <-w.ResultChan():
		if !open {
			t.Fatal("the watch ended")
		}
		return event
	case <-time.After(patience):
		t.Fatal("no event came")
		return watch.Event{}
	}
}

// forgetAfterwards has kubectl's cache drop a group whose definitions the test deletes. kubectl might else take "nodepools" for one of those.
func forgetAfterwards(t *testing.T, group string) {
	t.Helper()
	if strings.Contains(kubectl(t, "get crds -o name"), "."+group+"\n") {
		return // The test has defined some before, and those go last.
	}
	t.Cleanup(func() {
		eventually(t, func() error {
			// This renews the cache, even if it fails for another group.
			out, _ := cluster.Kubectl(context.Background(), "", "api-resources", "-o", "name")
			if strings.Contains(out, "."+group+"\n") {
				return fmt.Errorf("the host still serves %s", group)
			}
			return nil
		})
	})
}
