package staticpodset

import (
	"cmp"

	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var columns = table.Columns[staticPodSet]{
	{Name: "Strategy", Description: "When each node is upgraded.", Cell: ifReadable(func(s staticPodSet) string {
		return string(cmp.Or(s.Spec.UpgradeStrategy.Type, v1alpha1.UpgradeRolling))
	})},
	{Name: "Nodes", Description: "Those that run the pod.", Cell: func(s staticPodSet) string { return table.Number(s.Status.TotalNumber) }},
	{Name: "Ready", Description: "Those whose pod is ready.", Cell: func(s staticPodSet) string { return table.Number(s.Status.ReadyNumber) }},
	{Name: "Upgraded", Description: "Those that have the revision.", Cell: func(s staticPodSet) string { return table.Number(s.Status.UpgradedNumber) }},
	{Name: "Status", Description: "Where the upgrade stands.", Cell: ifReadable(func(s staticPodSet) string {
		return table.Reason(s.Status.Conditions, v1alpha1.ConditionUpgraded)
	})},
	{Name: "Pod", Wide: true, Description: "The static pod.", Cell: ifReadable(func(s staticPodSet) string { return upgrade.StaticPod(s).String() })},
	{Name: "Revision", Wide: true, Description: "The hash of the template.", Cell: ifReadable(func(s staticPodSet) string { return s.Status.Revision })},
}

func ifReadable(cell func(staticPodSet) string) func(staticPodSet) string {
	return func(s staticPodSet) string {
		if !declared.Is(s) {
			return table.Unknown
		}
		return cell(s)
	}
}
