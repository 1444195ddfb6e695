package raven

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/controller/watched"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// The ConfigMap, and its key, that hold the hosts file.
const (
	hostsName = "edge-tunnel-nodes"
	hostsKey  = "tunnel-nodes"
)

// DNS describes the controller that keeps a hosts file of the nodes' names.
func DNS() controller.Definition {
	return job{
		name: model.GatewayDNSController, alias: "gatewaydns", setUp: (*host).setUpDNS, undo: (*host).undoDNS,
		rules: []rbacv1.PolicyRule{watched.Rule("", "nodes", watched.WatchAnd())},
		systemRules: []rbacv1.PolicyRule{
			watched.Rule("", "services", watched.WatchAnd(), internalName),
			watched.Rule("", "configmaps", watched.WatchAnd(), switchesName),
			watched.Rule("", "configmaps", watched.WatchAnd("get", "patch"), hostsName),
			watched.Rule("", "configmaps", []string{"create"}),
		},
	}.define()
}

type namedAddress struct {
	name    string
	address netip.Addr
}

func newNamedAddress(node *corev1.Node) (string, namedAddress) {
	return hostsName, namedAddress{node.Name, cmp.Or(nodeAddress(node, corev1.NodeInternalIP), nodeAddress(node, corev1.NodeExternalIP))}
}

// hostsFile gives every node the proxy's address, or its own if that is the zero address.
func hostsFile(nodes []namedAddress, proxyAddress netip.Addr) string {
	var lines []string
	for _, node := range nodes {
		if address := cmp.Or(proxyAddress, node.address); address.IsValid() {
			lines = append(lines, address.String()+"\t"+node.name)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (h *host) setUpDNS(_ context.Context, loop *watched.Loop) watched.Sync {
	changed := func(string) { loop.Add(hostsName) }
	changed("")
	nodes := watched.Watch(loop, watched.All(h.core.Nodes()), newNamedAddress, changed)
	switches, hosts := h.watchConfig(loop, switchesName, changed), h.watchConfig(loop, hostsName, changed)
	proxies := watched.Watch(loop, watched.Named(h.core.Services(namespace), internalName), func(s *corev1.Service) (string, netip.Addr) {
		address, _ := netip.ParseAddr(s.Spec.ClusterIP) // A headless Service has none.
		return internalName, address
	}, changed)

	return func(ctx context.Context, _ string) (err error) {
		var proxyAddress netip.Addr
		if switches.on(proxy) {
			proxyAddress, _ = proxies.One(internalName)
		}
		want, configMaps := hostsFile(nodes.Under(hostsName), proxyAddress), h.core.ConfigMaps(namespace)
		if have, ref := hosts.value(hostsKey); ref == nil {
			_, err = configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: hostsName}, Data: map[string]string{hostsKey: want}},
				metav1.CreateOptions{FieldManager: model.FieldManager})
		} else if have != want {
			err = kube.Edit(ctx, configMaps, hostsName, func(c *corev1.ConfigMap) error {
				if c.Data == nil {
					c.Data = map[string]string{}
				}
				c.Data[hostsKey] = want
				return nil
			})
		}
		return err
	}
}

// undoDNS empties the file. The ConfigMap stays, since a DNS server that mounts it could not start without it.
func (h *host) undoDNS(ctx context.Context) (found []string, _ error) {
	err := kube.Edit(ctx, h.core.ConfigMaps(namespace), hostsName, func(c *corev1.ConfigMap) error {
		if watched.Written(c) && c.Data[hostsKey] != "" {
			found, c.Data[hostsKey] = []string{"configmaps/" + namespace + "/" + hostsName}, ""
		}
		return nil
	})
	return found, err
}
