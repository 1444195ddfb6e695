package install

import (
	"context"
	"encoding/base64"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/headroom-dev/headroom/internal/testing/harness"
)

func nodeWebhookManifest() string {
	return string(must(os.ReadFile("../../artifacts/optional/node-webhook.yaml")))
}

func TestChartInstallsTheNodeWebhookOnRequest(t *testing.T) {
	needHelm(t)
	const on = "nodeWebhook: {enabled: true}"
	if diff := cmp.Diff(objects(must(render(t, chart, ""))+"\n---\n"+nodeWebhookManifest()), objects(must(render(t, chart, on)))); diff != "" {
		t.Errorf("-manifests +chart:\n%s", diff)
	}
	for _, values := range []string{"", "{readOnly: true, " + on + "}"} {
		if manifests := must(render(t, chart, values)); strings.Contains(manifests, "node-webhook") {
			t.Errorf("with %q, the webhook is installed", values)
		}
	}
	elsewhere := must(render(t, chart, "{tls: {secretName: own, caBundle: PEM}, "+on+"}", "--namespace=other"))
	const config = "MutatingWebhookConfiguration.webhooks[0].clientConfig"
	if got := field(elsewhere, config+".service.namespace") + " " + field(elsewhere, config+".caBundle"); got != "other UEVN" {
		t.Errorf("the namespace and bundle are %q", got)
	}
}

func TestNodeWebhookGetsItsBundleAndGoesWithHeadroom(t *testing.T) {
	cluster, err := harness.Start(t.Context(), must(harness.Build(t.Context())), t.TempDir())
	t.Cleanup(cluster.Stop)
	must(0, err)
	i := installation{cluster, t}
	must(0, cluster.Register(t.Context(), nil))
	must(0, cluster.AwaitServed(t.Context(), must(cluster.SpawnReplica(cluster.Port()))))

	// Without its last part, the rules, the host never calls it.
	manifest := nodeWebhookManifest()
	must(cluster.Kubectl(t.Context(), manifest[:strings.LastIndex(manifest, "    rules:")], "apply", "-f", "-"))
	i.expect("get mutatingwebhookconfiguration headroom -o jsonpath={.webhooks[0].clientConfig.caBundle}",
		i.kubectl("get apiservice v1alpha1.headroom.dev -o jsonpath={.spec.caBundle}"))

	// It knows its configuration by the Service's path too.
	direct := cluster.Direct()
	direct.CAFile, direct.CAData = "", must(base64.StdEncoding.DecodeString(i.kubectl("get apiservice v1alpha1.headroom.dev -o jsonpath={.spec.caBundle}")))
	must(0, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return kubernetes.NewForConfigOrDie(direct).Discovery().RESTClient().Post().AbsPath("/webhooks/node").Body([]byte("{}")).Do(ctx).Error() == nil, nil
	}))

	i.kubectl("headroom uninstall")
	if left := i.kubectl("get mutatingwebhookconfigurations,clusterroles -o name"); strings.Contains(left, "headroom") {
		t.Errorf("something is left:\n%s", left)
	}
}
