package apiserver

import (
	"os"
	"runtime/debug"
)

// Most of the heap is the model, which lasts. Go's default would let garbage grow to as much again.
const (
	servingGCPercent = 50
	// Loading is mostly garbage. Collecting less often speeds it up, and stays below the peak that serving reaches anyway.
	loadingGCPercent = 125
)

// paceCollector sets the garbage collector up for loading, unless the operator has set GOGC. Call loaded when that is done.
func paceCollector() (loaded func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	debug.SetGCPercent(loadingGCPercent)
	return func() { debug.SetGCPercent(servingGCPercent) }
}
