package store

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/util/flowcontrol"
	"k8s.io/utils/ptr"
)

const (
	// readAhead is how many events are copied while the client is still being sent earlier ones.
	readAhead     = 64
	bookmarkEvery = time.Minute
	// A last bookmark this long before a watch times out lets the client resume from a fresh version.
	bookmarkLead = 2 * time.Second
)

// watcher follows the store's history. It queues no more than readAhead: when
// the history moves past its cursor, it is stopped.
type watcher struct {
	store     *Store
	keys      scope
	predicate storage.SelectionPredicate
	events    chan watch.Event
	wake      chan struct{}
	cancel    context.CancelFunc
	// cursor is the version of the last change taken. The store's lock guards it.
	cursor uint64
}

func (w *watcher) ResultChan() <-chan watch.Event { return w.events }
func (w *watcher) Stop()                          { w.cancel() }

// Watch implements storage.Interface.
func (s *Store) Watch(ctx context.Context, key string, opts storage.ListOptions) (watch.Interface, error) {
	keys, err := s.scope(key, opts)
	if err != nil {
		return nil, err
	}
	from, err := s.parseVersion(opts.ResourceVersion)
	if err != nil {
		return nil, err
	}
	flowcontrol.WatchInitialized(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	var initial *tree
	switch {
	case ptr.Deref(opts.SendInitialEvents, from == 0):
		if from > s.version {
			return nil, storage.NewTooLargeResourceVersionError(from, s.version, 1)
		}
		initial, from = s.objects.Clone(), s.version
	case from == 0:
		from = s.version
	case from < s.history.floor || from > s.version:
		// A version from the future is answered with 410 too: RetryWatcher would retry a 504 for ever.
		return failedWatch(apierrors.NewResourceExpired(fmt.Sprintf(
			"resource version %d is outside the range held (%d to %d): list again", from, s.history.floor, s.version))), nil
	}

	ctx, cancel := context.WithCancel(ctx)
	w := &watcher{
		store: s, keys: keys, predicate: opts.Predicate, cursor: from,
		events: make(chan watch.Event, readAhead), wake: make(chan struct{}, 1), cancel: cancel,
	}
	s.watchers[w] = struct{}{}
	go func() {
		defer close(w.events)
		defer s.forgetWatcher(w)
		if initial != nil && !w.sendInitial(ctx, initial) {
			return
		}
		if ptr.Deref(opts.SendInitialEvents, false) && !w.sendBookmark(ctx, from, true) {
			return
		}
		w.follow(ctx)
	}()
	return w, nil
}

func failedWatch(err *apierrors.StatusError) watch.Interface {
	events := make(chan watch.Event, 1)
	events <- watch.Event{Type: watch.Error, Object: &err.ErrStatus}
	close(events)
	return watch.NewProxyWatcher(events)
}

func (s *Store) forgetWatcher(w *watcher) {
	w.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.watchers, w)
}

func (s *Store) wakeWatchersLocked() {
	for w := range s.watchers {
		if w.cursor < s.history.floor {
			w.cancel()
		}
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

// take returns the next change and the cursor after it. ok is false if there is none to take.
func (w *watcher) take() (c change, cursor uint64, ok bool) {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	pending := w.store.history.since(w.cursor)
	if len(pending) == 0 || w.cursor < w.store.history.floor {
		return change{}, w.cursor, false
	}
	c = pending[0]
	w.cursor, c.shared = c.version, w.store.shareLocked(c)
	return c, w.cursor, true
}

func (w *watcher) follow(ctx context.Context) {
	bookmark := w.store.config.Clock.NewTimer(w.untilBookmark(ctx))
	defer bookmark.Stop()
	for {
		c, cursor, ok := w.take()
		if ok {
			if !w.sendChange(ctx, c) {
				return
			}
			continue
		}
		select {
		case <-w.wake:
		case <-bookmark.C():
			bookmark.Reset(w.untilBookmark(ctx))
			if !w.sendBookmark(ctx, cursor, false) {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

func (w *watcher) untilBookmark(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		if last := deadline.Sub(w.store.config.Clock.Now()) - bookmarkLead; last > 0 {
			return min(last, bookmarkEvery)
		}
	}
	return bookmarkEvery
}

func (w *watcher) matches(e entry) bool {
	if e.object == nil || !w.keys.contains(e.key) {
		return false
	}
	matches, err := w.predicate.Matches(e.object)
	return err == nil && matches
}

func (w *watcher) sendInitial(ctx context.Context, objects *tree) bool {
	open := true
	w.keys.each(objects, "", func(e entry) bool {
		open = w.sendChange(ctx, change{version: e.version, after: e})
		return open
	})
	return open
}

// sendChange reports an object that enters or leaves the selector as added or deleted.
func (w *watcher) sendChange(ctx context.Context, c change) bool {
	switch was, is := w.matches(c.before), w.matches(c.after); {
	case is && c.shared != nil:
		return w.deliver(ctx, watch.Event{Type: map[bool]watch.EventType{true: watch.Modified, false: watch.Added}[was], Object: c.shared})
	case was && is:
		return w.send(ctx, watch.Modified, c.after.object.DeepCopyObject(), c.version)
	case is:
		return w.send(ctx, watch.Added, c.after.object.DeepCopyObject(), c.version)
	case was:
		return w.send(ctx, watch.Deleted, c.before.object.DeepCopyObject(), c.version)
	default:
		return true
	}
}

func (w *watcher) sendBookmark(ctx context.Context, version uint64, endsInitialEvents bool) bool {
	if !w.predicate.AllowWatchBookmarks {
		return true
	}
	bookmark := w.store.config.New()
	if endsInitialEvents && storage.AnnotateInitialEventsEndBookmark(bookmark) != nil {
		return false
	}
	return w.send(ctx, watch.Bookmark, bookmark, version)
}

// send reports whether the watch is still open.
func (w *watcher) send(ctx context.Context, kind watch.EventType, object runtime.Object, version uint64) bool {
	return w.store.versioner.UpdateObject(object, version) == nil && w.deliver(ctx, watch.Event{Type: kind, Object: object})
}

func (w *watcher) deliver(ctx context.Context, event watch.Event) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case w.events <- event:
		return true
	case <-ctx.Done():
		return false
	}
}
