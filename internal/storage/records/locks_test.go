package records

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

func TestLockHoldsUpOnlyItsOwnName(t *testing.T) {
	var l locks
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	unlock, err := l.lock(ended, "stalled")
	check(t, err)
	for i := range 5000 {
		other, err := l.lock(ended, fmt.Sprint(i))
		check(t, err)
		other()
	}
	if _, err := l.lock(ended, "stalled"); !errors.Is(err, context.Canceled) {
		t.Errorf("a second holder got %v", err)
	}
	go unlock()
	again, err := l.lock(t.Context(), "stalled")
	check(t, err)
	again()
	if len(l.held) > 0 {
		t.Errorf("%d locks are left", len(l.held))
	}
}
