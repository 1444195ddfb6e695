package store

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/util/flowcontrol"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/storage/meter"
)

const (
	// While the client is still being sent earlier events, a watcher queues up to readAhead more, of readAheadBytes in all, or else just one.
	readAhead      = 64
	readAheadBytes = 512 << 10
	// The API server keeps two buffers for each watch, as large as its largest event, and a third while it writes one.
	buffersPerWatch = 3
	bookmarkEvery   = time.Minute
	// A last bookmark this long before a watch times out lets the client resume from a fresh version.
	bookmarkLead = 2 * time.Second
)

// watcher follows the store's history. It queues little: when the history moves past its cursor, it is stopped.
type watcher struct {
	store     *Store
	keys      scope
	predicate storage.SelectionPredicate
	events    chan watch.Event
	wake      chan struct{}
	cancel    context.CancelFunc
	cohort    int
	// cursor is the version of the last change taken. The store's lock guards it.
	cursor uint64
	// sent counts events, and totals[n%len(totals)] is the size of the first n together.
	sent   int
	totals [readAhead + 1]int
	// largest is the size of the largest event that the caller was charged for.
	largest int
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
		store: s, keys: keys, predicate: opts.Predicate, cursor: from, cohort: s.pacing.join(),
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

// take returns the next change and the cursor after it. ok is false if there is none to take.
func (w *watcher) take() (c change, cursor uint64, ok bool) {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	pending := w.store.history.since(w.cursor)
	if len(pending) == 0 || w.cursor < w.store.history.floor {
		return change{}, w.cursor, false
	}
	c = pending[0]
	w.cursor = c.version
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
	case is:
		kind, object := watch.Added, c.shared
		if was {
			kind = watch.Modified
		}
		if object == nil {
			object = &eventObject{entry: c.after}
		}
		return w.send(ctx, kind, object)
	case was:
		c.before.version = c.version
		return w.send(ctx, watch.Deleted, &eventObject{entry: c.before})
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
	return w.store.versioner.UpdateObject(bookmark, version) == nil && w.deliver(ctx, watch.Event{Type: watch.Bookmark, Object: bookmark}, 0)
}

// send reports whether the watch is still open. If the caller may hold no more memory, it ends the watch with that error.
func (w *watcher) send(ctx context.Context, kind watch.EventType, object *eventObject) bool {
	if object.bytes > w.largest {
		if err := meter.Charge(ctx, buffersPerWatch*(object.bytes-w.largest)); err != nil {
			w.deliver(ctx, watch.Event{Type: watch.Error, Object: responsewriters.ErrorToAPIStatus(err)}, 0)
			return false
		}
		w.largest = object.bytes
	}
	return w.deliver(ctx, watch.Event{Type: kind, Object: object}, object.bytes)
}

func (w *watcher) deliver(ctx context.Context, event watch.Event, bytes int) bool {
	if !w.awaitRoom(ctx, bytes) {
		return false
	}
	w.totals[(w.sent+1)%len(w.totals)] = w.total(w.sent) + bytes
	w.sent++
	select {
	case w.events <- event:
		return true
	default: // The select below costs several times as much.
	}
	select {
	case w.events <- event:
		return true
	case <-ctx.Done():
		return false
	}
}

func (w *watcher) total(events int) int { return w.totals[events%len(w.totals)] }

// awaitRoom waits until the queue can take an event of this size. It polls, since a channel does not tell when it is read.
func (w *watcher) awaitRoom(ctx context.Context, bytes int) bool {
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, longestGap) {
		if queued := len(w.events); queued == 0 || w.total(w.sent)-w.total(w.sent-queued)+bytes <= readAheadBytes {
			return true
		}
		select {
		case <-w.store.config.Clock.After(pause):
		case <-ctx.Done():
		}
	}
	return false
}
