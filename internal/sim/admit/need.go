package admit

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
)

// unlimited is the line that marks a ledger in which no quota runs out.
var unlimited line

// Unlimited returns a ledger in which no quota runs out. It learns the most that each would have to hold.
func Unlimited() Ledger { return Ledger{unlimited: 1} }

// peakOf returns the line under which an unlimited ledger keeps the most that was spent on l as pods were added.
func peakOf(l line) line {
	l.peak = true
	return l
}

// Need is a limit of a quota that is too low.
type Need struct {
	*model.Quota
	Resource corev1.ResourceName
	// Extra is what it lacks: millicores for CPU, and else whole units.
	Extra int64
}

// Limit returns the least limit that will do.
func (n Need) Limit() *resource.Quantity {
	hard := n.Hard[n.Resource]
	total := resources.Add(amount(n.Resource, hard), n.Extra)
	if isCPU(n.Resource) {
		return resource.NewMilliQuantity(total, resource.DecimalSI)
	}
	return resource.NewQuantity(total, hard.Format)
}

// Needs returns, in order, the limits that any of some unlimited ledgers went past, and the ledger that raises them just enough.
func Needs(ledgers []Ledger) (needs []Need, credit Ledger) {
	credit = Ledger{}
	for _, ledger := range ledgers {
		for l, spent := range ledger {
			if !l.peak {
				continue
			}
			l.peak = false
			if extra := resources.Add(spent, amount(l.resource, l.Used[l.resource])-amount(l.resource, l.Hard[l.resource])); extra > -credit[l] {
				credit[l] = -extra
			}
		}
	}
	for _, l := range slices.SortedFunc(maps.Keys(credit), func(a, b line) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.resource, b.resource))
	}) {
		needs = append(needs, Need{l.Quota, l.resource, -credit[l]})
	}
	return needs, credit
}
