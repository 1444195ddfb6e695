package apiserver

import (
	"os"
	"runtime/debug"
)

// servingGCPercent is low because most of the heap is the model, which lasts. Go's default would let garbage grow to as much again.
const servingGCPercent = 25

// spareMemory has the garbage collector run more often, unless the operator has set GOGC. It is for when the inputs
// are loaded: to load makes mostly garbage, and stays below the peak that serving reaches anyway.
func spareMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(servingGCPercent)
	}
}
