package bookkeeping

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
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
		stored, err := strconv.ParseUint(cmp.Or(data[ceilingKey], "0"), 10, 62)
		if err != nil {
			return fmt.Errorf("its %s is not a number; delete the ConfigMap to start again from the clock: %w", ceilingKey, err)
		}
		start = max(stored, v.ceiling, uint64(v.clock.Now().UnixMicro()))
		data[ceilingKey] = strconv.FormatUint(start+versionBlock, 10)
		return nil
	})
	if err == nil {
		v.last, v.ceiling = start, start+versionBlock
	}
	return err
}
