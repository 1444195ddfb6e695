package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/model"
)

// patience is how long an input may neither load nor fail, while the host answers, before it counts as unread.
const patience = 30 * time.Second

// health follows how one watched input stands with the host, and tells the model while it is unread.
type health struct {
	row    *input
	update Updater
	// tried is called once start-up need not wait for the input any more.
	tried func()

	// behind is set from a failure, or the start of a fresh list, until the feed follows the host again.
	behind atomic.Bool
	// streaming is set if the list that is loading goes on as a watch.
	streaming atomic.Bool
	// arrivals counts objects, which shows that a long list is getting on.
	arrivals atomic.Int64

	// mu orders changes to gap, which says why the requests fail.
	mu  sync.Mutex
	gap atomic.Pointer[model.Gap]
	// broken holds the objects that could not be compacted. The model's lock guards it.
	broken sets.Set[cache.ObjectName]

	// seen and progressed belong to checkProgress.
	seen       int64
	progressed time.Time
}

func newHealth(row *input, update Updater, tried func(), now time.Time) *health {
	h := &health{row: row, update: update, tried: tried, broken: sets.New[cache.ObjectName](), progressed: now}
	h.behind.Store(true)
	h.gap.Store(&model.Gap{})
	return h
}

// lagging reports whether the input is behind in a way that the model does not show. Other
// products' resources never count, since a fault of theirs must not stop every controller.
func (h *health) lagging() bool {
	return h.behind.Load() && (h.row.essential || !h.row.discovered() && *h.gap.Load() == model.Gap{})
}

func (h *health) loading(streaming bool) {
	h.streaming.Store(streaming)
	h.behind.Store(true)
}

// loaded follows a whole list. An input that may be listed but not watched stays unread.
func (h *health) loaded() {
	if h.streaming.Load() {
		h.following()
	}
	h.behind.Store(false)
	h.tried()
}

func (h *health) following() {
	h.setGap(model.Gap{})
	h.behind.Store(false)
}

// absent notes that the host does not serve the input.
func (h *health) absent() {
	h.following()
	h.tried()
}

func (h *health) failed(verb string, err error) {
	h.behind.Store(true)
	// Discovery is about to show that a custom resource has been removed.
	removed := h.row.discovered() && apierrors.IsNotFound(err)
	if !unreachable(err) && !removed {
		h.unread(h.row.gap(verb, err))
	}
}

func (h *health) unread(gap model.Gap) {
	h.setGap(gap)
	if !h.row.essential {
		h.tried()
	}
}

// checkProgress gives up on an input from which nothing has come for too long. The wait starts anew while the host is away.
func (h *health) checkProgress(now time.Time, hostAnswers bool) {
	arrivals := h.arrivals.Load()
	if !hostAnswers || !h.behind.Load() || arrivals != h.seen || *h.gap.Load() != (model.Gap{}) {
		h.seen, h.progressed = arrivals, now
	} else if now.Sub(h.progressed) >= patience {
		h.unread(model.Gap{Why: fmt.Sprintf("the host has sent no %s for %s", h.row.groupResource(), patience)})
	}
}

func (h *health) setGap(gap model.Gap) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if *h.gap.Load() != gap {
		h.update(func(c *model.Cluster) {
			h.gap.Store(&gap)
			h.publish(c)
		})
	}
}

func (h *health) setBroken(c *model.Cluster, name cache.ObjectName, broken bool) {
	if h.broken.Has(name) == broken {
		return
	}
	if broken {
		h.broken.Insert(name)
	} else {
		h.broken.Delete(name)
	}
	h.publish(c)
}

func (h *health) publish(c *model.Cluster) {
	gap := *h.gap.Load()
	if gap == (model.Gap{}) && len(h.broken) > 0 {
		gap = unusable(slices.MinFunc(slices.Collect(maps.Keys(h.broken)), func(a, b cache.ObjectName) int {
			return strings.Compare(a.String(), b.String())
		}))
	}
	c.SetUnread(h.row.name, gap)
}
