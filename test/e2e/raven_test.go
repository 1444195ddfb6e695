package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

const (
	ravenHosts    = "configmap/kube-system/edge-tunnel-nodes"
	ravenInternal = "kube-system/x-raven-proxy-internal-svc"
	ravenGateway  = "gateway/cloud"
	ravenActive   = "{range .status.activeEndpoints[*]}{.type}@{.nodeName}:{.port} {end}"
)

// installRaven installs upstream's definition, less the conversion webhook that only yurt-manager serves.
func installRaven(t *testing.T) {
	t.Helper()
	module, err := cluster.Download(t.Context(), harness.OpenYurt)
	check(t, err)
	text, err := os.ReadFile(filepath.Join(module, "charts/yurt-manager/crds/raven.openyurt.io_gateways.yaml"))
	check(t, err)
	var definition unstructured.Unstructured
	check(t, yaml.Unmarshal(text, &definition))
	unstructured.RemoveNestedField(definition.Object, "spec", "conversion")
	text, err = definition.MarshalJSON()
	check(t, err)
	apply(t, string(text))
	kubectl(t, "wait --for=condition=Established --timeout=1m crd/"+definition.GetName())
}

// expectRavenBalancers waits until the public Services and their Endpoints are as wanted, and returns the Services' UIDs.
func expectRavenBalancers(t *testing.T, want ...string) (uids string) {
	t.Helper()
	eventually(t, func() error {
		list, err := cluster.Kube.CoreV1().Services("kube-system").List(context.Background(), metav1.ListOptions{LabelSelector: "raven.openyurt.io/gateway=cloud"})
		if err != nil {
			return err
		}
		var got []string
		uids = ""
		for _, s := range list.Items {
			behind, err := lookUp("endpoints/kube-system/"+s.Name, "{.subsets[*].addresses[*].ip}:{.subsets[*].ports[*].port} {.subsets[*].addresses[*].nodeName}")
			if err != nil {
				return err
			}
			uids += string(s.UID)
			got = append(got, fmt.Sprintf("%s@%s %s %s %s/%d > %s", s.Labels["raven.openyurt.io/gateway-type"], s.Labels["raven.openyurt.io/endpoints-name"],
				s.Spec.Type, s.Spec.ExternalTrafficPolicy, s.Spec.Ports[0].Protocol, s.Spec.Ports[0].Port, behind))
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("the public Services are %q, want %q", got, want)
		}
		return nil
	})
	return uids
}

// reportRavenNode plays a kubelet's report.
func reportRavenNode(ctx context.Context, node string, ready corev1.ConditionStatus) error {
	body := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":%q,"lastHeartbeatTime":%q}]}}`, ready, time.Now().UTC().Format(time.RFC3339))
	_, err := cluster.Kube.CoreV1().Nodes().Patch(ctx, node, types.StrategicMergePatchType, []byte(body), metav1.PatchOptions{}, "status")
	return err
}

