package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// The tests play the agents, and look only at the objects that those would read. They share one start of Headroom.
func TestControllersForEdgeAgents(t *testing.T) {
	roles := []string{
		"service-topology-endpoints-controller", "service-topology-endpointslice-controller", "yurt-coordinator-cert-controller",
		"gateway-pickup-controller", "gateway-dns-controller", "gateway-internal-service-controller", "gateway-public-service-controller",
	}
	t.Cleanup(func() {
		kubectl(t, "delete --ignore-not-found -n kube-system configmap/edge-tunnel-nodes")
		kubectl(t, "delete -f artifacts/rbac/"+strings.Join(roles, ".yaml -f artifacts/rbac/")+".yaml")
	})
	check(t, cluster.Grant(t.Context(), roles...))
	useFlags(t, "--coordinator-cert-lifetime=10s", "--controllers=*,servicetopologyendpoints,servicetopologyendpointslices,yurtcoordinatorcert,"+
		"gatewaypickup,gatewaydns,gatewayinternalservice,gatewaypublicservice")
	useControllerManager(t, "--controllers=*", "--node-monitor-grace-period=1h")
	create(t, fixture.ConfigMap("raven-cfg", "enable-l7-proxy", "true"))

	t.Run("topology", testServiceTopology)
	t.Run("certificates", testCoordinatorCertificates)
	equal(t, "the hosts file while there is no kind Gateway", read(t, ravenHosts, ""), gone)
	t.Run("raven", testRaven)
}

// whileUninstalling asks for an uninstall, waits until nothing is left, calls meanwhile, and calls the uninstall off.
func whileUninstalling(t *testing.T, meanwhile func()) {
	t.Helper()
	request := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: install.Withdrawal}}
	create(t, request)
	eventually(t, func() error {
		current, err := cluster.Kube.CoreV1().ConfigMaps(harness.Namespace).Get(t.Context(), request.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		// The report may name intents of earlier tests, whose namespaces are still being deleted.
		left, reported := install.ReadLeft(current.Data)
		if !reported || slices.ContainsFunc(left, func(thing string) bool { return !strings.HasPrefix(thing, "intent ") }) {
			return fmt.Errorf("the report is %q", current.Data)
		}
		return nil
	})
	meanwhile()
	remove(t, request)
}

func testServiceTopology(t *testing.T) {
	ns := namespace(t)
	apply(t, strings.ReplaceAll(`
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: plain}, spec: {selector: {app: plain}, ports: [{port: 80}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [], metadata: {name: by-hand, labels: {kubernetes.io/service-name: web}}}`,
		"metadata: {", "metadata: {namespace: "+ns+", "))
	// stamps returns an annotation of a Service's Endpoints and slices, once it has as many of them as it should.
	stamps := func(service string, count int, key string) (values []string, _ error) {
		out, err := cluster.Kubectl(t.Context(), "", "get", "endpoints,endpointslices", "-n", ns, "-o", `jsonpath={range .items[*]}{.metadata.name} {.metadata.labels} ={.metadata.annotations.`+key+`}{"\n"}{end}`)
		for line := range strings.Lines(out) {
			if _, value, _ := strings.Cut(strings.TrimSpace(line), " ="); strings.HasPrefix(line, service+" ") || strings.Contains(line, `:"`+service+`"`) {
				values = append(values, value)
			}
		}
		if len(values) != count {
			err = errors.Join(err, fmt.Errorf("%s does not have %d objects:\n%s", service, count, out))
		}
		return values, err
	}
	const trigger, record = `openyurt\.io/update-trigger`, `headroom\.dev/topology-record`
	await := func(service string, count int, key, want string) {
		t.Helper()
		eventually(t, func() error {
			got, err := stamps(service, count, key)
			if err == nil && !sets.New(got...).Equal(sets.New(want)) {
				err = fmt.Errorf("%s of %s is %q, want %q", key, service, got, want)
			}
			return err
		})
	}
	last := []string{"", "", ""}
	stampedFor := func(topology string) {
		t.Helper()
		await("web", 3, record, "1:"+topology)
		now, err := stamps("web", 3, trigger)
		check(t, err)
		for i := range now {
			if _, err := strconv.ParseInt(now[i], 10, 64); err != nil || now[i] == last[i] {
				t.Errorf("for the topology %q the triggers are %q, and were %q", topology, now, last)
			}
		}
		last = now
	}

	await("web", 3, trigger, "")
	kubectl(t, "annotate service/web openyurt.io/topologyKeys=openyurt.io/nodepool -n "+ns)
	stampedFor("openyurt.io/nodepool")
	restart(t, func() { kubectl(t, "annotate service/web openyurt.io/topologyKeys- -n "+ns) })
	stampedFor("")
	kubectl(t, "annotate service/web openyurt.io/topologyKeys=kubernetes.io/hostname -n "+ns)
	stampedFor("kubernetes.io/hostname")
	await("plain", 2, trigger, "")

	whileUninstalling(t, func() {
		await("web", 3, trigger, "")
		await("web", 3, record, "")
	})
	await("web", 3, record, "1:kubernetes.io/hostname")
}

