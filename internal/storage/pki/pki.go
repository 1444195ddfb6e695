// Package pki issues certificates, from authorities that are kept in a Secret and rotate.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// backdate allows for clocks that are behind.
const backdate = 2 * time.Hour

// Policy says how authorities rotate.
type Policy struct {
	// Prefix starts each one's name.
	Prefix string
	// A successor is made RenewBefore the end of an authority's Life, and is trusted for Settle before it signs.
	Life, RenewBefore, Settle time.Duration
}

// Pair is a certificate with its key, parsed and as PEM.
type Pair struct {
	tls.Certificate
	CertPEM, KeyPEM []byte
}

// ParsePair reads a certificate and its key.
func ParsePair(certPEM, keyPEM []byte) (*Pair, error) {
	parsed, err := tls.X509KeyPair(certPEM, keyPEM)
	return &Pair{parsed, certPEM, keyPEM}, err
}

// Issue makes a certificate from a template. It signs itself if signer is nil.
func Issue(template *x509.Certificate, signer *Pair, now time.Time, life time.Duration) (*Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = now.Add(-backdate), now.Add(life)
	if signer == nil {
		signer = &Pair{Certificate: tls.Certificate{Leaf: template, PrivateKey: key}}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return nil, err
	}
	certPEM, certErr := certutil.EncodeCertificates(&x509.Certificate{Raw: der})
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	if err := errors.Join(certErr, keyErr); err != nil {
		return nil, err
	}
	return ParsePair(certPEM, keyPEM)
}

// Authorities holds the authorities that are trusted, oldest first. There are two only during a rotation.
type Authorities []*Pair

// ReadAuthorities reads a Secret's data: NAME.crt and NAME.key for each, with names that sort by age.
func ReadAuthorities(data map[string][]byte) (Authorities, error) {
	var all Authorities
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if name, isCert := strings.CutSuffix(key, ".crt"); isCert {
			p, err := ParsePair(data[key], data[name+".key"])
			if err != nil {
				return nil, fmt.Errorf("%s is damaged; delete the Secret, and a new authority is made: %w", key, err)
			}
			all = append(all, p)
		}
	}
	return all, nil
}

// Data is what ReadAuthorities reads.
func (a Authorities) Data() map[string][]byte {
	data := map[string][]byte{}
	for _, p := range a {
		name := "ca-" + p.Leaf.NotBefore.UTC().Format("20060102T150405")
		data[name+".crt"], data[name+".key"] = p.CertPEM, p.KeyPEM
	}
	return data
}

// Renewed drops the authorities that have ended, and adds one if the newest is near its end.
func (a Authorities) Renewed(policy Policy, now time.Time) (Authorities, error) {
	a = slices.DeleteFunc(slices.Clone(a), func(p *Pair) bool { return now.After(p.Leaf.NotAfter) })
	if len(a) > 0 && a[len(a)-1].Leaf.NotAfter.Sub(now) > policy.RenewBefore {
		return a, nil
	}
	fresh, err := Issue(&x509.Certificate{Subject: pkix.Name{CommonName: fmt.Sprint(policy.Prefix, now.Unix())},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, nil, now, policy.Life)
	return append(a, fresh), err
}

// Signer returns the newest authority that everyone has had time to trust, or else the oldest.
func (a Authorities) Signer(policy Policy, now time.Time) *Pair {
	for _, p := range slices.Backward(a) {
		if now.Sub(p.Leaf.NotBefore) >= backdate+policy.Settle {
			return p
		}
	}
	return a[0]
}

// Bundle returns the certificates to trust.
func (a Authorities) Bundle() (pem []byte, pool *x509.CertPool) {
	pool = x509.NewCertPool()
	for _, p := range a {
		pem = append(pem, p.CertPEM...)
		pool.AddCert(p.Leaf)
	}
	return pem, pool
}