func testRaven(t *testing.T) {
	addresses := map[string]string{"gw-a": "192.0.2.1", "gw-b": "192.0.2.2", "gw-far": "192.0.2.3"}
	node := func(name, labels string, changes ...func(*corev1.Node)) *corev1.Node {
		return fixture.Node(name, labels, append(changes, func(n *corev1.Node) {
			n.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: addresses[name]}}
		})...)
	}
	const member, hosts = "raven.openyurt.io/gateway=cloud", "{.data.tunnel-nodes}"
	const behindInternal = "{.subsets[*].addresses[*].ip} {.subsets[*].ports[*].port}"
	create(t, node("gw-a", member, fixture.PodCIDRs("10.244.1.0/24", "fd00:1::/64")),
		node("gw-b", member, fixture.PodCIDRs("10.244.2.0/24"), fixture.Annotated("projectcalico.org/IPv4Address=192.0.2.2/24")), node("gw-far", ""),
		fixture.ConfigMap("raven-agent-config", "tunnel-bind-addr", ":4510"))
	define(t, "crd.projectcalico.org", "v1", "BlockAffinity", "Cluster")
	apply(t, `{apiVersion: crd.projectcalico.org/v1, kind: BlockAffinity, metadata: {name: gw-b}, spec: {node: gw-b, cidr: 192.168.0.64/26, state: confirmed}}`)
	installRaven(t)
	const ownAddresses = "192.0.2.1\tgw-a\n192.0.2.2\tgw-b\n192.0.2.3\tgw-far"
	expect(t, ravenHosts, hosts, ownAddresses)

	t.Cleanup(func() {
		expectRavenBalancers(t)
		expect(t, "svc/"+ravenInternal, "", gone)
		expect(t, "endpoints/"+ravenInternal, "", gone)
	})
	apply(t, `
apiVersion: raven.openyurt.io/v1beta1
kind: Gateway
metadata: {name: cloud}
spec:
  exposeType: LoadBalancer
  proxyConfig: {Replicas: 1, proxyHTTPPort: "10255", proxyHTTPSPort: "10250, 10250, ten"}
  tunnelConfig: {Replicas: 1}
  endpoints: [{nodeName: gw-a, type: proxy}, {nodeName: gw-a, type: tunnel}, {nodeName: gw-b, type: proxy}, {nodeName: gw-b, type: tunnel}]`)
	expect(t, ravenGateway, ravenActive, "proxy@gw-a:10262 ")
	expect(t, ravenGateway, "{range .status.nodes[*]}{.nodeName} {.privateIP} {.subnets[*]}; {end}", "gw-a 192.0.2.1 10.244.1.0/24; gw-b 192.0.2.2 192.168.0.64/26; ")
	patch(t, "configmap/kube-system/raven-cfg", `{"data":{"enable-l3-tunnel":"True"}}`)
	servedBy := func(node string) (uids string) {
		t.Helper()
		expect(t, ravenGateway, ravenActive, fmt.Sprintf("proxy@%s:10262 tunnel@%[1]s:4500 ", node))
		expect(t, "endpoints/"+ravenInternal, behindInternal, addresses[node]+" 10264 10263")
		return expectRavenBalancers(t, fmt.Sprintf("proxy@%s LoadBalancer Local TCP/10262 > %s:10262 %[1]s", node, addresses[node]),
			fmt.Sprintf("tunnel@%s LoadBalancer Local UDP/4500 > %s:4510 %[1]s", node, addresses[node]))
	}
	balancers := servedBy("gw-a")
	expect(t, "svc/"+ravenInternal, "{range .spec.ports[*]}{.name} {.port}>{.targetPort}; {end}", "http-10255 10255>10264; https-10250 10250>10263; ")
	expect(t, ravenHosts, hosts, fmt.Sprintf("%s\tgw-a\n%[1]s\tgw-b\n%[1]s\tgw-far", read(t, "svc/"+ravenInternal, "{.spec.clusterIP}")))
	eventually(t, func() error {
		return lacks(kubectl(t, "get endpointslices -n kube-system -l kubernetes.io/service-name=x-raven-proxy-internal-svc"), "192.0.2.1")
	})

	// The node fails, and its successor takes over the load balancers. The agent's address for it shows that it stays when the first is back.
	check(t, reportRavenNode(t.Context(), "gw-a", corev1.ConditionFalse))
	equal(t, "the load balancers after a failover", servedBy("gw-b"), balancers)
	check(t, reportRavenNode(t.Context(), "gw-a", corev1.ConditionTrue))
	restart(t, func() {
		kubectl(t, `patch gateways.raven.openyurt.io/cloud --type=json -p [{"op":"add","path":"/spec/endpoints/3/publicIP","value":"198.51.100.2"}]`)
	})
	expect(t, ravenGateway, "{.status.activeEndpoints[*].publicIP}", "198.51.100.2")
	equal(t, "the load balancers after a restart", servedBy("gw-b"), balancers)
	eventually(t, func() error {
		return lacks(kubectl(t, "get events -n default --field-selector=involvedObject.kind=Gateway"),
			`InvalidSetting gateway/cloud "ten" in spec.proxyConfig.proxyHTTPSPort is passed over`, "ActiveEndpointElected gateway/cloud The tunnel on gw-b")
	})

	// With no proxy left, no traffic goes to a dead one.
	for _, name := range []string{"gw-a", "gw-b"} {
		check(t, reportRavenNode(t.Context(), name, corev1.ConditionFalse))
	}
	expect(t, "endpoints/"+ravenInternal, "{.metadata.name} {.subsets}", "x-raven-proxy-internal-svc ")
	expectRavenBalancers(t)
	for _, name := range []string{"gw-a", "gw-b"} {
		check(t, reportRavenNode(t.Context(), name, corev1.ConditionTrue))
	}
	servedBy("gw-a")

	whileUninstalling(t, func() {
		equal(t, "what is left of the status", read(t, ravenGateway, ravenActive+"{.status.nodes}"), "")
		equal(t, "what is left of the hosts file", read(t, ravenHosts, hosts), "")
		if left := kubectl(t, "get services,endpoints -o name -n kube-system"); strings.Contains(left, "x-raven") {
			t.Errorf("these are left:\n%s", left)
		}
	})
	servedBy("gw-a")

	// Now the node falls silent, and it takes the real node lifecycle controller to say so.
	ctx, stop := context.WithCancel(t.Context())
	var kubelet sync.WaitGroup
	defer kubelet.Wait()
	defer stop()
	kubelet.Go(func() {
		// A report that fails is made up for by the next.
		wait.UntilWithContext(ctx, func(ctx context.Context) { _ = reportRavenNode(ctx, "gw-b", corev1.ConditionTrue) }, 250*time.Millisecond)
	})
	check(t, cluster.StartControllerManager("--controllers=*", "--node-monitor-period=250ms", "--node-monitor-grace-period=4s"))
	expect(t, "node/gw-a", conditionOf("Ready"), "Unknown NodeStatusUnknown")
	servedBy("gw-b")

	patch(t, "configmap/kube-system/raven-cfg", `{"data":{"enable-l7-proxy":"false"}}`)
	expect(t, "svc/"+ravenInternal, "", gone)
	expect(t, ravenHosts, hosts, ownAddresses)
	expectRavenBalancers(t, "tunnel@gw-b LoadBalancer Local UDP/4500 > 192.0.2.2:4510 gw-b")
}
