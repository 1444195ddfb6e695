package poolautoscaler

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/provider"
)

const (
	callTimeout = 30 * time.Second
	// An order whose outcome is not known counts as placed for orderDoubt.
	orderDoubt   = 2 * time.Minute
	templateLife = 10 * time.Minute
)

type template struct {
	*model.Node
	read time.Time
}

// refresh reads the provider into the model, where the next plan finds it.
func (a *autoscaler) refresh(ctx context.Context) {
	// Taken first, so that a pool which is declared while the provider is being read has it read again.
	a.engine.Read(func(c *model.Cluster) { a.known = c.Pools.Generations() })
	// A provider that reads pools through the API must find those declarations there.
	if err := a.engine.Publish(); err != nil {
		a.known = nil
	}
	calls, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	groups, err := a.provider.Groups(calls)
	for _, group := range groups {
		if a.engine.Now().Sub(a.templates[group.ID].read) < templateLife && a.templates[group.ID].Node != nil && len(group.Instances) > 0 {
			continue
		}
		switch node, err := a.provider.Template(calls, group.ID); {
		case err != nil:
			klog.FromContext(ctx).Error(err, "Cannot read a template", "group", group.ID)
		case node == nil:
			delete(a.templates, group.ID)
		default:
			a.templates[group.ID] = template{model.NewNode(node), a.engine.Now()}
		}
	}
	var leftover []string
	var found, lost sets.Set[string]
	a.engine.Update(func(c *model.Cluster) {
		cloud := &model.Cloud{Pools: map[string]*model.CloudPool{}, Halted: a.unhealthy(c)}
		a.groups = a.assign(c, groups)
		if err != nil {
			cloud.Pools, cloud.Halted = ptr.Deref(c.Cloud(), model.Cloud{}).Pools, fmt.Sprintf("the provider cannot be read: %.300s", err)
			a.groups = nil
		} else if !c.Unread().Lacks("", model.InputNodes, model.InputMachineSets) {
			// With those unread, groups may be in the wrong pools, and a pool may only seem to have no node.
			found, lost = sets.KeySet(a.groups).Difference(c.ScaledPools()), a.lostPools(c)
		}
		running := sets.New[string]()
		for name, groups := range a.groups {
			cloud.Pools[name] = a.sum(groups, ptr.Deref(c.ScalingState(name).Value, model.ScalingState{}))
			running = running.Union(cloud.Pools[name].Instances)
		}
		c.SetCloud(cloud)
		for m := range c.Members() {
			if m.Annotations[model.Draining] != "" && m.Name != a.draining && running.Has(m.ProviderID) {
				leftover = append(leftover, m.Name)
			}
		}
	})
	if err := a.keepRecords(ctx, found, lost); err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Cannot store which pools have groups")
	}
	// These are from a drain that failed, or that an earlier leader did not finish.
	for _, node := range leftover {
		if err := a.setTaint(ctx, node, false); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot make the node usable again", "node", node)
		}
	}
}

// lostPools returns the remembered pools that have no group, no node and no declaration left.
func (a *autoscaler) lostPools(c *model.Cluster) sets.Set[string] {
	lost := c.ScaledPools().Difference(sets.KeySet(a.groups)).Difference(sets.KeySet(c.Pools.Generations()))
	maps.DeleteFunc(lost, func(name string, _ sets.Empty) bool {
		return len(c.PoolMembers(name)) > 0 || c.ScalingState(name).Fault != ""
	})
	return lost
}

// unknownPools reports whether a pool's declaration has changed since the provider was read, which may have given it a group.
func (a *autoscaler) unknownPools() (changed bool) {
	a.engine.Read(func(c *model.Cluster) { changed = !maps.Equal(a.known, c.Pools.Generations()) })
	return changed
}

// assign finds each group's pool: that of its nodes, else the one that it names, else that of its template.
func (a *autoscaler) assign(c *model.Cluster, groups []provider.Group) map[string][]provider.Group {
	poolOf, byPool := map[string]string{}, map[string][]provider.Group{}
	for m := range c.Members() {
		poolOf[m.ProviderID] = m.Pool
	}
	for _, group := range groups {
		pools := sets.New[string]()
		for _, instance := range group.Instances {
			pools.Insert(poolOf[instance.ID])
		}
		name := group.Pool
		if t := a.templates[group.ID].Node; name == "" && t != nil && c.Assign(t).Pool != v1alpha1.UnassignedPool {
			name = c.Assign(t).Pool
		}
		// A group whose nodes are in several pools cannot grow one of them.
		pools.Delete("")
		if pools.Len() <= 1 {
			found, _ := pools.PopAny()
			// Some clouds' IDs are URLs.
			name = cmp.Or(found, name, path.Base(group.ID))
			if len(content.IsPathSegmentName(name)) == 0 {
				byPool[name] = append(byPool[name], group)
			}
		}
	}
	return byPool
}

func (a *autoscaler) sum(groups []provider.Group, state model.ScalingState) *model.CloudPool {
	sum := &model.CloudPool{Min: new(int32), Max: new(int32), Instances: sets.New[string](), BackedOff: true}
	add := func(total, part *int32) *int32 {
		if total == nil || part == nil {
			return nil
		}
		return new(*total + *part)
	}
	for _, group := range groups {
		remembered := state.Groups[group.ID]
		part := model.CloudGroup{
			ID: group.ID, Min: group.Min, Max: group.Max, Target: group.Target, Instances: sets.New[string](),
			Template: a.templates[group.ID].Node, BackedOff: a.engine.Now().Before(remembered.BackoffUntil.Time),
		}
		if a.inDoubt(group, remembered) {
			part.Target = remembered.Order
		}
		for _, instance := range group.Instances {
			if !instance.Deleting {
				part.Instances.Insert(instance.ID)
				sum.Instances.Insert(instance.ID)
			}
		}
		sum.Min, sum.Max, sum.Target = add(sum.Min, part.Min), add(sum.Max, part.Max), sum.Target+part.Target
		sum.BackedOff, sum.Groups = sum.BackedOff && part.BackedOff, append(sum.Groups, part)
	}
	return sum
}

func (a *autoscaler) inDoubt(group provider.Group, state model.GroupState) bool {
	return state.Order > group.Target && a.engine.Now().Sub(state.Grown.Time) < min(orderDoubt, a.provisionTime)
}

// unhealthy says why the cluster is in no state to be scaled, or returns "".
func (a *autoscaler) unhealthy(c *model.Cluster) string {
	members, now := slices.Collect(c.Members()), &world.Snapshot{Now: a.engine.Now()}
	total := len(members)
	unready := len(slices.DeleteFunc(members, func(m *model.Member) bool { return m.Ready || world.Leaving(m) || now.Starting(m) && len(m.Pods) == 0 }))
	if unready > a.unreadyAllowed && float64(unready) > float64(total)*a.unreadyPercent/100 {
		return fmt.Sprintf("%d of %d nodes are not ready; nothing is scaled until more are", unready, total)
	}
	return ""
}
