package karpenter

import (
	"math"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Reason is why Karpenter would remove a node.
type Reason string

// The reasons that budgets tell apart, other than drift.
const (
	Empty         Reason = "Empty"
	Underutilized Reason = "Underutilized"
)

// The consolidation policies other than the default.
const (
	WhenEmpty = "WhenEmpty"
	Balanced  = "Balanced"
)

// Disruption is a NodePool's spec.disruption. The zero value holds Karpenter's defaults.
type Disruption struct {
	Policy string
	// Never is set if consolidateAfter turns consolidation off.
	Never bool
	// budgets is nil for the default.
	budgets []budget
}

type budget struct {
	Nodes    intstr.IntOrString `json:"nodes"`
	Reasons  []Reason           `json:"reasons"`
	Schedule string             `json:"schedule"`
	Duration string             `json:"duration"`
}

var defaultBudgets = []budget{{Nodes: intstr.FromString("10%")}}

type disruptionObject struct {
	ConsolidationPolicy string   `json:"consolidationPolicy"`
	ConsolidateAfter    string   `json:"consolidateAfter"`
	Budgets             []budget `json:"budgets"`
}

func (o disruptionObject) compact() Disruption {
	return Disruption{Policy: o.ConsolidationPolicy, Never: o.ConsolidateAfter == "Never", budgets: o.Budgets}
}

// Allowed returns how many of a pool's nodes may be going at once. As in Karpenter, a budget that cannot be read allows none.
func (d Disruption) Allowed(reason Reason, nodes int, now time.Time) int {
	budgets, allowed := d.budgets, math.MaxInt32
	if budgets == nil {
		budgets = defaultBudgets
	}
	for _, b := range budgets {
		active, scheduleErr := b.activeAt(now)
		most, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(b.Nodes.String())), nodes, true)
		if scheduleErr != nil || err != nil {
			return 0
		}
		if active && (b.Reasons == nil || slices.Contains(b.Reasons, reason)) {
			allowed = min(allowed, most)
		}
	}
	return allowed
}

func (b budget) activeAt(now time.Time) (bool, error) {
	if b.Schedule == "" && b.Duration == "" {
		return true, nil
	}
	schedule, err := cron.ParseStandard("TZ=UTC " + b.Schedule)
	if err != nil {
		return false, err
	}
	length, err := time.ParseDuration(b.Duration)
	return !schedule.Next(now.UTC().Add(-length)).After(now), err
}

// Protects reports whether a pod's do-not-disrupt annotation holds, at some age. It is "true", or a time from the pod's start.
func Protects(annotation string, age time.Duration) bool {
	length, err := time.ParseDuration(annotation)
	return annotation == "true" || err == nil && length > 0 && age < length
}
