package csrapprover

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apiserver/pkg/authentication/user"
)

// The organizations in OpenYurt's and Raven's subjects. The host takes each for a group.
const (
	hubGroup     = "openyurt:yurthub"
	tenantPrefix = "openyurt:tenant:"
	tunnelGroup  = "openyurt:yurttunnel"
)

var tunnelNames = []string{"tunnel-proxy-client", "tunnel-agent-client"}

func (p policy) checkClient(r request) error {
	name := r.x509.Subject.CommonName
	var allowed requesters
	var flag string
	switch {
	case r.hasOnlyOrganization(tunnelGroup) && slices.Contains(tunnelNames, name):
		allowed, flag = p.tunnel, tunnelFlag
	case !r.isHubs():
		return errors.New("its subject is not that of yurthub or of a tunnel's agent")
	case strings.HasPrefix(r.Username, nodePrefix) && r.Username != name:
		return fmt.Errorf("%q asks for the identity of another node, %q", r.Username, name)
	case len(r.x509.DNSNames)+len(r.x509.IPAddresses) > 0:
		return errors.New("yurthub's client certificate has no DNS names or addresses")
	default:
		allowed, flag = p.hub, hubFlag
	}
	if !allowed.include(r.CertificateSigningRequestSpec) {
		return fmt.Errorf("--%s names neither the requester %q nor one of its groups", flag, r.Username)
	}
	return r.checkUsages(certificatesv1.UsageClientAuth)
}

// isHubs reports whether the subject is a node's, with yurthub's groups and no others.
func (r request) isHubs() bool {
	node, named := strings.CutPrefix(r.x509.Subject.CommonName, nodePrefix)
	groups := r.x509.Subject.Organization
	return named && node != "" && slices.Contains(groups, user.NodesGroup) && slices.Contains(groups, hubGroup) &&
		!slices.ContainsFunc(groups, func(group string) bool {
			return group != user.NodesGroup && group != hubGroup && !strings.HasPrefix(group, tenantPrefix)
		})
}
