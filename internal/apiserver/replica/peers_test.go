package replica

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// forwardFailing passes on a request to a leader whose connection fails, and returns the answer and how long it took.
func forwardFailing(ctx context.Context, method string, failure error) (*httptest.ResponseRecorder, time.Duration) {
	f := forwarder{&http.Transport{DialTLSContext: func(context.Context, string, string) (net.Conn, error) { return nil, failure }}}
	answer, began := httptest.NewRecorder(), time.Now()
	f.forward(answer, httptest.NewRequestWithContext(request.WithUser(ctx, &user.DefaultInfo{}), method, "/", nil), "127.0.0.1:1")
	return answer, time.Since(began)
}

func TestRetriesOutlastADeadLeadersLease(t *testing.T) {
	const retries, retryAfter = 10, time.Second // Those of client-go.
	for _, method := range []string{http.MethodGet, http.MethodPatch} {
		synctest.Test(t, func(t *testing.T) {
			answer, held := forwardFailing(t.Context(), method, errDial)
			if answer.Code != http.StatusTooManyRequests || answer.Header().Get("Retry-After") != "1" {
				t.Errorf("%s: got %d %v, want 429 and Retry-After", method, answer.Code, answer.Header())
			}
			if lasts := retries * (held + retryAfter); lasts < 2*leaseDuration {
				t.Errorf("%s: a client gives up after %s, and the Lease lasts %s", method, lasts, leaseDuration)
			}
		})
	}
}

func TestNewLeaderEndsTheHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		term, cancel := context.WithTimeout(t.Context(), holdTime/4)
		defer cancel()
		if _, held := forwardFailing(term, http.MethodGet, errDial); held != holdTime/4 {
			t.Errorf("the request was held for %s, and the term ended after %s", held, holdTime/4)
		}
	})
}

func TestWriteThatMayHaveArrivedIsNotRetried(t *testing.T) {
	answer, _ := forwardFailing(t.Context(), http.MethodPatch, io.ErrUnexpectedEOF)
	if answer.Code != http.StatusServiceUnavailable || answer.Header().Get("Retry-After") != "" {
		t.Errorf("got %d %v, want 503 and no Retry-After", answer.Code, answer.Header())
	}
}
