// Package store is an in-memory storage.Interface for one resource.
//
// Objects live in a copy-on-write B-tree, so a reader takes a snapshot in
// constant time and never holds up a writer. Every write also goes into one
// bounded history, which is all the buffering there is: a watcher is a cursor
// into it, and a list at an old version undoes its tail. Stored objects are
// immutable. Get and the writes return copies, because the API server's encoder
// sets the kind of the object that it is given. A list's items are shallow
// copies, which must not be changed, and a watch event is copied as it is encoded.
package store

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/google/btree"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/clock"
)

// Config describes a store.
type Config struct {
	// Prefix starts every key, as in "/nodepools".
	Prefix string
	// New returns an empty object of the stored type.
	New func() runtime.Object
	// NextVersion returns a version above all that it returned before.
	NextVersion func() (uint64, error)
	// History is the most changes kept for watchers, and HistoryBytes the most memory in the objects that they replaced.
	History, HistoryBytes int
	Clock                 clock.Clock
}

type entry struct {
	key     string
	object  runtime.Object
	version uint64
	// bytes is about how much memory the object takes.
	bytes int
}

type tree = btree.BTreeG[entry]

// Store holds the objects of one resource. Call Open before anything else.
type Store struct {
	config    Config
	versioner storage.APIObjectVersioner

	mu        sync.Mutex
	objects   *tree
	version   uint64
	history   history
	encodings encodings
	pacing    pacing
	pages     map[uint64]*pinned
	watchers  map[*watcher]struct{}
}

var _ storage.Interface = (*Store)(nil)

// New returns an empty store.
func New(config Config) *Store {
	return &Store{
		config:   config,
		objects:  btree.NewG(16, func(a, b entry) bool { return a.key < b.key }),
		pages:    map[uint64]*pinned{},
		watchers: map[*watcher]struct{}{},
	}
}

// Open takes the version of the empty store. Older versions belong to an
// earlier process, and are refused as expired.
func (s *Store) Open() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	version, err := s.config.NextVersion()
	s.version, s.history.floor = version, version
	return err
}

// Peek returns the stored object itself, or nil. The caller must not change it.
func (s *Store) Peek(key string) runtime.Object {
	return s.lookup(key).object
}

func (s *Store) lookup(key string) entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, _ := s.objects.Get(entry{key: key})
	return found
}

// Watchers returns the number of open watches.
func (s *Store) Watchers() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.watchers)
}

// Each visits the stored objects themselves, which must not be changed.
func (s *Store) Each(visit func(runtime.Object)) {
	objects, _ := s.snapshot(0)
	objects.Ascend(func(e entry) bool {
		visit(e.object)
		return true
	})
}

// Get implements storage.Interface.
func (s *Store) Get(_ context.Context, key string, opts storage.GetOptions, out runtime.Object) error {
	key, err := storage.PrepareKey(s.config.Prefix, key, false)
	if err != nil {
		return err
	}
	if err := s.reached(opts.ResourceVersion); err != nil {
		return err
	}
	switch found := s.Peek(key); {
	case found != nil:
		CopyInto(out, found)
		return nil
	case opts.IgnoreNotFound:
		return runtime.SetZeroValue(out)
	default:
		return storage.NewKeyNotFoundError(key, 0)
	}
}

// reached fails if the store is not yet at a requested version.
func (s *Store) reached(requested string) error {
	version, err := s.parseVersion(requested)
	if current := s.currentVersion(); err == nil && version > current {
		err = storage.NewTooLargeResourceVersionError(version, current, 1)
	}
	return err
}

func (s *Store) parseVersion(requested string) (uint64, error) {
	version, err := s.versioner.ParseResourceVersion(requested)
	if err != nil {
		return 0, apierrors.NewBadRequest(fmt.Sprintf("resourceVersion %q is not valid: use one from an earlier response", requested))
	}
	return version, nil
}

func (s *Store) currentVersion() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version
}

// CopyInto sets out to a deep copy of in, which must have the same type.
func CopyInto(out, in runtime.Object) {
	reflect.ValueOf(out).Elem().Set(reflect.ValueOf(in.DeepCopyObject()).Elem())
}

// Versioner implements storage.Interface.
func (s *Store) Versioner() storage.Versioner { return s.versioner }

// Stats implements storage.Interface.
func (s *Store) Stats(context.Context) (storage.Stats, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return storage.Stats{ObjectCount: int64(s.objects.Len())}, nil
}

// GetCurrentResourceVersion implements storage.Interface.
func (s *Store) GetCurrentResourceVersion(context.Context) (uint64, error) {
	return s.currentVersion(), nil
}

// CompactRevision returns the oldest version that can still be served.
func (s *Store) CompactRevision() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(s.history.floor)
}

// ReadinessCheck implements storage.Interface. Memory is always reachable.
func (s *Store) ReadinessCheck() error { return nil }

// RequestWatchProgress does nothing: only the cacher calls it, and there is none.
func (s *Store) RequestWatchProgress(context.Context) error { return nil }

// EnableResourceSizeEstimation does nothing: only the cacher calls it, and there is none.
func (s *Store) EnableResourceSizeEstimation(storage.KeysFunc) error { return nil }
