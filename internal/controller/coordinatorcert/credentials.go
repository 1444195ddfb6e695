package coordinatorcert

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/headroom-dev/headroom/internal/storage/pki"
)

// The Secrets of a namespace. Their names are fixed, so that the role can be limited to them.
const (
	authorityName  = "coordinator-ca"
	servingName    = "coordinator-tls"
	kubeconfigName = "coordinator-kubeconfig"

	bundleKey     = "ca.crt"
	kubeconfigKey = "kubeconfig"

	// clientName is the kubeconfig's user. It is in no group, and nothing that a Service says can change that.
	clientName = "coordinator-client"
	year       = 365 * 24 * time.Hour
)

// rotation leaves a year for the last certificate that an old authority signs.
var rotation = pki.Policy{Prefix: "coordinator-ca-", Life: 10 * year, RenewBefore: 2 * year, Settle: year / 2}

// secretData is what a Secret holds.
type secretData = map[string][]byte

// issuer works out what a namespace's Secrets should hold. It keeps each certificate that is still right.
type issuer struct {
	authorities pki.Authorities
	now         time.Time
	settings
}

// newIssuer reads the authorities, and makes or rotates them if that is due.
func newIssuer(stored secretData, now time.Time, s settings) (*issuer, error) {
	authorities, err := pki.ReadAuthorities(stored)
	if err != nil {
		return nil, err
	}
	// Another authority, such as Headroom's or the cluster's, is trusted for more than these Services.
	for _, authority := range authorities {
		if name := authority.Leaf.Subject.CommonName; !strings.HasPrefix(name, rotation.Prefix) {
			return nil, fmt.Errorf("it holds the authority %q, which was not made for it; delete the Secret, and a new authority is made", name)
		}
	}
	authorities, err = authorities.Renewed(rotation, now)
	return &issuer{authorities, now, s}, err
}

func (i *issuer) serving(stored secretData, services []service) (secretData, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "coordinator"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, s := range services {
		template.DNSNames = append(template.DNSNames, s.ref.Name, s.ref.Name+"."+s.ref.Namespace, s.host(), s.host()+"."+i.domain)
		template.DNSNames = append(template.DNSNames, s.hostnames...)
		template.IPAddresses = append(template.IPAddresses, s.addresses...)
	}
	pair, err := i.renew(stored[corev1.TLSCertKey], stored[corev1.TLSPrivateKeyKey], template)
	if err != nil {
		return nil, err
	}
	bundle, _ := i.authorities.Bundle()
	return secretData{corev1.TLSCertKey: pair.CertPEM, corev1.TLSPrivateKeyKey: pair.KeyPEM, bundleKey: bundle}, nil
}

// kubeconfig has a context for each Service. The first is the current one.
func (i *issuer) kubeconfig(stored secretData, services []service) (secretData, error) {
	var old clientcmdapi.AuthInfo
	if config, err := clientcmd.Load(stored[kubeconfigKey]); err == nil && config.AuthInfos[clientName] != nil {
		old = *config.AuthInfos[clientName]
	}
	pair, err := i.renew(old.ClientCertificateData, old.ClientKeyData,
		&x509.Certificate{Subject: pkix.Name{CommonName: clientName}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	if err != nil {
		return nil, err
	}
	bundle, _ := i.authorities.Bundle()
	config := clientcmdapi.NewConfig()
	config.CurrentContext = services[0].ref.Name
	config.AuthInfos[clientName] = &clientcmdapi.AuthInfo{ClientCertificateData: pair.CertPEM, ClientKeyData: pair.KeyPEM}
	for _, s := range services {
		config.Clusters[s.ref.Name] = &clientcmdapi.Cluster{Server: "https://" + net.JoinHostPort(s.host(), strconv.Itoa(int(s.port))), CertificateAuthorityData: bundle}
		config.Contexts[s.ref.Name] = &clientcmdapi.Context{Cluster: s.ref.Name, AuthInfo: clientName}
	}
	text, err := clientcmd.Write(*config)
	return secretData{kubeconfigKey: text}, err
}

// renew returns the stored pair if it matches the template and has over a third of the lifetime left, or else a new one.
func (i *issuer) renew(certPEM, keyPEM []byte, template *x509.Certificate) (*pki.Pair, error) {
	signer := i.authorities.Signer(rotation, i.now)
	if old, err := pki.ParsePair(certPEM, keyPEM); err == nil {
		leaf, left := old.Leaf, old.Leaf.NotAfter.Sub(i.now)
		if left > i.lifetime/3 && left <= i.lifetime && leaf.CheckSignatureFrom(signer.Leaf) == nil &&
			leaf.Subject.String() == template.Subject.String() && slices.Equal(leaf.ExtKeyUsage, template.ExtKeyUsage) &&
			slices.Equal(leaf.DNSNames, template.DNSNames) && slices.EqualFunc(leaf.IPAddresses, template.IPAddresses, net.IP.Equal) {
			return old, nil
		}
	}
	template.KeyUsage = x509.KeyUsageDigitalSignature
	return pki.Issue(template, signer, i.now, i.lifetime)
}
