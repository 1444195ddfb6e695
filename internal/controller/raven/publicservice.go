package raven

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-dev/headroom/internal/controller/watched"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// An agent finds its public Service by these labels and gatewayLabel.
const (
	roleLabel = "raven.openyurt.io/gateway-type"
	nodeLabel = "raven.openyurt.io/endpoints-name"

	publicSelector = gatewayLabel + "," + roleLabel + "," + nodeLabel
	// discardKey has yurthub hide a Service from kube-proxy at the edge, which then sends its traffic to the load balancer.
	discardKey = "svc.openyurt.io/discard"
)

// PublicService describes the controller that gives each active endpoint a load balancer.
func PublicService() controller.Definition {
	return job{
		name: model.GatewayPublicController, alias: "gatewaypublicservice", setUp: (*host).setUpPublic,
		undo: func(h *host, ctx context.Context) ([]string, error) {
			return h.dropMade(ctx, metav1.ListOptions{LabelSelector: publicSelector})
		},
		rules: []rbacv1.PolicyRule{watched.Rule(gatewayResource.Group, "gateways", watched.WatchAnd()), controller.EventsRule()},
		systemRules: []rbacv1.PolicyRule{
			watched.Rule("", "configmaps", watched.WatchAnd(), switchesName, agentConfigName),
			watched.Rule("", "services", watched.WatchAnd("create", "update", "delete")),
			watched.Rule("", "endpoints", watched.WatchAnd("create", "update")),
		},
	}.define()
}

func publicPrefix(r role) string { return "x-raven-" + string(r) + "-svc-" }

// publicName is the same each time, so that a Service that the cache does not show yet is not made twice.
func publicName(gateway string, r role, slot int) string {
	suffix := fmt.Sprintf("-%08x", crc32.ChecksumIEEE(fmt.Appendf(nil, "%s/%d", gateway, slot)))
	name := publicPrefix(r) + strings.ReplaceAll(gateway, ".", "-")
	return name[:min(len(name), content.DNS1123LabelMaxLength-len(suffix))] + suffix
}

// publicFront returns an active endpoint's Service, with no name yet.
func publicFront(g *gateway, active endpoint, target int32) front {
	return front{&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Labels:          map[string]string{gatewayLabel: g.ref.Name, roleLabel: string(active.Role), nodeLabel: active.Node},
			Annotations:     map[string]string{discardKey: "true"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: g.ref.APIVersion, Kind: g.ref.Kind, Name: g.ref.Name, UID: g.ref.UID}},
		},
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeLoadBalancer, ExternalTrafficPolicy: corev1.ServiceExternalTrafficPolicyLocal,
			Ports: []corev1.ServicePort{{Protocol: roles[active.Role].protocol, Port: int32(active.Port), TargetPort: intstr.FromInt32(target)}},
		},
	}, g.Status.backend(active.Node)}
}

// assign names each wanted Service, and returns those of a gateway's Services that are left over. One whose node is no
// longer active passes to the successor, since a new load balancer would take minutes, and have another address.
func assign(wanted []front, existing []*corev1.Service) (spare []*corev1.Service) {
	// Whatever has another name is neither Headroom's nor yurt-manager's.
	spare = slices.DeleteFunc(slices.Clone(existing), func(s *corev1.Service) bool {
		return s.DeletionTimestamp != nil || !strings.HasPrefix(s.Name, publicPrefix(role(s.Labels[roleLabel])))
	})
	for _, keys := range [][]string{{roleLabel, nodeLabel}, {roleLabel}} {
		for _, want := range wanted {
			at := slices.IndexFunc(spare, func(s *corev1.Service) bool {
				return !slices.ContainsFunc(keys, func(key string) bool { return s.Labels[key] != want.service.Labels[key] })
			})
			if at >= 0 && want.service.Name == "" {
				want.service.Name = spare[at].Name
				spare = slices.Delete(spare, at, at+1)
			}
		}
	}
	taken := slices.Clone(existing)
	for _, want := range wanted {
		for slot := 0; want.service.Name == ""; slot++ {
			if name := publicName(want.service.Labels[gatewayLabel], role(want.service.Labels[roleLabel]), slot); named(taken, name) == nil {
				want.service.Name, taken = name, append(taken, want.service)
			}
		}
	}
	return spare
}

func named(services []*corev1.Service, name string) *corev1.Service {
	if at := slices.IndexFunc(services, func(s *corev1.Service) bool { return s.Name == name }); at >= 0 {
		return services[at]
	}
	return nil
}

func (h *host) setUpPublic(_ context.Context, loop *watched.Loop) watched.Sync {
	gateways := h.watchGateways(loop, loop.Add)
	switches, agent := h.watchConfig(loop, switchesName, addAll(loop, gateways)), h.watchConfig(loop, agentConfigName, addAll(loop, gateways))
	services := watched.Watch(loop, watched.Labelled(h.core.Services(namespace), publicSelector),
		func(s *corev1.Service) (string, *corev1.Service) { return s.Labels[gatewayLabel], s }, loop.Add)
	// Endpoints are found by their Service's name, so that those that have lost their labels are repaired too.
	behind := watched.Watch(loop, watched.All(h.core.Endpoints(namespace)), func(e *endpoints) (string, *endpoints) {
		if !strings.HasPrefix(e.Name, publicPrefix(proxy)) && !strings.HasPrefix(e.Name, publicPrefix(tunnel)) {
			return "", nil
		}
		return e.Name, e
	}, addAll(loop, services))

	wantedBy := func(g *gateway) (wanted []front) {
		for _, active := range g.Status.Active {
			switch traits, known := roles[active.Role]; {
			case g.Spec.ExposeType != exposedByBalancer || !known || !switches.on(active.Role) || active.Port < 1 || active.Port > math.MaxUint16:
			case len(content.IsLabelValue(active.Node)) > 0:
				g.warn(loop, fmt.Sprintf("The node %s gets no load balancer, since its name does not fit in a label: use one of at most 63 characters", active.Node))
			default:
				wanted = append(wanted, publicFront(g, active, agent.port(traits.addressKey, traits.port)))
			}
		}
		return wanted
	}
	return func(ctx context.Context, name string) error {
		var wanted []front
		if g, exists := gateways.One(name); exists && g.fault != "" {
			g.warn(loop, g.fault)
			return nil
		} else if exists {
			wanted = wantedBy(g)
		}
		var faults []error
		existing := services.Under(name)
		for _, service := range assign(wanted, existing) {
			faults = append(faults, h.drop(ctx, service))
		}
		for _, want := range wanted {
			old, _ := behind.One(want.service.Name)
			faults = append(faults, h.keep(ctx, want, named(existing, want.service.Name), old))
		}
		return errors.Join(faults...)
	}
}
