package cli

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The exit codes of "fit". 1 is for errors.
const (
	exitDoesNotFit exitCode = 2
	exitUnknown    exitCode = 3
)

const requireRollout = "Rollout"

var requirements = []string{string(v1alpha1.VerdictFits), string(v1alpha1.VerdictFitsWithGrowth), requireRollout}

// criteria are what it takes to pass: the values of --require and --allow-unknown.
type criteria struct{ required, allowed []string }

func hasFold(list []string, word string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(strings.TrimSpace(item), strings.TrimSpace(word)) })
}

func (c criteria) checkRequired() error {
	for _, word := range c.required {
		if !hasFold(requirements, word) {
			return fmt.Errorf("--require: %q is none of %s", word, strings.Join(requirements, ", "))
		}
	}
	return nil
}

// judgement is how some workloads fare against the criteria.
type judgement struct {
	code exitCode
	// needGrowth and hang name the workloads that fail a requirement.
	needGrowth, hang []string
	// open and excused hold the names of the kinds of doubt that are not allowed, and of those that are.
	open, excused sets.Set[string]
}

func (c criteria) judge(workloads []v1alpha1.WorkloadFit) (judgement, error) {
	j := judgement{open: sets.New[string](), excused: sets.New[string]()}
	var fails bool
	for _, w := range workloads {
		name, open := w.Namespace+"/"+w.Name, sets.New[string]()
		for _, doubt := range doubtsOf(w, hasFold(c.required, requireRollout)) {
			if c.allows(doubt) {
				j.excused.Insert(doubtName(doubt))
			} else {
				open.Insert(doubtName(doubt))
			}
		}
		j.open = j.open.Union(open)
		fails = fails || w.Verdict == v1alpha1.VerdictDoesNotFit
		// No doubt about growth can find it room today.
		short := w.Verdict != v1alpha1.VerdictDoesNotFit && w.ReplicasNow != nil && *w.ReplicasNow < w.Replicas
		if short && hasFold(c.required, string(v1alpha1.VerdictFits)) && open.Delete(growthDoubts, podRangeDoubts).Len() == 0 {
			j.needGrowth = append(j.needGrowth, name)
		}
		if r := w.Rollout; r != nil && hasFold(c.required, requireRollout) && (r.Outcome == v1alpha1.RolloutHangs || r.Outcome == v1alpha1.RolloutHangsAtMax) {
			j.hang = append(j.hang, name)
		}
	}
	if fails || len(j.needGrowth)+len(j.hang) > 0 {
		j.code = exitDoesNotFit
	} else if j.open.Len() > 0 {
		j.code = exitUnknown
	}
	return j, c.checkAllowed(workloads)
}

// doubtsOf returns what keeps a workload from a verdict.
func doubtsOf(w v1alpha1.WorkloadFit, rollouts bool) (doubts []string) {
	if w.Verdict == v1alpha1.VerdictUnknown {
		enough := w.ReplicasWithGrowth != nil && *w.ReplicasWithGrowth >= w.Replicas
		doubts = slices.DeleteFunc(slices.Clone(w.NotChecked), func(doubt string) bool { return enough && mereRemarks.MatchString(doubt) })
		if len(doubts) == 0 {
			doubts = append(doubts, w.Message)
		}
	}
	if rollouts && w.Rollout != nil && w.Rollout.Outcome == v1alpha1.RolloutUnknown {
		doubts = append(doubts, "a rollout past the limit of steps")
	}
	return doubts
}

func (c criteria) allows(doubt string) bool {
	return slices.ContainsFunc(c.allowed, func(what string) bool {
		what = strings.ToLower(strings.TrimSpace(what))
		if slices.Contains(doubtNames(), what) {
			return what == doubtName(doubt)
		}
		return what == "all" || what != "" && strings.Contains(strings.ToLower(doubt), what)
	})
}

// checkAllowed catches a misspelt name. Several words are a quotation, which need not apply to every run.
func (c criteria) checkAllowed(workloads []v1alpha1.WorkloadFit) error {
	for _, what := range c.allowed {
		if hasFold(append(doubtNames(), "all"), what) || len(strings.Fields(what)) > 1 || strings.Contains(what, "/") {
			continue
		}
		if !slices.ContainsFunc(workloads, func(w v1alpha1.WorkloadFit) bool {
			return slices.ContainsFunc(w.NotChecked, criteria{allowed: []string{what}}.allows)
		}) {
			return fmt.Errorf("--allow-unknown: %q is neither in what was not checked, nor one of all, %s", what, strings.Join(doubtNames(), ", "))
		}
	}
	return nil
}
