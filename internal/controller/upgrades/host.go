package upgrades

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/rollout"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	// gather is how long changes are left to collect before a plan, which takes a step for each node.
	gather = 100 * time.Millisecond
	// burst is the most writes of one sort that are made from one plan.
	burst = 250
)

var (
	errNotLooked  = errors.New("it has yet to look at the pods")
	heartbeatRule = rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get"}}
)

// host is how both controllers reach the cluster.
type host struct {
	controller.Context
	engine *engine.Engine
}

// followNodes calls changed when something about a node that plans read has changed, and when an uninstall begins or is called off.
func (h host) followNodes(ctx context.Context, changed func()) view[rollout.Node] {
	var was atomic.Bool
	h.engine.Subscribe(ctx, func(model.Changes) {
		if is := h.withdrawn(); was.Swap(is) != is {
			changed()
		}
	})
	return follow(ctx, coreinformers.NewNodeInformer(h.Kube, 0, nil), rollout.NewNode, func(cache.ObjectName) { changed() })
}

func (h host) withdrawn() (is bool) {
	h.engine.Read(func(c *model.Cluster) { is = c.Scaling.Withdrawn })
	return is
}

// deletePod leaves alone another pod that has taken the name.
func (h host) deletePod(ctx context.Context, namespace string, pod *rollout.Pod) error {
	err := h.Kube.CoreV1().Pods(namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// announce records an event when a set comes to another stage. before is the reason of its last one, or empty if this term has seen none.
func (h host) announce(set *corev1.ObjectReference, before string, now metav1.Condition) {
	switch {
	case now.Reason == before:
	case rollout.Troubled(now.Reason):
		h.Events.Event(set, corev1.EventTypeWarning, now.Reason, now.Message)
	case before != "":
		h.Events.Event(set, corev1.EventTypeNormal, now.Reason, now.Message)
	}
}

// heartbeats remembers nodes' Leases. They are read only for nodes that have just been upgraded: a watch would cost 500 events a second at 5,000 nodes.
type heartbeats map[string]heartbeat

type heartbeat struct {
	read, renewed time.Time
	// none is set for a node that has no Lease, and so none to wait for.
	none bool
}

// cluster returns what a plan needs to know of the nodes.
func (h host) cluster(ctx context.Context, nodes view[rollout.Node], known heartbeats) rollout.Cluster {
	now := h.engine.Now()
	maps.DeleteFunc(known, func(_ string, beat heartbeat) bool { return now.Sub(beat.read) > time.Minute })
	return rollout.Cluster{Nodes: nodes.all(), Now: now, Heard: func(node string, after time.Time) bool {
		beat := known[node]
		if !beat.none && !beat.renewed.After(after) && now.Sub(beat.read) >= rollout.ListenEvery {
			beat = heartbeat{read: now}
			lease, err := h.Kube.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, node, metav1.GetOptions{})
			switch {
			case apierrors.IsNotFound(err):
				beat.none = true
			case err != nil:
				klog.FromContext(ctx).Error(err, "Cannot read a node's heartbeat", "node", node)
			case lease.Spec.RenewTime != nil:
				beat.renewed = lease.Spec.RenewTime.Time
			}
			known[node] = beat
		}
		return beat.none || beat.renewed.After(after)
	}}
}
