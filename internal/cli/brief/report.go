package brief

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/cli/page"
	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Report is all that "report" has to say.
type Report struct {
	Title string `json:"title"`
	// Time is that of the state of the cluster.
	Time  metav1.Time `json:"time"`
	Costs Money       `json:"costs"`
	// Peak has every workload at its max. ZoneLoss is for the worst zone, and nil if no node names one.
	Peak     v1alpha1.CapacityReviewStatus  `json:"peak"`
	ZoneLoss *v1alpha1.CapacityReviewStatus `json:"zoneLoss,omitempty"`
	Pending  Pending                        `json:"pending"`
	// Unread names the inputs that could not be read, each with its cause.
	Unread []string `json:"unread,omitempty"`
}

// Pending is about the pods that the scheduler has found no node for.
type Pending struct {
	// Pods is nil if it is not known. Of them, Unplaceable fit on no new node either, and Undecided may not.
	Pods        *int32                     `json:"pods,omitempty"`
	Unplaceable int32                      `json:"unplaceable"`
	Undecided   int32                      `json:"undecided"`
	Examples    []v1alpha1.UnplaceablePods `json:"examples,omitempty"`
	// Review is the one that supposes nothing.
	Review v1alpha1.CapacityReviewStatus `json:"review"`
}

// The most that a page shows of each table and chart. JSON has the rest.
const (
	mostRows = 10
	mostBars = 8
)

// Page lays the report out. changeOf names what a remedy changes.
func (r Report) Page(changeOf func(v1alpha1.Remedy) string) page.Page {
	m := r.Costs
	zones := len(slices.DeleteFunc(slices.Clone(m.Zones), func(z v1alpha1.NodeCosts) bool { return z.Name == "" }))
	return page.Page{
		Title: r.Title,
		Subtitle: fmt.Sprintf("%s in %s and %s, as of %s.", count(m.Total.Nodes, "node"), count(len(m.Pools), "pool"), count(zones, "zone"),
			r.Time.UTC().Format("2 January 2006, 15:04 MST")),
		Figures: []page.Figure{m.costFigure(), m.idleFigure(), m.savingFigure(), r.peakFigure(), r.zoneFigure(), r.Pending.figure()},
		Sections: []page.Section{
			{Title: "Size, use and cost", Charts: []page.Chart{m.chart("pool", m.Pools), m.chart("zone", m.Zones)},
				Blocks: []page.Block{{Text: m.whole()}, cut(m.byPool())}},
			{Title: "What to change", Blocks: r.remedies(changeOf)},
			{Title: "At the peak", Blocks: r.outcome("With every workload at its max together: ", r.Peak)},
			{Title: "If a zone is lost", Blocks: r.zoneLoss()},
			{Title: "Waste", Blocks: m.wasteBlocks()},
			{Title: "Pending pods", Blocks: r.pending()},
			{Title: "What is unknown", Blocks: r.unknowns()},
			{Title: "By zone and namespace", Blocks: []page.Block{cut(m.byZone()), cut(m.byNamespace())}},
		},
		Footer: fmt.Sprintf("Made by Headroom from what pods request, not from what they use. A month is %d hours. Costs are for nodes only.", price.HoursInMonth),
	}
}

// cut keeps a table's first rows and its sums, and says how many it leaves out.
func cut(t page.Table) page.Block {
	end := len(t.Rows) - t.Sums
	if more := end - mostRows; more > 1 {
		rest := make([]string, len(t.Columns))
		rest[0] = fmt.Sprintf("and %d more", more)
		t.Rows = slices.Concat(t.Rows[:mostRows], [][]string{rest}, t.Rows[end:])
	}
	return page.Block{Table: t}
}

