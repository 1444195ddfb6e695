package poolautoscaler

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/internal/controller/removal"
	"github.com/headroom-dev/headroom/internal/model"
)

const (
	// busyPoll is how often a drained node asks again whether an earlier change to its group has shown.
	busyPoll = 2 * time.Second
	// stopTime is how long the taints may take to come off when the term ends.
	stopTime = 5 * time.Second
)

// remove taints a node, checks again, evicts its pods and deletes its instance. Until the last step the taint is all that it has done.
func (a *autoscaler) remove(ctx context.Context, j *job) error {
	nodes, request := a.Kube.CoreV1().Nodes(), removal.Request{Kind: removal.ToDrain, Pool: j.Pool, Group: j.group, Node: j.Node}
	if err := a.inTurn(ctx, request, func(removal.Facts) error { return nil }); err != nil {
		return err
	}
	j.began, request.Kind = true, removal.Drained
	err := removal.Taint(ctx, nodes, j.Node, a.Engine.Now())
	if err == nil {
		err = a.emptyWhileAllowed(ctx, j)
	}
	var asked bool
	// An earlier change that got no answer is settled within doubtTime, one way or the other.
	patience, cancel := context.WithTimeout(ctx, doubtTime+2*a.scan+removal.CallTimeout)
	defer cancel()
	if err == nil {
		err = removal.ErrBusy
		_ = wait.PollUntilContextCancel(patience, busyPoll, true, func(context.Context) (bool, error) { // err tells how it ended.
			err = a.inTurn(ctx, request, func(facts removal.Facts) error {
				asked = true
				return a.lower(ctx, j.Pool, j.group, facts.Target, []string{j.ProviderID}, func(ctx context.Context) error {
					return a.Provider.DeleteInstance(ctx, j.group, j.ProviderID, facts.Node)
				})
			})
			return !errors.Is(err, removal.ErrBusy), nil
		})
	}
	// Once the provider has been asked, the next scan tells whether the taint can come off.
	if err != nil && !asked && ctx.Err() == nil {
		logFault(ctx, removal.Untaint(ctx, nodes, j.Name), "Cannot make the node usable again", "node", j.Name)
	}
	return err
}

// inTurn calls act if a request passes the gate, while no other change is made to its group.
func (a *autoscaler) inTurn(ctx context.Context, r removal.Request, act func(removal.Facts) error) error {
	done, err := a.turns.await(ctx, r.Group)
	if err != nil {
		return err
	}
	defer done()
	facts, err := a.Pass(ctx, r)
	if err != nil {
		return err
	}
	return act(facts)
}

// stop ends a term: it waits for the jobs, and takes the taint off every node whose machine was not to be deleted yet.
func (a *autoscaler) stop(ctx context.Context) {
	a.running.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
	defer cancel()
	tainted := sets.New[string]()
	for _, m := range a.leftOver() {
		tainted.Insert(m.Name)
	}
	// The model may not show these taints yet.
	a.Engine.Read(func(c *model.Cluster) {
		for name, j := range a.removing {
			if _, asked := c.RemovalOf(j.ProviderID); j.began && !asked {
				tainted.Insert(name)
			}
		}
	})
	var untainting sync.WaitGroup
	for name := range tainted {
		untainting.Go(func() {
			logFault(ctx, removal.Untaint(ctx, a.Kube.CoreV1().Nodes(), name), "Cannot make the node usable again; the next leader will", "node", name)
		})
	}
	untainting.Wait()
}
