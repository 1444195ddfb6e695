package poolautoscaler

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/provider"
)

const (
	// placeLife is how long a provider's word on a node's group is used.
	placeLife = 10 * time.Minute
	// namingTime is how long a new node may take to get the label or annotation that names its pool.
	namingTime = 2 * time.Minute
)

// place is what is known of a node's instance.
type place struct {
	providerID string
	// listed is set while a group lists its ID, and wasListed if one ever did.
	listed, wasListed bool
	// For an ID that is not listed, group is what a provider.Locator said when it was asked. It is empty for none.
	group string
	asked time.Time
}

// locate asks the provider about the nodes that match no instance, since IDs need not be spelled alike.
func (a *autoscaler) locate(ctx context.Context, groups []provider.Group) {
	listed := sets.New[string]()
	for _, group := range groups {
		for _, instance := range group.Instances {
			listed.Insert(instance.ID)
		}
	}
	places := map[types.UID]place{}
	var unmatched []*model.Node
	a.Engine.Read(func(c *model.Cluster) {
		for m := range c.Members() {
			p := a.places[m.UID]
			if p.providerID != m.ProviderID {
				p = place{providerID: m.ProviderID}
			}
			p.listed = listed.Has(m.ProviderID)
			if !p.listed && !p.wasListed && m.Annotations[model.Draining] != "" {
				_, p.wasListed = c.RemovalOf(m.ProviderID)
			}
			p.wasListed = p.wasListed || p.listed
			places[m.UID] = p
			if !p.listed && a.Engine.Now().Sub(p.asked) >= placeLife {
				unmatched = append(unmatched, m.Node)
			}
		}
	})
	a.places, a.unlocated = places, false
	locator, ok := a.Provider.(provider.Locator)
	if !ok {
		return
	}
	for _, m := range unmatched {
		group, err := locator.GroupOf(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: m.Name, Labels: m.Labels, Annotations: m.Annotations}, Spec: corev1.NodeSpec{ProviderID: m.ProviderID}})
		p := places[m.UID]
		switch {
		case err == nil || errors.Is(err, provider.ErrUnmanaged):
			p.group, p.asked = group, a.Engine.Now()
			places[m.UID] = p
		case errors.Is(err, context.DeadlineExceeded):
			a.unlocated = true
			return
		default:
			// Some servers answer so for a node that is not theirs. Its pool still tells where it may belong.
			logFault(ctx, err, "Cannot tell which group a node is in", "node", m.Name)
			a.unlocated = a.unlocated || !p.wasListed && sameCloud(m.ProviderID, listed)
		}
	}
}

// sameCloud reports whether an ID could be one of these under another spelling. It cannot if they all have another scheme.
func sameCloud(id string, listed sets.Set[string]) bool {
	ours, _, found := strings.Cut(id, "://")
	for other := range listed {
		if theirs, _, has := strings.Cut(other, "://"); !found || !has || strings.EqualFold(ours, theirs) {
			return true
		}
	}
	return false
}

// assign finds each group's pool: that of its nodes, else the one that it names, else that of its template.
func (a *autoscaler) assign(c *model.Cluster, groups []provider.Group) map[string][]provider.Group {
	poolOf, located, byPool := map[string]string{}, map[string][]string{}, map[string][]provider.Group{}
	for m := range c.Members() {
		// What names a node's pool may come a moment after the node, as Cluster API's annotations do.
		if m.Pool == v1alpha1.UnassignedPool && a.Engine.Now().Sub(m.Created.Time) < namingTime {
			continue
		}
		poolOf[m.ProviderID] = m.Pool
		if p := a.places[m.UID]; !p.listed && p.group != "" {
			located[p.group] = append(located[p.group], m.Pool)
		}
	}
	delete(poolOf, "")
	for _, group := range groups {
		pools := sets.New(located[group.ID]...)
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

// unmatched returns the members that match no instance, and may yet have one. A dead node whose ID was listed once has none.
func (a *autoscaler) unmatched(members []*model.Member) []*model.Member {
	return slices.DeleteFunc(slices.Clone(members), func(m *model.Member) bool {
		p := a.places[m.UID]
		return p.listed || p.wasListed && (!m.Ready || m.Annotations[model.Draining] != "")
	})
}

// matchUp looks among a pool's unmatched nodes for a group's absent instances. It counts those
// that are known to be the group's as its own, and returns a hold if any node may be one of them.
func (a *autoscaler) matchUp(group *model.CloudGroup, unmatched []*model.Member, absent int) (hold model.Hold) {
	doubt := func(message string) model.Hold {
		return model.Hold{Reason: "UnmatchedNode", Message: message, MayGrow: true, MayShrink: true}
	}
	for _, m := range unmatched {
		p := a.places[m.UID]
		if !p.asked.IsZero() && p.group != group.ID {
			continue
		}
		hold = cmp.Or(hold, doubt("node "+m.Name+" matches none of its instances; if its machine is gone, delete the Node"))
		if p.group == group.ID && m.Ready && !p.wasListed && m.ProviderID != "" && absent > 0 {
			group.Instances.Insert(m.ProviderID)
			absent--
		}
	}
	if a.unlocated {
		return cmp.Or(hold, doubt("the provider has not said which group each node is in"))
	}
	return hold
}
