package raven

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-dev/headroom/internal/controller/watched"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// internalName is the Service through which the control plane reaches the proxies.
const internalName = "x-raven-proxy-internal-svc"

// InternalService describes the controller that keeps that Service.
func InternalService() controller.Definition {
	return job{
		name: model.GatewayInternalController, alias: "gatewayinternalservice", setUp: (*host).setUpInternal,
		undo: func(h *host, ctx context.Context) ([]string, error) {
			return h.dropMade(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: internalName}))
		},
		rules: []rbacv1.PolicyRule{watched.Rule(gatewayResource.Group, "gateways", watched.WatchAnd()), controller.EventsRule()},
		systemRules: []rbacv1.PolicyRule{
			watched.Rule("", "configmaps", watched.WatchAnd(), switchesName, agentConfigName),
			watched.Rule("", "services", watched.WatchAnd("update", "delete"), internalName), watched.Rule("", "services", []string{"create"}),
			watched.Rule("", "endpoints", watched.WatchAnd("update"), internalName), watched.Rule("", "endpoints", []string{"create"}),
		},
	}.define()
}

// proxyPorts are those on which an agent takes requests to pass on.
type proxyPorts struct{ http, https int32 }

// internalFront returns the Service for some exposed gateways, and tells warn what it passes over. The older gateway keeps a disputed port.
func internalFront(exposed []*gateway, targets proxyPorts, warn func(*gateway, string)) front {
	var ports []corev1.ServicePort
	var backends []corev1.EndpointAddress
	for _, g := range slices.SortedStableFunc(slices.Values(exposed), func(a, b *gateway) int { return a.created.Compare(b.created.Time) }) {
		add := func(field, list, scheme string, target int32) {
			for _, item := range commaList(list) {
				number, ok := parsePort(item)
				name := fmt.Sprint(scheme, "-", number)
				switch at := slices.IndexFunc(ports, func(p corev1.ServicePort) bool { return p.Port == number }); {
				case !ok:
					warn(g, fmt.Sprintf("%q in spec.proxyConfig.%s is passed over: write ports from 1 to 65535, with commas between them", item, field))
				case at < 0:
					ports = append(ports, corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: number, TargetPort: intstr.FromInt32(target)})
				case ports[at].Name != name:
					warn(g, fmt.Sprintf("%d in spec.proxyConfig.%s is passed over, since it is in use as %s: give each port one scheme in all gateways", number, field, ports[at].Name))
				}
			}
		}
		add("proxyHTTPSPort", g.Spec.Proxy.HTTPSPorts, "https", targets.https)
		add("proxyHTTPPort", g.Spec.Proxy.HTTPPorts, "http", targets.http)
		for _, active := range g.Status.Active {
			if active.Role == proxy {
				backends = append(backends, g.Status.backend(active.Node)...)
			}
		}
	}
	slices.SortFunc(ports, func(a, b corev1.ServicePort) int { return cmp.Compare(a.Name, b.Name) })
	return front{&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: internalName, Labels: map[string]string{"app": "raven"}},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Ports: ports},
	}, backends}
}

func (h *host) setUpInternal(_ context.Context, loop *watched.Loop) watched.Sync {
	changed := func(string) { loop.Add(internalName) }
	gateways := h.watchGateways(loop, changed)
	switches, agent := h.watchConfig(loop, switchesName, changed), h.watchConfig(loop, agentConfigName, changed)
	services := watched.Watch(loop, watched.Named(h.core.Services(namespace), internalName),
		func(s *corev1.Service) (string, *corev1.Service) { return s.Name, s }, changed)
	behind := watched.Watch(loop, watched.Named(h.core.Endpoints(namespace), internalName),
		func(e *endpoints) (string, *endpoints) { return e.Name, e }, changed)

	return func(ctx context.Context, _ string) error {
		var exposed []*gateway
		for _, name := range gateways.Keys() {
			if g, exists := gateways.One(name); exists && g.fault != "" {
				g.warn(loop, g.fault)
				return nil
			} else if exists && g.exposed() && switches.on(proxy) {
				exposed = append(exposed, g)
			}
		}
		service, exists := services.One(internalName)
		if len(exposed) == 0 {
			if exists {
				return h.drop(ctx, service)
			}
			return nil
		}

		targets := proxyPorts{http: agent.port("proxy-internal-insecure-addr", 10264), https: agent.port("proxy-internal-secure-addr", 10263)}
		want := internalFront(exposed, targets, func(g *gateway, fault string) { g.warn(loop, fault) })
		if len(want.service.Spec.Ports) == 0 {
			exposed[0].warn(loop, "No exposed gateway names a port for "+internalName+": set spec.proxyConfig.proxyHTTPSPort, such as to 10250 for kubelets")
			if !exists {
				return nil
			}
			// A Service needs a port, and a new one would have another address than the agents' certificates.
			want.service.Spec.Ports = service.Spec.Ports
		}
		old, _ := behind.One(internalName)
		return h.keep(ctx, want, service, old)
	}
}
