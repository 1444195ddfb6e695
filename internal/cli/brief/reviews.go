package brief

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/cli/page"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var verdicts = map[v1alpha1.Verdict]page.Figure{
	v1alpha1.VerdictFits:           {Value: "Fits", Tone: page.Good},
	v1alpha1.VerdictFitsWithGrowth: {Value: "Fits with growth", Tone: page.Good},
	v1alpha1.VerdictDoesNotFit:     {Value: "Does not fit", Tone: page.Bad},
	v1alpha1.VerdictUnknown:        {Value: "Unknown", Tone: page.Warning},
}

// question is a review, with a name that reads on from "for".
type question struct {
	name string
	v1alpha1.CapacityReviewStatus
}

func (r Report) questions() []question {
	questions := []question{{"the peak", r.Peak}}
	if r.ZoneLoss != nil {
		questions = append(questions, question{"the loss of " + worstZone(*r.ZoneLoss), *r.ZoneLoss})
	}
	return append(questions, question{"the pending pods", r.Pending.Review})
}

func worstZone(status v1alpha1.CapacityReviewStatus) string {
	if len(status.Cases) == 0 {
		return "a zone"
	}
	return status.Cases[0].Name
}

func nodesAdded(status v1alpha1.CapacityReviewStatus) (nodes int32) {
	for _, pool := range status.Pools {
		nodes += pool.NodesAdded
	}
	return nodes
}

func verdictFigure(label string, status v1alpha1.CapacityReviewStatus) page.Figure {
	f := verdicts[status.Verdict]
	f.Label, f.Detail = label, map[v1alpha1.Verdict]string{
		v1alpha1.VerdictFits:           "on today's nodes",
		v1alpha1.VerdictFitsWithGrowth: "once pools add " + count(nodesAdded(status), "node"),
		v1alpha1.VerdictDoesNotFit:     count(status.PodsShort, "pod") + " short, in " + count(status.WorkloadsShort, "workload"),
		v1alpha1.VerdictUnknown:        "not all could be checked",
	}[status.Verdict]
	return f
}

func (r Report) peakFigure() page.Figure { return verdictFigure("Everything at its max", r.Peak) }

func (r Report) zoneFigure() page.Figure {
	if r.ZoneLoss == nil {
		return page.Figure{Label: "Worst zone lost", Value: "No zones", Detail: "no node names one"}
	}
	f := verdictFigure("Worst zone lost", *r.ZoneLoss)
	if len(r.ZoneLoss.Cases) > 0 {
		f.Detail = worstZone(*r.ZoneLoss) + ": " + f.Detail
	}
	return f
}

func (p Pending) figure() page.Figure {
	f := page.Figure{Label: "Pending pods"}
	switch {
	case p.Pods == nil:
		f.Value, f.Detail, f.Tone = "Unknown", "they could not be counted", page.Warning
	case *p.Pods == 0:
		f.Value, f.Detail, f.Tone = "None", "the scheduler has refused no pod", page.Good
	case p.Unplaceable > 0:
		f.Value, f.Detail, f.Tone = fmt.Sprint(*p.Pods), fmt.Sprintf("no pool can take %d of them", p.Unplaceable), page.Bad
	case p.Undecided > 0:
		f.Value, f.Detail, f.Tone = fmt.Sprint(*p.Pods), fmt.Sprintf("%d of them may get no node", p.Undecided), page.Warning
	case nodesAdded(p.Review) > 0:
		f.Value, f.Detail, f.Tone = fmt.Sprint(*p.Pods), "waiting for "+count(nodesAdded(p.Review), "new node"), page.Warning
	default:
		f.Value, f.Detail, f.Tone = fmt.Sprint(*p.Pods), "waiting for a node", page.Warning
	}
	return f
}

// added is for a cost that is absent if some node has no price.
func (m Money) added(cost *resource.Quantity) string {
	if cost == nil {
		return noPrice
	}
	return "+" + m.Currency.PerHour(*cost)
}

// outcome says who falls short, and what grows.
func (r Report) outcome(lead string, status v1alpha1.CapacityReviewStatus) []page.Block {
	type workload = v1alpha1.WorkloadFit
	short := tabulate(status.Workloads, []column[workload]{
		{"Workload", page.Name, true, func(w workload) string { return w.Namespace + "/" + w.Name }},
		{"What stops it", page.Prose, true, func(w workload) string { return w.Message }},
	})
	var notes []string
	for _, note := range status.Notes {
		// What is wrong with the prices is told once, among the unknowns.
		if !slices.Contains(r.Costs.NotChecked, note) {
			notes = append(notes, sentence(note))
		}
	}
	return []page.Block{{Text: sentence(lead + status.Message)}, cut(short), {Text: r.growth(status), List: notes}}
}

