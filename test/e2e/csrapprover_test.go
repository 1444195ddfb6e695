package e2e

import (
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// clientAs returns a client for "USER GROUP GROUP...".
func clientAs(identity string) kubernetes.Interface {
	config, words := rest.CopyConfig(cluster.Config), strings.Fields(identity)
	config.Impersonate = rest.ImpersonationConfig{UserName: words[0], Groups: words[1:]}
	return kubernetes.NewForConfigOrDie(config)
}

func TestCertificatesAreApprovedOnlyForTheirOwners(t *testing.T) {
	check(t, cluster.Grant(t.Context(), "csr-approver-controller"))
	useFlags(t, "--controllers=*,csrapprover", "--csr-yurthub-requesters=group:system:nodes", "--csr-tunnel-requesters=raven")
	authority := filepath.Join(t.TempDir(), "signer")
	check(t, fixture.WriteCertificate(authority))
	roots, err := certutil.NewPool(authority + ".crt")
	check(t, err)
	useControllerManager(t, "--controllers=*", "--cluster-signing-cert-file="+authority+".crt", "--cluster-signing-key-file="+authority+".key")
	apply(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: test-requesters},
  roleRef: {kind: ClusterRole, name: "system:node-bootstrapper"}, subjects: [{kind: Group, name: "system:authenticated"}]}`)
	at := func(address string) func(*corev1.Node) {
		return func(node *corev1.Node) {
			node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}}
		}
	}
	stale := fixture.Node("stale", "", at("10.0.0.3"))
	create(t, fixture.Node("a", "", at("10.0.0.1")), fixture.Node("b", "", at("10.0.0.2")), stale)

	const serving, client = certificatesv1.KubeletServingSignerName, certificatesv1.KubeAPIServerClientSignerName
	const a, b, hub, tunnel = "system:node:a system:nodes", "system:node:b system:nodes", " openyurt:yurthub", "tunnel-agent-client openyurt:yurttunnel"
	requests := cluster.Kube.CertificatesV1().CertificateSigningRequests()
	ask := func(name, from, signer, subject, hosts string) {
		csr, err := fixture.SigningRequest(name, signer, subject, hosts)
		check(t, err)
		t.Cleanup(func() {
			remove(t, csr)
			kubectl(t, "delete events -n default --field-selector=involvedObject.name="+name)
		})
		// The binding takes a moment to count.
		eventually(t, func() error {
			_, err := clientAs(from).CertificatesV1().CertificateSigningRequests().Create(t.Context(), csr, metav1.CreateOptions{})
			return err
		})
	}
	expectSigned := func(name, host string, usage x509.ExtKeyUsage) {
		t.Helper()
		eventually(t, func() error {
			csr, err := requests.Get(t.Context(), name, metav1.GetOptions{})
			check(t, err)
			chain, err := certutil.ParseCertsPEM(csr.Status.Certificate)
			if err != nil {
				return errors.Join(err, fmt.Errorf("%s has the conditions %v", name, csr.Status.Conditions))
			}
			equal(t, "the reason", csr.Status.Conditions[0].Reason, "AutoApproved")
			_, err = chain[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: host, KeyUsages: []x509.ExtKeyUsage{usage}})
			return err
		})
	}
	expectPending := func(name, why string) {
		t.Helper()
		expectEvent(t, "default", "Warning NotApproved Left pending: "+why)
		csr, err := requests.Get(t.Context(), name, metav1.GetOptions{})
		check(t, err)
		equal(t, "the number of conditions of "+name, len(csr.Status.Conditions), 0)
	}

	ask("csr-own", a, serving, a, "a 10.0.0.1")
	ask("csr-hub", a, client, a+hub, "")
	ask("csr-tunnel", "raven", client, tunnel, "")
	ask("csr-address", a, serving, a, "a 10.0.0.2")
	ask("csr-name", b, serving, a, "a")
	ask("csr-identity", b, client, a+hub, "")
	ask("csr-unnamed", "alice", client, tunnel, "")
	ask("csr-early", b, serving, b, "b 10.0.0.3")
	expectSigned("csr-own", "10.0.0.1", x509.ExtKeyUsageServerAuth)
	expectSigned("csr-hub", "", x509.ExtKeyUsageClientAuth)
	expectSigned("csr-tunnel", "", x509.ExtKeyUsageClientAuth)
	expectPending("csr-address", `the address 10.0.0.2 is not in the status.addresses of Node "a"`)
	expectPending("csr-name", "its subject must be O=system:nodes, CN=system:node:b")
	expectPending("csr-identity", `"system:node:b" asks for the identity of another node`)
	expectPending("csr-unnamed", `--csr-tunnel-requesters names neither the requester "alice"`)

	// A request is judged again as the nodes change.
	expectPending("csr-early", "the address 10.0.0.3 is not in the status.addresses")
	patch(t, "node/b", `{"status":{"addresses":[{"type":"InternalIP","address":"10.0.0.3"}]}}`, "status")
	expectPending("csr-early", `the address 10.0.0.3 is also claimed by Node "stale"`)
	remove(t, stale)
	expectSigned("csr-early", "b", x509.ExtKeyUsageServerAuth)
}
