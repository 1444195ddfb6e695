package csrapprover

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apiserver/pkg/authentication/user"
)

const (
	rangesFlag  = "csr-serving-cidrs"
	sharedFlag  = "csr-shared-cidrs"
	domainsFlag = "csr-serving-domains"
	hubFlag     = "csr-yurthub-requesters"
	tunnelFlag  = "csr-tunnel-requesters"

	groupPrefix = "group:"
)

type flags struct{ ranges, shared, domains, hub, tunnel []string }

func (f *flags) addTo(set *pflag.FlagSet) {
	set.StringSliceVar(&f.ranges, rangesFlag, nil, "If given, the addresses in a kubelet's serving certificate must be in these ranges.")
	set.StringSliceVar(&f.domains, domainsFlag, nil, "If given, the names with a dot in a kubelet's serving certificate must be under these domains.")
	set.StringSliceVar(&f.shared, sharedFlag, nil, "Ranges in which several nodes may have one address, as when sites use the same private network.")
	set.StringSliceVar(&f.hub, hubFlag, nil, "Who may get yurthub's client certificate, which is a node's identity. Each is a user's name, or group:NAME.")
	set.StringSliceVar(&f.tunnel, tunnelFlag, nil, "Who may get the client certificates of Raven's and yurt-tunnel's agents. Each is a user's name, or group:NAME.")
}

// policy holds the flags, checked.
type policy struct {
	ranges, shared []netip.Prefix
	domains        []string
	hub, tunnel    requesters
}

// parse returns every fault at once.
func (f *flags) parse() (policy, error) {
	var faults [5]error
	var p policy
	p.ranges, faults[0] = parseEach(rangesFlag, f.ranges, parseRange)
	p.shared, faults[1] = parseEach(sharedFlag, f.shared, parseRange)
	p.domains, faults[2] = parseEach(domainsFlag, f.domains, parseDomain)
	p.hub, faults[3] = parseEach(hubFlag, f.hub, parseRequester)
	p.tunnel, faults[4] = parseEach(tunnelFlag, f.tunnel, parseRequester)
	return p, errors.Join(faults[:]...)
}

func parseEach[T any](flag string, items []string, parse func(string) (T, bool, string)) (parsed []T, err error) {
	for _, item := range items {
		if value, ok, remedy := parse(strings.TrimSpace(item)); ok {
			parsed = append(parsed, value)
		} else {
			err = errors.Join(err, fmt.Errorf("--%s: %q is not valid: %s", flag, item, remedy))
		}
	}
	return parsed, err
}

func parseRange(text string) (_ netip.Prefix, ok bool, remedy string) {
	prefix, err := netip.ParsePrefix(text)
	return prefix, err == nil, "write a range, such as 10.0.0.0/8"
}

func parseDomain(text string) (_ string, ok bool, remedy string) {
	domain := strings.ToLower(strings.Trim(text, "."))
	return domain, len(content.IsDNS1123Subdomain(domain)) == 0, "write a domain, such as nodes.example.com"
}

func parseRequester(text string) (_ string, ok bool, remedy string) {
	vague := []string{"", "*", groupPrefix, groupPrefix + "*", groupPrefix + user.AllAuthenticated, groupPrefix + user.AllUnauthenticated, user.Anonymous}
	return text, !slices.Contains(vague, text), "name the agents' own user, or their group as group:NAME"
}

// requesters holds users' names, and groups' after groupPrefix.
type requesters []string

func (r requesters) include(spec *certificatesv1.CertificateSigningRequestSpec) bool {
	return slices.ContainsFunc(r, func(name string) bool {
		if group, ok := strings.CutPrefix(name, groupPrefix); ok {
			return slices.Contains(spec.Groups, group)
		}
		return name == spec.Username
	})
}
