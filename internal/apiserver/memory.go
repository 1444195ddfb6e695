package apiserver

import (
	"os"
	"runtime/debug"
)

// Most of the heap is the model, which lasts. Go's default of 100 would let garbage grow to as much again.
const (
	// To load the inputs makes mostly garbage, so to collect it as often as later on would slow a start.
	// But the gaps that it leaves between the records are slow to fill, and so add to every later peak.
	loadingGCPercent = 50
	servingGCPercent = 25
)

// spareMemory has the garbage collector run more often, unless the operator has set GOGC.
func spareMemory(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
