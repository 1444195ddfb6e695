package raven

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/controller/watched"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// rangesDelay gathers the model's changes, of which nearly all are to pods and not to ranges.
const rangesDelay = time.Second

// Pickup describes the controller that lists each gateway's nodes, and elects its active endpoints.
func Pickup() controller.Definition {
	return job{
		name: model.GatewayPickupController, alias: "gatewaypickup", setUp: (*host).setUpPickup, undo: (*host).undoPickup,
		rules: []rbacv1.PolicyRule{
			watched.Rule(gatewayResource.Group, "gateways", watched.WatchAnd()),
			watched.Rule(gatewayResource.Group, "gateways/status", []string{"patch"}), controller.EventsRule(),
		},
		systemRules: []rbacv1.PolicyRule{watched.Rule("", "configmaps", watched.WatchAnd(), switchesName)},
	}.define()
}

func newMember(node *corev1.Node) (string, member) {
	m := member{name: node.Name, address: nodeAddress(node, corev1.NodeInternalIP), ranges: cidr.ParseValid(node.Spec.PodCIDRs)}
	m.ready = slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	for key := range node.Annotations {
		m.calico = m.calico || strings.Contains(key, "projectcalico.org")
	}
	return node.Labels[gatewayLabel], m
}

func (h *host) setUpPickup(ctx context.Context, loop *watched.Loop) watched.Sync {
	gateways := h.watchGateways(loop, loop.Add)
	nodes := watched.Watch(loop, watched.Labelled(h.core.Nodes(), gatewayLabel), newMember, loop.Add)
	switches := h.watchConfig(loop, switchesName, addAll(loop, gateways))
	h.engine.Subscribe(ctx, func(changes model.Changes) {
		for node := range changes.Allocations {
			if name := nodes.KeyOf(node); name != "" {
				loop.AddAfter(name, rangesDelay)
			}
		}
	})

	return func(ctx context.Context, name string) error {
		g, exists := gateways.One(name)
		if !exists {
			return nil
		} else if g.fault != "" {
			g.warn(loop, g.fault)
			return nil
		}
		members := nodes.Under(name)
		if unread := h.usePluginRanges(members); len(unread) > 0 {
			loop.Warn(&g.ref, "RangesUnknown", "The nodes' subnets stay as they are, since Headroom cannot read "+strings.Join(unread, " and "))
		}
		status, faults := elect(g, members, slices.DeleteFunc([]role{proxy, tunnel}, func(r role) bool { return !switches.on(r) }))
		g.warn(loop, faults...)
		if equality.Semantic.DeepEqual(status, g.Status) {
			return nil
		}
		if err := h.setStatus(ctx, name, g.ref.ResourceVersion, status); err != nil {
			return kube.IgnoreNotFound(err)
		}
		h.announce(g, status.Active)
		return nil
	}
}

// usePluginRanges puts the ranges that a network plugin keeps in place of podCIDRs. It names the inputs that are unread.
func (h *host) usePluginRanges(members []member) (unread []string) {
	h.engine.Read(func(c *model.Cluster) {
		unread = c.Unread().Among("", model.PluginInputs...)
		for i := range members {
			m, modelled := &members[i], c.Member(members[i].name)
			if modelled == nil || len(unread) > 0 {
				m.rangesUnknown = true
			} else if kept := c.Network.PluginRanges(modelled).Prefixes; len(kept) > 0 || m.calico {
				// The podCIDR of a node that has no block yet may lie over other nodes' blocks.
				m.ranges = kept
			}
		}
	})
	return unread
}

func (h *host) setStatus(ctx context.Context, name, version string, status gatewayStatus) error {
	patch, err := json.Marshal(struct {
		Metadata map[string]string `json:"metadata"`
		Status   gatewayStatus     `json:"status"`
	}{map[string]string{"resourceVersion": version}, status})
	if err == nil {
		_, err = h.gateways.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: model.FieldManager}, "status")
	}
	return err
}

func (h *host) announce(g *gateway, active []endpoint) {
	for _, e := range g.Status.Active {
		if !slices.ContainsFunc(active, e.same) {
			h.Events.Eventf(&g.ref, corev1.EventTypeWarning, "ActiveEndpointLost", "The %s on %s is no longer active", e.Role, e.Node)
		}
	}
	for _, e := range active {
		if !slices.ContainsFunc(g.Status.Active, e.same) {
			h.Events.Eventf(&g.ref, corev1.EventTypeNormal, "ActiveEndpointElected", "The %s on %s is now active", e.Role, e.Node)
		}
	}
}

func (h *host) undoPickup(ctx context.Context) (found []string, _ error) {
	list, err := h.gateways.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, kube.IgnoreNotFound(err)
	}
	var faults []error
	for _, object := range list.Items {
		if name, g := newGateway(&object); watched.Written(&object) && len(g.Status.Nodes)+len(g.Status.Active) > 0 {
			found = append(found, "gateways/"+name)
			faults = append(faults, kube.IgnoreNotFound(h.setStatus(ctx, name, g.ref.ResourceVersion, gatewayStatus{})))
		}
	}
	return found, errors.Join(faults...)
}
