package server

import (
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/headroom-dev/headroom/internal/scheme"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var errLoading = errors.New("the cluster's state is still being loaded")

// readiness is closed once every object can be served.
type readiness <-chan struct{}

// Name implements healthz.HealthChecker.
func (readiness) Name() string { return "headroom-synced" }

// Check implements healthz.HealthChecker.
func (r readiness) Check(*http.Request) error {
	select {
	case <-r:
		return nil
	default:
		return errLoading
	}
}

// guard refuses resource requests until then. The aggregator does not ask /readyz,
// and a premature NotFound would have the garbage collector delete an object's
// dependents. It answers 429 because clients retry that and keep their caches.
func (r readiness) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		info, _ := request.RequestInfoFrom(req.Context())
		if err := r.Check(req); err != nil && info.IsResourceRequest {
			responsewriters.ErrorNegotiated(apierrors.NewTooManyRequests(err.Error(), 1), scheme.Codecs, v1alpha1.SchemeGroupVersion, w, req)
			return
		}
		next.ServeHTTP(w, req)
	})
}
