package csrapprover

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// site has the nodes a and b. Each reports some things that are not its own.
func site() cluster {
	byClaim := map[string][]string{}
	for name, reported := range map[string]string{
		"a": "A.Edge.example a.other.example 10.0.0.1 2001:DB8:0::1 192.168.1.2 10.96.0.1 127.0.0.1 kubernetes db.shop.svc.cluster.local *.edge.example b",
		"b": "10.0.0.2 192.168.1.2 a",
	} {
		node := fixture.Node(name, "")
		for address := range strings.FieldsSeq(reported) {
			node.Status.Addresses = append(node.Status.Addresses, corev1.NodeAddress{Address: address})
		}
		for _, claim := range claims(node) {
			byClaim[claim] = append(byClaim[claim], name)
		}
	}
	return cluster{func(claim string) []string { return slices.Clone(byClaim[claim]) }, []netip.Prefix{netip.MustParsePrefix("10.96.0.0/16")}}
}

type trial struct {
	// from and subject are a name and its groups.
	from, subject, hosts string
	usage                certificatesv1.KeyUsage
	flags                flags
	// refusal is part of the reason, or empty for a request that is approved.
	refusal string
}

func (c trial) run(t *testing.T, signer string) {
	t.Helper()
	const nodeA = "system:node:a system:nodes"
	csr, err := fixture.SigningRequest("", signer, cmp.Or(c.subject, nodeA), c.hosts)
	p, flagsErr := c.flags.parse()
	if err != nil || flagsErr != nil {
		t.Fatal(err, flagsErr)
	}
	from := strings.Fields(cmp.Or(c.from, nodeA))
	csr.Spec.Username, csr.Spec.Groups = from[0], from[1:]
	if c.usage != "" {
		csr.Spec.Usages = append(csr.Spec.Usages, c.usage)
	}
	if _, err := p.judge(&csr.Spec, site()); (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
		t.Errorf("%+v: the refusal is %v", c, err)
	}
}

func TestServingCertificates(t *testing.T) {
	bounded := flags{ranges: []string{"10.0.0.0/8", " 127.0.0.1/32"}, domains: []string{".Edge.example"}}
	for _, c := range []trial{
		{hosts: "a a.edge.example 10.0.0.1 2001:db8::1"},
		{hosts: "a", usage: certificatesv1.UsageKeyEncipherment},
		{hosts: "a", usage: certificatesv1.UsageClientAuth, refusal: "usages"},
		{refusal: "no DNS name or address"},
		{hosts: "a", from: "alice system:nodes", refusal: "not a node"},
		{hosts: "a", from: "system:node:a", refusal: "not a node"},
		{hosts: "a", from: "system:node:b system:nodes", refusal: "CN=system:node:b"},
		{hosts: "a", subject: "system:node:a system:nodes system:masters", refusal: "subject"},
		{hosts: "c", from: "system:node:c system:nodes", subject: "system:node:c system:nodes", refusal: `no Node "c"`},
		{hosts: "a.edge.example", from: "system:node:a.edge.example system:nodes", subject: "system:node:a.edge.example system:nodes", refusal: "no Node"},
		{hosts: "a 10.0.0.2", refusal: "10.0.0.2 is not in the status.addresses"},
		{hosts: "a www.example", refusal: `"www.example" is not in the status.addresses`},
		{hosts: "b", refusal: `also claimed by Node "b"`},
		{hosts: "192.168.1.2", refusal: `also claimed by Node "b"`},
		{hosts: "192.168.1.2", flags: flags{shared: []string{"192.168.0.0/16"}}},
		{hosts: "10.96.0.1", refusal: "range for Services"},
		{hosts: "10.96.0.1", flags: bounded, refusal: "range for Services"},
		{hosts: "kubernetes", refusal: "belongs to a Service"},
		{hosts: "db.shop.svc.cluster.local", refusal: "belongs to a Service"},
		{hosts: "*.edge.example", refusal: "not one host's"},
		{hosts: "127.0.0.1", refusal: "not one host's"},
		{hosts: "a a.edge.example 10.0.0.1 127.0.0.1", flags: bounded},
		{hosts: "a.other.example", flags: bounded, refusal: "outside --csr-serving-domains"},
		{hosts: "2001:db8::1", flags: bounded, refusal: "outside --csr-serving-cidrs"},
	} {
		c.run(t, certificatesv1.KubeletServingSignerName)
	}
}

func TestClientCertificates(t *testing.T) {
	const hub, tunnel, joining = "system:node:a system:nodes openyurt:yurthub", "tunnel-agent-client openyurt:yurttunnel", "token system:bootstrappers"
	named := flags{hub: []string{"group:system:bootstrappers", "group:system:nodes"}, tunnel: []string{"raven"}}
	for _, c := range []trial{
		{subject: hub, flags: named},
		{subject: hub + " openyurt:tenant:shop", from: joining, flags: named, usage: certificatesv1.UsageKeyEncipherment},
		{subject: tunnel, from: "raven", hosts: "a 10.0.0.1", flags: named},
		{subject: "tunnel-proxy-client openyurt:yurttunnel", from: "raven", flags: named},
		{subject: hub, refusal: "--csr-yurthub-requesters"},
		{subject: hub, from: "raven", flags: named, refusal: "--csr-yurthub-requesters"},
		{subject: hub, from: "group:system:nodes", flags: named, refusal: "--csr-yurthub-requesters"},
		{subject: tunnel, from: joining + " raven", flags: named, refusal: "--csr-tunnel-requesters"},
		{subject: hub, from: "system:node:b system:nodes", flags: named, refusal: "another node"},
		{subject: hub, hosts: "a", flags: named, refusal: "no DNS names"},
		{subject: hub, usage: certificatesv1.UsageServerAuth, flags: named, refusal: "usages"},
		{subject: hub + " system:masters", flags: named, refusal: "subject"},
		{subject: tunnel + " system:masters", from: "raven", flags: named, refusal: "subject"},
		{subject: "admin openyurt:yurttunnel", from: "raven", flags: named, refusal: "subject"},
		{subject: "admin system:nodes openyurt:yurthub", from: joining, flags: named, refusal: "subject"},
		{flags: named, refusal: "subject"},
	} {
		c.run(t, certificatesv1.KubeAPIServerClientSignerName)
	}
}

func TestDamagedRequestIsRefused(t *testing.T) {
	for _, text := range []string{"", "-----BEGIN CERTIFICATE REQUEST-----\nAAAA\n-----END CERTIFICATE REQUEST-----\n"} {
		if _, err := (policy{}).judge(&certificatesv1.CertificateSigningRequestSpec{Request: []byte(text)}, site()); err == nil || !strings.Contains(err.Error(), "spec.request") {
			t.Errorf("for %q the refusal is %v", text, err)
		}
	}
}

func TestBadFlagsAreAllNamed(t *testing.T) {
	_, err := (&flags{[]string{"10.0.0.1"}, []string{""}, []string{"*.example"}, []string{"group:system:authenticated"}, []string{"*"}}).parse()
	for _, flag := range []string{rangesFlag, sharedFlag, domainsFlag, hubFlag, tunnelFlag} {
		if err == nil || !strings.Contains(err.Error(), "--"+flag) {
			t.Errorf("--%s is not named in: %v", flag, err)
		}
	}
}
