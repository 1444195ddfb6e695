package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/cli/page"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Groupings are what costs can be listed by.
var Groupings = []string{"pool", "node", "zone", "namespace"}

var tables = map[string]func(Money) page.Table{"pool": Money.byPool, "node": Money.byNode, "zone": Money.byZone, "namespace": Money.byNamespace}

// column is one of a table of T.
type column[T any] struct {
	name string
	kind page.Kind
	// shown is unset for a column that would say nothing.
	shown bool
	cell  func(T) string
}

func tabulate[T any](items []T, columns []column[T]) (t page.Table) {
	columns = slices.DeleteFunc(columns, func(c column[T]) bool { return !c.shown })
	for _, c := range columns {
		t.Columns = append(t.Columns, page.Column{Name: c.name, Kind: c.kind})
	}
	for _, item := range items {
		var row []string
		for _, c := range columns {
			row = append(row, c.cell(item))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func amount(q *resource.Quantity) float64 {
	if q == nil {
		return 0
	}
	return q.AsFloat64Slow()
}

// largestFirst goes by cost, and then by CPU.
func largestFirst[T any](items []T, size func(T) (*resource.Quantity, corev1.ResourceList)) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int {
		costA, sizeA := size(a)
		costB, sizeB := size(b)
		return cmp.Or(cmp.Compare(amount(costB), amount(costA)), sizeB.Cpu().Cmp(*sizeA.Cpu()))
	})
}

func sorted(groups []v1alpha1.NodeCosts) []v1alpha1.NodeCosts {
	return largestFirst(groups, func(g v1alpha1.NodeCosts) (*resource.Quantity, corev1.ResourceList) { return g.Cost, g.Allocatable })
}

// figure keeps one decimal of a small number.
func figure(n float64) string {
	if n >= 100 {
		return strconv.FormatFloat(n, 'f', 0, 64)
	}
	return strings.TrimSuffix(strconv.FormatFloat(n, 'f', 1, 64), ".0")
}

func cpus(list corev1.ResourceList) string   { return figure(amount(list.Cpu())) }
func memory(list corev1.ResourceList) string { return figure(amount(list.Memory())/(1<<30)) + "Gi" }

// gpus adds up all that is not CPU, memory or pods, since costs list nothing else.
func gpus(list corev1.ResourceList) (n int64) {
	for name, quantity := range list {
		if strings.Contains(string(name), "/") {
			n += quantity.Value()
		}
	}
	return n
}

// filled gives "47% of 94".
func filled(use v1alpha1.NodeUse, name corev1.ResourceName, write func(corev1.ResourceList) string) string {
	requested, allocatable := use.Requested[name], use.Allocatable[name]
	if use.Requested == nil || allocatable.IsZero() {
		return write(use.Allocatable)
	}
	// The overview rounds down too.
	return fmt.Sprintf("%d%% of %s", int(100*amount(&requested)/amount(&allocatable)+1e-7), write(use.Allocatable))
}

func idle(use v1alpha1.NodeUse) string {
	switch {
	case use.Requested == nil:
		return unknown
	case use.IdlePercent == nil:
		return none
	default:
		return fmt.Sprint(*use.IdlePercent, "%")
	}
}

const noZone = "(no zone)"

func (m Money) byPool() page.Table { return m.byGroup("Pool", m.Pools) }
func (m Money) byZone() page.Table { return m.byGroup("Zone", m.Zones) }

func (m Money) byGroup(heading string, groups []v1alpha1.NodeCosts) page.Table {
	type group = v1alpha1.NodeCosts
	total := m.Total
	total.Name = "Total"
	// Of no nodes there is no cost, which is not the same as no price.
	of := func(nodes int32, text string) string { return map[bool]string{true: text, false: none}[nodes > 0] }
	t := tabulate(append(sorted(groups), total), []column[group]{
		{heading, page.Name, true, func(g group) string { return cmp.Or(g.Name, noZone) }},
		{"Nodes", page.Number, true, func(g group) string { return fmt.Sprint(g.Nodes) }},
		{"CPU", page.Number, true, func(g group) string { return filled(g.NodeUse, corev1.ResourceCPU, cpus) }},
		{"Memory", page.Number, true, func(g group) string { return filled(g.NodeUse, corev1.ResourceMemory, memory) }},
		{"GPUs", page.Number, gpus(total.Allocatable) > 0 && m.podsRead(), func(g group) string {
			return of(int32(min(gpus(g.Allocatable), 1)), fmt.Sprint(gpus(g.Requested), " of ", gpus(g.Allocatable)))
		}},
		{"Idle", page.Number, true, func(g group) string { return idle(g.NodeUse) }},
		{"Cost/mo", page.Number, m.priced(), func(g group) string { return of(g.Nodes, m.monthly(g.Cost, g.Unpriced)) }},
		{"Unpriced", page.Number, m.priced() && total.Unpriced > 0, func(g group) string { return fmt.Sprint(g.Unpriced) }},
		{"Idle/mo", page.Number, m.priced() && m.podsRead(), func(g group) string { return of(g.Nodes, m.monthly(g.IdleCost, g.Unpriced)) }},
		{"Removable", page.Number, true, removable},
		{"Saving/mo", page.Number, m.priced() && m.podsRead(), func(g group) string {
			return of(g.Removable.Nodes, m.monthly(g.Removable.Cost, g.Removable.Unpriced))
		}},
	})
	t.Sums = 1
	return t
}

func removable(g v1alpha1.NodeCosts) string {
	switch g.Undecided {
	case 0:
		return fmt.Sprint(g.Removable.Nodes)
	case g.Nodes:
		return unknown
	default:
		return fmt.Sprint(g.Removable.Nodes, " to ", g.Removable.Nodes+g.Undecided)
	}
}

func (m Money) byNode() page.Table {
	type node = v1alpha1.NodeCost
	return tabulate(m.Nodes, []column[node]{
		{"Node", page.Name, true, func(n node) string { return n.Name }},
		{"Pool", page.Name, true, func(n node) string { return n.Pool }},
		{"Zone", page.Name, true, func(n node) string { return cmp.Or(n.Zone, none) }},
		{"Type", page.Name, true, func(n node) string {
			return cmp.Or(n.InstanceType, none) + map[string]string{v1alpha1.CapacitySpot: " (spot)"}[n.CapacityType]
		}},
		{"CPU", page.Number, true, func(n node) string { return filled(n.NodeUse, corev1.ResourceCPU, cpus) }},
		{"Memory", page.Number, true, func(n node) string { return filled(n.NodeUse, corev1.ResourceMemory, memory) }},
		{"Idle", page.Number, true, func(n node) string { return idle(n.NodeUse) }},
		{"Price", page.Number, m.priced(), func(n node) string { return m.hourly(n.Cost) }},
		{"Idle/mo", page.Number, m.priced() && m.podsRead(), func(n node) string { return m.monthly(n.IdleCost, 0) }},
		{"Removable", page.Name, true, func(n node) string {
			if n.Removable == nil {
				return unknown
			}
			return map[bool]string{true: "yes", false: "no: " + n.KeptBy}[*n.Removable]
		}},
	})
}

// byNamespace ends with what is idle and the total, so that the costs add up.
func (m Money) byNamespace() page.Table {
	type namespace = v1alpha1.NamespaceCost
	total := m.Total
	if !m.podsRead() {
		return page.Table{}
	}
	all := namespace{Name: "Total", Requested: total.Requested, Cost: total.Cost}
	for _, n := range m.Namespaces {
		all.UnpricedPods += n.UnpricedPods
	}
	rows := largestFirst(m.Namespaces, func(n namespace) (*resource.Quantity, corev1.ResourceList) { return n.Cost, n.Requested })
	if m.priced() {
		rows = append(rows, namespace{Name: "(idle)", Cost: total.IdleCost})
	}
	requested := func(write func(corev1.ResourceList) string) func(namespace) string {
		return func(n namespace) string {
			return map[bool]string{true: write(n.Requested), false: none}[n.Requested != nil]
		}
	}
	t := tabulate(append(rows, all), []column[namespace]{
		{"Namespace", page.Name, true, func(n namespace) string { return n.Name }},
		{"Pods", page.Number, true, requested(func(list corev1.ResourceList) string { return fmt.Sprint(list.Pods().Value()) })},
		{"CPU", page.Number, true, requested(cpus)},
		{"Memory", page.Number, true, requested(memory)},
		{"GPUs", page.Number, gpus(total.Allocatable) > 0, requested(func(list corev1.ResourceList) string { return fmt.Sprint(gpus(list)) })},
		{"Cost/mo", page.Number, m.priced(), func(n namespace) string {
			if n.Requested == nil || n.Name == all.Name {
				return m.monthly(n.Cost, total.Unpriced)
			}
			return m.monthly(n.Cost, n.UnpricedPods)
		}},
		{"Share", page.Number, amount(total.Cost) > 0 && total.Unpriced == 0, func(n namespace) string { return fmt.Sprintf("%.0f%%", 100*amount(n.Cost)/amount(total.Cost)) }},
		{"Unpriced pods", page.Number, m.priced() && all.UnpricedPods > 0, func(n namespace) string { return fmt.Sprint(n.UnpricedPods) }},
	})
	t.Sums = len(t.Rows) - len(m.Namespaces)
	return t
}

func (m Money) holds() page.Table {
	type hold = v1alpha1.NodeHold
	return tabulate(m.Holds, []column[hold]{
		{"Held by", page.Name, true, func(h hold) string { return h.Holder }},
		{"Nodes", page.Number, true, func(h hold) string { return fmt.Sprint(h.Nodes) }},
		{"Cost/mo", page.Number, m.priced(), func(h hold) string { return m.monthly(h.Cost, h.Unpriced) }},
		{"Why", page.Prose, true, func(h hold) string { return h.Message }},
	})
}
