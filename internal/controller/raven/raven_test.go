package raven

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/cidr"
)

func parseGateway(t *testing.T, metadata, rest string) *gateway {
	t.Helper()
	var object unstructured.Unstructured
	if err := yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: raven.openyurt.io/v1beta1, kind: Gateway, metadata: {name: g, %s}, %s}", metadata, rest), &object); err != nil {
		t.Fatal(err)
	}
	_, g := newGateway(&object)
	return g
}

func TestElection(t *testing.T) {
	members := []member{{name: "a", ready: true}, {name: "b", ready: true}, {name: "c", ready: true}, {name: "down"}}
	const three = "endpoints: [{nodeName: c, type: proxy}, {nodeName: b, type: proxy}, {nodeName: a, type: proxy}]"
	const one = "proxyConfig: {Replicas: 1}, "
	for name, c := range map[string]struct{ spec, active, want, fault string }{
		"the spec's order":    {spec: one + three, want: "proxy@c:10262"},
		"an incumbent stays":  {spec: one + three, active: "{nodeName: a, type: proxy}", want: "proxy@a:10262"},
		"only in its role":    {spec: one + three, active: "{nodeName: a, type: tunnel}", want: "proxy@c:10262"},
		"and is joined":       {spec: "proxyConfig: {Replicas: 2}, " + three, active: "{nodeName: a, type: proxy}", want: "proxy@a:10262 proxy@c:10262"},
		"too many incumbents": {spec: one + three, active: "{nodeName: a, type: proxy}, {nodeName: b, type: proxy}", want: "proxy@b:10262"},
		"none is wanted":      {spec: "proxyConfig: {Replicas: 0}, " + three},
		"a failover": {spec: one + "endpoints: [{nodeName: down, type: proxy}, {nodeName: b, type: proxy, port: 7}]",
			active: "{nodeName: down, type: proxy}", want: "proxy@b:7"},
		"listed twice": {spec: "proxyConfig: {Replicas: 9}, endpoints: [{nodeName: a, type: proxy}, {nodeName: a, type: proxy}]", want: "proxy@a:10262"},

		"no count":         {spec: three, fault: "spec.proxyConfig.Replicas is missing"},
		"a negative count": {spec: "proxyConfig: {Replicas: -1}, " + three, fault: "or negative"},
		"two tunnels": {spec: "tunnelConfig: {Replicas: 2}, endpoints: [{nodeName: a, type: tunnel}, {nodeName: b, type: tunnel}]",
			want: "tunnel@a:4500", fault: "only one tunnel"},
		"not a member":  {spec: one + "endpoints: [{nodeName: z, type: proxy}]", fault: `no node "z" with the label raven.openyurt.io/gateway=g`},
		"a bad type":    {spec: one + "endpoints: [{nodeName: a, type: Proxy}]", fault: `its type is "Proxy"`},
		"a bad port":    {spec: one + "endpoints: [{nodeName: a, type: proxy, port: 4294967297}]", fault: "its port is 4294967297"},
		"a bad address": {spec: one + "endpoints: [{nodeName: a, type: proxy, publicIP: x}]", fault: `its publicIP is "x"`},
		"exposed NAT":   {spec: one + "exposeType: PublicIP, endpoints: [{nodeName: a, type: proxy, underNAT: true}]", fault: "it is underNAT"},
		"a bad way out": {spec: one + "exposeType: NodePort, " + three, want: "proxy@c:10262", fault: `spec.exposeType is "NodePort"`},
	} {
		status, faults := elect(parseGateway(t, "", "spec: {"+c.spec+"}, status: {activeEndpoints: ["+c.active+"]}"), members, []role{proxy, tunnel})
		var got []string
		for _, e := range status.Active {
			got = append(got, fmt.Sprintf("%s@%s:%d", e.Role, e.Node, e.Port))
		}
		if fault := strings.Join(faults, "\n"); strings.Join(got, " ") != c.want || !strings.Contains(fault, c.fault) || c.fault == "" && fault != "" {
			t.Errorf("%s: %q are active, with the faults %q; want %q, with %q", name, got, fault, c.want, c.fault)
		}
	}
}

func TestStatusHoldsWhatTheAgentsRead(t *testing.T) {
	g := parseGateway(t, `annotations: {raven.openyurt.io/extra-allowed-source-cidrs: "172.16.0.1/16, wide,"}`, `
spec: {tunnelConfig: {Replicas: 1}, proxyConfig: {Replicas: 1}, endpoints: [{nodeName: a, type: proxy},
  {nodeName: a, type: tunnel, underNAT: true, natType: cone, publicIP: 198.51.100.1, publicPort: 9, config: {publicKey: k}}]},
status: {nodes: [{nodeName: c, privateIP: "", subnets: [10.0.3.0/24, 172.16.0.0/16]}]}`)
	status, faults := elect(g, []member{
		{name: "a", ready: true, address: netip.MustParseAddr("192.0.2.1"), ranges: cidr.ParseValid([]string{"fd00::/64", "10.0.1.0/24"})},
		{name: "b"}, {name: "c", rangesUnknown: true},
	}, []role{tunnel})
	want := gatewayStatus{
		Nodes: []nodeInfo{{"a", "192.0.2.1", []string{"10.0.1.0/24", "172.16.0.0/16"}}, {"b", "", []string{}}, {"c", "", []string{"10.0.3.0/24"}}},
		Active: []endpoint{{Node: "a", Role: tunnel, Port: 4500, UnderNAT: true, NATType: "cone", PublicIP: "198.51.100.1", PublicPort: 9,
			Config: map[string]string{"publicKey": "k", "enable-l3-tunnel": "true"}}},
	}
	if diff := cmp.Diff(want, status); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if len(faults) != 1 || !strings.Contains(faults[0], `"wide" in the annotation`) {
		t.Errorf("the faults are %q", faults)
	}
	if g := parseGateway(t, "", "spec: {endpoints: none}"); g.fault == "" {
		t.Error("a spec of another schema was read")
	}
}

