// Package guard bounds what one request, and one caller, can cost the server.
package guard

import (
	"fmt"
	"net/http"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/headroom-dev/headroom/internal/apiserver/scheme"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/storage/meter"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	responsewriters.ErrorNegotiated(err, scheme.Codecs, v1alpha1.SchemeGroupVersion, w, r)
}

// account names what is counted together. A caller's watches are apart from its other requests, so neither shuts out the other.
type account struct {
	caller  string
	watches bool
}

// callerOf returns whom a user's requests count against, or "" for the cluster's own administrators and controllers.
// A namespace's service accounts are one caller, since whoever has one can usually make more.
func callerOf(u user.Info) string {
	namespace, _, err := serviceaccount.SplitUsername(u.GetName())
	switch {
	case slices.Contains(u.GetGroups(), user.SystemPrivilegedGroup), u.GetName() == user.KubeControllerManager, namespace == "kube-system":
		return ""
	case err == nil:
		return "the service accounts of namespace " + namespace
	default:
		return fmt.Sprintf("user %q", u.GetName())
	}
}

type usage struct{ requests, bytes int }

type ledger struct {
	mu       sync.Mutex
	accounts map[account]*usage
}

// hold is one request's part of an account.
type hold struct {
	*ledger
	account
	bytes int
	ended bool
}

// LimitCallers answers 429 to a caller who has too many requests or watches open, or whose requests hold too
// much memory, as charged through package meter. It goes inside authentication.
func LimitCallers(next http.Handler) http.Handler {
	l := &ledger{accounts: map[account]*usage{}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, _ := request.RequestInfoFrom(r.Context())
		u, _ := request.UserFrom(r.Context())
		h := &hold{ledger: l, account: account{callerOf(u), info.Verb == "watch"}}
		// Health checks and discovery are cheap, and must always be answered.
		if h.caller == "" || !info.IsResourceRequest && r.Method == http.MethodGet {
			next.ServeHTTP(w, r)
			return
		}
		if err := h.begin(); err != nil {
			refuse(w, r, err)
			return
		}
		defer h.end()
		if h.watches {
			r.Header.Del("Accept-Encoding") // A stalled watch would keep its compressor, of about 1 MiB.
		}
		next.ServeHTTP(w, r.WithContext(meter.With(r.Context(), h.charge)))
	})
}

func (a account) limits() (requests, bytes limits.Limit) {
	if a.watches {
		return limits.CallerWatches, limits.CallerWatchBytes
	}
	return limits.CallerRequests, limits.CallerBytes
}

func (a account) tooMany(limit limits.Limit) error {
	return apierrors.NewTooManyRequests(fmt.Sprintf("too much is open for %s: %s; read or close some, and try again", a.caller, limit), 1)
}

func (h *hold) begin() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.accounts[h.account] == nil {
		h.accounts[h.account] = &usage{}
	}
	used := h.accounts[h.account]
	if limit, _ := h.limits(); used.requests >= limit.Max {
		return h.tooMany(limit)
	}
	used.requests++
	return nil
}

// charge refuses only once the caller's other requests have reached the limit, so that a list of any size can be had.
func (h *hold) charge(bytes int) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended {
		return nil // Work can outlast a request that timed out.
	}
	used := h.accounts[h.account]
	_, limit := h.limits()
	if others := used.bytes - h.bytes; others >= limit.Max && h.bytes+bytes > smallBytes {
		return h.tooMany(limit)
	}
	used.bytes, h.bytes = used.bytes+bytes, h.bytes+bytes
	return nil
}

// smallBytes is what any request may hold. The limits on their number bound the sum.
const smallBytes = 64 << 10

func (h *hold) end() {
	h.mu.Lock()
	defer h.mu.Unlock()
	used := h.accounts[h.account]
	used.requests, used.bytes, h.ended = used.requests-1, used.bytes-h.bytes, true
	if used.requests == 0 {
		delete(h.accounts, h.account)
	}
}
