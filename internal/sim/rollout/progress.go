package rollout

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The reasons of the Upgraded condition.
const (
	ReasonUpgraded         = "Upgraded"
	ReasonNoNodes          = "NoNodes"
	ReasonHalted           = "Halted"
	ReasonNodesFailed      = "NodesFailed"
	ReasonRollingOut       = "RollingOut"
	ReasonAwaitingApproval = "AwaitingApproval"
	ReasonNodesOffline     = "NodesOffline"
)

// Progress says how far one set has come.
type Progress struct {
	Revision               string
	Total, Ready, Upgraded int32
	// Nodes holds those that are not upgraded, those that most need attention first.
	Nodes     []v1alpha1.NodeUpgrade
	Condition metav1.Condition
}

// Troubled reports whether a reason calls for someone to act.
func Troubled(reason string) bool { return reason == ReasonHalted || reason == ReasonNodesFailed }

var byUrgency = []v1alpha1.UpgradeState{v1alpha1.UpgradeFailed, v1alpha1.UpgradeLost, v1alpha1.UpgradeContested, v1alpha1.UpgradeRollingBack,
	v1alpha1.UpgradeInProgress, v1alpha1.UpgradeAwaitingApproval, v1alpha1.UpgradeOffline, v1alpha1.UpgradeWaiting}

// progress sums up the places, once choose has been through them. none says what it means that there are none.
func (s *survey) progress(none string) Progress {
	p := Progress{Revision: s.revision, Total: int32(len(s.places)), Ready: int32(s.count(func(p place) bool { return p.ready }))}
	in := map[v1alpha1.UpgradeState][]string{}
	for _, place := range s.places {
		in[place.state] = append(in[place.state], place.node.Name)
		if place.state != v1alpha1.UpgradeDone {
			p.Nodes = append(p.Nodes, v1alpha1.NodeUpgrade{Name: place.node.Name, State: place.state, Message: place.message})
		}
	}
	slices.SortStableFunc(p.Nodes, func(a, b v1alpha1.NodeUpgrade) int {
		return cmp.Compare(slices.Index(byUrgency, a.State), slices.Index(byUrgency, b.State))
	})
	p.Upgraded = int32(len(in[v1alpha1.UpgradeDone]))

	done := fmt.Sprintf("%d of %d nodes have revision %s", p.Upgraded, p.Total, p.Revision)
	because := func(reason, detail string) metav1.Condition {
		return condition.False(v1alpha1.ConditionUpgraded, reason, done+detail)
	}
	troubled := slices.Concat(in[v1alpha1.UpgradeFailed], in[v1alpha1.UpgradeLost], in[v1alpha1.UpgradeContested])
	switch {
	case p.Total == 0:
		p.Condition = condition.False(v1alpha1.ConditionUpgraded, ReasonNoNodes, none)
	case len(in[v1alpha1.UpgradeWaiting]) > 0 && s.halted():
		p.Condition = because(ReasonHalted, fmt.Sprintf("; it went wrong on %s, which uses up the budget of %d", condition.List(troubled), s.strategy.Budget.Of(len(s.places))))
	case len(troubled) > 0:
		p.Condition = because(ReasonNodesFailed, "; it went wrong on "+condition.List(troubled))
	case len(in[v1alpha1.UpgradeWaiting])+len(in[v1alpha1.UpgradeInProgress])+len(in[v1alpha1.UpgradeRollingBack]) > 0:
		p.Condition = because(ReasonRollingOut, "")
	case len(in[v1alpha1.UpgradeAwaitingApproval]) > 0:
		p.Condition = because(ReasonAwaitingApproval, "; it is not approved on "+condition.List(in[v1alpha1.UpgradeAwaitingApproval]))
	case len(in[v1alpha1.UpgradeOffline]) > 0:
		p.Condition = because(ReasonNodesOffline, "; it is waiting for "+condition.List(in[v1alpha1.UpgradeOffline]))
	default:
		p.Condition = condition.True(v1alpha1.ConditionUpgraded, ReasonUpgraded, done)
	}
	return p
}
