package replica

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/clock"
)

func newTestElection(t *testing.T) *Election {
	t.Helper()
	e, err := NewElection(nil, "ns", "127.0.0.1:1", clock.RealClock{})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func renew(t *testing.T, e *Election) {
	t.Helper()
	if err := e.write(resourcelock.LeaderElectionRecord{}, func() error { return nil }); err != nil {
		t.Fatal(err)
	}
}

func TestTermEndsWhenTheLeaseMayHaveRunOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newTestElection(t)
		renew(t, e)
		term := e.AwaitTerm(t.Context())
		<-time.After(renewDeadline - time.Second)
		renew(t, e)
		renewed := time.Now()
		<-term.Done()
		if lasted := time.Since(renewed); lasted != renewDeadline || e.Leads() {
			t.Errorf("the term lasted %s after the last renewal, want %s", lasted, renewDeadline)
		}

		next := make(chan context.Context, 1)
		go func() { next <- e.AwaitTerm(t.Context()) }()
		synctest.Wait()
		if len(next) > 0 {
			t.Fatal("a term began with no renewal")
		}
		renew(t, e)
		term = <-next
		e.change(func(s *state) { s.deposed = true })
		synctest.Wait()
		if term.Err() == nil {
			t.Error("the term outlasts the news of another leader")
		}
	})
}

type loadedLocal struct{}

func (loadedLocal) Lagging() bool { return false }
func (loadedLocal) Ready() <-chan struct{} {
	ready := make(chan struct{})
	close(ready)
	return ready
}

// flushRecorder is what the generic API server takes a response to be.
type flushRecorder struct{ *httptest.ResponseRecorder }

func (flushRecorder) CloseNotify() <-chan bool { return nil }

func TestWhatTheHandOverWaitsFor(t *testing.T) {
	for name, c := range map[string]struct {
		resource string
		dribbles bool
		work     time.Duration
		wait     time.Duration
		code     int
	}{
		"a review":      {resource: "fitreviews", work: time.Hour, code: http.StatusTooManyRequests},
		"a slow sender": {resource: "scaleintents", dribbles: true, code: http.StatusTooManyRequests},
		"a write":       {resource: "scaleintents", work: drainTime / 2, wait: drainTime / 2, code: http.StatusCreated},
		"a stuck write": {resource: "scaleintents", work: time.Hour, wait: drainTime, code: http.StatusGatewayTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := newTestElection(t)
				renew(t, e)
				handler := (&Router{election: e, local: loadedLocal{}}).Route(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
					select {
					case <-time.After(c.work):
						w.WriteHeader(http.StatusCreated)
					case <-r.Context().Done():
						w.WriteHeader(http.StatusGatewayTimeout)
					}
				}))
				rest, sender := io.Pipe()
				if !c.dribbles {
					sender.Close()
				}
				ctx := request.WithRequestInfo(t.Context(), &request.RequestInfo{IsResourceRequest: true, Resource: c.resource})
				response, served := flushRecorder{httptest.NewRecorder()}, make(chan struct{})
				go func() {
					defer close(served)
					handler.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodPost, "/", io.MultiReader(strings.NewReader("{"), rest)))
				}()
				synctest.Wait()

				began := time.Now()
				e.drain()
				e.change(func(s *state) { s.resigned = true })
				waited := time.Since(began)
				sender.Close()
				<-served
				if waited != c.wait || response.Code != c.code {
					t.Errorf("the hand-over waited %s and the answer is %d, want %s and %d", waited, response.Code, c.wait, c.code)
				}
			})
		})
	}
}
