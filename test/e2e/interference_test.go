package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// interference is a proxy that delays, holds or refuses Headroom's requests to the host.
type interference struct {
	flag string

	mu sync.Mutex
	// holds picks the requests that are kept back. Their senders get no answer until release.
	holds    func(r *http.Request, body string) bool
	held     []func() int
	released chan struct{}
	// forbidden is the end of the path of a resource that cannot be listed or watched.
	forbidden string
	// watches ends the open watches of each path.
	watches map[string][]context.CancelFunc
	// lagging is the path whose watches deliver nothing, until caughtUp is closed.
	lagging  string
	caughtUp chan struct{}
	// gets counts the reads of single nodes.
	gets int
}

func interfere(t *testing.T) *interference {
	t.Helper()
	i := &interference{watches: map[string][]context.CancelFunc{}, released: make(chan struct{})}
	i.flag = throughProxy(t, i.serve)
	return i
}

func (i *interference) locked(do func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	do()
}

func (i *interference) serve(w http.ResponseWriter, r *http.Request, host http.Handler) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()

	i.mu.Lock()
	held, released := i.holds != nil && i.holds(r, string(body)), i.released
	forbidden := i.forbidden != "" && r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, i.forbidden)
	switch {
	case held:
		late := r.Clone(context.Background())
		i.held = append(i.held, func() int {
			answer := httptest.NewRecorder()
			host.ServeHTTP(answer, late)
			return answer.Code
		})
	case r.URL.Query().Has("watch"):
		i.watches[r.URL.Path] = append(i.watches[r.URL.Path], cancel)
		w = laggingWriter{w, i, r.WithContext(ctx)}
	case r.Method == http.MethodGet && strings.HasPrefix(r.URL.Path, "/api/v1/nodes/"):
		i.gets++
	}
	i.mu.Unlock()

	switch {
	case held:
		select {
		case <-released:
		case <-ctx.Done():
		}
		w.WriteHeader(http.StatusGatewayTimeout)
	case forbidden:
		w.WriteHeader(http.StatusForbidden)
	default:
		host.ServeHTTP(w, r.WithContext(ctx))
	}
}

// hold keeps back the requests that match from now on. With nil, it keeps no more.
func (i *interference) hold(matches func(r *http.Request, body string) bool) {
	i.locked(func() { i.holds = matches })
}

func (i *interference) awaitCount(t *testing.T, what string, count func() int, least int) {
	t.Helper()
	eventually(t, func() (err error) {
		i.locked(func() {
			if count() < least {
				err = fmt.Errorf("there were %d %s, want %d", count(), what, least)
			}
		})
		return err
	})
}

func (i *interference) awaitHeld(t *testing.T, least int) {
	t.Helper()
	i.awaitCount(t, "requests held", func() int { return len(i.held) }, least)
}

// timeOut tells the senders of the held requests that those timed out. They are still on their way.
func (i *interference) timeOut() {
	i.locked(func() {
		close(i.released)
		i.released = make(chan struct{})
	})
}

// deliver lets the held requests reach the host, and returns how many it accepted.
func (i *interference) deliver() (accepted int) {
	var held []func() int
	i.locked(func() { held, i.held, i.holds = i.held, nil, nil })
	for _, send := range held {
		if code := send(); code < http.StatusMultipleChoices {
			accepted++
		}
	}
	i.timeOut()
	return accepted
}

// forbid refuses to list or watch a resource, such as "/nodes". With "", it refuses nothing.
func (i *interference) forbid(resource string) {
	i.locked(func() {
		i.forbidden = resource
		for path, open := range i.watches {
			if resource != "" && strings.HasSuffix(path, resource) {
				for _, end := range open {
					end()
				}
			}
		}
	})
}

// lag delays the events of a path until catchUp is called.
func (i *interference) lag(path string) (catchUp func()) {
	caughtUp := make(chan struct{})
	i.locked(func() { i.lagging, i.caughtUp = path, caughtUp })
	return func() { close(caughtUp) }
}

type laggingWriter struct {
	http.ResponseWriter
	by      *interference
	request *http.Request
}

func (w laggingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w laggingWriter) Write(data []byte) (int, error) {
	w.by.mu.Lock()
	lags, caughtUp := w.by.lagging == w.request.URL.Path, w.by.caughtUp
	w.by.mu.Unlock()
	if lags {
		select {
		case <-caughtUp:
		case <-w.request.Context().Done():
		}
	}
	return w.ResponseWriter.Write(data)
}

// storedRecord returns a reference to the ConfigMap that one of Headroom's tables keeps for a key.
func storedRecord(t *testing.T, table, key string) string {
	t.Helper()
	for _, name := range recordsOf(t, key) {
		if strings.HasPrefix(name, table+"-") {
			return "configmap/" + harness.Namespace + "/" + name
		}
	}
	t.Fatalf("the table %s has no record for %s", table, key)
	return ""
}
