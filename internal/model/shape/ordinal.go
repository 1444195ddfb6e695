package shape

import (
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/share"
)

// A StatefulSet labels each pod with its name and index. Few selectors ask about those, so a shape keeps them as one number,
// and the set's pods share the rest.

// IsOrdinalKey reports whether a label is one that Pod.Ordinal stands for.
func IsOrdinalKey(key string) bool {
	return key == appsv1.StatefulSetPodNameLabel || key == appsv1.PodIndexLabel
}

// TellsOrdinals reports whether a selector can tell one of a StatefulSet's pods from another, and so needs Pod.AllLabels.
func TellsOrdinals(selector labels.Selector) bool {
	requirements, _ := selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return IsOrdinalKey(r.Key()) })
}

func splitLabels(all map[string]string, owner Owner) (shared *labels.Set, ordinal int32) {
	if text, numbered := all[appsv1.PodIndexLabel]; numbered && all[appsv1.StatefulSetPodNameLabel] == owner.Name+"-"+text {
		if index, err := strconv.ParseUint(text, 10, 30); err == nil && strconv.FormatUint(index, 10) == text {
			all, ordinal = maps.Clone(all), int32(index)+1
			maps.DeleteFunc(all, func(key, _ string) bool { return IsOrdinalKey(key) })
		}
	}
	return share.Labels(all), ordinal
}

// AllLabels returns the pod's Labels together with those that its Ordinal stands for. The caller must not change them.
func (p Pod) AllLabels() labels.Set {
	if p.Ordinal == 0 {
		return *p.Labels
	}
	index := strconv.Itoa(int(p.Ordinal - 1))
	return labels.Merge(*p.Labels, labels.Set{appsv1.PodIndexLabel: index, appsv1.StatefulSetPodNameLabel: p.Owner.Name + "-" + index})
}

// Alike returns what a pod has in common with the other replicas of its workload.
func (p Pod) Alike() Pod {
	p.Claims, p.Ordinal = "", 0
	return p
}

func (s *Spec) tellsOrdinals() bool {
	tells := func(t Term) bool { return TellsOrdinals(t.Selector) }
	return slices.ContainsFunc(s.Affinity, tells) || slices.ContainsFunc(s.Avoids, tells) ||
		slices.ContainsFunc(s.Spread, func(c Spread) bool { return TellsOrdinals(c.Selector) })
}
