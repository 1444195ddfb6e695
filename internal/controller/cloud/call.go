package cloud

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/api"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

var errNotLeading = errors.New("this replica does not hold the Lease, so it does not call the cloud")

// pace says after how long a call counts as slow, and after how long its context ends.
type pace struct{ slow, deadline time.Duration }

var (
	reading = pace{30 * time.Second, 2 * time.Minute}
	// Some clouds take minutes to make a load balancer or a route.
	changing = pace{5 * time.Minute, 30 * time.Minute}
)

// call describes one call to the cloud.
type call struct {
	controller, method string
	// subject is what the call is about, such as "node a", or is empty.
	subject string
	// node is set if the call will not be repeated once that node is gone.
	node string
	// changes is set if the call changes the cloud.
	changes bool
	// incidental is set if its failure says nothing of the cloud's health, as for a question about another provider's node.
	incidental bool
}

func (c call) pace() pace {
	if c.changes {
		return changing
	}
	return reading
}

var callsTotal = metrics.NewCounterVec(&metrics.CounterOpts{
	Name: "headroom_cloud_calls_total", Help: "The calls that the built-in controllers have made to the cloud.", StabilityLevel: metrics.ALPHA,
}, []string{"controller", "method", "result"})

var registerMetrics = sync.OnceFunc(func() { legacyregistry.MustRegister(callsTotal) })

// awaitCurrent waits while this replica is behind the cluster, and fails if ctx or the term ends first.
func (s *session) awaitCurrent(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		if s.term.Err() != nil {
			return false, errNotLeading
		}
		return s.Term.Current(), ctx.Err()
	})
}

// ask makes a call. It returns when the provider does, or when the term ends: a call that merely
// outlives its deadline is waited for, so that its repeat cannot run beside it.
func ask[Answer any](ctx context.Context, g *Guarded, c call, do func(context.Context) (Answer, error)) (none Answer, _ error) {
	s := g.session
	if err := s.awaitCurrent(ctx); err != nil {
		return none, err
	}
	c.controller = g.controller
	// Upstream makes some calls with a context that never ends.
	bounded, cancel := context.WithTimeout(ctx, c.pace().deadline)
	defer cancel()
	defer context.AfterFunc(s.term, cancel)()
	defer s.health.begin(c)()

	var answer Answer
	returned := make(chan error, 1)
	go func() {
		returned <- shield(bounded, func() (err error) {
			answer, err = do(bounded)
			return err
		})
	}()
	select {
	case err := <-returned:
		if !errors.Is(ctx.Err(), context.Canceled) {
			g.note(c, err)
		}
		return answer, err
	case <-s.term.Done():
		return none, errNotLeading
	}
}

// tell is ask for a call that has no answer.
func tell(ctx context.Context, g *Guarded, c call, do func(context.Context) error) error {
	_, err := ask(ctx, g, c, func(ctx context.Context) (struct{}, error) { return struct{}{}, do(ctx) })
	return err
}

func (g *Guarded) note(c call, err error) {
	result := "error"
	if isAnswer(err) {
		result, err = "success", nil
	}
	callsTotal.WithLabelValues(c.controller, c.method, result).Inc()
	if c.incidental {
		err = nil
	}
	g.session.health.note(c, err, g.retry)
}

// isAnswer reports whether an error, if any, is one by which a working cloud answers.
func isAnswer(err error) bool {
	_, later := errors.AsType[*api.RetryError](err)
	return err == nil || later || errors.Is(err, cloudprovider.InstanceNotFound) ||
		errors.Is(err, cloudprovider.NotImplemented) || errors.Is(err, cloudprovider.ImplementedElsewhere)
}