// greetCoordinator serves on loopback with a namespace's pair, calls with its kubeconfig, and returns who the server saw.
func greetCoordinator(ctx context.Context, ns string) (caller string, served *x509.Certificate, _ error) {
	serving, servingErr := cluster.Kube.CoreV1().Secrets(ns).Get(ctx, "coordinator-tls", metav1.GetOptions{})
	kubeconfig, kubeconfigErr := cluster.Kube.CoreV1().Secrets(ns).Get(ctx, "coordinator-kubeconfig", metav1.GetOptions{})
	if err := errors.Join(servingErr, kubeconfigErr); err != nil {
		return "", nil, err
	}
	pair, pairErr := tls.X509KeyPair(serving.Data["tls.crt"], serving.Data["tls.key"])
	config, configErr := clientcmd.RESTConfigFromKubeConfig(kubeconfig.Data["kubeconfig"])
	if err := errors.Join(pairErr, configErr); err != nil {
		return "", nil, err
	}
	coordinator := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.TLS.PeerCertificates[0].Subject)
	}))
	coordinator.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	coordinator.TLS.ClientCAs.AppendCertsFromPEM(serving.Data["ca.crt"])
	coordinator.StartTLS()
	defer coordinator.Close()

	address, err := url.Parse(config.Host)
	if err != nil {
		return "", nil, err
	}
	config.ServerName = address.Hostname()
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", nil, err
	}
	response, err := client.Get(coordinator.URL)
	if err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body) + " at " + config.Host, pair.Leaf, err
}

func testCoordinatorCertificates(t *testing.T) {
	ns, taken := namespace(t), namespace(t)
	const service = `{apiVersion: v1, kind: Service, metadata: {name: site, namespace: %s, annotations: {headroom.dev/coordinator-certs: "true"}},
  spec: {ports: [{name: metrics, port: 80}, {name: https, port: 6443}]}}`
	create(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: taken, Name: "coordinator-ca"}})
	apply(t, fmt.Sprintf(service+"\n---\n"+service, ns, taken))
	secrets := func(ns string) string { return kubectl(t, "get secrets -o jsonpath={.items[*].metadata.name} -n "+ns) }
	authority := func() string { return kubectl(t, "get secret/coordinator-ca -o jsonpath={.data} -n "+ns) }
	// newer waits for a working certificate that is not the one given.
	newer := func(than *x509.Certificate) (served *x509.Certificate) {
		t.Helper()
		var caller string
		eventually(t, func() (err error) {
			if caller, served, err = greetCoordinator(t.Context(), ns); err == nil && served.Equal(than) {
				err = errors.New("the certificate was not renewed")
			}
			return err
		})
		equal(t, "the caller", caller, "CN=coordinator-client at https://site."+ns+".svc:6443")
		return served
	}

	first := newer(nil)
	stored := authority()
	check(t, first.VerifyHostname(read(t, "svc/"+ns+"/site", "{.spec.clusterIP}")))
	own, err := cluster.Kube.CoreV1().Secrets(harness.Namespace).Get(t.Context(), "headroom-ca", metav1.GetOptions{})
	check(t, err)
	headrooms := x509.NewCertPool()
	for _, text := range own.Data {
		headrooms.AppendCertsFromPEM(text)
	}
	if _, err := first.Verify(x509.VerifyOptions{Roots: headrooms, CurrentTime: first.NotAfter}); !errors.As(err, &x509.UnknownAuthorityError{}) {
		t.Errorf("checked against Headroom's own authority, the certificate gives %v", err)
	}
	second := newer(first)

	eventually(t, func() error {
		return lacks(kubectl(t, "get events -n "+taken), "CertificatesNotKept service/site the Secret coordinator-ca is not Headroom's")
	})
	equal(t, "the Secrets beside another's", secrets(taken), "coordinator-ca")
	for _, secret := range []string{"secrets", "secrets/other"} {
		mentions(t, refused(t, "", "auth can-i get "+secret+" --as=system:serviceaccount:headroom-system:headroom -n "+ns), "no")
	}

	whileUninstalling(t, func() { equal(t, "the Secrets after an uninstall", secrets(ns), "coordinator-ca") })
	newer(second)
	equal(t, "whether the authority is the same", authority() == stored, true)
	kubectl(t, "annotate service/site headroom.dev/coordinator-certs- -n "+ns)
	eventually(t, func() error { return lacks("<"+secrets(ns)+">", "<coordinator-ca>") })
}
