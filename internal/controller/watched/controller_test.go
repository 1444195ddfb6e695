package watched

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkFollowsItsCondition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type answer struct {
			holds bool
			err   error
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		answers, log := make(chan answer), make(chan string, 10)
		go during(ctx, time.Second, func(ctx context.Context) (bool, error) {
			select {
			case a := <-answers:
				return a.holds, a.err
			case <-ctx.Done():
				return false, ctx.Err()
			}
		}, func(ctx context.Context) {
			log <- "start"
			<-ctx.Done()
			log <- "stop"
		})
		failing := errors.New("the host is away")
		for i, step := range []struct {
			answer
			want string
		}{
			{answer{false, nil}, ""}, {answer{true, failing}, ""}, {answer{true, nil}, "start"}, {answer{true, nil}, ""},
			{answer{false, failing}, ""}, {answer{false, nil}, "stop"}, {answer{true, nil}, "start"},
		} {
			answers <- step.answer
			synctest.Wait()
			var got []string
			for len(log) > 0 {
				got = append(got, <-log)
			}
			if strings.Join(got, " ") != step.want {
				t.Errorf("step %d gave %q, want %q", i, got, step.want)
			}
		}
	})
}
