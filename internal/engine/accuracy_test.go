package engine

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/accuracy"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func TestAccuracyRestsLongerForMorePods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		const pods = 10_000
		r.Update(func(c *model.Cluster) {
			for i := range pods {
				node := fmt.Sprint("n-", i/100)
				if i%100 == 0 {
					c.SetNode(nil, model.NewNode(fixture.Node(node, "pool=p")))
				}
				c.SetPod(nil, model.NewPod(fixture.Pod("a", fmt.Sprint("pod-", i), node, "cpu=10m")))
			}
		})
		r.pause(t.Context(), pods*auditRestPerPod-leastAuditRest/2, nil)
		if early := r.Accuracy(); early != nil {
			t.Fatalf("it compared before its rest was over: %+v", early)
		}
		r.pause(t.Context(), leastAuditRest, nil)
		first := r.Accuracy()
		if first == nil || first.Bound[accuracy.Agrees] != pods {
			t.Fatalf("the comparison is %+v", first)
		}
		r.pause(t.Context(), 2*pods*auditRestPerPod, nil)
		if r.Accuracy() != first {
			t.Error("it compared again, although nothing has changed")
		}
	})
}
