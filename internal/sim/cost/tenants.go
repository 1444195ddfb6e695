package cost

import (
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// tenant adds up a namespace's pods.
type tenant struct {
	requested    resources.List
	cost         float64
	unpricedPods int32
}

// charge splits what is used of a node among its pods. Their shares can add up
// to more than the node's, since one may be by CPU and another by memory.
func (l *ledger) charge(n node) {
	var shares float64
	for _, pod := range n.Pods {
		shares += n.share(pod.Requests)
	}
	for _, pod := range n.Pods {
		t := l.namespaces.of(pod.Namespace)
		t.requested = t.requested.Plus(n.counted(pod.Requests))
		if !n.priced {
			t.unpricedPods++
		} else if shares > 0 {
			t.cost += n.price * n.used * n.share(pod.Requests) / shares
		}
	}
}

func (t *tenant) status(name string) v1alpha1.NamespaceCost {
	status := v1alpha1.NamespaceCost{Name: name, Requested: t.requested.ResourceList(), UnpricedPods: t.unpricedPods}
	if int64(t.unpricedPods) < t.requested.Pods {
		status.Cost = money(t.cost)
	}
	return status
}
