// Package certs runs Headroom's own certificate authority. Replicas share it through
// a Secret, and each issues itself a certificate, for the aggregator and for its peers.
package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/storage/pki"
)

const (
	// SecretName is the Secret that holds the authority.
	SecretName = "headroom-ca"
	// PeerName is the name under which replicas know each other. It is never looked up.
	PeerName = "peer.headroom.invalid"

	day      = 24 * time.Hour
	leafLife = 30 * day
)

var rotation = pki.Policy{Prefix: "headroom-ca-", Life: 5 * 365 * day, RenewBefore: 365 * day, Settle: day}

// Manager keeps a replica's certificate fresh. Call Sync before anything else.
type Manager struct {
	secrets corev1client.SecretInterface
	clock   clock.PassiveClock
	// serviceName is the DNS name by which the aggregator knows Headroom.
	serviceName string
	current     atomic.Pointer[material]

	mu        sync.Mutex
	listeners []dynamiccertificates.Listener
}

type material struct {
	leaf   *pki.Pair
	bundle []byte
	roots  *x509.CertPool
}

var _ dynamiccertificates.SNICertKeyContentProvider = (*Manager)(nil)

// NewManager returns a manager for the Service headroom in a namespace.
func NewManager(client corev1client.SecretsGetter, namespace string, clock clock.PassiveClock) *Manager {
	return &Manager{secrets: client.Secrets(namespace), clock: clock, serviceName: serviceName + "." + namespace + ".svc"}
}

// Sync reads the authority, makes or renews it if need be, and renews the replica's certificate.
func (m *Manager) Sync(ctx context.Context) error {
	now := m.clock.Now()
	var trusted pki.Authorities
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	if err := retry.OnError(retry.DefaultRetry, raced, func() (err error) {
		trusted, err = m.load(ctx, now)
		return err
	}); err != nil {
		return fmt.Errorf("the Secret %s: %w", SecretName, err)
	}

	next, signer := &material{}, trusted.Signer(rotation, now)
	next.bundle, next.roots = trusted.Bundle()
	if old := m.current.Load(); old != nil && old.leaf.Leaf.CheckSignatureFrom(signer.Leaf) == nil && old.leaf.Leaf.NotAfter.Sub(now) > leafLife/3 {
		next.leaf = old.leaf
		m.current.Store(next)
		return nil
	}
	var err error
	if next.leaf, err = pki.Issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: PeerName}, DNSNames: []string{m.serviceName, PeerName, "localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, signer, now, leafLife); err != nil {
		return err
	}
	m.current.Store(next)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, listener := range m.listeners {
		listener.Enqueue()
	}
	return nil
}

func (m *Manager) load(ctx context.Context, now time.Time) (pki.Authorities, error) {
	secret, err := m.secrets.Get(ctx, SecretName, metav1.GetOptions{})
	missing := apierrors.IsNotFound(err)
	if missing {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: SecretName}}
	} else if err != nil {
		return nil, err
	}
	stored, err := pki.ReadAuthorities(secret.Data)
	if err != nil {
		return nil, err
	}
	renewed, err := stored.Renewed(rotation, now)
	if err != nil || slices.Equal(stored, renewed) {
		return renewed, err
	}
	secret.Data = renewed.Data()
	if missing {
		_, err = m.secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		_, err = m.secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	return renewed, err
}

// Bundle returns the authorities that are trusted, as PEM.
func (m *Manager) Bundle() []byte { return m.current.Load().bundle }

// VerifyPeer checks that the other end of a connection is a replica.
func (m *Manager) VerifyPeer(state *tls.ConnectionState) error {
	if state == nil || len(state.PeerCertificates) == 0 {
		return errors.New("no certificate was presented")
	}
	_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: m.current.Load().roots, DNSName: PeerName, CurrentTime: m.clock.Now()})
	return err
}

// PeerConfig returns the configuration for one connection to another replica.
func (m *Manager) PeerConfig() *tls.Config {
	current := m.current.Load()
	return &tls.Config{
		ServerName: PeerName, RootCAs: current.roots, MinVersion: tls.VersionTLS13, NextProtos: []string{"h2", "http/1.1"},
		// The server asks for certificates of the host's authorities, and Go would offer no other.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &current.leaf.Certificate, nil },
	}
}

// Name implements dynamiccertificates.CertKeyContentProvider.
func (m *Manager) Name() string { return SecretName }

// SNINames implements dynamiccertificates.SNICertKeyContentProvider.
func (m *Manager) SNINames() []string { return []string{PeerName} }

// CurrentCertKeyContent implements dynamiccertificates.CertKeyContentProvider.
func (m *Manager) CurrentCertKeyContent() ([]byte, []byte) {
	leaf := m.current.Load().leaf
	return leaf.CertPEM, leaf.KeyPEM
}

// AddListener implements dynamiccertificates.Notifier.
func (m *Manager) AddListener(listener dynamiccertificates.Listener) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listeners = append(m.listeners, listener)
}
