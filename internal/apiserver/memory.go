package apiserver

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Most of the heap is the model, which lasts. Go's default of 100 would let garbage grow to as much again.
const servingGCPercent = 25

// To load the inputs makes mostly garbage, so to collect it as often as later on would slow a start.
// It may take the room that the simulations will need, but no more: the gaps that it leaves between the records are slow to fill.
const (
	loadingGarbageBytes  = 40 << 20
	mostLoadingGCPercent = 400
	retuneEvery          = 100 * time.Millisecond
)

// tuneCollector paces the garbage collector for loading until that context ends, and then for serving. It leaves an operator's GOGC alone.
func tuneCollector(loading context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	wait.UntilWithContext(loading, func(context.Context) {
		metrics.Read(live)
		percent := 100 * loadingGarbageBytes / max(live[0].Value.Uint64(), 1)
		debug.SetGCPercent(int(min(max(percent, servingGCPercent), mostLoadingGCPercent)))
	}, retuneEvery)
	debug.SetGCPercent(servingGCPercent)
}
