// Package answer works out fits and plans from snapshots of the model. The server and the plugin share it, so they cannot disagree.
//
// Everything here has a budget and ends with its context, and a panic in one answer comes back as that answer's error.
package answer

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// Snapshot is the model at one moment. It is immutable.
type Snapshot = world.Snapshot

// Take takes a snapshot.
func Take(c *model.Cluster, now time.Time) *Snapshot { return world.Take(c, now, nil) }

// awaitsProvider reports whether pool-autoscaler has yet to ask its provider. Fits from before that would change a moment later, and HPAs with them.
func awaitsProvider(s *Snapshot) bool {
	return s.Settings.Controllers.Has(model.PoolAutoscaler) && s.Cloud == nil
}

// Guard runs work, and turns a panic into an error.
func Guard(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrBug, cause, debug.Stack())
		}
	}()
	work()
	return nil
}

// ErrBug is in the errors that Guard makes.
var ErrBug = errors.New("a bug in Headroom stopped the answer")
