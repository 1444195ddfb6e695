package queue_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/headroom-dev/headroom/internal/storage/queue"
)

func firstLetter(key string) string { return key[:1] }

func TestKeyThatPanicsIsTriedAgain(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	q := queue.New[string]("")
	q.Add("bad")
	q.Add("good")
	var tried []string
	q.Run(ctx, 1, func(_ context.Context, key string) error {
		tried = append(tried, key)
		if len(tried) == 1 {
			panic("an odd object")
		}
		if len(tried) == 3 {
			cancel()
		}
		return nil
	})
	if want := []string{"bad", "good", "bad"}; !slices.Equal(tried, want) {
		t.Errorf("the keys were tried as %v, want %v", tried, want)
	}
}

func TestGroupsTakeTurns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	q := queue.NewFair("", firstLetter, 2)
	for _, key := range []string{"a1", "a2", "a3", "a2", "b1", "b2", "c1"} {
		q.Add(key)
	}
	want := []string{"a1", "b1", "c1", "a2", "b2", "a3"}
	var order []string
	q.Run(ctx, 1, func(_ context.Context, key string) error {
		order = append(order, key)
		if len(order) == len(want) {
			cancel()
		}
		return nil
	})
	if !slices.Equal(order, want) {
		t.Errorf("the order is %v, want %v", order, want)
	}
}

func TestStalledGroupLeavesWorkersForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := queue.NewFair("", firstLetter, 2)
		var started, done atomic.Int32
		stall := make(chan struct{})
		go q.Run(t.Context(), 3, func(ctx context.Context, key string) error {
			started.Add(1)
			if firstLetter(key) == "a" {
				<-stall
			}
			done.Add(1)
			return ctx.Err()
		})
		for _, group := range []string{"a", "b"} {
			for i := range 1000 {
				q.Add(fmt.Sprint(group, i))
			}
			synctest.Wait()
		}
		if started.Load() != 1002 || done.Load() != 1000 {
			t.Errorf("%d keys were started and %d done, want two of the stalled group and all of the other", started.Load(), done.Load())
		}
		close(stall)
		synctest.Wait()
		if done.Load() != 2000 {
			t.Errorf("%d keys were done in the end, want 2000", done.Load())
		}
	})
}
