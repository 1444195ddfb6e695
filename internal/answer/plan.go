package answer

import (
	"cmp"
	"context"
	"errors"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/scaledown"
	"github.com/headroom-dev/headroom/internal/sim/scaleup"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Planner plans the pools for one snapshot after another, and keeps its simulation between them. The zero value is ready to use.
type Planner struct{ sim *world.Simulation }

// Plan works out which pools should grow and which nodes could go. If it fails, or the nodes or pods are unread, the plan is for no pool.
func (p *Planner) Plan(ctx context.Context, s *Snapshot) (*model.Plan, error) {
	return p.plan(ctx, s, "")
}

// plan judges the node named first before the others.
func (p *Planner) plan(ctx context.Context, s *Snapshot, first string) (*model.Plan, error) {
	blank, pools := &model.Plan{Cloud: s.Cloud}, map[string]*model.PoolPlan{}
	if s.Unread.Lacks("", model.InputNodes, model.InputPods) {
		return blank, nil
	}
	err := Guard(func() {
		p.sim, _ = p.sim.Advance(s)
		up := scaleup.Plan(ctx, p.sim, demands(ctx, p.sim))
		for name, verdicts := range scaledown.Plan(ctx, p.sim, up.Promised, first) {
			pools[name] = &model.PoolPlan{
				ScaleUp: up.ByPool[name], Additions: up.Additions[name], Unplaceable: up.Unplaceable, SizeReason: s.Pool(name).Known.Reason,
				ScaleDown: tally(verdicts), Nodes: verdicts,
			}
		}
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		p.sim = nil
		return blank, err
	}
	return &model.Plan{Pools: pools, Cloud: s.Cloud}, nil
}

func tally(verdicts []model.NodeVerdict) (status v1alpha1.ScaleDownStatus) {
	for _, verdict := range verdicts {
		switch {
		case verdict.Removable == nil:
		case *verdict.Removable:
			status.RemovableNodes++
		default:
			status.BlockedNodes++
		}
	}
	return status
}

// Recheck judges a node that has been tainted for removal, as if it had not. A verdict other than removable has a blocker.
func Recheck(ctx context.Context, s *Snapshot, node string) (model.NodeVerdict, error) {
	s = s.With(world.Untaint(node, world.DeletionTaint))
	plan, err := new(Planner).plan(ctx, s, node)
	if err != nil {
		return model.NodeVerdict{}, err
	}
	pool, i := s.Locate(node)
	if pool == nil || plan.Pools[pool.Name] == nil {
		return model.NodeVerdict{}, errors.New("the node is gone, or the cluster's nodes or pods cannot be read")
	}
	return plan.Pools[pool.Name].Nodes[i], nil
}
