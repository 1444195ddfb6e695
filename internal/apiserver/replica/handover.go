package replica

import (
	"context"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
)

// drainTime is how long the hand-over waits for the writes under way. The fence fails those that take longer.
const drainTime = time.Second

// beginWrite reports whether this replica still takes writes. If so, the hand-over waits for the call of end.
func (e *Election) beginWrite() (end func(), ok bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.draining {
		return nil, false
	}
	e.writes.Add(1)
	return e.writes.Done, true
}

// drain takes no more writes, and gives those under way a moment to finish.
func (e *Election) drain() {
	e.mu.Lock()
	e.draining = true
	e.mu.Unlock()
	drained := make(chan struct{})
	go func() {
		e.writes.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-e.clock.After(drainTime):
	}
}

// Resign hands the Lease over. From then on the replica only follows.
func (e *Election) Resign(ctx context.Context) error {
	e.drain()
	leads := e.Leads()
	e.change(func(s *state) { s.resigned = true })
	if !leads {
		return nil
	}
	// A lock of its own, since the elector is still using the other.
	lease := e.Interface.(*resourcelock.LeaseLock)
	lock := &resourcelock.LeaseLock{LeaseMeta: lease.LeaseMeta, Client: lease.Client}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := lock.Get(ctx)
		if err != nil || record.HolderIdentity != e.Identity() {
			return err
		}
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		return lock.Update(ctx, *record)
	})
}
