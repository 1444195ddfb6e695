package poolautoscaler

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/controller/removal"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/provider"
)

const templateLife = 10 * time.Minute

type template struct {
	*model.Node
	read time.Time
}

// refresh reads the provider into the model, where the next plan finds it.
func (a *autoscaler) refresh(ctx context.Context) {
	// Taken first, so that a pool which is declared while the provider is being read has it read again.
	a.Engine.Read(func(c *model.Cluster) { a.known = c.Pools.Generations() })
	// A provider that reads pools through the API must find those declarations there.
	if err := a.Engine.Publish(); err != nil {
		a.known = nil
	}
	calls, cancel := context.WithTimeout(ctx, removal.CallTimeout)
	defer cancel()
	groups, err := a.Provider.Groups(calls)
	if err == nil {
		a.readTemplates(calls, groups)
		a.locate(calls, groups)
		logFault(ctx, a.settle(ctx, groups), "Cannot store the outcome of a change")
	}
	if ctx.Err() != nil {
		return
	}
	var found, lost sets.Set[string]
	a.Engine.Update(func(c *model.Cluster) {
		cloud := &model.Cloud{Halted: a.unhealthy(c)}
		if err != nil {
			cloud.Pools, cloud.Halted = ptr.Deref(c.Cloud(), model.Cloud{}).Pools, fmt.Sprintf("the provider cannot be read: %.300s", err)
			a.groups = nil
			c.SetCloud(cloud)
			return
		}
		a.groups = a.assign(c, groups)
		cloud.Pools = a.describe(c)
		c.SetCloud(cloud)
		// With those unread, groups may be in the wrong pools, and a pool may only seem to have no node.
		if !c.Unread().Lacks("", model.InputNodes, model.InputMachineSets) {
			found, lost = sets.KeySet(a.groups).Difference(c.ScaledPools()), a.lostPools(c)
		}
	})
	logFault(ctx, a.keepRecords(ctx, found, lost), "Cannot store which pools have groups")
	// These are from a removal that failed, or that an earlier leader did not finish.
	for _, m := range a.leftOver() {
		logFault(ctx, removal.Release(ctx, a.Kube.CoreV1().Nodes(), a.Engine, m), "Cannot make the node usable again", "node", m.Name)
	}
}

func (a *autoscaler) readTemplates(ctx context.Context, groups []provider.Group) {
	for _, group := range groups {
		if known := a.templates[group.ID]; a.Engine.Now().Sub(known.read) < templateLife && known.Node != nil && len(group.Instances) > 0 {
			continue
		}
		switch node, err := a.Provider.Template(ctx, group.ID); {
		case err != nil:
			logFault(ctx, err, "Cannot read a template", "group", group.ID)
		case node == nil:
			delete(a.templates, group.ID)
		default:
			a.templates[group.ID] = template{model.NewNode(node), a.Engine.Now()}
		}
	}
}

// leftOver returns the nodes whose taint the autoscaler no longer means.
func (a *autoscaler) leftOver() (left []*model.Member) {
	a.Engine.Read(func(c *model.Cluster) { left = removal.Spared(c) })
	return slices.DeleteFunc(left, func(m *model.Member) bool {
		return a.removing[m.Name] != nil || slices.ContainsFunc(a.groups[m.Pool], func(g provider.Group) bool {
			return slices.ContainsFunc(g.Instances, func(i provider.Instance) bool { return i.ID == m.ProviderID && i.Deleting })
		})
	})
}

// describe puts the groups in the model's terms, and keeps time for the machines that they are waiting for.
func (a *autoscaler) describe(c *model.Cluster) map[string]*model.CloudPool {
	add := func(total, part *int32) *int32 {
		if total == nil || part == nil {
			return nil
		}
		return new(*total + *part)
	}
	pools, before, joined := map[string]*model.CloudPool{}, a.arrivals, sets.New[string]()
	a.arrivals = map[string]*arrivals{}
	for m := range c.Members() {
		joined.Insert(m.ProviderID)
	}
	for name, groups := range a.groups {
		sum := &model.CloudPool{Min: new(int32), Max: new(int32), Instances: sets.New[string](), BackedOff: true}
		unmatched := a.unmatched(c.PoolMembers(name))
		for _, group := range groups {
			a.arrivals[group.ID] = cmp.Or(before[group.ID], &arrivals{})
			part := a.describeGroup(c, name, group, joined, unmatched)
			maps.Copy(sum.Instances, part.Instances)
			sum.Min, sum.Max, sum.Target = add(sum.Min, part.Min), add(sum.Max, part.Max), sum.Target+part.Target
			sum.BackedOff, sum.Groups = sum.BackedOff && part.BackedOff, append(sum.Groups, part)
		}
		pools[name] = sum
	}
	return pools
}

func (a *autoscaler) describeGroup(c *model.Cluster, pool string, group provider.Group, joined sets.Set[string], unmatched []*model.Member) model.CloudGroup {
	now, remembered, removals := a.Engine.Now(), stateOf(c, pool).Groups[group.ID], c.Removals(group.ID)
	part := model.CloudGroup{
		ID: group.ID, Min: group.Min, Max: group.Max, Target: removal.Target(group, removals), Instances: sets.New[string](),
		Template: a.templates[group.ID].Node, BackedOff: now.Before(remembered.BackoffUntil.Time), Hold: removal.HoldOf(group),
	}
	var absent []provider.Instance
	for _, instance := range group.Instances {
		if _, removed := removals[instance.ID]; removed || instance.Deleting {
			continue
		}
		part.Instances.Insert(instance.ID)
		if !joined.Has(instance.ID) {
			absent = append(absent, instance)
		}
	}
	unfilled := max(int(part.Target)-part.Instances.Len(), 0)
	doubt := a.matchUp(&part, unmatched, len(absent))
	if len(absent)+unfilled > 0 {
		part.Hold = cmp.Or(part.Hold, doubt)
	}
	if part.Hold.StopsGrowth() || doubt.Reason != "" {
		absent, unfilled = nil, 0 // No clock runs for a machine that could not start, or that may have joined.
	}
	a.arrivals[group.ID].track(now, part.Instances, absent, unfilled)
	part.Overdue = a.arrivals[group.ID].overdue()

	if part.Hold.Reason == "" && part.Target == 1 && removal.Floor(c, pool, group) > ptr.Deref(group.Min, 0) {
		part.Hold = model.Hold{Reason: "NoTemplate", MayGrow: true,
			Message: "nothing describes a new node, so it could not grow from zero and keeps its last; set the pool's spec.template"}
	}
	if a.inDoubt(group, remembered) {
		part.Target = remembered.Order
	}
	return part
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
	a.Engine.Read(func(c *model.Cluster) { changed = !maps.Equal(a.known, c.Pools.Generations()) })
	return changed
}

// unhealthy says why the cluster is in no state to be scaled, or returns "".
func (a *autoscaler) unhealthy(c *model.Cluster) string {
	members, now := slices.Collect(c.Members()), &world.Snapshot{Now: a.Engine.Now()}
	total := len(members)
	unready := len(slices.DeleteFunc(members, func(m *model.Member) bool { return m.Ready || world.Leaving(m) || now.Starting(m) && len(m.Pods) == 0 }))
	if unready > a.unreadyAllowed && float64(unready) > float64(total)*a.unreadyPercent/100 {
		return fmt.Sprintf("%d of %d nodes are not ready; nothing is scaled until more are", unready, total)
	}
	return ""
}
