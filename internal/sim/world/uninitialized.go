package world

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/platform"
)

// initialized returns what a member may be once its cloud has labelled it: one outcome for each zone that it may be in, and at least one.
// Without those labels it would seem of no use to the pods that it was ordered for.
func initialized(p *Pool, m *model.Member) (outcomes []*model.Member) {
	if !m.HasTaint(platform.UninitializedTaint) {
		return []*model.Member{m}
	}
	likes := labelledLikes(p, m)
	for _, zone := range slices.Sorted(maps.Keys(likes)) {
		if own := m.Labels[corev1.LabelTopologyZone]; own != "" && own != zone {
			continue
		}
		member, node := *m, *m.Node
		member.Node, node.Labels = &node, map[string]string{}
		for key, value := range likes[zone] {
			if karpenter.OfPlace(key) || platform.CloudLabel(key) {
				node.Labels[key] = value
			}
		}
		maps.Copy(node.Labels, m.Labels)
		outcomes = append(outcomes, &member)
	}
	if len(outcomes) == 0 {
		return []*model.Member{m}
	}
	return outcomes
}

// labelledLikes returns, by zone, the labels of the nodes that a member was made to be like: its group's template, and its peers of the same size.
func labelledLikes(p *Pool, m *model.Member) map[string]map[string]string {
	likes, group := map[string]map[string]string{}, p.GroupOf(m)
	if group != nil && group.Template != nil {
		likes[group.Template.Labels[corev1.LabelTopologyZone]] = group.Template.Labels
	}
	for _, peer := range p.Members {
		if !peer.HasTaint(platform.UninitializedTaint) && peer.Capacity.CPU == m.Capacity.CPU && (group == nil || group.Holds(peer)) {
			likes[peer.Labels[corev1.LabelTopologyZone]] = peer.Labels
		}
	}
	if len(likes) > 1 {
		delete(likes, "")
	}
	return likes
}
