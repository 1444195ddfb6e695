package raven

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
)

// member is what is kept of a node that has a gateway's label.
type member struct {
	name    string
	ready   bool
	address netip.Addr
	calico  bool
	ranges  []netip.Prefix
	// rangesUnknown keeps the subnets that the status has.
	rangesUnknown bool
}

// election works out a Gateway's status, and notes what in the Gateway cannot be followed.
type election struct {
	*gateway
	members []member
	faults  []string
}

// elect returns the status that a Gateway should have while some roles are on. members is in order of name.
func elect(g *gateway, members []member, on []role) (status gatewayStatus, faults []string) {
	e := &election{gateway: g, members: members}
	if g.Spec.ExposeType != "" && !g.exposed() {
		e.faultf("spec.exposeType is %q, so the gateway is not exposed: write %s or %s, or leave it out", g.Spec.ExposeType, exposedByAddress, exposedByBalancer)
	}
	candidates := e.candidates()
	for _, r := range on {
		status.Active = append(status.Active, e.choose(r, candidates)...)
	}
	slices.SortFunc(status.Active, func(a, b endpoint) int { return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Role, b.Role)) })

	extra := e.extraSubnets()
	for _, m := range members {
		info := nodeInfo{Name: m.name, Subnets: e.subnets(m, extra)}
		if m.address.IsValid() {
			info.Address = m.address.String()
		}
		if slices.ContainsFunc(status.Active, endpoint{Node: m.name, Role: tunnel}.same) {
			info.Subnets = append(info.Subnets, extra...)
		}
		status.Nodes = append(status.Nodes, info)
	}
	return status, e.faults
}

func (e *election) faultf(format string, args ...any) {
	e.faults = append(e.faults, fmt.Sprintf(format, args...))
}

// candidates returns the sound endpoints on ready members, in the spec's order, as the status would show them.
func (e *election) candidates() (candidates []endpoint) {
	for i, candidate := range e.Spec.Endpoints {
		traits, known := roles[candidate.Role]
		_, addressErr := netip.ParseAddr(candidate.PublicIP)
		at := slices.IndexFunc(e.members, func(m member) bool { return m.name == candidate.Node })
		const passed = "spec.endpoints[%d] is passed over: "
		switch {
		case !known:
			e.faultf(passed+"its type is %q, and must be %s or %s", i, candidate.Role, proxy, tunnel)
		case candidate.Port < 0 || candidate.Port > math.MaxUint16:
			e.faultf(passed+"its port is %d, and must be from 1 to 65535", i, candidate.Port)
		case candidate.PublicIP != "" && addressErr != nil:
			e.faultf(passed+"its publicIP is %q, and must be an IP address", i, candidate.PublicIP)
		case candidate.UnderNAT && e.exposed():
			e.faultf(passed+"it is underNAT, so it cannot be exposed; remove that, or spec.exposeType", i)
		case at < 0:
			e.faultf(passed+"there is no node %q with the label %s=%s", i, candidate.Node, gatewayLabel, e.ref.Name)
		case e.members[at].ready && !slices.ContainsFunc(candidates, candidate.same):
			config := map[string]string{}
			maps.Copy(config, candidate.Config)
			config[traits.switchKey] = "true"
			candidate.Config, candidate.Port = config, cmp.Or(candidate.Port, int64(traits.port))
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

// choose keeps those that are active already, since each change breaks connections.
func (e *election) choose(r role, candidates []endpoint) []endpoint {
	var incumbents, others []endpoint
	for _, candidate := range candidates {
		switch {
		case candidate.Role != r:
		case slices.ContainsFunc(e.Status.Active, candidate.same):
			incumbents = append(incumbents, candidate)
		default:
			others = append(others, candidate)
		}
	}
	ranked := slices.Concat(incumbents, others)
	replicas := e.Spec.Proxy.Replicas
	if r == tunnel {
		replicas = e.Spec.Tunnel.Replicas
	}
	switch {
	case len(ranked) == 0:
		return nil
	case replicas == nil || *replicas < 0:
		e.faultf("spec.%sConfig.Replicas is missing or negative, so no %[1]s is active: set it to 1", r)
		return nil
	case r == tunnel && *replicas > 1:
		e.faultf("spec.tunnelConfig.Replicas is %d, but only one tunnel can be active: set it to 1", *replicas)
		return ranked[:1]
	}
	return ranked[:min(*replicas, int64(len(ranked)))]
}

// subnets returns a member's pod ranges in the family of its address. It is never nil, since Raven's schema requires the list.
func (e *election) subnets(m member, extra []string) []string {
	subnets := []string{}
	if m.rangesUnknown {
		return slices.DeleteFunc(append(subnets, e.Status.node(m.name).Subnets...), func(s string) bool { return slices.Contains(extra, s) })
	}
	for _, prefix := range m.ranges {
		if prefix.Addr().Is6() == cmp.Or(m.address, m.ranges[0].Addr()).Is6() {
			subnets = append(subnets, prefix.String())
		}
	}
	return subnets
}

func (e *election) extraSubnets() (subnets []string) {
	for _, item := range commaList(e.extraRanges) {
		if prefix, err := netip.ParsePrefix(item); err != nil {
			e.faultf("%q in the annotation %s is passed over: write ranges such as 192.168.0.0/24, with commas between them", item, extraRangesKey)
		} else {
			subnets = append(subnets, prefix.Masked().String())
		}
	}
	return subnets
}
