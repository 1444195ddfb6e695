package csrapprover

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// nodePrefix starts a node's user name.
const nodePrefix = "system:node:"

// request is who asks, and for what.
type request struct {
	*certificatesv1.CertificateSigningRequestSpec
	x509 *x509.CertificateRequest
}

// judge returns what a request is for, or the reason not to approve it.
func (p policy) judge(spec *certificatesv1.CertificateSigningRequestSpec, known cluster) (what string, _ error) {
	block, _ := pem.Decode(spec.Request)
	if block == nil {
		return "", errors.New("spec.request is not PEM")
	}
	parsed, err := x509.ParseCertificateRequest(block.Bytes)
	if err == nil {
		err = parsed.CheckSignature()
	}
	if err != nil {
		return "", fmt.Errorf("spec.request cannot be read: %w", err)
	}
	if len(parsed.EmailAddresses)+len(parsed.URIs) > 0 {
		return "", errors.New("it asks for an email address or a URI")
	}
	r := request{spec, parsed}
	if spec.SignerName == certificatesv1.KubeletServingSignerName {
		return "a node's serving certificate, for its own names and addresses", p.checkServing(r, known)
	}
	return "an edge agent's client certificate, for a requester that was named", p.checkClient(r)
}

// checkUsages admits one purpose only. A key that is not RSA asks for no key encipherment.
func (r request) checkUsages(purpose certificatesv1.KeyUsage) error {
	asked := sets.New(r.Usages...).Delete(certificatesv1.UsageKeyEncipherment)
	if !asked.Equal(sets.New(purpose, certificatesv1.UsageDigitalSignature)) {
		return fmt.Errorf("its usages must be %q and %q, and may include %q", purpose, certificatesv1.UsageDigitalSignature, certificatesv1.UsageKeyEncipherment)
	}
	return nil
}

func (r request) hasOnlyOrganization(name string) bool {
	return slices.Equal(r.x509.Subject.Organization, []string{name})
}
