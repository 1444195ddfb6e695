// Package garbage paces the garbage collector for a heap that is mostly the model, which lasts.
// Go's default would let garbage grow to as much again, and further during each simulation.
package garbage

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const retuneEvery = 250 * time.Millisecond

// Allowance is how much garbage may gather between two collections: Bytes, but within two percentages of the live heap.
type Allowance struct{ Bytes, LeastPercent, MostPercent uint64 }

func (a Allowance) percent(liveBytes uint64) int {
	return int(min(max(100*a.Bytes/max(liveBytes, 1), a.LeastPercent), a.MostPercent))
}

// Keep holds the process to the allowance until ctx ends, unless the user has set GOGC.
func (a Allowance) Keep(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live, present := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 0
	wait.UntilWithContext(ctx, func(context.Context) {
		metrics.Read(live)
		// To set it stops the world for a moment.
		if percent := a.percent(live[0].Value.Uint64()); percent != present {
			debug.SetGCPercent(percent)
			present = percent
		}
	}, retuneEvery)
}
