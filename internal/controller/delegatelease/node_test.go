package delegatelease

import (
	"fmt"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func leaseMarked(value string) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"openyurt.io/delegate-heartbeat": value}}}
}

func tainted(node *corev1.Node) {
	node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "node.openyurt.io/unschedulable", Value: "true", Effect: corev1.TaintEffectNoSchedule})
}

func TestTheTaintFollowsTheLease(t *testing.T) {
	const stored = "headroom.dev/heartbeat-delegated"
	ours := fixture.Annotated(stored + "=true")
	ofPool := func(node *corev1.Node) {
		node.Annotations[noderecord.Key] = `{"format":1,"pool":"p","taints":{"node.openyurt.io/unschedulable:NoSchedule":{"value":"true"}}}`
	}
	for name, c := range map[string]struct {
		node  *corev1.Node
		lease *coordinationv1.Lease
		// want is the number of taints, and the annotation.
		want string
	}{
		"marked":                     {fixture.Node("n", ""), leaseMarked("true"), "1 true"},
		"marked, and tainted before": {fixture.Node("n", "", tainted), leaseMarked("true"), "1 true"},
		"untainted by hand":          {fixture.Node("n", "", ours), leaseMarked("true"), "1 true"},
		"still marked":               {fixture.Node("n", "", tainted, ours), leaseMarked("true"), "1 true"},
		"marked false":               {fixture.Node("n", "", tainted, ours), leaseMarked("false"), "0 "},
		"Lease gone, or uninstall":   {fixture.Node("n", "", tainted, ours), nil, "0 "},
		"left by yurt-manager":       {fixture.Node("n", "", tainted), leaseMarked(""), "0 "},
		"another's, with no Lease":   {fixture.Node("n", "", tainted), nil, "1 "},
		"its pool's too":             {fixture.Node("n", "", tainted, ours, ofPool), leaseMarked(""), "1 "},
	} {
		state := func() string { return fmt.Sprint(len(c.node.Spec.Taints), " ", c.node.Annotations[stored]) }
		if got := outdated(model.NewNode(c.node), c.lease); got != (state() != c.want) {
			t.Errorf("%s: outdated is %v", name, got)
		}
		if follow(c.node, c.lease); state() != c.want {
			t.Errorf("%s: %q, want %q", name, state(), c.want)
		}
	}
}

func TestOnlyAFreshHeartbeatRevivesANode(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	const unknown = corev1.ConditionUnknown
	for name, c := range map[string]struct {
		ready, want      corev1.ConditionStatus
		changed, renewed time.Duration
		untainted        bool
	}{
		"fresh":                {unknown, corev1.ConditionTrue, -time.Minute, -time.Second, false},
		"not tainted yet":      {unknown, unknown, -time.Minute, -time.Second, true},
		"run out":              {unknown, unknown, -time.Hour, -time.Minute, false},
		"before it was lost":   {unknown, unknown, -time.Second, -2 * time.Second, false},
		"from a wrong clock":   {unknown, unknown, -time.Minute, time.Hour, false},
		"unready by its words": {corev1.ConditionFalse, corev1.ConditionFalse, -time.Minute, -time.Second, false},
	} {
		node, lease := fixture.Node("n", "", tainted), leaseMarked("true")
		if c.untainted {
			node.Spec.Taints = nil
		}
		ready := &node.Status.Conditions[0]
		ready.Status, ready.LastTransitionTime = c.ready, metav1.NewTime(now.Add(c.changed))
		lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds = new(metav1.NewMicroTime(now.Add(c.renewed))), new(int32(40))
		if revive(node, lease, now); ready.Status != c.want {
			t.Errorf("%s: Ready is %s, want %s", name, ready.Status, c.want)
		}
	}
}
