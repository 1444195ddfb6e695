package cost

import (
	"cmp"
	"maps"
	"slices"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const mostHolds = 100

// cause is what one change could lift, for however many nodes.
type cause struct{ reason, holder string }

type hold struct {
	sum
	// first and last name nodes, and message is for the first.
	first, last, message string
}

func (l *ledger) hold(n node) {
	for _, blocker := range n.Blockers {
		h := l.holds.of(cause{blocker.Reason, holderOf(blocker, n.Pool)})
		if h.nodes == 0 {
			h.first, h.message = n.Name, blocker.Message
		}
		if h.last != n.Name {
			h.last = n.Name
			h.add(n)
		}
	}
}

func holderOf(blocker model.Blocker, pool string) string {
	switch pod := blocker.Pod; {
	case pod == nil:
		return "pool " + pool
	case pod.Owner.Kind == "":
		return "pod " + pod.Key()
	default:
		return pod.Owner.Kind + " " + pod.Namespace + "/" + pod.Owner.Name
	}
}

func (l *ledger) dearestHolds() (holds []v1alpha1.NodeHold) {
	causes := slices.SortedFunc(maps.Keys(l.holds), func(a, b cause) int {
		x, y := l.holds[a], l.holds[b]
		return cmp.Or(cmp.Compare(y.cost, x.cost), cmp.Compare(y.nodes, x.nodes), cmp.Compare(a.holder, b.holder), cmp.Compare(a.reason, b.reason))
	})
	for _, c := range causes[:min(len(causes), mostHolds)] {
		h := l.holds[c]
		holds = append(holds, v1alpha1.NodeHold{Reason: c.reason, Holder: c.holder, NodeSum: h.status(), Node: h.first, Message: h.message})
	}
	return holds
}
