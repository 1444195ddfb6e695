package guard

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/storage/meter"
)

// copiesOfBody is about how many times its size a JSON body takes, as it is decoded, merged, compared and answered.
const copiesOfBody = 8

// ReadBodies reads a write's whole body before it goes further, so that a slow sender holds no lock.
func ReadBodies(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hasBody(r) {
			next.ServeHTTP(w, r)
			return
		}
		body, err := io.ReadAll(metered{http.MaxBytesReader(w, r.Body, int64(limits.BodyBytes.Max)), r})
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			err = tooLarge(limits.BodyBytes)
		} else if err != nil && !apierrors.IsTooManyRequests(err) {
			err = apierrors.NewBadRequest("reading the request's body: " + err.Error())
		}
		if err != nil {
			refuse(w, r, err)
			return
		}
		next.ServeHTTP(w, withBody(r, body))
	})
}

func hasBody(r *http.Request) bool {
	info, _ := request.RequestInfoFrom(r.Context())
	return info.IsResourceRequest && r.Method != http.MethodGet
}

func withBody(r *http.Request, body []byte) *http.Request {
	r = r.WithContext(r.Context())
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return r
}

func tooLarge(limit limits.Limit) error {
	return apierrors.NewRequestEntityTooLargeError(limit.String() + "; send less at a time")
}

// metered charges a request for its body as that arrives.
type metered struct {
	io.Reader
	request *http.Request
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if err := meter.Charge(m.request.Context(), copiesOfBody*n); err != nil {
		return 0, err
	}
	return n, err
}
