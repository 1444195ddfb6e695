package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func TestWhatIf(t *testing.T) {
	awaitNoPools(t)
	ns := namespace(t)
	for _, zone := range []string{"a", "b"} {
		create(t, fixture.Node(zone, in(ns)+","+corev1.LabelTopologyZone+"="+zone), fixture.Pod(ns, "on-"+zone, zone, "cpu=3"))
	}
	create(t, fixture.Deployment(ns, "web", 0, "cpu=1", in(ns)), fixture.HPA(ns, "web", "Deployment/web", 1, 10),
		&corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "compute"}, Spec: corev1.ResourceQuotaSpec{Hard: fixture.Resources("requests.cpu=8")}})
	apply(t, fmt.Sprintf(`{apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: %s}, spec: {maxSize: 2, template: {price: "0.25"}}}`, ns))
	expect(t, "intent/"+ns+"/web", "{.status.fit.replicasWithGrowth} {.status.fit.limitedBy}", "2 ResourceQuota")
	versions := func() string { return kubectl(t, "get nodes,pods,quota,hpa -n "+ns+" -o jsonpath={.items[*].spec}") }
	before := versions()

	// says waits until a command prints some phrases.
	says := func(line string, phrases ...string) {
		t.Helper()
		eventually(t, func() error {
			out, err := cluster.Kubectl(t.Context(), "", strings.Fields(line)...)
			return lacks(fmt.Sprint(out, " ", err), phrases...)
		})
	}
	remedies := []string{"quota " + ns + "/compute requests.cpu 8 16", "pool " + ns + " max (the pool's spec) 2 4 +$0.50/h"}
	snapshot := filepath.Join(t.TempDir(), "cluster.json")
	for _, source := range []string{"", " --local", " --snapshot " + snapshot} {
		if strings.Contains(source, snapshot) {
			kubectl(t, "headroom snapshot "+snapshot)
		}
		says("headroom what-if --at-max -n "+ns+source, append(remedies, "With these, 1 of 1 workloads reach their max.", "exit status 2")...)
		says("headroom what-if --lose zone=each"+source, "any one of 2 zones can be spared", "+1 +$0.25/h", "<nil>")
		says("headroom what-if --drain node=a"+source, ns+"/on-a a no controller would replace it", "exit status 2")
		says("headroom what-if --lose zone=c"+source, `--lose: "c": there is no such zone; there are a, b`, "exit status 1")
	}
	says("headroom fit --all-at-max -n "+ns, remedies...)
	says("headroom why intent web -n "+ns, remedies...)
	equal(t, "what the questions left of the cluster", versions(), before)

	t.Run("the standing answers follow the cluster", func(t *testing.T) {
		says("headroom", "All at their max: there is no place for 8 pods, in 1 of 1 workload", "Losing a zone: any one of 2 zones can be spared")
		patch(t, "pool/"+ns, `{"spec":{"maxSize":1}}`)
		says("headroom", "Losing a zone: 2 of 2 zones cannot be spared")
		expectMetrics(t, `headroom_standing_verdict{question="ZoneLoss",verdict="DoesNotFit"} 1`, `headroom_standing_pods_short{question="Peak"} 8`)
	})

	t.Run("it takes a right of its own", func(t *testing.T) {
		grant(t, "developer", "admin", ns)
		says("headroom what-if --lose zone=a --as=developer", "cannot create resource", "headroom:planner", "exit status 1")
		kubectl(t, "create clusterrolebinding planner --clusterrole=headroom:planner --user=planner")
		says("headroom what-if --lose zone=a --as=planner", "DoesNotFit", "exit status 2")
	})
}
