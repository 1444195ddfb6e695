package engine

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom-dev/headroom/internal/answer"
)

func TestLeisurelyWorkHurriesOnlyForAReview(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		const work = 10 * stint
		simulate := func(ctx context.Context) time.Duration {
			began := r.Now()
			for range work / time.Millisecond {
				r.pause(t.Context(), time.Millisecond, nil)
				check(t, ctx.Err())
			}
			return r.Now().Sub(began)
		}
		reviewed := make(chan error)
		check(t, r.Reviewing(t.Context(), "", func(*answer.Snapshot) {
			ctx := r.leisurely(t.Context())
			if took := simulate(ctx); took != 4*work {
				t.Errorf("alone, %s of work took %s", work, took)
			}
			go func() { reviewed <- r.Reviewing(t.Context(), "", func(*answer.Snapshot) {}) }()
			if took := simulate(ctx); took != work {
				t.Errorf("with a review waiting, %s of work took %s", work, took)
			}
		}))
		check(t, <-reviewed)
	})
}

func TestLeisurelyWorkEndsInTheMiddleOfARest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		const limit = stint + time.Millisecond
		limited, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		began, ctx := r.Now(), r.leisurely(limited)
		r.pause(t.Context(), stint, nil)
		if err := ctx.Err(); err == nil || r.Now().Sub(began) != limit {
			t.Errorf("after %s the error is %v", r.Now().Sub(began), err)
		}
	})
}
