package raven

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-dev/headroom/internal/controller/watched"
)

var gatewayResource = schema.GroupVersionResource{Group: "raven.openyurt.io", Version: "v1beta1", Resource: "gateways"}

const (
	// gatewayLabel names the Gateway of a node, or of a public Service.
	gatewayLabel = "raven.openyurt.io/gateway"
	// extraRangesKey annotates a Gateway with more ranges that lie behind its tunnel.
	extraRangesKey = "raven.openyurt.io/extra-allowed-source-cidrs"

	exposedByAddress  = "PublicIP"
	exposedByBalancer = "LoadBalancer"

	// reasonInvalid is that of an event about a setting that cannot be followed.
	reasonInvalid = "InvalidSetting"
)

// role is the type of an endpoint.
type role string

const (
	proxy  role = "proxy"
	tunnel role = "tunnel"
)

// roles holds what differs between the two.
var roles = map[role]struct {
	// switchKey is in raven-cfg. addressKey is in raven-agent-config.
	switchKey, addressKey string
	port                  int32
	protocol              corev1.Protocol
}{
	proxy:  {"enable-l7-proxy", "proxy-external-addr", 10262, corev1.ProtocolTCP},
	tunnel: {"enable-l3-tunnel", "tunnel-bind-addr", 4500, corev1.ProtocolUDP},
}

// gateway is what is kept of a Gateway.
type gateway struct {
	ref         corev1.ObjectReference
	created     metav1.Time
	extraRanges string
	// fault says why the rest could not be read.
	fault string

	Spec struct {
		ExposeType string     `json:"exposeType"`
		Endpoints  []endpoint `json:"endpoints"`
		// Raven's schema has the capital letters.
		Proxy struct {
			Replicas   *int64 `json:"Replicas"`
			HTTPPorts  string `json:"proxyHTTPPort"`
			HTTPSPorts string `json:"proxyHTTPSPort"`
		} `json:"proxyConfig"`
		Tunnel struct {
			Replicas *int64 `json:"Replicas"`
		} `json:"tunnelConfig"`
	}
	Status gatewayStatus
}

// gatewayStatus has no omitempty, so that a merge patch clears a list that is nil.
type gatewayStatus struct {
	Nodes  []nodeInfo `json:"nodes"`
	Active []endpoint `json:"activeEndpoints"`
}

type endpoint struct {
	Node       string            `json:"nodeName"`
	Role       role              `json:"type"`
	Port       int64             `json:"port,omitempty"`
	UnderNAT   bool              `json:"underNAT,omitempty"`
	NATType    string            `json:"natType,omitempty"`
	PublicIP   string            `json:"publicIP,omitempty"`
	PublicPort int64             `json:"publicPort,omitempty"`
	Config     map[string]string `json:"config,omitempty"`
}

func (e endpoint) same(other endpoint) bool { return e.Node == other.Node && e.Role == other.Role }

type nodeInfo struct {
	Name    string   `json:"nodeName"`
	Address string   `json:"privateIP"`
	Subnets []string `json:"subnets"`
}

func newGateway(object *unstructured.Unstructured) (string, *gateway) {
	g := &gateway{
		ref: corev1.ObjectReference{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(),
			Name: object.GetName(), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion()},
		created: object.GetCreationTimestamp(), extraRanges: object.GetAnnotations()[extraRangesKey],
	}
	spec, _ := object.Object["spec"].(map[string]any)
	status, _ := object.Object["status"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &g.Spec); err != nil {
		g.fault = fmt.Sprintf("spec does not follow Raven's schema, so nothing is changed: %v", err)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(status, &g.Status); err != nil {
		g.fault = fmt.Sprintf("status does not follow Raven's schema, so nothing is changed: %v", err)
	}
	return g.ref.Name, g
}

func (h *host) watchGateways(loop *watched.Loop, changed func(string)) watched.Cache[*gateway] {
	return watched.Watch(loop, watched.All(h.gateways), newGateway, changed)
}

func (g *gateway) exposed() bool {
	return g.Spec.ExposeType == exposedByAddress || g.Spec.ExposeType == exposedByBalancer
}

func (g *gateway) warn(loop *watched.Loop, faults ...string) {
	for _, fault := range faults {
		loop.Warn(&g.ref, reasonInvalid, fault)
	}
}

func (s gatewayStatus) node(name string) nodeInfo {
	if i := slices.IndexFunc(s.Nodes, func(n nodeInfo) bool { return n.Name == name }); i >= 0 {
		return s.Nodes[i]
	}
	return nodeInfo{}
}

// backend returns a member's address as Endpoints list it, or nothing if it has none that they would accept.
func (s gatewayStatus) backend(node string) []corev1.EndpointAddress {
	address, err := netip.ParseAddr(s.node(node).Address)
	if err != nil || !address.IsGlobalUnicast() {
		return nil
	}
	return []corev1.EndpointAddress{{IP: address.String(), NodeName: &node}}
}

// nodeAddress returns a node's first address of a type, or the zero address.
func nodeAddress(node *corev1.Node, kind corev1.NodeAddressType) netip.Addr {
	for _, reported := range node.Status.Addresses {
		// A zone is any text at all, and a kubelet could write lines of a hosts file in it.
		if address, err := netip.ParseAddr(reported.Address); reported.Type == kind && err == nil && address.Zone() == "" {
			return address.Unmap()
		}
	}
	return netip.Addr{}
}
