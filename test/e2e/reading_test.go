package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/generated/informers/externalversions"
)

// eachResource runs a test on each derived resource. source(name) gives rise to the object prefix+name.
func eachResource(t *testing.T, test func(t *testing.T, prefix string, source func(name string) harness.Object)) {
	node := func(name string) harness.Object { return fixture.Node(name, in(name)) }
	for _, kind := range []string{"pool", "ipam"} {
		t.Run(kind, func(t *testing.T) {
			awaitNoPools(t)
			test(t, kind+"/", node)
		})
	}
	t.Run("intent", func(t *testing.T) {
		ns := namespace(t)
		test(t, "intent/"+ns+"/", func(name string) harness.Object { return fixture.HPA(ns, name, "Deployment/"+name, 1, 2) })
	})
}

// awaitNoPools waits until Headroom has seen the last test's nodes go.
func awaitNoPools(t *testing.T) {
	t.Helper()
	eventually(t, func() error {
		if out := kubectl(t, "get pools,ipam -o name"); out != "" {
			return fmt.Errorf("left over: %s", out)
		}
		return nil
	})
}

// nextOf returns the next event of a type, and passes over modifications.
func nextOf(t *testing.T, w watch.Interface, want watch.EventType) *unstructured.Unstructured {
	t.Helper()
	for {
		switch event := next(t, w); event.Type {
		case want:
			return event.Object.(*unstructured.Unstructured)
		case watch.Modified:
		default:
			t.Fatalf("got %s %v, want %s", event.Type, event.Object, want)
		}
	}
}

func TestPagesShowOneMoment(t *testing.T) {
	eachResource(t, func(t *testing.T, prefix string, source func(string) harness.Object) {
		for _, name := range []string{"a", "c", "e"} {
			create(t, source(name))
			expect(t, prefix+name, "{.metadata.name}", name)
		}
		client, _ := locate(prefix)
		page, err := client.List(t.Context(), metav1.ListOptions{Limit: 1})
		check(t, err)
		remove(t, source("c"))
		create(t, source("d"))
		expect(t, prefix+"d", "{.metadata.name}", "d")

		rest, err := client.List(t.Context(), metav1.ListOptions{Limit: 5, Continue: page.GetContinue()})
		check(t, err)
		var names []string
		for _, item := range slices.Concat(page.Items, rest.Items) {
			names = append(names, item.GetName())
		}
		equal(t, "the pages", strings.Join(names, ""), "ace")
		equal(t, "the second page's version", rest.GetResourceVersion(), page.GetResourceVersion())
	})
}

func TestWatchResumes(t *testing.T) {
	eachResource(t, func(t *testing.T, prefix string, source func(string) harness.Object) {
		client, _ := locate(prefix)
		list, err := client.List(t.Context(), metav1.ListOptions{})
		check(t, err)
		create(t, source("a"))
		expect(t, prefix+"a", "{.metadata.name}", "a")
		remove(t, source("a"))
		expect(t, prefix+"a", "", gone)

		w, err := client.Watch(t.Context(), metav1.ListOptions{
			ResourceVersion: list.GetResourceVersion(), AllowWatchBookmarks: true, TimeoutSeconds: new(int64(3))})
		check(t, err)
		defer w.Stop()
		equal(t, "the added object", nextOf(t, w, watch.Added).GetName(), "a")
		equal(t, "the deleted object", nextOf(t, w, watch.Deleted).GetName(), "a")
		nextOf(t, w, watch.Bookmark)
	})
}

func TestWatchFromAVersionNotHeld(t *testing.T) {
	for _, version := range []string{"1", "4000000000000000000"} {
		w, err := api.NodePools().Watch(t.Context(), metav1.ListOptions{ResourceVersion: version})
		check(t, err)
		if err := apierrors.FromObject(next(t, w).Object); !apierrors.IsResourceExpired(err) {
			t.Errorf("version %s: got %v, want 410", version, err)
		}
		w.Stop()
	}
}

// The changes come to 37 MiB. That outweighs the history, of 16 MiB, and the two connections on the way, which buffer 4 MiB each.
func TestSlowWatcherIsDropped(t *testing.T) {
	const changes = 150
	ns := namespace(t)
	declare(t, ns, "web", "{}")
	patch(t, "intent/"+ns+"/web", fmt.Sprintf(`{"metadata":{"annotations":{"ballast":%q}}}`, strings.Repeat("x", 250<<10)))
	from := metav1.ListOptions{ResourceVersion: read(t, "intent/"+ns+"/web", "{.metadata.resourceVersion}")}
	slow, err := api.ScaleIntents(ns).Watch(t.Context(), from)
	check(t, err)
	defer slow.Stop()
	for i := range changes {
		// The answer is not decoded, which would take as long as the write.
		check(t, api.RESTClient().Patch(types.MergePatchType).Namespace(ns).Resource("scaleintents").Name("web").
			Body(fmt.Appendf(nil, `{"metadata":{"annotations":{"change":"%d"}}}`, i)).Do(t.Context()).Error())
	}

	seen := 0
	for event := range slow.ResultChan() {
		if event.Type == watch.Error {
			break
		}
		if change := event.Object.(metav1.Object).GetAnnotations()["change"]; change == fmt.Sprint(seen) {
			seen++
		} else if seen > 0 && change != fmt.Sprint(seen-1) {
			t.Fatalf("after %d changes came number %s", seen, change)
		}
		if seen == changes {
			t.Fatal("every change was kept for a watcher that did not read")
		}
	}
	again, err := api.ScaleIntents(ns).Watch(t.Context(), from)
	check(t, err)
	defer again.Stop()
	equal(t, "whether its version has expired", apierrors.IsResourceExpired(apierrors.FromObject(next(t, again).Object)), true)
}

