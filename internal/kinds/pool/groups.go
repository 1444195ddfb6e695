package pool

import (
	"cmp"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/autoscaler"
)

// Group is a part of a pool that its autoscaler grows by itself, within bounds of its own.
type Group struct {
	Name string
	// Min, Max and Target are nil where only the pool's are known. Joined counts the members that Target stands for.
	Min, Max, Target *int32
	Joined           int32
	// Zone is the one zone that all its nodes are in, or is empty. Guessed is set if it may as well be another group's.
	Zone    string
	Guessed bool
	// Label names the pool on its nodes, if the group's name tells that.
	Label string
	// Template is what the autoscaler says of a new node, or nil.
	Template *model.Node
	// Trouble says why it may get no nodes. It reads on from the pool's name.
	Trouble string
	// Kept says why none of its nodes is removed, or is empty.
	Kept string
	// Overdue counts the nodes in Target that are no longer expected to join.
	Overdue int32

	// Its members are all of the pool's, or those in some zones, or some instances.
	whole     bool
	zones     []string
	instances sets.Set[string]
}

// Holds reports whether one of the pool's members is in the group.
func (g *Group) Holds(m *model.Member) bool {
	return g.whole || g.instances.Has(m.ProviderID) || len(g.zones) > 0 && slices.Contains(g.zones, m.Labels[corev1.LabelTopologyZone])
}

// GroupOf returns the group that one of the pool's members is in, or nil.
func (b *Bounds) GroupOf(m *model.Member) *Group {
	for i := range b.Groups {
		if b.Groups[i].Holds(m) {
			return &b.Groups[i]
		}
	}
	return nil
}

// Spare returns how many more nodes the group may ask for, which is negative if it is past its max. That must be known.
func (g *Group) Spare() int64 { return int64(*g.Max) - int64(max(ptr.Deref(g.Target, 0), g.Joined)) }

func troubleOf(status *model.AutoscalerStatus, group autoscaler.Group) string {
	name := path.Base(group.Name)
	switch {
	case status.Halted:
		return "relies on Cluster Autoscaler, which scales nothing while so many nodes are not ready"
	case group.Trouble == autoscaler.Backoff:
		return "has its node group " + name + " in backoff (" + cmp.Or(group.ErrorCode, "no error code") + ")"
	case group.Trouble != "":
		return "has its node group " + name + " marked unhealthy by Cluster Autoscaler"
	default:
		return ""
	}
}

// locate works out which of a pool's members are in which of Cluster Autoscaler's groups.
// The status lists no nodes, but a pool has several groups so as to have one for each zone.
func locate(status *model.AutoscalerStatus, theirs []autoscaler.Group, members []*model.Member) []Group {
	var groups []Group
	for _, g := range theirs {
		_, label := autoscaler.Implied(g.Name)
		groups = append(groups, Group{Name: g.Name, Min: g.Min, Max: g.Max, Target: g.Target, Label: label, Trouble: troubleOf(status, g)})
	}
	if len(groups) == 1 {
		groups[0].whole, groups[0].Joined, groups[0].Zone = true, int32(len(members)), autoscaler.Zone(groups[0].Name, nil)
		return groups
	}
	counts := map[string]int32{}
	for _, m := range members {
		counts[m.Labels[corev1.LabelTopologyZone]]++
	}
	zones := slices.Sorted(maps.Keys(counts))
	var placed, unplaced []Group
	for i, g := range groups {
		g.Zone = cmp.Or(autoscaler.Zone(g.Name, zones), zoneOfNamesakes(g.Name, members))
		switch {
		case theirs[i].Empty() && (g.Zone != "" || len(zones) != 1 || zones[0] != ""):
			placed = append(placed, g)
		case g.Zone != "":
			g.zones = []string{g.Zone}
			placed = addToZone(placed, g)
		default:
			g.Joined = ptr.Deref(cmp.Or(theirs[i].Registered, g.Target), 0)
			unplaced = append(unplaced, g)
		}
	}
	zones = slices.DeleteFunc(zones, func(zone string) bool {
		return slices.ContainsFunc(placed, func(g Group) bool { return slices.Contains(g.zones, zone) })
	})
	groups = slices.Concat(placed, pair(unplaced, zones, counts))
	for i := range groups {
		groups[i].Joined = 0
		for _, zone := range groups[i].zones {
			groups[i].Joined += counts[zone]
		}
	}
	return groups
}

// zoneOfNamesakes returns the zone of the nodes that are named after a group, as Gardener's are, if there are some and they share one.
func zoneOfNamesakes(group string, members []*model.Member) (zone string) {
	for _, m := range members {
		if !autoscaler.NamedAfter(m.Name, group) {
			continue
		}
		if zone != "" && zone != m.Labels[corev1.LabelTopologyZone] {
			return ""
		}
		zone = m.Labels[corev1.LabelTopologyZone]
	}
	return zone
}

func addToZone(groups []Group, g Group) []Group {
	i := slices.IndexFunc(groups, func(other Group) bool { return slices.Equal(other.zones, g.zones) })
	if i < 0 {
		return append(groups, g)
	}
	groups[i] = merge(groups[i], g)
	return groups
}

// merge makes one of two groups whose nodes cannot be told apart.
func merge(a, b Group) Group {
	a.Name, a.Trouble = a.Name+", "+b.Name, cmp.Or(a.Trouble, b.Trouble)
	a.Min, a.Max, a.Target = sum(a.Min, b.Min), sum(a.Max, b.Max), sum(a.Target, b.Target)
	return a
}

// pair gives each group a zone by the number of nodes that both have. Where they are not as many, the groups act as one.
func pair(groups []Group, zones []string, counts map[string]int32) []Group {
	if len(groups) == 0 {
		return nil
	}
	if len(groups) != len(zones) {
		all := groups[0]
		for _, g := range groups[1:] {
			all = merge(all, g)
		}
		all.zones, all.Guessed = zones, len(groups) > 1 && len(zones) > 1
		return []Group{all}
	}
	slices.SortStableFunc(zones, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Or(cmp.Compare(a.Joined, b.Joined), cmp.Compare(a.Name, b.Name)) })
	agree := slices.EqualFunc(groups, zones, func(g Group, zone string) bool { return g.Joined == counts[zone] })
	for i := range groups {
		g := &groups[i]
		g.Zone, g.zones = zones[i], zones[i:i+1]
		// To mistake a group for another that is as large and as able changes no answer.
		g.Guessed = slices.ContainsFunc(groups, func(other Group) bool {
			return (!agree || other.Joined == g.Joined) && (max(other.Spare(), 0) != max(g.Spare(), 0) || (other.Trouble == "") != (g.Trouble == ""))
		})
	}
	return groups
}
