// Package upgrade reads what users write about upgrades: strategies, approvals and static pods' templates.
package upgrade

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// OpenYurt's annotations on a DaemonSet.
const (
	StrategyAnnotation = "apps.openyurt.io/update-strategy"
	BudgetAnnotation   = "apps.openyurt.io/max-unavailable"
)

// Strategy says when each node is upgraded.
type Strategy struct {
	// OTA is set if each node's owner says when. Budget then counts for nothing.
	OTA    bool
	Budget Budget
}

// Budget is how many nodes a rolling update may have unavailable. The zero value is 10%.
type Budget struct{ nodes, percent int }

// ParseBudget reads a number or a percentage. As in OpenYurt, zero stands for the default.
func ParseBudget(value intstr.IntOrString) (Budget, error) {
	digits, percent := strings.CutSuffix(value.String(), "%")
	n, err := strconv.ParseUint(digits, 10, 31)
	switch {
	case err != nil || percent && n > 100:
		return Budget{}, errors.New("must be a number of nodes such as 2, or a whole percentage up to 100%")
	case percent:
		return Budget{percent: int(n)}, nil
	default:
		return Budget{nodes: int(n)}, nil
	}
}

// Of returns the budget for a set of some size, rounded up.
func (b Budget) Of(nodes int) int {
	if b == (Budget{}) {
		b.percent = 10
	}
	return b.nodes + (b.percent*nodes+99)/100
}

// ParseStrategy reads a DaemonSet's annotations.
func ParseStrategy(annotations map[string]string) (strategy Strategy, err error) {
	switch name := annotations[StrategyAnnotation]; strings.ToLower(name) {
	case "ota":
		return Strategy{OTA: true}, nil
	case "advancedrollingupdate", "auto": // The second is its name in OpenYurt's earlier releases.
	default:
		return strategy, fmt.Errorf("the annotation %s is %.40q, and must be AdvancedRollingUpdate or OTA", StrategyAnnotation, name)
	}
	if text, set := annotations[BudgetAnnotation]; set {
		if strategy.Budget, err = ParseBudget(intstr.FromString(text)); err != nil {
			return strategy, fmt.Errorf("the annotation %s is %.40q, and %w", BudgetAnnotation, text, err)
		}
	}
	return strategy, nil
}
