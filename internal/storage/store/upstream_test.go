package store

import (
	"context"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/apis/example"
	"k8s.io/apiserver/pkg/storage"
	upstream "k8s.io/apiserver/pkg/storage/testing"
	"k8s.io/utils/clock"
)

func newTestStore(t testing.TB, history int, clock clock.Clock) *Store {
	t.Helper()
	var version uint64
	s := New(Config{
		Prefix:       "/pods/",
		New:          func() runtime.Object { return &example.Pod{} },
		NextVersion:  func() (uint64, error) { version++; return version, nil },
		History:      history,
		HistoryBytes: 1 << 20,
		Clock:        clock,
	})
	if err := s.Open(); err != nil {
		t.Fatal(err)
	}
	return s
}

// bump raises the version by one without touching an object, as etcd does for another resource.
func (s *Store) bump(context.Context, *testing.T) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version, _ = s.config.NextVersion()
	return int64(s.version)
}

func (s *Store) compact(ctx context.Context, t *testing.T, version string) {
	floor, err := strconv.ParseUint(version, 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	s.bump(ctx, t)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history.forget(floor)
	clear(s.pages)
}

// TestUpstream runs the suites that kube-apiserver's own storage must pass.
// docs/development.md lists those left out, with the reasons.
func TestUpstream(t *testing.T) {
	type suite = func(context.Context, *testing.T, *Store)
	plain := func(run func(context.Context, *testing.T, storage.Interface)) suite {
		return func(ctx context.Context, t *testing.T, s *Store) { run(ctx, t, s) }
	}
	compacting := func(run func(context.Context, *testing.T, storage.Interface, upstream.Compaction)) suite {
		return func(ctx context.Context, t *testing.T, s *Store) { run(ctx, t, s, s.compact) }
	}
	paging := func(run func(context.Context, *testing.T, storage.Interface, upstream.CallsValidation)) suite {
		return func(ctx context.Context, t *testing.T, s *Store) { run(ctx, t, s, nil) }
	}
	suites := map[string]suite{
		"Create": func(ctx context.Context, t *testing.T, s *Store) {
			upstream.RunTestCreate(ctx, t, s, func(_ context.Context, t *testing.T, key string) {
				if stored, ok := s.Peek(key).(metav1.Object); !ok || stored.GetSelfLink() != "" {
					t.Errorf("%s is stored as %v", key, stored)
				}
			})
		},
		"List": func(ctx context.Context, t *testing.T, s *Store) {
			upstream.RunTestList(ctx, t, s, s.compact, false, nil)
		},
		"ConsistentList": func(ctx context.Context, t *testing.T, s *Store) {
			upstream.RunTestConsistentList(ctx, t, s, s.bump, false, true, false)
		},
		"GetListNonRecursive": func(ctx context.Context, t *testing.T, s *Store) {
			upstream.RunTestGetListNonRecursive(ctx, t, s.bump, s)
		},
		"CompactRevision": func(ctx context.Context, t *testing.T, s *Store) {
			s.bump(ctx, t)
			upstream.RunTestCompactRevision(ctx, t, s, s.bump, s.compact)
		},
		"WatchDispatchBookmarkEvents": func(ctx context.Context, t *testing.T, s *Store) {
			upstream.RunTestWatchDispatchBookmarkEvents(ctx, t, s, true)
		},
		"ListContinuation":             paging(upstream.RunTestListContinuation),
		"ListPaginationRareObject":     paging(upstream.RunTestListPaginationRareObject),
		"ListContinuationWithFilter":   paging(upstream.RunTestListContinuationWithFilter),
		"ListInconsistentContinuation": compacting(upstream.RunTestListInconsistentContinuation),
		"WatchFromZero":                compacting(upstream.RunTestWatchFromZero),

		"CreateWithKeyExist":                               plain(upstream.RunTestCreateWithKeyExist),
		"Get":                                              plain(upstream.RunTestGet),
		"UnconditionalDelete":                              plain(upstream.RunTestUnconditionalDelete),
		"ConditionalDelete":                                plain(upstream.RunTestConditionalDelete),
		"DeleteWithSuggestion":                             plain(upstream.RunTestDeleteWithSuggestion),
		"DeleteWithSuggestionAndConflict":                  plain(upstream.RunTestDeleteWithSuggestionAndConflict),
		"DeleteWithConflict":                               plain(upstream.RunTestDeleteWithConflict),
		"DeleteWithSuggestionOfDeletedObject":              plain(upstream.RunTestDeleteWithSuggestionOfDeletedObject),
		"ValidateDeletionWithOnlySuggestionValid":          plain(upstream.RunTestValidateDeletionWithOnlySuggestionValid),
		"PreconditionalDeleteWithSuggestion":               plain(upstream.RunTestPreconditionalDeleteWithSuggestion),
		"PreconditionalDeleteWithOnlySuggestionPass":       plain(upstream.RunTestPreconditionalDeleteWithOnlySuggestionPass),
		"GetListRecursivePrefix":                           plain(upstream.RunTestGetListRecursivePrefix),
		"GuaranteedUpdateWithConflict":                     plain(upstream.RunTestGuaranteedUpdateWithConflict),
		"ListPaging":                                       plain(upstream.RunTestListPaging),
		"NamespaceScopedList":                              plain(upstream.RunTestNamespaceScopedList),
		"KeySchema":                                        plain(upstream.RunTestKeySchema),
		"Watch":                                            plain(upstream.RunTestWatch),
		"DeleteTriggerWatch":                               plain(upstream.RunTestDeleteTriggerWatch),
		"WatchFromNonZero":                                 plain(upstream.RunTestWatchFromNonZero),
		"DelayedWatchDelivery":                             plain(upstream.RunTestDelayedWatchDelivery),
		"WatchContextCancel":                               plain(upstream.RunTestWatchContextCancel),
		"WatcherTimeout":                                   plain(upstream.RunTestWatcherTimeout),
		"WatchDeleteEventObjectHaveLatestRV":               plain(upstream.RunTestWatchDeleteEventObjectHaveLatestRV),
		"WatchInitializationSignal":                        plain(upstream.RunTestWatchInitializationSignal),
		"ClusterScopedWatch":                               plain(upstream.RunTestClusterScopedWatch),
		"NamespaceScopedWatch":                             plain(upstream.RunTestNamespaceScopedWatch),
		"OptionalWatchBookmarksWithCorrectResourceVersion": plain(upstream.RunTestOptionalWatchBookmarksWithCorrectResourceVersion),
		"ValidateDeletionWithSuggestion":                   plain(upstream.RunTestValidateDeletionWithSuggestion),
		"GuaranteedUpdateWithSuggestionAndConflict":        plain(upstream.RunTestGuaranteedUpdateWithSuggestionAndConflict),
		"SendInitialEventsBackwardCompatibility":           plain(upstream.RunSendInitialEventsBackwardCompatibility),
		"WatchSemantics":                                   plain(upstream.RunWatchSemantics),
		"WatchSemanticInitialEventsExtended":               plain(upstream.RunWatchSemanticInitialEventsExtended),
		"WatchListMatchSingle":                             plain(upstream.RunWatchListMatchSingle),
	}
	for name, run := range suites {
		t.Run(name, func(t *testing.T) {
			run(t.Context(), t, newTestStore(t, 10000, clock.RealClock{}))
		})
	}
}
