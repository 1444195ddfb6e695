package replica

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/headroom-dev/headroom/internal/apiserver/certs"
)

// callerHeader carries the caller's identity from one replica to another. It counts only over a peer's certificate.
const callerHeader = "X-Headroom-Caller"

var errDial = errors.New("the leader cannot be reached")

// Authenticator accepts the callers that peers vouch for. They are then authorized like any other.
func Authenticator(trust *certs.Manager) authenticator.Request {
	return authenticator.RequestFunc(func(r *http.Request) (*authenticator.Response, bool, error) {
		header := r.Header.Get(callerHeader)
		if header == "" {
			return nil, false, nil
		}
		if err := trust.VerifyPeer(r.TLS); err != nil {
			return nil, false, fmt.Errorf("%s from someone who is not a replica: %w", callerHeader, err)
		}
		var caller user.DefaultInfo
		data, err := base64.StdEncoding.DecodeString(header)
		if err == nil {
			err = json.Unmarshal(data, &caller)
		}
		return &authenticator.Response{User: &caller}, err == nil, err
	})
}

// forwarder passes requests to another replica over mutual TLS.
type forwarder struct{ transport *http.Transport }

func newForwarder(trust *certs.Manager) forwarder {
	return forwarder{&http.Transport{
		ForceAttemptHTTP2: true, DisableCompression: true, IdleConnTimeout: time.Minute,
		HTTP2: &http.HTTP2Config{SendPingTimeout: 5 * time.Second, PingTimeout: 5 * time.Second},
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			connection, err := (&tls.Dialer{NetDialer: &net.Dialer{Timeout: 2 * time.Second}, Config: trust.PeerConfig()}).DialContext(ctx, network, address)
			if err != nil {
				return nil, fmt.Errorf("%w: %w", errDial, err)
			}
			return connection, nil
		},
	}}
}

func (f forwarder) forward(w http.ResponseWriter, r *http.Request, address string) {
	caller, _ := request.UserFrom(r.Context())
	identity, _ := json.Marshal(user.DefaultInfo{Name: caller.GetName(), UID: caller.GetUID(), Groups: caller.GetGroups(), Extra: caller.GetExtra()}) // Only strings.
	(&httputil.ReverseProxy{
		Transport: f.transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(&url.URL{Scheme: "https", Host: address})
			p.SetXForwarded()
			p.Out.Header.Set(callerHeader, base64.StdEncoding.EncodeToString(identity))
		},
		ModifyResponse: func(response *http.Response) error {
			// Both replicas set these.
			response.Header.Del("Audit-Id")
			response.Header.Del("Cache-Control")
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Method == http.MethodGet || isQuestion(r) || errors.Is(err, errDial) {
				// Refusing at once would use up a client's retries before a dead leader's Lease runs out. A new leader ends the wait.
				select {
				case <-r.Context().Done():
				case <-time.After(holdTime):
				}
				refuse(w, r, tryAgain(errDial.Error()))
			} else {
				// Without Retry-After, since to repeat a write that went through could do harm.
				refuse(w, r, apierrors.NewServiceUnavailable("the leader went away before it answered; read the object to see whether the write was stored"))
			}
		},
	}).ServeHTTP(w, r)
}