func (r Report) growth(status v1alpha1.CapacityReviewStatus) string {
	if nodesAdded(status) == 0 {
		return ""
	}
	var total resource.Quantity
	var unpriced int32
	text := "Pools would add " + count(nodesAdded(status), "node")
	for i, pool := range status.Pools {
		if pool.AddedCost == nil {
			unpriced += pool.NodesAdded
		} else {
			total.Add(*pool.AddedCost)
		}
		if i < mostRows {
			text += fmt.Sprintf("%s %d in %s", map[bool]string{true: ":", false: ","}[i == 0], pool.NodesAdded, pool.Name)
		} else if i == mostRows {
			text += ", and the rest in " + count(len(status.Pools)-i, "more pool")
		}
	}
	if unpriced < nodesAdded(status) {
		text += ". That costs " + r.Costs.aMonth(&total, unpriced)
	}
	return text + "."
}

func (r Report) zoneLoss() []page.Block {
	if r.ZoneLoss == nil {
		return []page.Block{{Text: "No node has the label topology.kubernetes.io/zone, so there is no telling which would fail together."}}
	}
	type zone = v1alpha1.ReviewCase
	cases := tabulate(r.ZoneLoss.Cases, []column[zone]{
		{"Zone lost", page.Name, true, func(z zone) string { return z.Name }},
		{"Today's load", page.Name, true, func(z zone) string { return verdicts[z.Verdict].Value }},
		{"Pods short", page.Number, true, func(z zone) string {
			return map[bool]string{true: unknown, false: fmt.Sprint(z.PodsShort)}[z.Verdict == v1alpha1.VerdictUnknown]
		}},
		{"Nodes added", page.Number, true, func(z zone) string { return fmt.Sprint(z.NodesAdded) }},
	})
	return append(r.outcome("", *r.ZoneLoss), cut(cases))
}

func (r Report) pending() []page.Block {
	p := r.Pending
	switch {
	case p.Pods == nil:
		return []page.Block{{Text: "Their number is not known."}}
	case *p.Pods == 0:
		return []page.Block{{Text: "No pod is waiting for a node."}}
	}
	text := "The scheduler has no node for " + count(*p.Pods, "pod") + "."
	if p.Unplaceable > 0 {
		text += fmt.Sprintf(" No pool can take %d of them.", p.Unplaceable)
	}
	if p.Undecided > 0 {
		text += fmt.Sprintf(" For %d it is not known whether a pool can.", p.Undecided)
	}
	if growth := r.growth(p.Review); growth != "" {
		text += " " + growth
	}
	type pods = v1alpha1.UnplaceablePods
	return []page.Block{{Text: text, Table: tabulate(p.Examples, []column[pods]{
		{"Pod", page.Name, true, func(p pods) string { return p.Pod }},
		{"Like it", page.Number, true, func(p pods) string { return fmt.Sprint(p.Count - 1) }},
		{"Why", page.Prose, true, func(p pods) string { return p.Message }},
	})}}
}

// remedies keeps each question's apart, since they were proved together only for that one. None is cut, as all are needed.
func (r Report) remedies(changeOf func(v1alpha1.Remedy) string) (blocks []page.Block) {
	type remedy = v1alpha1.Remedy
	number := func(q *resource.Quantity) string {
		if q == nil {
			return none
		}
		return q.String()
	}
	for _, q := range r.questions() {
		if len(q.Remedies) == 0 {
			if q.Verdict == v1alpha1.VerdictDoesNotFit {
				why := cmp.Or(q.WithRemedies, &v1alpha1.RemedyOutcome{Message: "no remedy was found"}).Message
				blocks = append(blocks, page.Block{Text: sentence("For " + q.name + ": " + why)})
			}
			continue
		}
		costs := slices.ContainsFunc(q.Remedies, func(c remedy) bool { return c.AddedCost != nil })
		blocks = append(blocks, page.Block{Text: "For " + q.name + ":", Table: tabulate(q.Remedies, []column[remedy]{
			{"Change", page.Name, true, changeOf},
			{"Now", page.Number, true, func(c remedy) string { return number(c.From) }},
			{"Needed", page.Number, true, func(c remedy) string { return number(c.To) }},
			{"Cost", page.Number, costs, func(c remedy) string {
				return map[bool]string{true: r.Costs.added(c.AddedCost), false: none}[c.AddedCost != nil || c.Kind == v1alpha1.RemedyNodePool]
			}},
			{"How", page.Prose, true, func(c remedy) string { return c.Message }},
		})})
		if q.WithRemedies != nil && slices.ContainsFunc(q.Remedies, func(c remedy) bool { return c.To != nil }) {
			blocks = append(blocks, page.Block{Text: sentence("With these, " + q.WithRemedies.Message)})
		}
	}
	if len(blocks) == 0 {
		return []page.Block{{Text: "Nothing is known to need a change."}}
	}
	return blocks
}
