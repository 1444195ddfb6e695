package coordinatorcert

import (
	"bytes"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/clientcmd"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/storage/pki"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a namespace with one annotated Service, and the Secrets that the first format gave it.
type site struct {
	*testing.T
	client  *fake.Clientset
	clock   *clocktesting.FakeClock
	service *corev1.Service
}

func newSite(t *testing.T) *site {
	var stored corev1.SecretList
	must(0, yaml.UnmarshalStrict(must(os.ReadFile("testdata/format1.yaml")), &stored))
	return &site{t, fake.NewClientset(&stored), clocktesting.NewFakeClock(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "site", Annotations: map[string]string{requestKey: "true"}},
		Spec:       corev1.ServiceSpec{ClusterIPs: []string{"10.96.0.9"}},
	}}
}

// keep runs the controller once, and counts its writes.
func (s *site) keep() (writes int, _ error) {
	s.client.ClearActions()
	_, record := newService(s.service)
	err := (&keeper{s.client.CoreV1(), s.clock, settings{year, "cluster.local"}}).keep(s.Context(), "ns", []service{record})
	return len(slices.DeleteFunc(s.client.Actions(), func(a clienttesting.Action) bool { return a.GetVerb() == "get" })), err
}

func (s *site) secret(name string) *corev1.Secret {
	return must(s.client.CoreV1().Secrets("ns").Get(s.Context(), name, metav1.GetOptions{}))
}

func (s *site) edit(name string, change func(*corev1.Secret)) {
	secret := s.secret(name)
	change(secret)
	must(s.client.CoreV1().Secrets("ns").Update(s.Context(), secret, metav1.UpdateOptions{}))
}

func (s *site) serving() *x509.Certificate {
	data := s.secret(servingName).Data
	return must(pki.ParsePair(data["tls.crt"], data["tls.key"])).Leaf
}

func (s *site) caller() *x509.Certificate {
	user := must(clientcmd.Load(s.secret(kubeconfigName).Data[kubeconfigKey])).AuthInfos[clientName]
	return must(pki.ParsePair(user.ClientCertificateData, user.ClientKeyData)).Leaf
}

func TestStoredSecretsOpenAndStay(t *testing.T) {
	if writes := must(newSite(t).keep()); writes != 0 {
		t.Errorf("Secrets that were right took %d writes", writes)
	}
}

func TestPeersThatLagAreTrustedThroughRenewalsAndARotation(t *testing.T) {
	s := newSite(t)
	first := s.secret(servingName).Data[bundleKey]
	for quarter := range 11 * 4 {
		oldBundle, oldCaller := s.secret(servingName).Data[bundleKey], s.caller()
		s.clock.Step(year / 4)
		must(s.keep())
		for _, c := range []struct {
			leaf   *x509.Certificate
			bundle []byte
		}{{s.serving(), oldBundle}, {oldCaller, s.secret(servingName).Data[bundleKey]}} {
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(c.bundle)
			if _, err := c.leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: s.clock.Now(), KeyUsages: c.leaf.ExtKeyUsage}); err != nil {
				t.Fatalf("in quarter %d, %s: %v", quarter, c.leaf.Subject, err)
			}
		}
	}
	if bytes.Contains(s.secret(servingName).Data[bundleKey], first) {
		t.Error("the first authority is still trusted after eleven years")
	}
}

func TestServingCertificateFollowsTheService(t *testing.T) {
	s := newSite(t)
	s.service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "198.51.100.1"}, {Hostname: "lb.example.com"}}
	if writes := must(s.keep()); writes != 1 {
		t.Errorf("new addresses took %d writes", writes)
	}
	const want = "[site site.ns site.ns.svc site.ns.svc.cluster.local lb.example.com] [10.96.0.9 198.51.100.1]"
	if got := fmt.Sprint(s.serving().DNSNames, s.serving().IPAddresses); got != want {
		t.Errorf("the names are %s, want %s", got, want)
	}
}

func TestClientIsNeverInAGroup(t *testing.T) {
	s := newSite(t)
	master := must(pki.Issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: clientName, Organization: []string{"system:masters"}}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, must(pki.ReadAuthorities(s.secret(authorityName).Data))[0], s.clock.Now(), year))
	s.edit(kubeconfigName, func(secret *corev1.Secret) {
		config := must(clientcmd.Load(secret.Data[kubeconfigKey]))
		config.AuthInfos[clientName].ClientCertificateData, config.AuthInfos[clientName].ClientKeyData = master.CertPEM, master.KeyPEM
		secret.Data[kubeconfigKey] = must(clientcmd.Write(*config))
	})
	must(s.keep())
	if got := s.caller().Subject.String(); got != "CN=coordinator-client" {
		t.Errorf("the client is %s", got)
	}
}

func TestNothingIsWrittenBesideADoubtfulSecret(t *testing.T) {
	headrooms := must(pki.Authorities{}.Renewed(pki.Policy{Prefix: "headroom-ca-", Life: 10 * year}, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)))
	for want, change := range map[string]func(*corev1.Secret){
		"is not Headroom's":       func(s *corev1.Secret) { s.Annotations = nil },
		"is of a later release":   func(s *corev1.Secret) { s.Annotations[formatKey] = "2" },
		"is damaged":              func(s *corev1.Secret) { s.Data["a.crt"] = []byte("junk") },
		`authority "headroom-ca-`: func(s *corev1.Secret) { s.Data = headrooms.Data() },
	} {
		s := newSite(t)
		s.edit(authorityName, change)
		s.clock.Step(year)
		if writes, err := s.keep(); writes != 0 || !errors.As(err, &refusal{}) || !strings.Contains(err.Error(), want) {
			t.Errorf("there were %d writes and the error %v; want none, and %q", writes, err, want)
		}
	}
}

func TestBadRequestsAreNamed(t *testing.T) {
	services := slices.Repeat([]service{{request: "true"}}, mostServices+2)
	services[0].request = "yes"
	var faults []string
	served := accepted(services, func(_ service, fault string) { faults = append(faults, fault) })
	if len(served) != mostServices || len(faults) != 2 || !strings.Contains(faults[0], `is "yes"`) || !strings.Contains(faults[1], "the limit") {
		t.Errorf("%d are served, with the faults %q", len(served), faults)
	}
	for s, want := range map[settings]string{{time.Second, "a"}: "lifetime", {2 * year, "a"}: "lifetime", {year, "a b"}: "cluster-domain"} {
		if err := s.validate(); err == nil || !strings.Contains(err.Error(), "--coordinator-cert-"+want) {
			t.Errorf("%v gives %v", s, err)
		}
	}
}
