package model

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// PoolSetController is the name of the controller that serves PoolSets.
const PoolSetController = "pool-set-controller"

// PoolSet is a declared PoolSet, with what its controller has found. It is immutable.
type PoolSet struct {
	Named
	Stored[Declaration[v1alpha1.PoolSet]]
	// Progress and Forecast are nil at first, and may be for an earlier spec. Forecast.Fits is by pool.
	Progress *Progress
	Forecast *Forecast
}

// Key returns the set's key.
func (s *PoolSet) Key() types.NamespacedName { return types.NamespacedName(s.Named) }

// Version returns that of the set's spec. It is zero for nil, and for one that cannot be read.
func (s *PoolSet) Version() EventVersion {
	if s == nil || s.Value == nil {
		return EventVersion{}
	}
	return EventVersion{s.Value.Object.UID, s.Value.Object.Generation}
}

// Progress says how a PoolSet's copies stand. It is immutable.
type Progress struct {
	Of                 EventVersion
	TemplateGeneration int64
	Pools              []v1alpha1.PoolRollout
	Applied, Ready     metav1.Condition
}

// PoolSets is the part of the model that PoolSets come from.
type PoolSets struct {
	Shelf[PoolSet]
	// deletedPools holds the UID of the last declaration that a user deleted under each name, while this replica led.
	deletedPools map[string]types.UID
}

// Keys returns the key of every PoolSet.
func (p *PoolSets) Keys() sets.Set[types.NamespacedName] {
	keys := sets.New[types.NamespacedName]()
	for set := range p.All() {
		keys.Insert(set.Key())
	}
	return keys
}

// DeletedPool returns the UID of a pool's declaration that a user deleted, or "". Any other that has gone may have been lost.
func (p *PoolSets) DeletedPool(name string) types.UID { return p.deletedPools[name] }

// NotePoolDeleted notes that a user is deleting a pool's declaration.
func (c *Cluster) NotePoolDeleted(name string) {
	declaration := c.Pools.declaredPools[name].Value
	if declaration == nil || c.PoolSets.Len() == 0 {
		return
	}
	if c.PoolSets.deletedPools == nil {
		c.PoolSets.deletedPools = map[string]types.UID{}
	}
	c.PoolSets.deletedPools[name] = declaration.Object.UID
}

// SetDeclaredPoolSet replaces a PoolSet's declaration.
func (c *Cluster) SetDeclaredPoolSet(key types.NamespacedName, record Stored[Declaration[v1alpha1.PoolSet]]) {
	before, after := c.PoolSets.Get(key.Namespace, key.Name), &PoolSet{Named: Named(key), Stored: record}
	if before != nil && before.Version().UID == after.Version().UID {
		after.Progress, after.Forecast = before.Progress, before.Forecast
	}
	if record.Exists() {
		c.PoolSets.Set(before, after)
	} else if before != nil {
		c.PoolSets.Set(before, nil)
	}
	c.changes.PoolSets.Insert(key)
}

// SetProgress takes in how a PoolSet's copies stand, unless its spec has changed since.
func (c *Cluster) SetProgress(key types.NamespacedName, progress *Progress) {
	c.editPoolSet(key, progress.Of, func(s *PoolSet) { s.Progress = progress })
}

// SetPoolSetForecast takes in whether a PoolSet fits, unless its spec has changed since.
func (c *Cluster) SetPoolSetForecast(key types.NamespacedName, forecast *Forecast) {
	c.editPoolSet(key, forecast.Of, func(s *PoolSet) { s.Forecast = forecast })
}

func (c *Cluster) editPoolSet(key types.NamespacedName, of EventVersion, change func(*PoolSet)) {
	before := c.PoolSets.Get(key.Namespace, key.Name)
	if before == nil || before.Version() != of {
		return
	}
	after := *before
	if change(&after); !reflect.DeepEqual(before, &after) {
		c.PoolSets.Set(before, &after)
		c.changes.PoolSets.Insert(key)
	}
}

// DraftPoolSets returns a draft in which PoolSets may be declared.
func (c *Cluster) DraftPoolSets(types.NamespacedName) *Cluster {
	draft := *c
	draft.changes = noChanges()
	return &draft
}