// chart is by CPU unless every node has a price, since a short bar would pass for a cheap pool.
func (m Money) chart(noun string, groups []v1alpha1.NodeCosts) page.Chart {
	byCost := amount(m.Total.Cost) > 0 && m.Total.Unpriced == 0
	var bars []page.Bar
	for _, g := range groups {
		bar := page.Bar{Label: cmp.Or(g.Name, noZone), Size: amount(g.Allocatable.Cpu()), Value: cpus(g.Allocatable) + " CPUs"}
		if byCost && g.Cost != nil {
			bar.Size, bar.Value = amount(g.Cost), m.Currency.Monthly(*g.Cost)
		}
		if g.IdlePercent != nil {
			bar.Used, bar.Value = new(1-float64(*g.IdlePercent)/100), bar.Value+", "+idle(g.NodeUse)+" idle"
		}
		if g.Nodes > 0 {
			bars = append(bars, bar)
		}
	}
	slices.SortStableFunc(bars, func(a, b page.Bar) int { return cmp.Compare(b.Size, a.Size) })
	title := map[bool]string{true: "Monthly cost by ", false: "Size by "}[byCost] + noun
	if len(bars) > mostBars {
		title, bars = fmt.Sprintf("%s, the top %d of %d", title, mostBars, len(bars)), bars[:mostBars]
	}
	return page.Chart{Title: title, Bars: bars}
}

func (m Money) costFigure() page.Figure {
	f := page.Figure{Label: "Cost", Value: "Unknown", Detail: "no node has a price"}
	if total := m.Total; m.priced() {
		f.Value, f.Detail = m.monthly(total.Cost, total.Unpriced)+" a month", m.hourly(total.Cost)+" for "+count(total.Nodes-total.Unpriced, "node")
		if total.Unpriced > 0 {
			f.Detail, f.Tone = fmt.Sprintf("%s; no price for %d more", f.Detail, total.Unpriced), page.Warning
		}
	}
	return f
}

func (m Money) idleFigure() page.Figure {
	f := page.Figure{Label: "Idle", Value: idle(m.Total.NodeUse), Detail: "that no pod requests"}
	if !m.podsRead() {
		f.Value, f.Detail = "Unknown", "pods could not be read"
	} else if m.priced() {
		f.Detail = m.monthly(m.Total.IdleCost, m.Total.Unpriced) + " a month " + f.Detail
	}
	return f
}

func (m Money) savingFigure() page.Figure {
	total := m.Total
	f := page.Figure{Label: "Could be saved", Value: count(total.Removable.Nodes, "node"), Detail: "could be removed"}
	switch going := total.Removable; {
	case going.Nodes == 0 && total.Undecided > 0:
		f.Value, f.Detail = "Unknown", "for "+count(total.Undecided, "node")
	case going.Cost != nil:
		f.Value, f.Detail = m.monthly(going.Cost, going.Unpriced)+" a month", "by removing "+count(going.Nodes, "node")
	}
	if total.Held.Nodes > 0 {
		f.Detail += fmt.Sprintf("; %d more held", total.Held.Nodes)
	}
	return f
}

func (m Money) wasteBlocks() []page.Block {
	if !m.podsRead() {
		return []page.Block{{Text: "This is not known, as pods could not be read."}}
	}
	return []page.Block{{List: m.waste()}, cut(m.holds())}
}

func (r Report) unknowns() []page.Block {
	lines := r.Costs.gaps()
	for _, input := range r.Unread {
		lines = append(lines, sentence("Not read: "+input))
	}
	for _, q := range r.questions() {
		for _, what := range q.NotChecked[:min(len(q.NotChecked), mostRows)] {
			lines = append(lines, sentence("Not checked for "+q.name+": "+what))
		}
		if more := len(q.NotChecked) - mostRows; more > 0 {
			lines = append(lines, fmt.Sprintf("Not checked for %s: %s.", q.name, count(more, "more thing")))
		}
		if q.Verdict == v1alpha1.VerdictUnknown && len(q.NotChecked) == 0 {
			lines = append(lines, sentence("For "+q.name+": "+q.Message))
		}
	}
	if len(lines) == 0 {
		return []page.Block{{Text: "Nothing was left unchecked. Headroom does not see a cloud's own quotas, or whether it has machines to spare."}}
	}
	return []page.Block{{List: lines}}
}
