package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/sim/accuracy"
)

// accuracyReport is what "doctor --accuracy" prints.
type accuracyReport struct {
	// Bound and Pending count the pods by outcome.
	Bound   map[accuracy.Outcome]int `json:"bound"`
	Pending map[accuracy.Outcome]int `json:"pending"`
	// Disagreements holds the pods on which Headroom and the scheduler differ, and Apart those on which they may do so with both right.
	Disagreements []podFinding `json:"disagreements"`
	Apart         []podFinding `json:"apart"`
	SnapshotTime  *metav1.Time `json:"snapshotTime,omitempty"`
}

type podFinding struct {
	Outcome   accuracy.Outcome `json:"outcome"`
	Namespace string           `json:"namespace"`
	Name      string           `json:"name"`
	Bound     bool             `json:"bound"`
	Node      string           `json:"node"`
	Rule      string           `json:"rule,omitempty"`
	Message   string           `json:"message"`
}

// findingsShown is how many pods of one outcome the text names.
const findingsShown = 10

// outcomeTitles reads on from a count.
var outcomeTitles = map[accuracy.Outcome]string{
	accuracy.Agrees:         "agree",
	accuracy.Disagrees:      "disagree",
	accuracy.ChangedSince:   "break a rule that may have held when they were bound",
	accuracy.BoundDirectly:  "were bound directly, with no scheduler",
	accuracy.OtherScheduler: "belong to another scheduler",
	accuracy.NotTried:       "still wait for the scheduler's verdict",
	accuracy.NotChecked:     "have rules that could not be checked",
}

// checkAccuracy always computes here: the server gives out only counts, since the findings span namespaces.
func (s *session) checkAccuracy(command *cobra.Command, args []string) error {
	s.local = s.local || len(s.snapshots) == 0
	return s.reading(func(command *cobra.Command, _ []string) error {
		found, err := s.answers.(localAnswers).local.Accuracy(command.Context())
		if err != nil {
			return err
		}
		report := accuracyReport{Bound: found.Bound, Pending: found.Pending, Disagreements: []podFinding{}, Apart: []podFinding{}, SnapshotTime: s.snapshotTime}
		for _, f := range found.Findings {
			if f.Outcome == accuracy.Disagrees {
				report.Disagreements = append(report.Disagreements, wordFinding(f))
			} else {
				report.Apart = append(report.Apart, wordFinding(f))
			}
		}
		err = emit(s, report, func() { s.printAccuracy(report) })
		if len(report.Disagreements) > 0 {
			return errors.Join(err, exitCode(1))
		}
		return err
	})(command, args)
}

func wordFinding(f accuracy.Finding) podFinding {
	finding := podFinding{Outcome: f.Outcome, Namespace: f.Pod.Namespace, Name: f.Pod.Name, Bound: f.Pod.Node != "", Node: f.Node, Rule: string(f.Rule),
		Message: "is pending, but Headroom would place it on node " + f.Node}
	if finding.Bound {
		finding.Message = fmt.Sprintf("is on node %s, where Headroom would refuse it: %s", f.Node, f.Rule.Explain())
	}
	return finding
}

func (s *session) printAccuracy(report accuracyReport) {
	rows := [][]string{{"BOUND", "PENDING", "PODS THAT"}}
	for _, outcome := range accuracy.Outcomes {
		if bound, pending := report.Bound[outcome], report.Pending[outcome]; bound+pending > 0 || outcome == accuracy.Agrees || outcome == accuracy.Disagrees {
			rows = append(rows, []string{fmt.Sprint(bound), fmt.Sprint(pending), outcomeTitles[outcome]})
		}
	}
	s.table(rows)
	for _, outcome := range accuracy.Outcomes {
		findings := slices.DeleteFunc(slices.Concat(report.Disagreements, report.Apart), func(f podFinding) bool { return f.Outcome != outcome })
		if len(findings) == 0 {
			continue
		}
		s.say("")
		s.say("Pods that %s:", outcomeTitles[outcome])
		for _, f := range findings[:min(len(findings), findingsShown)] {
			s.say("  %s/%s %s", f.Namespace, f.Name, f.Message)
		}
		if more := len(findings) - findingsShown; more > 0 {
			s.say("  and %d more; -o json lists them all", more)
		}
	}
	s.say("")
	if len(report.Disagreements) == 0 {
		s.say("Headroom and the scheduler disagree on no pod.")
		return
	}
	s.say("Headroom and the scheduler disagree on %s. Run this again in a minute, since the scheduler may be about to retry.", counted(int32(len(report.Disagreements)), "pod"))
	s.say(`If it lasts, and the pods or their nodes were not resized or relabelled, report it with the file from "kubectl headroom snapshot --anonymize FILE".`)
}