// A leader whose clock was ahead has left its ceiling behind.
func TestVersionsRiseWhenTheClockIsBehind(t *testing.T) {
	ceiling := time.Now().Add(24 * time.Hour).UnixMicro()
	restart(t, func() {
		patch(t, "configmap/headroom-system/headroom-versions", fmt.Sprintf(`{"data":{"ceiling":"%d"}}`, ceiling))
	})
	version, err := strconv.ParseInt(read(t, "range/default", "{.metadata.resourceVersion}"), 10, 64)
	check(t, err)
	if version <= ceiling {
		t.Errorf("the version %d may have been used: the ceiling was %d", version, ceiling)
	}
}

func TestInitialEventsEndWithABookmark(t *testing.T) {
	eachResource(t, func(t *testing.T, prefix string, source func(string) harness.Object) {
		client, _ := locate(prefix)
		stream := func(selector string, want ...string) {
			w, err := client.Watch(t.Context(), metav1.ListOptions{LabelSelector: selector, SendInitialEvents: new(true),
				ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, AllowWatchBookmarks: true})
			check(t, err)
			defer w.Stop()
			for _, name := range want {
				equal(t, "an initial object", nextOf(t, w, watch.Added).GetName(), name)
			}
			equal(t, "the bookmark's annotation", nextOf(t, w, watch.Bookmark).GetAnnotations()[metav1.InitialEventsAnnotationKey], "true")
		}
		stream("")
		create(t, source("a"), source("b"))
		// Objects that change together are published in any order.
		for _, name := range []string{"a", "b"} {
			expect(t, prefix+name, "{.metadata.name}", name)
		}
		stream("", "a", "b")
		stream("velero.io/exclude-from-backup=true", "a", "b")
		stream("matches=nothing")
	})
}

func TestInformerSurvivesChurnAndARestart(t *testing.T) {
	factory := externalversions.NewSharedInformerFactory(cluster.Client, 0)
	lister := factory.Headroom().V1alpha1().NodePools().Lister()
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)
	sees := func(want map[string]string) {
		t.Helper()
		eventually(t, func() error {
			pools, err := lister.List(labels.Everything())
			got := map[string]string{}
			for _, pool := range pools {
				got[pool.Name] = fmt.Sprint(pool.Status.Nodes.Total, " ", pool.Status.Requested.Cpu())
			}
			if diff := cmp.Diff(want, got); diff != "" {
				return fmt.Errorf("-want +got:\n%s", diff)
			}
			return err
		})
	}

	ns := namespace(t)
	create(t, fixture.Node("a", in("red")), fixture.Node("b", in("red")), fixture.Node("c", in("blue")), fixture.HPA(ns, "h", "Deployment/h", 1, 2))
	for i := range 30 {
		pod := fixture.Pod(ns, fmt.Sprint("p", i), string(rune('a'+i%3)), "cpu=100m")
		create(t, pod)
		if i >= 15 {
			remove(t, pod)
		}
	}
	sees(map[string]string{"red": "2 1", "blue": "1 500m"})
	patch(t, "node/b", `{"metadata":{"labels":{"eks.amazonaws.com/nodegroup":"green"}}}`)
	sees(map[string]string{"red": "1 500m", "green": "1 500m", "blue": "1 500m"})

	identities := func() (all string) {
		for _, ref := range []string{"pool/red", "ipam/a", "range/default", "intent/" + ns + "/h"} {
			all += read(t, ref, "{.metadata.uid} {.metadata.creationTimestamp} ")
		}
		return all
	}
	expect(t, "ipam/a", "{.metadata.name}", "a")
	expect(t, "intent/"+ns+"/h", "{.metadata.name}", "h")
	before := identities()
	restart(t, func() {
		remove(t, fixture.Node("c", ""))
		create(t, fixture.Pod(ns, "late", "a", "cpu=1"))
	})
	sees(map[string]string{"red": "1 1500m", "green": "1 500m"})
	equal(t, "the identities", identities(), before)
}
