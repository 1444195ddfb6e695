package replica

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/warning"

	"github.com/headroom-dev/headroom/internal/apiserver/certs"
	"github.com/headroom-dev/headroom/internal/apiserver/scheme"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	// A request waits holdTime for a leader. With client-go's ten retries, that outlasts a failover.
	holdTime = 2 * time.Second
	// A replica that has known no leader for leaderlessTime is not ready.
	leaderlessTime = time.Minute
)

// Local is what a replica can serve by itself.
type Local interface {
	// Ready is closed once it holds every object.
	Ready() <-chan struct{}
	// Lagging reports whether some input is not being followed.
	Lagging() bool
}

// Router decides where a request for a resource is served. Discovery, OpenAPI, health and metrics always stay local.
type Router struct {
	election *Election
	local    Local
	forwarder
}

// NewRouter returns a router.
func NewRouter(election *Election, local Local, trust *certs.Manager) *Router {
	return &Router{election, local, newForwarder(trust)}
}

// tryAgain is a 429 because clients retry that, and keep their caches.
func tryAgain(why string) error { return apierrors.NewTooManyRequests(why, 1) }

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	responsewriters.ErrorNegotiated(err, scheme.Codecs, v1alpha1.SchemeGroupVersion, w, r)
}

func (t *Router) loaded() bool {
	select {
	case <-t.local.Ready():
		return true
	default:
		return false
	}
}

// Stale reports whether what this replica has may be out of date.
func (t *Router) Stale() bool {
	_, cutOff := t.election.CutOff()
	return cutOff || t.local.Lagging()
}

// serves reports whether this replica can answer a request itself.
func (t *Router) serves(r *http.Request) bool {
	if t.election.Leads() || !t.loaded() {
		return t.loaded()
	}
	// A leader that is cut off still answers reads, but not the garbage collector's: it deletes things for a wrong answer.
	s := t.election.now()
	return s.unreachable && !s.deposed && !s.resigned && r.Method == http.MethodGet && !strings.Contains(r.UserAgent(), "garbage-collector")
}

// Route wraps the API's handler. It goes inside authentication and authorization.
func (t *Router) Route(local http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if info, _ := request.RequestInfoFrom(r.Context()); !info.IsResourceRequest {
			local.ServeHTTP(w, r)
			return
		}
		if r.Method != http.MethodGet {
			if err := receiveBody(r); err != nil {
				refuse(w, r, apierrors.NewBadRequest("the request's body did not arrive whole: "+err.Error()))
				return
			}
		}
		// The aggregator does not ask /readyz, so requests can come at any time.
		if err := wait.PollUntilContextTimeout(r.Context(), 20*time.Millisecond, holdTime, true, func(context.Context) (bool, error) {
			return t.try(w, r, local), nil
		}); err != nil {
			refuse(w, r, tryAgain("no replica is ready to lead: Headroom is starting, failing over or cut off from the cluster"))
		}
	})
}

// try answers a request, unless there is no one to do so.
func (t *Router) try(w http.ResponseWriter, r *http.Request, local http.Handler) bool {
	peer, tenure := t.election.peer()
	here := t.serves(r)
	if here && r.Method != http.MethodGet && !isQuestion(r) {
		end, ok := t.election.beginWrite()
		if !ok {
			return false
		}
		defer end()
	}
	if !here && (peer == "" || r.Header.Get(callerHeader) != "") {
		return false
	}
	// A watch, a review, or a request to a leader that hangs, ends when the leader changes.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(tenure, cancel)()
	if !here {
		t.forward(w, r.WithContext(ctx), peer)
		return true
	}
	if since, cutOff := t.election.CutOff(); cutOff {
		warning.AddWarning(ctx, "", fmt.Sprintf("the data is stale: Headroom has not heard from the cluster's API server for %s", since.Round(time.Second)))
	} else if t.local.Lagging() {
		warning.AddWarning(ctx, "", "the data may be stale: Headroom is catching up with the cluster's API server")
	}
	if isQuestion(r) {
		ask(tenure, w, r.WithContext(ctx), local)
	} else {
		local.ServeHTTP(w, r.WithContext(ctx))
	}
	return true
}

// AtLeader passes a request that needs the declarations to the leader, which alone has them.
// It does not wait for one: with none, local answers as best it can.
func (t *Router) AtLeader(local http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if peer, _ := t.election.peer(); peer != "" && !t.election.Leads() && r.Header.Get(callerHeader) == "" {
			t.forward(w, r, peer)
			return
		}
		local.ServeHTTP(w, r)
	})
}

// Name implements healthz.HealthChecker.
func (*Router) Name() string { return "headroom-synced" }

// Check implements healthz.HealthChecker. A replica stays ready through a failover, so that the APIService stays available.
func (t *Router) Check(*http.Request) error {
	s := t.election.now()
	switch {
	case s.heard.IsZero():
		return errors.New("the cluster's state is still being loaded")
	case !t.loaded() && !s.followed:
		return errors.New("no leader has been seen yet, and this replica's objects are not ready")
	case t.election.clock.Since(s.heard) > leaderlessTime || !t.election.Leads() && t.election.clock.Since(s.seenAt) > leaderlessTime && t.election.clock.Since(s.renewed) > leaderlessTime:
		return errors.New("there has been no leader, or no word from the host, for " + leaderlessTime.String())
	default:
		return nil
	}
}
