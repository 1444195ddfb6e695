package csrapprover

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apiserver/pkg/authentication/user"
)

// cluster is what a serving certificate is checked against.
type cluster struct {
	// claimants returns the names of the nodes that have a claim, as claims spells it.
	claimants func(claim string) []string
	services  []netip.Prefix
}

// claims returns a node's name, and the names and addresses that it reports, each in one spelling.
func claims(node *corev1.Node) []string {
	all := []string{node.Name}
	for _, reported := range node.Status.Addresses {
		if address, err := netip.ParseAddr(reported.Address); err == nil {
			all = append(all, address.Unmap().String())
		} else {
			all = append(all, strings.ToLower(reported.Address))
		}
	}
	return all
}

// checkServing does not take a node's word alone. A kubelet reports its own addresses, and
// the signer's authority is usually the one by which every client knows the API server.
func (p policy) checkServing(r request, known cluster) error {
	node, isNode := strings.CutPrefix(r.Username, nodePrefix)
	switch {
	case !isNode || !slices.Contains(r.Groups, user.NodesGroup):
		return fmt.Errorf("the requester %q is not a node", r.Username)
	case r.x509.Subject.CommonName != r.Username || !r.hasOnlyOrganization(user.NodesGroup):
		return fmt.Errorf("its subject must be O=%s, CN=%s", user.NodesGroup, r.Username)
	case !slices.Contains(known.claimants(node), node):
		return fmt.Errorf("there is no Node %q", node)
	case len(r.x509.DNSNames)+len(r.x509.IPAddresses) == 0:
		return errors.New("it asks for no DNS name or address")
	}
	for _, name := range r.x509.DNSNames {
		if err := p.checkName(node, strings.ToLower(name), known); err != nil {
			return fmt.Errorf("the name %q %w", name, err)
		}
	}
	for _, ip := range r.x509.IPAddresses {
		address, _ := netip.AddrFromSlice(ip) // The parser has checked its length.
		if err := p.checkAddress(node, address.Unmap(), known); err != nil {
			return fmt.Errorf("the address %s %w", ip, err)
		}
	}
	return r.checkUsages(certificatesv1.UsageServerAuth)
}

func (p policy) checkName(node, name string, known cluster) error {
	// A kubelet whose host name is an address asks for that as a name too.
	if address, err := netip.ParseAddr(name); err == nil {
		return p.checkAddress(node, address.Unmap(), known)
	}
	parts := strings.Split(name, ".")
	inDomain := func(domain string) bool { return strings.HasSuffix(name, "."+domain) }
	switch {
	case len(content.IsDNS1123Subdomain(name)) > 0:
		return errors.New("is not one host's")
	case name == "localhost" || name == "kubernetes" || name == "kubernetes.default" || len(parts) > 2 && parts[2] == "svc":
		return errors.New("belongs to a Service, or to every host")
	case len(p.domains) > 0 && len(parts) > 1 && !slices.ContainsFunc(p.domains, inDomain):
		return errors.New("is outside --" + domainsFlag)
	default:
		// No other node's claim takes a node's own name from it.
		return known.checkClaim(node, name, name == node)
	}
}

func (p policy) checkAddress(node string, address netip.Addr, known cluster) error {
	in := func(ranges []netip.Prefix) bool {
		return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(address) })
	}
	switch {
	case len(p.ranges) > 0 && !in(p.ranges):
		return errors.New("is outside --" + rangesFlag)
	case in(known.services):
		return errors.New("is in the cluster's range for Services")
	case len(p.ranges) == 0 && !address.IsGlobalUnicast():
		return errors.New("is not one host's, and --" + rangesFlag + " does not allow it")
	default:
		return known.checkClaim(node, address.String(), in(p.shared))
	}
}

func (c cluster) checkClaim(node, claim string, mayShare bool) error {
	claimants := c.claimants(claim)
	if !slices.Contains(claimants, node) {
		return fmt.Errorf("is not in the status.addresses of Node %q", node)
	}
	if others := slices.DeleteFunc(claimants, func(name string) bool { return name == node }); len(others) > 0 && !mayShare {
		return fmt.Errorf("is also claimed by Node %q (for addresses that sites reuse, set --%s)", slices.Min(others), sharedFlag)
	}
	return nil
}
