package engine

import (
	"context"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
)

// hookPoolSets lets PoolSets tell a pool that a user deleted from one whose record was lost.
func (e *Engine) hookPoolSets() {
	e.Declarations(pool.Kind.Plural).deleting = func(_ context.Context, key kinds.Key, _ string) error {
		e.Read(func(c *model.Cluster) { c.NotePoolDeleted(key.Name) })
		return nil
	}
}

// SetProgress publishes how a PoolSet's copies stand.
func (e *Engine) SetProgress(key kinds.Key, progress *model.Progress) {
	e.settle(func(c *model.Cluster) { c.SetProgress(key, progress) })
}

// SetPoolSetForecast publishes whether a PoolSet fits.
func (e *Engine) SetPoolSetForecast(key kinds.Key, forecast *model.Forecast) {
	e.settle(func(c *model.Cluster) { c.SetPoolSetForecast(key, forecast) })
}