func TestHostsFile(t *testing.T) {
	var nodes []namedAddress
	for name, addresses := range map[string][]corev1.NodeAddress{
		"both":    {{Type: corev1.NodeExternalIP, Address: "198.51.100.1"}, {Type: corev1.NodeInternalIP, Address: "192.0.2.1"}},
		"outside": {{Type: corev1.NodeInternalIP, Address: "junk"}, {Type: corev1.NodeExternalIP, Address: "198.51.100.2"}},
		"zoned":   {{Type: corev1.NodeInternalIP, Address: "fe80::1%a\n192.0.2.9 both"}},
	} {
		_, node := newNamedAddress(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Addresses: addresses}})
		nodes = append(nodes, node)
	}
	for through, want := range map[netip.Addr]string{
		{}:                               "192.0.2.1\tboth\n198.51.100.2\toutside",
		netip.MustParseAddr("10.96.0.9"): "10.96.0.9\tboth\n10.96.0.9\toutside\n10.96.0.9\tzoned",
	} {
		if got := hostsFile(nodes, through); got != want {
			t.Errorf("through %v the file is %q, want %q", through, got, want)
		}
	}
}

func TestInternalServiceListsEachPortOnce(t *testing.T) {
	var faults []string
	got := internalFront([]*gateway{
		parseGateway(t, "creationTimestamp: '2026-02-01T00:00:00Z'", `spec: {proxyConfig: {proxyHTTPPort: "80", proxyHTTPSPort: "0443,81,65536"}},
status: {nodes: [{nodeName: a, privateIP: 127.0.0.1}], activeEndpoints: [{nodeName: a, type: proxy}]}`),
		parseGateway(t, "creationTimestamp: '2026-01-01T00:00:00Z'", `spec: {proxyConfig: {proxyHTTPPort: " 80, 81,"}},
status: {nodes: [{nodeName: b, privateIP: 192.0.2.2}, {nodeName: c, privateIP: 192.0.2.3}], activeEndpoints: [{nodeName: b, type: proxy}, {nodeName: c, type: tunnel}]}`),
	}, proxyPorts{http: 1, https: 2}, func(_ *gateway, fault string) { faults = append(faults, fault) })
	want := []subset{{Addresses: []corev1.EndpointAddress{{IP: "192.0.2.2", NodeName: new("b")}}, Ports: []corev1.EndpointPort{
		{Name: "http-80", Port: 1, Protocol: "TCP"}, {Name: "http-81", Port: 1, Protocol: "TCP"}, {Name: "https-443", Port: 2, Protocol: "TCP"},
	}}}
	if diff := cmp.Diff(want, got.subsets()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if len(faults) != 2 || !strings.Contains(faults[0], "in use as http-81") || !strings.Contains(faults[1], `"65536"`) {
		t.Errorf("the faults are %q", faults)
	}
}

func TestLoadBalancersAreKeptWhereTheyCanBe(t *testing.T) {
	g := parseGateway(t, "", "spec: {}")
	service := func(name string, r role, node string) *corev1.Service {
		s := publicFront(g, endpoint{Node: node, Role: r}, 1).service
		s.Name = name
		return s
	}
	leaving := service(publicName("g", proxy, 0), proxy, "new")
	leaving.DeletionTimestamp = &metav1.Time{}
	var wanted []front
	for _, node := range []string{"successor", "stays", "new", "newer"} {
		wanted = append(wanted, publicFront(g, endpoint{Node: node, Role: proxy}, 1))
	}
	spare := assign(wanted, []*corev1.Service{
		service("x-raven-proxy-svc-g-1", proxy, "stays"), service("x-raven-proxy-svc-g-2", proxy, "failed"),
		service("x-raven-tunnel-svc-g-3", tunnel, "new"), service("a-users-own", proxy, "failed"), leaving,
	})
	var got []string
	for _, want := range wanted {
		got = append(got, want.service.Name)
	}
	if want := []string{"x-raven-proxy-svc-g-2", "x-raven-proxy-svc-g-1", publicName("g", proxy, 1), publicName("g", proxy, 2)}; !slices.Equal(got, want) {
		t.Errorf("the Services are %q, want %q", got, want)
	}
	if len(spare) != 1 || spare[0].Name != "x-raven-tunnel-svc-g-3" {
		t.Errorf("these would be deleted: %v", spare)
	}

	long := strings.Repeat("a.", 30)
	if a, b := publicName(long+"a", tunnel, 0), publicName(long+"b", tunnel, 0); a == b || len(validation.IsDNS1035Label(a)) > 0 {
		t.Errorf("two long names give %s and %s", a, b)
	}
}
