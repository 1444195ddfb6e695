package apiserver

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Most of the heap is the model, which lasts. Go's default would let garbage grow to as much again, and further during each review.
// So the garbage collector is paced to allow about garbageBytes, within some percentages of the live heap.
const (
	garbageBytes   = 40 << 20
	leastGCPercent = 15
	// To load the inputs makes mostly garbage, so to collect it as often as later on would slow a start.
	// More than garbageBytes would leave gaps between the records, which are slow to fill, and so add to every later peak.
	mostLoadingGCPercent = 400
	mostServingGCPercent = 25
	retuneEvery          = 250 * time.Millisecond
)

// tuneCollector paces the garbage collector until ctx ends, unless the operator has set GOGC.
func tuneCollector(ctx context.Context, loaded func() bool) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live, present := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 0
	wait.UntilWithContext(ctx, func(context.Context) {
		metrics.Read(live)
		// To set it stops the world for a moment.
		if percent := gcPercent(live[0].Value.Uint64(), loaded()); percent != present {
			debug.SetGCPercent(percent)
			present = percent
		}
	}, retuneEvery)
}

func gcPercent(liveBytes uint64, loaded bool) int {
	percent := max(100*garbageBytes/max(liveBytes, 1), leastGCPercent)
	if loaded {
		return int(min(percent, mostServingGCPercent))
	}
	return int(min(max(percent, mostServingGCPercent), mostLoadingGCPercent))
}
