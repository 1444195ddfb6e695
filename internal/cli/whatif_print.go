package cli

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// shortList is how many rows of each table are shown without -o wide.
const shortList = 10

// printCapacity prints a review's answer: the verdict, and a table for each part that has anything to say.
func (s *session) printCapacity(review *v1alpha1.CapacityReview) {
	status := &review.Status
	s.say("%s: %s.", status.Verdict, status.Message)
	s.section(caseRows(status), int(status.CasesTried))
	s.section(shortRows(status.Workloads), int(status.WorkloadsShort+status.WorkloadsUnknown))
	s.section(growthRows(status), len(status.Pools))
	blockers := blockerRows(status.Blockers)
	s.section(blockers, len(blockers)-1)
	if len(status.Remedies) > 0 || status.WithRemedies != nil {
		s.say("")
		s.printRemedies(status.Remedies, status.WithRemedies, price.Currency(status.Currency))
	}
	if len(status.NotChecked)+len(status.Notes) > 0 {
		s.say("")
	}
	if len(status.NotChecked) > 0 {
		s.say("Not checked: %s.", strings.Join(status.NotChecked[:min(len(status.NotChecked), shortList)], "; "))
	}
	for _, note := range status.Notes {
		s.say("%s", sentence(note))
	}
}

// section prints a table after a blank line, unless it has only headings. total counts its rows, with those that the review left out.
func (s *session) section(rows [][]string, total int) {
	if len(rows) < 2 {
		return
	}
	advice := ""
	if s.output != wideOutput && len(rows) > shortList+1 {
		rows, advice = rows[:shortList+1], "; add -o wide to see more"
	}
	s.say("")
	s.table(rows)
	if more := total - (len(rows) - 1); more > 0 {
		s.say("and %d more%s", more, advice)
	}
}

func caseRows(status *v1alpha1.CapacityReviewStatus) [][]string {
	rows := [][]string{{"WITHOUT", "VERDICT", "PODS SHORT", "NODES ADDED"}}
	blocked := slices.ContainsFunc(status.Cases, func(c v1alpha1.ReviewCase) bool { return c.Blockers > 0 })
	if blocked {
		rows[0] = append(rows[0], "BLOCKERS")
	}
	for _, c := range status.Cases {
		row := []string{c.Name, string(c.Verdict), fmt.Sprint(c.PodsShort), fmt.Sprint(c.NodesAdded), fmt.Sprint(c.Blockers)}
		rows = append(rows, row[:len(rows[0])])
	}
	return rows
}

func shortRows(workloads []v1alpha1.WorkloadFit) [][]string {
	rows := [][]string{{"NAMESPACE", "WORKLOAD", "SHORT BY", "DETAIL"}}
	for _, w := range workloads {
		short := table.Unknown
		if w.Verdict == v1alpha1.VerdictDoesNotFit && w.ReplicasWithGrowth != nil {
			short = fmt.Sprint(w.Replicas - *w.ReplicasWithGrowth)
		}
		rows = append(rows, []string{w.Namespace, w.Name, short, w.Message})
	}
	return rows
}

func growthRows(status *v1alpha1.CapacityReviewStatus) [][]string {
	priced := slices.ContainsFunc(status.Pools, func(p v1alpha1.PoolChange) bool { return p.AddedCost != nil })
	rows := [][]string{{"POOL", "NODES", "COST"}}
	if !priced {
		rows[0] = rows[0][:2]
	}
	for _, p := range status.Pools {
		nodes, cost := fmt.Sprintf("+%d", p.NodesAdded), "no price"
		if p.NodesReplaced > 0 {
			nodes = fmt.Sprintf("%d replaced, %s", p.NodesReplaced, nodes)
		}
		if p.AddedCost != nil {
			cost = addedCost(p.AddedCost, price.Currency(status.Currency))
		}
		rows = append(rows, []string{p.Name, nodes, cost}[:len(rows[0])])
	}
	return rows
}

// addedCost writes a change in cost with its sign, or "" for none that is known.
func addedCost(cost *resource.Quantity, currency price.Currency) string {
	if cost == nil {
		return ""
	}
	amount, sign := cost.DeepCopy(), "+"
	if amount.Sign() < 0 {
		amount.Neg()
		sign = "-"
	}
	return sign + currency.PerHour(amount)
}

// blockerRows gives each budget one row.
func blockerRows(blockers []v1alpha1.DrainBlocker) [][]string {
	rows, others, rowOf := [][]string{{"THE DRAIN HANGS ON", "NODE", "WHY"}}, map[int]int{}, map[string]int{}
	for _, b := range blockers {
		if row, known := rowOf[b.Namespace+"/"+b.Budget]; known && b.Budget != "" {
			others[row]++
			continue
		}
		rowOf[b.Namespace+"/"+b.Budget], rows = len(rows), append(rows, []string{b.Namespace + "/" + b.Pod, b.Node, b.Message})
	}
	for row, pods := range others {
		rows[row][0] += fmt.Sprintf(" and %d more", pods)
	}
	return rows
}
