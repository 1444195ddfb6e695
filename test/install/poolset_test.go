package install

import (
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

func TestUninstallLeavesAPoolSetsWorkloads(t *testing.T) {
	cluster, err := harness.Start(t.Context(), must(harness.Build(t.Context())), t.TempDir())
	t.Cleanup(cluster.Stop)
	must(0, err)
	i := installation{cluster, t}
	must(0, cluster.Grant(t.Context(), "pool-set-controller"))
	must(cluster.StartHeadroom(t.Context(), "--controllers=*,poolset"))
	must(0, cluster.StartControllerManager("--controllers=garbage-collector-controller"))
	must(0, cluster.Create(t.Context(), fixture.Node("n", "agentpool=berlin"), fixture.Deployment("default", "till", 0, "", "")))
	must(cluster.Kubectl(t.Context(), `{apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: berlin, labels: {kind: shop}}}`, "apply", "-f", "-"))
	i.kubectl("apply -f artifacts/examples/poolset.yaml")
	const copied = "get deployment till-berlin -o jsonpath={.spec.replicas}/{.metadata.generation}/{.metadata.deletionTimestamp}/{.metadata.ownerReferences}"
	i.expect(copied, "4/1//")

	if out := i.kubectl("headroom uninstall"); !strings.Contains(out, "of PoolSets keep running") || !strings.Contains(out, "Deleting configmaps/poolset-") {
		t.Errorf("uninstall says:\n%s", out)
	}
	// Once the collector has taken an object whose owner is gone, it has had its chance at the workload.
	must(cluster.Kubectl(t.Context(), `{apiVersion: v1, kind: ConfigMap, metadata: {name: orphan,
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: gone, uid: "1"}]}}`, "create", "-f", "-"))
	i.expectPart("get configmap orphan", "NotFound")
	i.expect(copied, "4/1//")
}
