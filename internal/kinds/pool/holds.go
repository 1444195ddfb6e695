package pool

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// holdsShown is how many groups the Autoscaled condition speaks of.
const holdsShown = 3

// Rival says which other autoscaler manages a pool, or may. It returns "" only if none does.
func Rival(c *model.Cluster, name string) string {
	if c.Unread().Lacks("", model.InputAutoscalerStatus) {
		return "Cluster Autoscaler"
	}
	return rival(c, name, namerOf(c.PoolMembers(name)))
}

// byGroups is the Autoscaled condition of a pool that only its groups can hold back. It is false if none of them may change.
func byGroups(provided *model.CloudPool) metav1.Condition {
	const kind = v1alpha1.ConditionAutoscaled
	var reason string
	var notes []string
	var free bool
	for _, g := range provided.Groups {
		free = free || !g.Hold.StopsGrowth()
		if g.Hold.Reason == "" {
			continue
		}
		stance := "stands down from"
		if g.Hold.MayShrink {
			stance = "gives up on no machine of"
		} else if g.Hold.MayGrow {
			stance = "removes nothing from"
		}
		if reason == "" {
			reason = g.Hold.Reason
		}
		notes = append(notes, fmt.Sprintf("Headroom %s group %s: %s", stance, g.ID, g.Hold.Message))
	}
	if len(notes) > holdsShown {
		notes = append(notes[:holdsShown], fmt.Sprintf("And so on for %d more", len(notes)-holdsShown))
	}
	const backingOff = "the pool could not get nodes, so it is not asked for a while; see status.actions"
	switch held := strings.Join(notes, ". "); {
	case held != "" && !free:
		return condition.False(kind, reason, held)
	case held != "" && provided.BackedOff:
		return condition.True(kind, "BackingOff", backingOff+". "+held)
	case provided.BackedOff:
		return condition.True(kind, "BackingOff", backingOff)
	case held != "":
		return condition.True(kind, reason, held)
	default:
		return condition.True(kind, "Autoscaled", "Headroom grows and shrinks the pool")
	}
}
