package cli

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/source/chart"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// report is all that "fit" has to say.
type report struct {
	v1alpha1.FitReviewStatus
	chart *chart.Chart
	judgement
}

// footnotes says what the rows do not: which rollouts lack room, what was left out, and why the exit code is as it is.
// It tells of no more than most rollouts.
func (r report) footnotes(most int) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, w := range r.Workloads {
		if w.Rollout != nil && len(lines) < most {
			add("Rollout of %s/%s: %s", w.Namespace, w.Name, w.Rollout.Message)
		}
	}
	unjudged := sets.New[string]()
	for _, w := range r.chart.Unjudged {
		unjudged.Insert(w.NotChecked...)
	}
	if unjudged.Len() > 0 {
		add("Not checked: %s", strings.Join(sets.List(unjudged), "; "))
	}
	if len(r.chart.PassedOver) > 0 {
		add("Not judged, and taken to change no pods: %s", byKind(r.chart.PassedOver))
	}
	if r.excused.Len() > 0 {
		add("Unknown, but allowed: %s", strings.Join(sets.List(r.excused), ", "))
	}
	if r.code == exitUnknown {
		add("To pass in spite of what is unknown, add --allow-unknown=%s", strings.Join(sets.List(r.open), ","))
	}
	if len(r.needGrowth) > 0 {
		add("Fails --require=Fits, as today's nodes lack room for %s", condition.List(r.needGrowth))
	}
	if len(r.hang) > 0 {
		add("Fails --require=Rollout, as a rollout would hang for %s", condition.List(r.hang))
	}
	return lines
}

// byKind lists some objects, each written as Kind/name. Of many, it gives only the number of each kind.
func byKind(objects []string) string {
	if len(objects) <= 10 {
		return strings.Join(objects, ", ")
	}
	counts := map[string]int{}
	for _, object := range objects {
		kind, _, _ := strings.Cut(object, "/")
		counts[kind]++
	}
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		kinds = append(kinds, fmt.Sprintf("%s (%d)", kind, counts[kind]))
	}
	return strings.Join(kinds, ", ")
}

func (s *session) printReport(r report) {
	rows := [][]string{{"NAMESPACE", "WORKLOAD", "VERDICT", "DETAIL"}}
	for _, w := range r.Workloads {
		rows = append(rows, []string{w.Namespace, w.Name, string(w.Verdict), w.Message})
	}
	s.table(rows)
	for _, line := range r.footnotes(len(r.Workloads)) {
		s.say("%s", line)
	}
	if r.WithRemedies != nil {
		s.printRemediesOf(&r.FitReviewStatus)
		s.say("")
	}
	s.say("Verdict: %s", r.Verdict)
}

// markdownRows keeps a comment within the 65,536 characters that GitHub allows.
const markdownRows = 100

// printMarkdown lists the worst first, since a reviewer reads from the top.
func (s *session) printMarkdown(r report) {
	outcome := map[exitCode]string{0: "passes", exitDoesNotFit: "fails", exitUnknown: "cannot tell"}[r.code]
	s.say("### Headroom %s: %s", outcome, r.Verdict)
	rows := [][]string{{"Namespace", "Workload", "Verdict", "Detail"}}
	workloads := slices.SortedStableFunc(slices.Values(r.Workloads), func(a, b v1alpha1.WorkloadFit) int { return fit.Compare(b.Verdict, a.Verdict) })
	for _, w := range workloads[:min(len(workloads), markdownRows)] {
		rows = append(rows, []string{w.Namespace, w.Name, string(w.Verdict), w.Message})
	}
	s.printMarkdownTable(rows)
	if rows = remedyRows(r.Remedies, price.Currency(r.Currency)); len(rows) > 1 {
		rows[0] = []string{"Change", "Now", "Needed", "Cost"}[:len(rows[0])]
		s.printMarkdownTable(rows[:min(len(rows), markdownRows)])
	}
	notes := append(remedyLines(r.Remedies, r.WithRemedies, shortList), r.footnotes(markdownRows)...)
	if more := len(workloads) - markdownRows; more > 0 {
		notes = slices.Insert(notes, 0, fmt.Sprintf("Left out: %d more, of which none fares worse", more))
	}
	s.printMarkdownList(notes)
}

// printMarkdownTable prints rows after a blank line. The first holds the headings.
func (s *session) printMarkdownTable(rows [][]string) {
	s.say("")
	for n, cells := range rows {
		for i := range cells {
			cells[i] = strings.ReplaceAll(markdownText(cells[i]), "|", `\|`) // A table splits its cells before it looks for code.
		}
		s.say("| %s |", strings.Join(cells, " | "))
		if n == 0 {
			s.say("%s|", strings.Repeat("|---", len(cells)))
		}
	}
}

func (s *session) printRefusalMarkdown(refusal *chart.RefusalError) {
	s.say("### Headroom fails: the manifests would be refused")
	s.printMarkdownList(refusal.Faults)
}

func (s *session) printMarkdownList(items []string) {
	if len(items) > 0 {
		s.say("")
	}
	for _, item := range items {
		s.say("- %s", markdownText(item))
	}
}

var (
	// plainWord cannot be taken for markup, a link, a mention, an issue's number or an emoji.
	plainWord = regexp.MustCompile(`^[("]?[A-Za-z0-9]([A-Za-z0-9'/%-]*|[a-z]*:[a-z0-9-]+)[)"]?[.,;:]?$`)
	backticks = regexp.MustCompile("`+")
)

// markdownText makes text show as it is. Backslashes would not stop a mention or a link, so each doubtful word becomes code.
func markdownText(text string) string {
	words := strings.Fields(table.Printable(text))
	for i, word := range words {
		if plainWord.MatchString(word) {
			continue
		}
		fence := "`"
		for _, run := range backticks.FindAllString(word, -1) {
			fence = max(fence, run+"`")
		}
		if len(fence) > 1 {
			word = " " + word + " "
		}
		words[i] = fence + word + fence
	}
	return strings.Join(words, " ")
}
