package apiserver

import "testing"

func TestGarbageIsAllowedByTheSizeOfTheHeap(t *testing.T) {
	for liveMiB, want := range map[uint64]struct{ loading, serving int }{
		0: {400, 25}, 20: {200, 25}, 100: {40, 25}, 200: {25, 20}, 2000: {25, 15},
	} {
		if loading, serving := gcPercent(liveMiB<<20, false), gcPercent(liveMiB<<20, true); loading != want.loading || serving != want.serving {
			t.Errorf("with %d MiB live, GOGC is %d while loading and %d later; want %v", liveMiB, loading, serving, want)
		}
	}
}
