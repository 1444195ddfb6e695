package poolautoscaler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/controller/removal"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// arrival is a node that a group owes. Each has its own clock.
type arrival struct {
	// Instance is blank for an order that has none yet.
	provider.Instance
	since time.Time
	// overdue is set once the group has been backed off for it. The plan then no longer counts on it.
	overdue bool
}

// arrivals is what one group owes.
type arrivals struct {
	// instances is by name, and orders has the oldest first.
	instances map[string]*arrival
	orders    []*arrival
	// listed holds the IDs of all its instances.
	listed sets.Set[string]
	// retry is when to try again to remove those that are overdue.
	retry time.Time
}

// track starts the clocks of what is newly awaited, and drops those of what has come or gone.
func (w *arrivals) track(now time.Time, listed sets.Set[string], absent []provider.Instance, unfilled int) {
	instances, appeared := map[string]*arrival{}, listed.Difference(w.listed).Len()
	for _, instance := range absent {
		name := cmp.Or(instance.Name, instance.ID)
		if instances[name] = w.instances[name]; instances[name] == nil {
			instances[name] = &arrival{since: now}
		}
		instances[name].Instance = instance
	}
	// The oldest orders are taken to be filled first, so that none is ever timed from before it was placed.
	w.listed, w.instances, w.orders = listed, instances, w.orders[min(max(appeared, len(w.orders)-unfilled), len(w.orders)):]
	for len(w.orders) < unfilled {
		w.orders = append(w.orders, &arrival{since: now})
	}
}

// all returns the orders and then the instances.
func (w *arrivals) all() []*arrival {
	all := slices.Clone(w.orders)
	for _, name := range slices.Sorted(maps.Keys(w.instances)) {
		all = append(all, w.instances[name])
	}
	return all
}

func (w *arrivals) overdue() int32 {
	return int32(len(slices.DeleteFunc(w.all(), func(one *arrival) bool { return !one.overdue })))
}

// giveUp takes back orders that have failed or taken too long, and reports whether it did anything.
func (a *autoscaler) giveUp(ctx context.Context, v view) (acted bool, err error) {
	now := a.Engine.Now()
	for _, group := range v.Groups {
		awaited := a.arrivals[group.ID]
		late := slices.DeleteFunc(awaited.all(), func(one *arrival) bool { return one.Error == "" && now.Sub(one.since) < a.provisionTime })
		news := slices.ContainsFunc(late, func(one *arrival) bool { return !one.overdue })
		if len(late) > 0 && v.state.Groups[group.ID].Order == 0 && (news || !now.Before(awaited.retry)) {
			did, failed := a.giveUpOn(ctx, v.name, group, late, news)
			acted, err = acted || did, errors.Join(err, failed)
		}
	}
	return acted, err
}

func (a *autoscaler) giveUpOn(ctx context.Context, pool string, group model.CloudGroup, late []*arrival, news bool) (bool, error) {
	why := "they did not join within " + a.provisionTime.String()
	if i := slices.IndexFunc(late, func(one *arrival) bool { return one.Error != "" }); i >= 0 {
		why = late[i].Error
	}
	tell := func(count int) string {
		return fmt.Sprintf("%s of group %s: %.300s", world.Count(int64(count), "node"), group.ID, why)
	}
	request, refusal := neverJoined(pool, group, late)
	did := action{"GaveUp", "NeverArrived", "on " + tell(len(request.Instances)+int(request.Orders))}
	if a.dryRun && refusal != nil {
		return false, nil
	} else if a.dryRun {
		return false, a.record(ctx, pool, did)
	}
	if refusal == nil {
		if refusal = a.takeBack(ctx, request); errors.Is(refusal, removal.ErrBusy) {
			return false, nil
		}
	}
	if refusal != nil {
		did = action{"ScaleUpFailed", "NeverArrived", fmt.Sprintf("no longer waiting for %s; nothing is deleted, as %.300s", tell(len(late)), refusal)}
		a.arrivals[group.ID].retry = a.Engine.Now().Add(max(a.scan, a.firstBackoff/5))
	}
	switch {
	case news:
		err := a.backOff(ctx, pool, group.ID, did)
		for _, one := range late {
			one.overdue = one.overdue || err == nil
		}
		return true, err
	case refusal == nil:
		return true, a.record(ctx, pool, did)
	default:
		return false, nil
	}
}

// neverJoined picks as many of the late as the group can lose, or says why that is none.
func neverJoined(pool string, group model.CloudGroup, late []*arrival) (removal.Request, error) {
	request := removal.Request{Kind: removal.NeverJoined, Pool: pool, Group: group.ID}
	late = slices.DeleteFunc(slices.Clone(late), func(one *arrival) bool { return one.Joined })
	spare := int(group.Target - ptr.Deref(group.Min, 0))
	switch {
	case len(late) == 0:
		return request, errors.New("the provider says that they have joined")
	case spare <= 0:
		return request, errors.New("the group is at its min")
	}
	for _, one := range late[:min(len(late), spare)] {
		if one.ID == "" {
			request.Orders++
		} else {
			request.Instances = append(request.Instances, one.ID)
		}
	}
	return request, nil
}

// takeBack cancels orders and deletes instances, if the gate lets it.
func (a *autoscaler) takeBack(ctx context.Context, r removal.Request) error {
	done := a.turns.try(r.Group)
	if done == nil {
		return removal.ErrBusy
	}
	defer done()
	facts, err := a.Pass(ctx, r)
	target := facts.Target
	if err == nil && r.Orders > 0 {
		var keys []string
		for i := range r.Orders {
			keys = append(keys, fmt.Sprint("order ", target-i))
		}
		err = a.lower(ctx, r.Pool, r.Group, target, keys, func(ctx context.Context) error {
			return a.Provider.Resize(ctx, r.Group, facts.Group.Target, facts.Group.Target-r.Orders)
		})
		target -= r.Orders
	}
	for i := 0; i < len(r.Instances) && err == nil; i++ {
		err = a.lower(ctx, r.Pool, r.Group, target-int32(i), r.Instances[i:i+1], func(ctx context.Context) error {
			return a.Provider.DeleteInstance(ctx, r.Group, r.Instances[i], nil)
		})
	}
	if errors.Is(err, errUnanswered) {
		return nil
	}
	return err
}
