package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// A killed autoscaler makes no event, so time alone must end the trust in its status.
func TestAutoscalersStatusGoesStaleByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		write := func() {
			groups := []autoscaler.Group{{Name: "p", Min: new(int32(0)), Max: new(int32(9)), Target: new(int32(1))}}
			r.Update(func(c *model.Cluster) {
				c.SetAutoscalerStatus(nil, &model.AutoscalerStatus{Status: autoscaler.Status{Time: r.Now(), Groups: groups}})
			})
		}
		after := func(d time.Duration, reason string, verdict v1alpha1.Verdict) {
			t.Helper()
			r.pass(d)
			if gotReason, got := r.pool("p").Status.Conditions[0].Reason, r.intent("a/web").Status.Fit.Verdict; gotReason != reason || got != verdict {
				t.Errorf("after %s the size is from %s and the verdict is %s, want %s and %s", d, gotReason, got, reason, verdict)
			}
		}
		write()
		_, err := r.declare(t.Context(), newIntent("a", "web", 20))
		check(t, err)
		after(9*time.Minute, "ClusterAutoscaler", v1alpha1.VerdictFitsWithGrowth)
		after(2*time.Minute, "StaleStatus", v1alpha1.VerdictUnknown)
		write()
		after(time.Second, "ClusterAutoscaler", v1alpha1.VerdictFitsWithGrowth)
	})
}
