package store

import (
	"fmt"
	"io"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/apis/example"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/storage/meter"
)

// putBulky stores a pod with 10,000 empty annotations, which take about 500 KiB.
func putBulky(t *testing.T, s *Store, name string, round int) {
	t.Helper()
	pod := &example.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{}}}
	for i := range 10_000 {
		pod.Annotations[strconv.Itoa(round+i)] = ""
	}
	if err := s.Put("/pods/"+name, pod); err != nil {
		t.Fatal(err)
	}
}

func liveBytes() int {
	goruntime.GC()
	var stats goruntime.MemStats
	goruntime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestStalledReadersHoldLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const objects = 20
		s := newTestStore(t, 1000, clock.RealClock{})
		var watches []watch.Interface
		var before int
		// Each round's watch and paged list start on objects that the next round replaces.
		for round := range 4 {
			for i := range objects {
				putBulky(t, s, strconv.Itoa(i), round)
			}
			if round == 0 {
				before = liveBytes()
			}
			watches = append(watches, mustWatch(t, s, "0"))
			paged := everything("")
			paged.Predicate.Limit = 1
			if err := s.GetList(t.Context(), "/pods/", paged, &example.PodList{}); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
		}
		if grown := liveBytes() - before; grown > len(watches)<<20 {
			t.Errorf("%d stalled watches and lists hold %d KiB", len(watches), grown>>10)
		}
		goruntime.KeepAlive(watches)
	})
}

func TestLargeEventsAllReachASlowReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newTestStore(t, 1000, clock.RealClock{})
		for i := range 5 {
			putPod(t, s, strconv.Itoa(i), strings.Repeat("x", readAheadBytes+i))
		}
		w := mustWatch(t, s, "0")
		for i := range 5 {
			synctest.Wait()
			if queued, got := len(w.ResultChan()), len(nodeOf(<-w.ResultChan()))-readAheadBytes; queued > 1 || got != i {
				t.Fatalf("event %d is number %d, of %d queued", i, got, queued)
			}
		}
	})
}

func TestWakeUpsArePacedByTheNumberOfWatchers(t *testing.T) {
	for watchers, gap := range map[int]time.Duration{1: 0, 50: 0, 200: 160 * time.Millisecond, 500: 400 * time.Millisecond, 900: 400 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			s := newTestStore(t, 1000, clock.RealClock{})
			var all []watch.Interface
			for range watchers {
				all = append(all, mustWatch(t, s, "1"))
			}
			// The first change follows a quiet time.
			for i, gap := range []time.Duration{0, gap, gap} {
				synctest.Wait()
				putPod(t, s, "a", strconv.Itoa(i))
				if gap > 0 {
					<-time.After(gap / 2)
					synctest.Wait()
					if told := len(slices.DeleteFunc(slices.Clone(all), func(w watch.Interface) bool { return len(w.ResultChan()) == 0 })); told != watchers/2 {
						t.Errorf("halfway through the gap, %d of %d watchers have change %d", told, watchers, i)
					}
					<-time.After(gap / 2)
				}
				synctest.Wait()
				for _, w := range all {
					if len(w.ResultChan()) != 1 || nodeOf(<-w.ResultChan()) != strconv.Itoa(i) {
						t.Fatalf("one of %d watchers lacks change %d after %s", watchers, i, gap)
					}
				}
			}
		})
	}
}

func TestPacingDropsNoWatcherInABurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newTestStore(t, 8, clock.RealClock{})
		for range 100 {
			mustWatch(t, s, "1")
		}
		for i := range 30 {
			putPod(t, s, "a", strconv.Itoa(i))
			synctest.Wait()
		}
		<-time.After(longestGap)
		if got := s.Watchers(); got != 100 {
			t.Errorf("%d of 100 watchers are left", got)
		}
	})
}

func TestReadersAreCharged(t *testing.T) {
	s := newTestStore(t, 1000, clock.RealClock{})
	putBulky(t, s, "a", 0)
	ctx := meter.With(t.Context(), func(bytes int) error { return apierrors.NewTooManyRequests(fmt.Sprint(bytes/100_000), 1) })
	if err := s.GetList(ctx, "/pods/", everything(""), &example.PodList{}); !apierrors.IsTooManyRequests(err) || err.Error() != "5" {
		t.Errorf("a list gave %v, want a charge of about 500 KB refused", err)
	}
	w, err := s.Watch(ctx, "/pods/", everything(""))
	if err != nil {
		t.Fatal(err)
	}
	event := <-w.ResultChan()
	if _, open := <-w.ResultChan(); open || !apierrors.IsTooManyRequests(apierrors.FromObject(event.Object)) {
		t.Errorf("a watch gave %v, and open is %v", event, open)
	}
}

func TestWatchersThatAreFarBehindShareEncodings(t *testing.T) {
	const changes, watchers = 900, 3
	s := newTestStore(t, 1000, clock.RealClock{})
	s.config.HistoryBytes = 32 << 20
	for i := range changes {
		putPod(t, s, "a", strconv.Itoa(i))
	}
	var watches []watch.Interface
	for range watchers {
		watches = append(watches, mustWatch(t, s, "1"))
	}
	encoded, padding := 0, strings.Repeat(" ", 16<<10)
	encode := func(object runtime.Object, w io.Writer) error {
		encoded++
		_, err := io.WriteString(w, object.(*example.Pod).Spec.NodeName+padding)
		return err
	}
	for i := range changes {
		for _, w := range watches {
			var out strings.Builder
			if err := (<-w.ResultChan()).Object.(runtime.CacheableObject).CacheEncode("test", encode, &out); err != nil || out.String() != strconv.Itoa(i)+padding {
				t.Fatalf("change %d was sent as %.5q, with %v", i, out.String(), err)
			}
		}
	}
	if kept := len(s.encodings.byKey) * len(padding); encoded != changes || kept > sharedBytes {
		t.Errorf("%d changes were encoded %d times, and %d bytes are kept", changes, encoded, kept)
	}
}
