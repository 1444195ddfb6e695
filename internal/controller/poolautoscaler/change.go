package poolautoscaler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/controller/removal"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// Each change to a group is stored before it is sent, and stays stored until the provider's answers
// show it. So neither a lost reply, nor a provider that lags, nor a new leader has it made twice.

// doubtTime is how long a change that does not show counts as made.
const doubtTime = 2 * time.Minute

// errUnanswered says that a change may yet take effect.
var errUnanswered = errors.New("the provider did not answer in time")

// call changes something at the provider, which the fence on the host's client does not cover.
func (a *autoscaler) call(ctx context.Context, change func(context.Context) error) error {
	if ctx.Err() != nil || !a.Term.Current() {
		return fmt.Errorf("%w: Headroom's view of the cluster is not current", provider.ErrTargetMoved)
	}
	ctx, cancel := context.WithTimeout(ctx, removal.CallTimeout)
	defer cancel()
	err := change(ctx)
	if err != nil && (errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil) {
		return errUnanswered
	}
	return err
}

// lower makes a call that has passed the gate, and that takes one off a group's target for each of keys.
func (a *autoscaler) lower(ctx context.Context, pool, group string, from int32, keys []string, change func(context.Context) error) error {
	if err := a.remember(ctx, pool, group, func(s *model.GroupState) {
		for i, key := range keys {
			s.Removals[key] = model.Removal{Time: metav1.NewTime(a.Engine.Now()), From: from - int32(i)}
		}
	}); err != nil {
		return err
	}
	err := a.call(ctx, change)
	if errors.Is(err, errUnanswered) {
		return err
	}
	// If this is not stored, settle comes to the same end.
	logFault(ctx, a.remember(context.WithoutCancel(ctx), pool, group, func(s *model.GroupState) {
		for _, key := range keys {
			if stored, found := s.Removals[key]; found && err == nil {
				stored.Accepted = true
				s.Removals[key] = stored
			} else {
				delete(s.Removals, key)
			}
		}
	}), "Cannot store the outcome of a change", "pool", pool)
	return err
}

func (a *autoscaler) inDoubt(group provider.Group, state model.GroupState) bool {
	return state.Order > group.Target && a.Engine.Now().Sub(state.Grown.Time) < min(doubtTime, a.provisionTime)
}

// settle brings what is stored in line with what the provider has answered.
func (a *autoscaler) settle(ctx context.Context, groups []provider.Group) (err error) {
	byID, states, nodes := map[string]*provider.Group{}, map[string]model.ScalingState{}, sets.New[string]()
	for i := range groups {
		byID[groups[i].ID] = &groups[i]
	}
	if !a.Term.Current() {
		return nil
	}
	a.Engine.Read(func(c *model.Cluster) {
		if c.Unread().Lacks("", model.InputNodes) {
			return
		}
		for pool := range c.ScaledPools() {
			states[pool] = stateOf(c, pool)
		}
		for m := range c.Members() {
			nodes.Insert(m.ProviderID)
		}
	})
	for pool, state := range states {
		for id, s := range state.Groups {
			if group := byID[id]; group != nil && s.Order > 0 {
				err = errors.Join(err, a.settleOrder(ctx, pool, *group, s))
			}
			if len(s.Removals) > 0 {
				err = errors.Join(err, a.settleRemovals(ctx, pool, id, byID[id], s.Removals, nodes))
			}
		}
	}
	return err
}

func (a *autoscaler) settleOrder(ctx context.Context, pool string, group provider.Group, s model.GroupState) error {
	switch {
	case s.Order <= group.Target:
		return a.remember(ctx, pool, group.ID, func(s *model.GroupState) { s.Order = 0 })
	case a.inDoubt(group, s):
		return nil
	default:
		return a.backOff(ctx, pool, group.ID, action{"ScaleUpFailed", "ProviderError", "group " + group.ID + " never took the order"})
	}
}

// settleRemovals takes a nil group for one that the provider no longer has.
func (a *autoscaler) settleRemovals(ctx context.Context, pool, id string, group *provider.Group, before map[string]model.Removal, nodes sets.Set[string]) error {
	after, spared := map[string]model.Removal{}, 0
	for key, stored := range before {
		switch settled, fate := a.fateOf(key, stored, group, before); {
		case fate == lives:
			spared++
		case fate == going || nodes.Has(key):
			after[key] = settled
		}
	}
	if maps.Equal(before, after) {
		return nil
	}
	err := a.remember(ctx, pool, id, func(s *model.GroupState) {
		for key, stored := range before {
			// A removal beside this goroutine may have written since.
			if now, found := s.Removals[key]; !found || !now.Time.Equal(&stored.Time) || now.Accepted != stored.Accepted {
				continue
			}
			if settled, kept := after[key]; kept {
				s.Removals[key] = settled
			} else {
				delete(s.Removals, key)
			}
		}
	})
	if err != nil || spared == 0 {
		return err
	}
	return a.record(ctx, pool, action{"ScaleDownFailed", "ProviderError", fmt.Sprintf("group %s never deleted %d of its machines", id, spared)})
}

// fate is what has become of an instance that was to be deleted.
type fate int

const (
	going fate = iota
	gone
	lives
)

func (a *autoscaler) fateOf(instance string, r model.Removal, group *provider.Group, all map[string]model.Removal) (model.Removal, fate) {
	age := a.Engine.Now().Sub(r.Time.Time)
	if group == nil {
		if age < doubtTime {
			return r, going
		}
		return r, gone
	}
	var listed, running bool
	var lingering int32
	for _, i := range group.Instances {
		if i.ID == instance {
			listed, running = true, !i.Deleting
		} else if all[i.ID].Accepted && !i.Deleting {
			lingering++
		}
	}
	r.Accepted = r.Accepted || !running
	if removal.Shows(r, *group) || !running && age >= doubtTime {
		r.From, r.Accepted = 0, true
	}
	// A dying instance may be listed as running, but the target then has no room for it.
	switch {
	case !listed && r.From == 0:
		return r, gone
	case !r.Accepted && age >= doubtTime && group.Target >= group.Staying()-lingering,
		running && age >= max(a.provisionTime, doubtTime) && group.Target >= group.Staying():
		return r, lives
	case !r.Accepted && age >= doubtTime:
		r.From, r.Accepted = 0, true
	}
	return r, going
}
