package store

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/apis/example"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func putPod(t testing.TB, s *Store, name, node string) {
	t.Helper()
	pod := &example.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: example.PodSpec{NodeName: node}}
	if err := s.Put("/pods/"+name, pod); err != nil {
		t.Fatal(err)
	}
}

func everything(version string) storage.ListOptions {
	return storage.ListOptions{Recursive: true, Predicate: storage.Everything, ResourceVersion: version}
}

func mustWatch(t *testing.T, s *Store, version string) watch.Interface {
	t.Helper()
	w, err := s.Watch(t.Context(), "/pods/", everything(version))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// nodeOf reads an event as the API server does, for watchers may share one object.
func nodeOf(event watch.Event) string {
	if shared, ok := event.Object.(runtime.CacheableObject); ok {
		event.Object = shared.GetObject()
	}
	return event.Object.(*example.Pod).Spec.NodeName
}

func TestSlowWatcherIsDroppedWithoutSkippingEvents(t *testing.T) {
	s := newTestStore(t, 4, clock.RealClock{})
	slow, fast := mustWatch(t, s, "1"), mustWatch(t, s, "1")
	for i := range 3 * readAhead {
		putPod(t, s, "a", strconv.Itoa(i))
		if got := nodeOf(<-fast.ResultChan()); got != strconv.Itoa(i) {
			t.Fatalf("the fast watcher got change %s, want %d", got, i)
		}
	}
	seen := 0
	for event := range slow.ResultChan() {
		if got := nodeOf(event); got != strconv.Itoa(seen) || seen > readAhead {
			t.Fatalf("the slow watcher got change %s as its event %d", got, seen)
		}
		seen++
	}
	if got := len(s.history.changes); got != 4 {
		t.Errorf("the history holds %d changes, want 4", got)
	}
}

func TestLargeObjectsShortenTheHistory(t *testing.T) {
	s := newTestStore(t, 1000, clock.RealClock{})
	w := mustWatch(t, s, "1")
	for i := range 20 {
		putPod(t, s, "a", strings.Repeat("x", s.config.HistoryBytes/4)+strconv.Itoa(i))
		if _, open := <-w.ResultChan(); !open {
			t.Fatal("a watcher that kept up was dropped")
		}
	}
	if got := len(s.history.changes); got != 3 {
		t.Errorf("%d changes are held, want 3", got)
	}
}

func TestWatchOutsideTheHistoryIsGone(t *testing.T) {
	s := newTestStore(t, 2, clock.RealClock{})
	for i := range 5 {
		putPod(t, s, "a", strconv.Itoa(i))
	}
	for _, version := range []string{"3", "7", "9000000000000000000"} {
		event := <-mustWatch(t, s, version).ResultChan()
		if event.Type != watch.Error || !apierrors.IsResourceExpired(apierrors.FromObject(event.Object)) {
			t.Errorf("a watch from %s gave %v, want 410", version, event)
		}
	}
}

func TestPagingOutlivesTheHistoryForAWhile(t *testing.T) {
	now := clocktesting.NewFakeClock(time.Now())
	s := newTestStore(t, 1, now)
	putPod(t, s, "a", "old")
	putPod(t, s, "b", "old")
	opts, page := everything(""), &example.PodList{}
	opts.Predicate.Limit = 1
	if err := s.GetList(t.Context(), "/pods/", opts, page); err != nil {
		t.Fatal(err)
	}
	opts.Predicate.Continue = page.Continue
	putPod(t, s, "b", "new")
	putPod(t, s, "b", "newer")

	if err := s.GetList(t.Context(), "/pods/", opts, page); err != nil || page.Items[0].Spec.NodeName != "old" {
		t.Errorf("the second page is %v, %v; want b as it was", page.Items, err)
	}
	now.Step(pinFor + time.Second)
	if err := s.GetList(t.Context(), "/pods/", opts, page); !apierrors.IsResourceExpired(err) {
		t.Errorf("got %v after the pin ran out, want 410", err)
	}
}

func TestEveryVersionListsAsItWas(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := newTestStore(t, 1000, clock.RealClock{})
		state, states := map[string]string{}, map[uint64]map[string]string{1: {}}
		for range rapid.IntRange(1, 40).Draw(r, "writes") {
			name, node := rapid.StringMatching("[a-d]").Draw(r, "name"), rapid.StringMatching("[xy]?").Draw(r, "node")
			before, changes := s.currentVersion(), state[name] != node
			if node == "" {
				delete(state, name)
				if err := s.Put("/pods/"+name, nil); err != nil {
					r.Fatal(err)
				}
			} else {
				state[name] = node
				putPod(t, s, name, node)
			}
			if moved := s.currentVersion() != before; moved != changes {
				r.Fatalf("the version moved: %v; the write changed something: %v", moved, changes)
			}
			states[s.currentVersion()] = maps.Clone(state)
		}
		for version, want := range states {
			opts, list, got := everything(fmt.Sprint(version)), &example.PodList{}, map[string]string{}
			opts.ResourceVersionMatch = metav1.ResourceVersionMatchExact
			if err := s.GetList(t.Context(), "/pods/", opts, list); err != nil {
				r.Fatal(err)
			}
			for _, pod := range list.Items {
				got[pod.Name] = pod.Spec.NodeName
			}
			if diff := cmp.Diff(want, got); diff != "" {
				r.Fatalf("version %d:\n%s", version, diff)
			}
		}
	})
}
