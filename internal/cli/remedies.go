package cli

import (
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// changeOf names in a few words what a remedy that has a number changes.
func changeOf(r v1alpha1.Remedy) string {
	switch r.Kind {
	case v1alpha1.RemedyResourceQuota:
		return "quota " + r.Namespace + "/" + r.Name + " " + r.Field
	case v1alpha1.RemedyIPAMRange:
		return "pod ranges, in nodes left"
	case v1alpha1.RemedyNodePool:
		field := strings.NewReplacer("groups[", "group ", "].", " ", "maxSize", "max").Replace(r.Field)
		if r.SetIn != "" {
			field += " (" + r.SetIn + ")"
		}
		return "pool " + r.Name + " " + field
	default:
		return r.Namespace + "/" + r.Name + " " + r.Field
	}
}

// remedyRows returns the table of the remedies that have a number, with its headings.
func remedyRows(remedies []v1alpha1.Remedy, currency price.Currency) [][]string {
	rows := [][]string{{"CHANGE", "NOW", "NEEDED", "COST"}}
	if !slices.ContainsFunc(remedies, func(r v1alpha1.Remedy) bool { return r.AddedCost != nil }) {
		rows[0] = rows[0][:3]
	}
	for _, r := range remedies {
		if r.From != nil && r.To != nil {
			rows = append(rows, []string{changeOf(r), r.From.String(), r.To.String(), addedCost(r.AddedCost, currency)}[:len(rows[0])])
		}
	}
	return rows
}

// remedyLines returns the sentences that follow the table: what the changes achieve, where they are made, and the rules that no number helps with.
func remedyLines(remedies []v1alpha1.Remedy, outcome *v1alpha1.RemedyOutcome, most int) (lines []string) {
	switch numbered := slices.ContainsFunc(remedies, func(r v1alpha1.Remedy) bool { return r.To != nil }); {
	case outcome == nil:
	case numbered:
		lines = append(lines, "With these, "+outcome.Message+".")
	case len(remedies) == 0:
		lines = append(lines, sentence(outcome.Message))
	}
	// A rule has no row, so it goes first. A quota's row says it all.
	var rules, places []string
	for _, r := range remedies {
		if r.To == nil {
			rules = append(rules, sentence(r.Message))
		} else if r.Kind != v1alpha1.RemedyResourceQuota {
			places = append(places, sentence(r.Message))
		}
	}
	if len(rules) > most {
		rules = append(rules[:most:most], counted(int32(len(rules)-most), "more rule")+"; see -o json.")
	}
	if len(places) > most {
		places = nil
	}
	return slices.Concat(lines, rules, places)
}

func (s *session) printRemedies(remedies []v1alpha1.Remedy, outcome *v1alpha1.RemedyOutcome, currency price.Currency) {
	if rows := remedyRows(remedies, currency); len(rows) > 1 {
		s.table(rows)
	}
	most := shortList
	if s.output == wideOutput {
		most = len(remedies)
	}
	for _, line := range remedyLines(remedies, outcome, most) {
		s.say("%s", line)
	}
}

// printRemediesOf prints a FitReview's remedies after a blank line, if it has any.
func (s *session) printRemediesOf(status *v1alpha1.FitReviewStatus) {
	if status.WithRemedies != nil {
		s.say("")
		s.printRemedies(status.Remedies, status.WithRemedies, price.Currency(status.Currency))
	}
}
