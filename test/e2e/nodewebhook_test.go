package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// installNodeWebhook applies the shipped configuration, with a loopback address in place of the Service.
func installNodeWebhook(t *testing.T, port int) {
	t.Helper()
	ca, err := os.ReadFile(cluster.Direct().CAFile)
	check(t, err)
	manifest := shipped(t, "optional/node-webhook.yaml")
	const service = "service: {namespace: headroom-system, name: headroom, path: /webhooks/node, port: 443}"
	check(t, lacks(manifest, service))
	apply(t, strings.Replace(manifest, service, fmt.Sprintf("url: https://%s/webhooks/node\n      caBundle: %s", loopback(port), base64.StdEncoding.EncodeToString(ca)), 1))
}

func TestNodeJoinsWithItsPoolsMarks(t *testing.T) {
	useControllerManager(t, "--controllers=*")
	apply(t, poolYAML("site", "{labels: {tier: far}, taints: [{key: edge, effect: NoSchedule}]}"))
	apply(t, shipped(t, "optional/node-record-policy.yaml"))
	kubelet := clientAs("system:node:joiner system:nodes system:masters").CoreV1().Nodes()
	joiner := fixture.Node("joiner", in("site")+",tier=own", func(node *corev1.Node) {
		node.Spec.Taints = []corev1.Taint{{Key: "own", Effect: corev1.TaintEffectPreferNoSchedule}}
	})
	// join checks the host's answer to the request itself, which no controller has had time to change.
	join := func(node *corev1.Node, want string, dryRun ...string) error {
		joined, err := kubelet.Create(t.Context(), node, metav1.CreateOptions{DryRun: dryRun})
		if err != nil {
			return err
		}
		got := joined.Labels["tier"]
		for _, taint := range joined.Spec.Taints {
			got += " " + taint.Key
		}
		if got != want {
			return fmt.Errorf("the node joined with %q, want %q", got, want)
		}
		return nil
	}
	const marked, unmarked = "far own edge", "own own"
	expectJoin := func(want string) {
		t.Helper()
		eventually(t, func() error { return join(joiner, want, metav1.DryRunAll) })
	}
	forger := fixture.With(joiner.DeepCopy(), func(node *corev1.Node) {
		node.Annotations["headroom.dev/pool-record"] = `{"format":1,"pool":"site","taints":{"own:PreferNoSchedule":{"value":""}}}`
	})
	expectRefusal(t, "a node cannot change", func() error { return join(forger, "", metav1.DryRunAll) })

	direct := kubernetes.NewForConfigOrDie(cluster.Direct()).Discovery().RESTClient()
	expectRefusal(t, "no MutatingWebhookConfiguration calls", func() error {
		body, err := direct.Post().AbsPath("/webhooks/node").Body([]byte("{}")).DoRaw(t.Context())
		return errors.Join(err, errors.New(string(body)))
	})

	// A standby has no declarations, and passes the request on.
	ports, err := harness.FreePorts(1)
	check(t, err)
	standby, err := cluster.SpawnReplica(ports[0], harness.OwnCertificate...)
	check(t, err)
	t.Cleanup(standby.Kill)
	installNodeWebhook(t, ports[0])
	expectJoin(marked)
	eventually(t, func() error { return join(forger, marked, metav1.DryRunAll) })

	// It fails open.
	standby.Kill()
	check(t, join(joiner, unmarked, metav1.DryRunAll))

	installNodeWebhook(t, cluster.Port())
	expectJoin(marked)
	t.Cleanup(func() { remove(t, joiner) })
	eventually(t, func() error {
		remove(t, joiner) // A loaded machine can make a call time out.
		return join(joiner, marked)
	})
	// What the webhook did is undone like the controller's own work.
	patch(t, "pool/site", `{"spec":{"labels":null,"taints":null}}`)
	expect(t, "node/joiner", `{.metadata.labels.tier} {.spec.taints[?(@.key=="edge")].key}{.metadata.annotations.headroom\.dev/pool-record}`, "own ")
	remove(t, joiner)

	patch(t, "pool/site", `{"spec":{"labels":{"tier":"far"},"taints":[{"key":"edge","effect":"NoSchedule"}]}}`)
	expectJoin(marked)
	useFlags(t, "--disable-independent-webhooks=node")
	expect(t, "pool/site", "{.spec.labels.tier}", "far")
	check(t, join(joiner, unmarked, metav1.DryRunAll))
}

func TestChartRefusesTheNodeWebhookBesideAnOldPolicy(t *testing.T) {
	needHelm(t)
	line := "template headroom " + cluster.Root + "/artifacts/chart --dry-run=server --take-ownership --set=nodeWebhook.enabled=true"
	apply(t, shipped(t, "optional/node-record-policy.yaml"))
	mentions(t, helm(t, harness.Namespace, line), "kind: MutatingWebhookConfiguration")
	kubectl(t, "patch validatingadmissionpolicy headroom-node-record --type=json", "-p", `[{"op":"remove","path":"/spec/matchConditions/1"}]`)
	expectRefusal(t, "first apply this release's", func() error {
		_, err := tryHelm(t, harness.Namespace, line)
		return err
	})
}
