package certs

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

const (
	authorityLife = 5 * 365 * 24 * time.Hour
	// A successor is made renewBefore an authority ends, and is trusted for settleTime before it signs.
	renewBefore = 365 * 24 * time.Hour
	settleTime  = 24 * time.Hour
	leafLife    = 30 * 24 * time.Hour
	// backdate allows for clocks that are behind.
	backdate = 2 * time.Hour
)

// pair is a certificate with its key, parsed and as PEM.
type pair struct {
	tls.Certificate
	certPEM, keyPEM []byte
}

func parsePair(certPEM, keyPEM []byte) (*pair, error) {
	parsed, err := tls.X509KeyPair(certPEM, keyPEM)
	return &pair{parsed, certPEM, keyPEM}, err
}

// issue makes a certificate from a template. It signs itself if signer is nil.
func issue(template *x509.Certificate, signer *pair, now time.Time, life time.Duration) (*pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = now.Add(-backdate), now.Add(life)
	if signer == nil {
		signer = &pair{Certificate: tls.Certificate{Leaf: template, PrivateKey: key}}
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
	return parsePair(certPEM, keyPEM)
}

// authorities holds the authorities that are trusted, oldest first. There are two only during a rotation.
type authorities []*pair

// readAuthorities reads a Secret's data: NAME.crt and NAME.key for each, with names that sort by age.
func readAuthorities(data map[string][]byte) (authorities, error) {
	var all authorities
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if name, isCert := strings.CutSuffix(key, ".crt"); isCert {
			p, err := parsePair(data[key], data[name+".key"])
			if err != nil {
				return nil, fmt.Errorf("%s is damaged; delete the Secret, and a new authority is made: %w", key, err)
			}
			all = append(all, p)
		}
	}
	return all, nil
}

func (a authorities) data() map[string][]byte {
	data := map[string][]byte{}
	for _, p := range a {
		name := "ca-" + p.Leaf.NotBefore.UTC().Format("20060102T150405")
		data[name+".crt"], data[name+".key"] = p.certPEM, p.keyPEM
	}
	return data
}

// renewed drops the authorities that have ended, and adds one if the newest is near its end.
func (a authorities) renewed(now time.Time) (authorities, error) {
	a = slices.DeleteFunc(slices.Clone(a), func(p *pair) bool { return now.After(p.Leaf.NotAfter) })
	if len(a) > 0 && a[len(a)-1].Leaf.NotAfter.Sub(now) > renewBefore {
		return a, nil
	}
	fresh, err := issue(&x509.Certificate{Subject: pkix.Name{CommonName: fmt.Sprint("headroom-ca-", now.Unix())},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, nil, now, authorityLife)
	return append(a, fresh), err
}

// signer returns the newest authority that everyone has had time to trust, or else the oldest.
func (a authorities) signer(now time.Time) *pair {
	for _, p := range slices.Backward(a) {
		if now.Sub(p.Leaf.NotBefore) >= backdate+settleTime {
			return p
		}
	}
	return a[0]
}

func (a authorities) bundle() (pem []byte, pool *x509.CertPool) {
	pool = x509.NewCertPool()
	for _, p := range a {
		pem = append(pem, p.certPEM...)
		pool.AddCert(p.Leaf)
	}
	return pem, pool
}
