package garbage

import (
	"context"
	"runtime/debug"
	"testing"
	"testing/synctest"
)

func TestPercentFallsAsTheHeapGrows(t *testing.T) {
	allowance := Allowance{Bytes: 40 << 20, LeastPercent: 15, MostPercent: 400}
	for liveMiB, want := range map[uint64]int{0: 400, 5: 400, 20: 200, 200: 20, 2000: 15} {
		if got := allowance.percent(liveMiB << 20); got != want {
			t.Errorf("with %d MiB live, GOGC is %d, want %d", liveMiB, got, want)
		}
	}
}

func TestKeepLeavesTheUsersGOGCAlone(t *testing.T) {
	const before, allowed = 90, 70
	defer debug.SetGCPercent(debug.SetGCPercent(before))
	for variable, want := range map[string]int{"": allowed, "90": before} {
		t.Setenv("GOGC", variable)
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), retuneEvery/2)
			defer cancel()
			Allowance{LeastPercent: allowed, MostPercent: allowed}.Keep(ctx)
		})
		if got := debug.SetGCPercent(before); got != want {
			t.Errorf("with GOGC=%q the percentage is %d, want %d", variable, got, want)
		}
	}
}
