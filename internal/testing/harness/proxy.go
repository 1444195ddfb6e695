package harness

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Proxy stands between Headroom and the host, to watch or spoil its requests.
type Proxy struct {
	*httptest.Server
	// Flag has a Headroom go through the proxy, for all but its checks of callers.
	Flag string
}

// StartProxy runs a proxy on loopback. intercept gets each request, and the handler that passes it on.
func (c *Cluster) StartProxy(intercept func(w http.ResponseWriter, r *http.Request, host http.Handler)) (*Proxy, error) {
	host := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: address(c.hostPort)})
	host.FlushInterval, host.ErrorLog = -1, log.New(io.Discard, "", 0)
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return nil, err
	}
	host.Transport = transport
	certificate, err := tls.LoadX509KeyPair(c.path("host.crt"), c.path("host.key"))
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.LoadFromFile(c.path("headroom.kubeconfig"))
	if err != nil {
		return nil, err
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, host) }))
	server.TLS, server.EnableHTTP2, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, true, host.ErrorLog
	server.StartTLS()
	config.Clusters[config.CurrentContext].Server = server.URL
	return &Proxy{server, "--kubeconfig=proxy.kubeconfig"}, clientcmd.WriteToFile(*config, c.path("proxy.kubeconfig"))
}

// Stop closes the proxy, open watches included.
func (p *Proxy) Stop() {
	_ = p.Config.Close() // Nothing depends on how.
	p.Close()
}
