package removal

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/pager"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/provider"
)

const (
	// CallTimeout bounds a call to the provider, or one pass through the gate.
	CallTimeout = 30 * time.Second
	// pastGrace is how long after its grace period a pod counts as ended. On a dead node no kubelet ever says so.
	pastGrace = 30 * time.Second
)

// Gate decides whether something may be removed.
type Gate struct {
	controller.Context
	Engine   *engine.Engine
	Provider provider.Provider
}

// Pass reads the provider and the host afresh, and returns an error unless the removal may happen now.
// The caller must make no other change to the group until it has acted.
func (g Gate) Pass(ctx context.Context, r Request) (f Facts, err error) {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	if r.Kind != Gone {
		if f.Group, err = provider.Reread(ctx, g.Provider, r.Group); err != nil {
			return f, err
		}
		f.hold = HoldOf(f.Group)
	}
	if r.Node != nil {
		if f.Node, err = g.Kube.CoreV1().Nodes().Get(ctx, r.Node.Name, metav1.GetOptions{}); err != nil {
			return f, err
		}
	}
	switch r.Kind {
	case Drained:
		var pods []corev1.Pod
		pods, err = g.PodsToMove(ctx, r.Node.Name)
		f.pods = len(pods)
	case NeverJoined:
		f.joined, err = g.joined(ctx, f.Group, r.Instances)
	case Gone:
		err = g.askIfGone(ctx, r, &f)
	}
	if err != nil {
		return f, err
	}
	g.Engine.Read(func(c *model.Cluster) { f.addModel(c, r, g.Engine.Now()) })
	f.current = g.Term.Current()
	return f, judge(r, f)
}

// HoldOf returns the provider's hold on a group.
func HoldOf(group provider.Group) model.Hold {
	return model.Hold{Reason: group.Hold.Reason, Message: group.Hold.Message, MayGrow: group.Hold.MayGrow}
}

// StandDown says why pool-autoscaler must not change a pool, or returns "".
func StandDown(c *model.Cluster, name string) string {
	if autoscaled := pool.Autoscaled(c, name, c.PoolMembers(name)); autoscaled.Status != metav1.ConditionTrue {
		return autoscaled.Message
	}
	return ""
}

// addModel adds what Headroom follows by watches, or has stored.
func (f *Facts) addModel(c *model.Cluster, r Request, now time.Time) {
	if r.Kind == Gone {
		if c.Unread().Lacks("", model.InputNodes) {
			f.standDown = "Nodes cannot be read"
		} else if rival := pool.Rival(c, r.Pool); rival != "" && !r.ByCloud {
			f.standDown = rival + " manages the pool, or may"
		}
		return
	}
	if f.standDown = StandDown(c, r.Pool); f.standDown != "" {
		return
	}
	groups := c.CloudPool(r.Pool).Groups
	i := slices.IndexFunc(groups, func(g model.CloudGroup) bool { return g.ID == r.Group })
	if i < 0 {
		f.standDown = "its group is no longer the pool's"
		return
	}
	f.removals, f.floor = c.Removals(r.Group), Floor(c, r.Pool, f.Group)
	f.Target = Target(f.Group, f.removals)
	f.ordering = ptr.Deref(c.ScalingState(r.Pool).Value, model.ScalingState{}).Groups[r.Group].Order > 0
	if r.Kind == NeverJoined {
		// A machine that is no node is no template either.
		f.floor = ptr.Deref(f.Group.Min, 0)
		if f.hold.Reason == "" && groups[i].Hold.MayShrink {
			f.hold = groups[i].Hold
		}
		return
	}
	members := c.PoolMembers(r.Pool)
	least := ptr.Deref(pool.BoundsOf(c, r.Pool, members, now).Size.Min, 0)
	others := slices.DeleteFunc(slices.Clone(members), func(m *model.Member) bool { return m.Name == r.Node.Name || world.Leaving(m) })
	f.poolAtMin = int32(len(others)) < least
}

// PodsToMove returns the pods on a node, as the host has them, that must leave before it does.
func (g Gate) PodsToMove(ctx context.Context, node string) ([]corev1.Pod, error) {
	pods, err := g.Kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		// The timestamp is when the grace period ends.
		record, ends := model.NewPod(&pod), pod.DeletionTimestamp
		return record == nil || record.Daemon || record.Mirror || ends != nil && g.Engine.Now().Sub(ends.Time) > pastGrace
	}), nil
}

// joined reports whether any of some instances has become a node, even if its ID is spelled a little differently there.
func (g Gate) joined(ctx context.Context, group provider.Group, instances []string) (joined bool, _ error) {
	if len(instances) == 0 {
		return false, nil
	}
	gist := func(id string) string { return strings.ToLower(path.Base(id)) }
	wanted, listed := sets.New[string](), sets.New[string]()
	for _, instance := range group.Instances {
		listed.Insert(instance.ID)
		if slices.Contains(instances, instance.ID) {
			wanted.Insert(gist(instance.ID))
			joined = joined || instance.Joined
		}
	}
	// Where IDs end in a mere number, as in Azure's scale sets, another group's node can look alike.
	others := sets.New[string]()
	g.Engine.Read(func(c *model.Cluster) {
		for _, provided := range ptr.Deref(c.Cloud(), model.Cloud{}).Pools {
			for _, other := range provided.Groups {
				if other.ID != group.ID {
					others.Insert(other.Instances.UnsortedList()...)
				}
			}
		}
	})
	nodes := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return g.Kube.CoreV1().Nodes().List(ctx, options)
	})
	err := nodes.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		node := item.(*corev1.Node)
		id := node.Spec.ProviderID
		alike := !listed.Has(id) && !others.Has(id) && wanted.HasAny(gist(id), gist(node.Name))
		joined = joined || alike || slices.Contains(instances, id)
		return nil
	})
	return joined, err
}

// askIfGone asks the provider about a Node's machine, and then about the groups that it may have been in.
func (g Gate) askIfGone(ctx context.Context, r Request, f *Facts) error {
	exists, err := g.Provider.Exists(ctx, f.Node)
	var deleted bool
	g.Engine.Read(func(c *model.Cluster) { _, deleted = c.RemovalOf(f.Node.Spec.ProviderID) })
	// The stored removal shows that the ID was listed, if not to this process.
	if deleted && errors.Is(err, provider.ErrNeverListed) {
		exists, err = false, nil
	}
	if exists || err != nil {
		return err
	}
	peers := sets.New[string]()
	g.Engine.Read(func(c *model.Cluster) {
		for _, m := range c.PoolMembers(r.Pool) {
			peers.Insert(m.ProviderID)
		}
	})
	groups, err := g.Provider.Groups(ctx)
	// A node that is ready, and that no one is removing, has a kubelet, whatever the provider says.
	now := &model.Member{Node: model.NewNode(f.Node)}
	f.gone = !now.Ready || world.Leaving(now)
	for _, group := range groups {
		ofPool := group.Pool == r.Pool || slices.ContainsFunc(group.Instances, func(i provider.Instance) bool { return peers.Has(i.ID) })
		if ofPool && f.hold.Reason == "" {
			f.hold = HoldOf(group)
		}
	}
	return err
}
