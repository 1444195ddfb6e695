package poolset

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Site is a pool as a PoolSet sees it. It is immutable.
type Site struct {
	Name   string
	Labels labels.Set
	// UID is that of the pool's declaration, and empty if it has none. Fault says why that cannot be read.
	UID    types.UID
	Fault  string
	Empty  bool
	Taints []corev1.Taint
	// Pin selects the pool's nodes. It is nil if no label is known that does.
	Pin *metav1.LabelSelector
	// Unpinnable says why pods cannot be kept in a pool that has nodes, or whose Pin selects those of another.
	Unpinnable string
}

// Sites returns every pool but the unassigned one, by name. The work is a few steps for each node.
func Sites(c *model.Cluster) map[string]*Site {
	sites, keys := map[string]*Site{}, sets.New[string]()
	pinKeys := map[string]string{}
	for name := range c.PoolKeys().Delete(v1alpha1.UnassignedPool) {
		members, declaration := c.PoolMembers(name), c.Pools.Declared(types.NamespacedName{Name: name})
		spec := c.Pools.Spec(name)
		own, source := pool.Outline(c, name, members)
		site := &Site{Name: name, Labels: own, Fault: declaration.Fault, Empty: len(members) == 0, Taints: spec.Taints, Pin: spec.NodeSelector}
		if declaration.Value != nil {
			site.UID = declaration.Value.Object.UID
		}
		sites[name] = site
		if spec.NodeSelector != nil {
			for _, m := range c.Outbid(name) {
				site.noteStray(m)
			}
		} else if key := pinKey(c, name, members, source); key != "" {
			site.Pin, pinKeys[name] = &metav1.LabelSelector{MatchLabels: map[string]string{key: name}}, key
			keys.Insert(key)
		} else if !site.Empty {
			site.Unpinnable = "no node label names the pool, so pods cannot be kept there; give the pool a spec.nodeSelector"
		}
	}
	for m := range c.Members() {
		for key := range keys {
			if name := m.Labels[key]; name != m.Pool && pinKeys[name] == key {
				sites[name].noteStray(m)
			}
		}
	}
	return sites
}

// pinKey returns the node label whose value is a pool's name, or "".
func pinKey(c *model.Cluster, name string, members []*model.Member, source *v1alpha1.PoolSource) string {
	template := c.Pools.Spec(name).Template
	switch {
	case source != nil && (len(members) == 0 || slices.ContainsFunc(members, func(m *model.Member) bool { return m.Labels[source.Key] == name })):
		return source.Key
	case len(members) == 0 && template != nil:
		if m := c.Assign(&model.Node{Labels: template.Labels}); m.Pool == name && m.Source != nil {
			return m.Source.Key
		}
	}
	return ""
}

// noteStray notes a node of another pool that the pin selects. Of several, it names the same one each time.
func (s *Site) noteStray(m *model.Member) {
	text := fmt.Sprintf("node %s has the labels of this pool but is in pool %s, so pods could land there; narrow a nodeSelector or relabel the node", m.Name, m.Pool)
	if s.Unpinnable == "" || text < s.Unpinnable {
		s.Unpinnable = text
	}
}

// Choice is the union of some pools by name and a selector.
type Choice struct {
	names    sets.Set[string]
	selector labels.Selector
}

// NewChoice prepares a choice. selector may be nil.
func NewChoice(names []string, selector *metav1.LabelSelector) Choice {
	return Choice{sets.New(names...), shape.Selector(selector)}
}

// Names reports whether the choice has a pool by name.
func (c Choice) Names(pool string) bool { return c.names.Has(pool) }

// Has reports whether a pool with some labels is chosen.
func (c Choice) Has(pool string, own labels.Set) bool {
	return c.Names(pool) || c.selector.Matches(own)
}
