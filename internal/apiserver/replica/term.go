package replica

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// remaining returns how much longer this replica may act without a renewal, and a channel that is closed at the next news of the Lease.
func (e *Election) remaining() (time.Duration, <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := e.state; !s.led || s.deposed || s.resigned {
		return 0, e.news
	}
	return renewDeadline - e.clock.Since(e.state.renewed), e.news
}

// Leads reports whether this replica may act now.
func (e *Election) Leads() bool {
	left, _ := e.remaining()
	return left > 0
}

// AwaitTerm waits until this replica leads. The result ends as soon as the Lease may have run out, and when ctx does.
func (e *Election) AwaitTerm(ctx context.Context) context.Context {
	for left, news := e.remaining(); left <= 0; left, news = e.remaining() {
		select {
		case <-news:
		case <-ctx.Done():
			return ctx
		}
	}
	term, end := context.WithCancel(ctx)
	go func() {
		defer end()
		for left, news := e.remaining(); left > 0 && ctx.Err() == nil; left, news = e.remaining() {
			select {
			case <-news:
			case <-e.clock.After(left):
			case <-ctx.Done():
			}
		}
	}()
	return term
}

// Fence wraps a client's transport, so that it writes only while this replica leads. A Lease alone does not
// do that: a leader that was paused wakes up with its work half done and no idea that time has passed.
func (e *Election) Fence(next http.RoundTripper) http.RoundTripper { return fence{e, next} }

type fence struct {
	election *Election
	next     http.RoundTripper
}

func (f fence) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet && !f.election.Leads() {
		return nil, errors.New("this replica does not hold the Lease, so it writes nothing")
	}
	return f.next.RoundTrip(r)
}
