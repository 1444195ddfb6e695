package bookkeeping

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
)

const (
	versionsName = "headroom-versions"
	ceilingKey   = "ceiling"
	// versionBlock lasts for months at a hundred changes a second.
	versionBlock   = 1_000_000_000
	reserveTimeout = 10 * time.Second
)

// Versions hands out resourceVersions that no process has used or will use.
//
// It reserves them in blocks by raising a stored ceiling. A block starts no
// lower than the clock in microseconds, so versions still rise if the ceiling
// is lost, and no lower than the ceiling, so they rise if the clock is behind.
type Versions struct {
	client corev1client.ConfigMapInterface
	clock  clock.PassiveClock

	mu            sync.Mutex
	last, ceiling uint64
}

// NewVersions returns a sequence that keeps its ceiling in client's namespace.
func NewVersions(client corev1client.ConfigMapInterface, clock clock.PassiveClock) *Versions {
	return &Versions{client: client, clock: clock}
}

// Next returns the next version. It calls the host only when a block runs out.
func (v *Versions) Next() (uint64, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.last == v.ceiling {
		if err := v.reserve(); err != nil {
			return 0, fmt.Errorf("reserving resource versions: %w", err)
		}
	}
	v.last++
	return v.last, nil
}

func (v *Versions) reserve() error {
	ctx, cancel := context.WithTimeout(context.Background(), reserveTimeout)
	defer cancel()
	var start uint64
	err := update(ctx, v.client, versionsName, func(data map[string]string) error {
		start = max(v.ceiling, uint64(v.clock.Now().UnixMicro()))
		// A damaged ceiling is kept, and the next key takes its place.
		var usable string
		for i := range len(data) + 1 {
			key := numbered(ceilingKey, i)
			stored, err := strconv.ParseUint(cmp.Or(data[key], "0"), 10, 62)
			if err != nil {
				klog.ErrorS(nil, "A stored ceiling is not a number; it is kept, and versions go on from the clock. Remove the entry", "configMap", versionsName, "entry", key)
				continue
			}
			start, usable = max(start, stored), cmp.Or(usable, key)
		}
		data[usable] = strconv.FormatUint(start+versionBlock, 10)
		return nil
	})
	if err == nil {
		v.last, v.ceiling = start, start+versionBlock
	}
	return err
}
