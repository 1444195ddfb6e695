package e2e

import (
	"testing"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func TestGrowthFollowsClusterAutoscalersStatus(t *testing.T) {
	ns, intent := tightService(t)
	const id = "-4ec4d1f0-7a2b-91c3-05de-6f708192a3b4"
	groups := func(scaleUp string) string {
		return "nodeGroups: [{name: eks-" + ns + id + ", health: {minSize: 0, maxSize: 3, cloudProviderTarget: 1}, scaleUp: " + scaleUp + "}, " +
			"{name: eks-gpu" + id + ", health: {minSize: 0, maxSize: 4, cloudProviderTarget: 0}}]"
	}
	write := func(status string) {
		patch(t, "configmap/kube-system/cluster-autoscaler-status", `{"data":{"status":"`+status+`"}}`)
	}
	create(t, fixture.ConfigMap("cluster-autoscaler-status", "status", groups("{}")))
	expect(t, "pool/gpu", poolSize, "0..4")
	declare(t, ns, "web", "{maxReplicas: 50}")
	mentions(t, apply(t, poolYAML(ns, "{maxSize: 40}")), "the pool's autoscaler stops at 3 nodes")
	expect(t, intent, fit, "4 12 DoesNotFit PoolMaxSize")

	declare(t, ns, "web", "{maxReplicas: 12}")
	write(groups("{status: Backoff, backoffInfo: {errorCode: OutOfResource}}"))
	expect(t, intent, "{.status.fit.verdict}: {.status.fit.notChecked[-1:]}",
		"Unknown: whether pool "+ns+" gets nodes, as it has its node group eks-"+ns+id+" in backoff (OutOfResource)")

	write(groups("{}") + `\ntime: 2020-01-02 03:04:05.5 +0000 UTC`)
	expect(t, "pool/gpu", conditionOf("SizeKnown"), "False StaleStatus")
	write("autoscalerStatus: Initializing")
	expect(t, "pool/gpu", poolSize, gone)
}
