package certs_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes/fake"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/headroom-dev/headroom/internal/apiserver/certs"
)

func connectionFrom(t *testing.T, m *certs.Manager) *tls.ConnectionState {
	pair, err := tls.X509KeyPair(m.CurrentCertKeyContent())
	if err != nil {
		t.Fatal(err)
	}
	return &tls.ConnectionState{PeerCertificates: []*x509.Certificate{pair.Leaf}}
}

func TestReplicasTrustEachOtherThroughRotations(t *testing.T) {
	client, clock := fake.NewClientset().CoreV1(), clocktesting.NewFakeClock(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	a, b, stranger := certs.NewManager(client, "ns", clock), certs.NewManager(client, "ns", clock), certs.NewManager(client, "other", clock)
	for _, m := range []*certs.Manager{a, b, stranger} {
		if err := m.Sync(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if a.VerifyPeer(connectionFrom(t, stranger)) == nil {
		t.Error("another authority's certificate was accepted")
	}
	first := a.Bundle()
	for week := range 6 * 52 {
		clock.Step(7 * 24 * time.Hour)
		// Each is checked while the other has not synced yet.
		for _, m := range []*certs.Manager{a, b} {
			if err := m.Sync(t.Context()); err != nil {
				t.Fatal(err)
			}
			if errA, errB := a.VerifyPeer(connectionFrom(t, b)), b.VerifyPeer(connectionFrom(t, a)); errA != nil || errB != nil {
				t.Fatalf("in week %d: %v, %v", week, errA, errB)
			}
		}
	}
	if bytes.Contains(a.Bundle(), first) {
		t.Error("the first authority is still trusted after six years")
	}
}
