package world

import (
	"context"
	"fmt"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

// Allowance gives each namespace the same budget of steps, so that one cannot hold up a plan for all. The zero value is not usable.
type Allowance struct {
	ctx   context.Context
	sim   *Simulation
	spent map[string]*int64
}

// NewAllowance returns a full budget for every namespace. Nothing more is done once ctx ends.
func (s *Simulation) NewAllowance(ctx context.Context) Allowance {
	return Allowance{ctx, s, map[string]*int64{}}
}

// Charge runs work at a namespace's cost, and reports whether it ran to its end.
func (a Allowance) Charge(namespace string, work func()) bool {
	spent := a.spent[namespace]
	if spent == nil {
		spent = new(int64)
		a.spent[namespace] = spent
	}
	taken, finished := a.sim.Metered(a.ctx, int64(limits.NamespaceSteps.Max)-*spent, work)
	*spent += taken
	return finished
}

// OverAllowance says, as an item of what was not checked, that Charge failed.
var OverAllowance = fmt.Sprintf("pods past the limit of %d %s", limits.NamespaceSteps.Max, limits.NamespaceSteps.Of)
