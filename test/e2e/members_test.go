package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const marks = "{.metadata.labels.tier} {.metadata.labels.rack} {.metadata.annotations.owner} [{.spec.taints[*].key}]"

const poolRecord = `{.metadata.annotations.headroom\.dev/pool-record}`

// throughProxy returns the flag that puts a proxy between Headroom and the host until the test ends.
func throughProxy(t *testing.T, intercept func(w http.ResponseWriter, r *http.Request, host http.Handler)) string {
	t.Helper()
	proxy, err := cluster.StartProxy(intercept)
	check(t, err)
	t.Cleanup(proxy.Stop)
	return proxy.Flag
}

func patchesNode(r *http.Request) bool {
	return r.Method == http.MethodPatch && strings.HasPrefix(r.URL.Path, "/api/v1/nodes/")
}

func TestPoolMarksItsNodesReversibly(t *testing.T) {
	create(t, fixture.Node("n", in("web")+",rack=r7"), fixture.Node("bystander", in("other")))
	// kube-controller-manager annotates every new node.
	expect(t, "node/bystander", `{.metadata.annotations.node\.alpha\.kubernetes\.io/ttl}`, "0")
	untouched := read(t, "node/bystander", "{.metadata.resourceVersion}")
	apply(t, poolYAML("web", "{type: Edge, labels: {tier: gold}, annotations: {owner: shop}, taints: [{key: dedicated, effect: NoSchedule}]}"))
	expect(t, "node/n", marks+` {.metadata.labels.headroom\.dev/pool-type}`, "gold r7 shop [dedicated] Edge")
	expect(t, "pool/web", "{.status.type} {.status.nodes.updated} "+conditionOf("NodesUpdated"), "Edge 1 True Updated")

	patch(t, "node/n", `{"metadata":{"labels":{"tier":"lead"},"annotations":{"owner":null}},"spec":{"taints":null}}`)
	expect(t, "node/n", marks, "gold r7 shop [dedicated]")
	patch(t, "pool/web", `{"spec":{"labels":null,"taints":null}}`)
	expect(t, "node/n", marks, " r7 shop []")

	patch(t, "pool/web", `{"spec":{"labels":{"rack":"any"}}}`)
	expect(t, "node/n", marks, " any shop []")
	restart(t, func() { patch(t, "node/n", `{"metadata":{"labels":{"eks.amazonaws.com/nodegroup":"other"}}}`) })
	expect(t, "node/n", marks+poolRecord, " r7  []")

	patch(t, "node/n", `{"metadata":{"labels":{"eks.amazonaws.com/nodegroup":"web"}}}`)
	expect(t, "node/n", marks, " any shop []")
	restart(t, func() { kubectl(t, "delete configmap -n headroom-system "+recordsOf(t, "/web")[0]) })
	expect(t, "node/n", marks+poolRecord, " r7  []")
	equal(t, "the other pool's node", read(t, "node/bystander", "{.metadata.resourceVersion}"), untouched)
}

func TestOthersTaintsAreNeverLost(t *testing.T) {
	var once sync.Once
	useFlags(t, throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if patchesNode(r) {
			once.Do(func() { kubectl(t, "taint node n theirs:NoSchedule") })
		}
		host.ServeHTTP(w, r)
	}))
	create(t, fixture.Node("n", in("web")))
	apply(t, poolYAML("web", "{taints: [{key: ours, effect: NoSchedule}]}"))
	expect(t, "node/n", "{.spec.taints[*].key}", "theirs ours")
}

func TestCorruptRecordStopsOnlyItsNode(t *testing.T) {
	create(t, fixture.Node("bad", in("web"), fixture.Annotated("headroom.dev/pool-record={")), fixture.Node("good", in("web")))
	apply(t, poolYAML("web", "{labels: {tier: gold}}"))
	expect(t, "pool/web", "{.status.nodes.updated} "+conditionOf("NodesUpdated"), "1 False UnreadableRecord")
	equal(t, "the bad node's label", read(t, "node/bad", "{.metadata.labels.tier}"), "")
	kubectl(t, "annotate node bad headroom.dev/pool-record-")
	expect(t, "pool/web", "{.status.nodes.updated}", "2")

	apply(t, shipped(t, "optional/node-record-policy.yaml"))
	expectRefusal(t, "a node cannot change", func() error {
		_, err := cluster.Kubectl(t.Context(), "", "annotate", "node", "good", "headroom.dev/pool-record-", "--dry-run=server",
			"--as=system:node:good", "--as-group=system:nodes", "--as-group=system:masters")
		return err
	})
}

func TestSelectors(t *testing.T) {
	create(t, fixture.Node("a", in("web")+",site=paris"), fixture.Node("b", in("web")+",site=paris,disk=ssd"), fixture.Node("c", in("web")))
	apply(t, poolYAML("fast", "{nodeSelector: {matchLabels: {disk: ssd}}}"))
	apply(t, poolYAML("paris", "{nodeSelector: {matchLabels: {site: paris}}}"))
	state := "{.status.nodes.total} " + conditionOf("SelectorOverlap")
	expect(t, "pool/fast", state+" {.status.source.platform}", "1 True Overlap NodeSelector")
	expect(t, "pool/paris", state+" "+messageOf("SelectorOverlap"), "1 True Overlap b also selected by fast; the oldest pool has each, so narrow a selector if that is wrong")
	expect(t, "pool/web", state, "1  ")
	kubectl(t, "label node b disk-")
	expect(t, "pool/fast", state, "0 False NoOverlap")
	expect(t, "ipam/b", "{.status.pool}", "paris")
}

func TestDangerousPoolsAreRefused(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node("n", in("web")), fixture.Pod(ns, "a", "n", ""), fixture.Pod(ns, "b", "n", ""),
		fixture.Pod(ns, "tolerant", "n", "", func(p *corev1.Pod) { p.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}} }))
	apply(t, poolYAML("paris", "{nodeSelector: {matchLabels: {site: paris}}, labels: {tier: gold}}"))
	mentions(t, refused(t, poolYAML("web", `{type: edge, nodeSelector: {matchLabels: {tier: gold}}, labels: {site: x, agentpool: x,
  node-role.kubernetes.io/control-plane: "", a.node-restriction.kubernetes.io/pci: "true"}, taints: [{key: a, effect: Never}]}`), "create -f -"),
		"spec.type", "pool paris sets the label tier", "pool paris selects its nodes by this key", "spec.labels[agentpool]",
		"control plane nodes", "isolate workloads", "spec.taints[0].effect")

	expect(t, "pool/web", "{.status.requested.pods}", "3")
	out, err := cluster.Kubectl(t.Context(), poolYAML("web", "{taints: [{key: drain, effect: NoExecute}]}"), "create", "--dry-run=server", "-f", "-")
	check(t, err)
	mentions(t, out, "will evict 2 pods")

	deny(t, "headroom.dev", "nodepools", "object.metadata.name != 'web'", func() error {
		_, err := cluster.Kubectl(t.Context(), poolYAML("web", "{maxSize: 3}"), "create", "--dry-run=server", "-f", "-")
		return err
	})
}

func TestRolloutShowsItsProgress(t *testing.T) {
	useFlags(t, "--node-pool-update-rate=0.001")
	for i := range 3 {
		create(t, fixture.Node(fmt.Sprint("n", i), in("web")))
	}
	apply(t, poolYAML("web", "{labels: {tier: gold}}"))
	expect(t, "pool/web", "{.status.nodes.updated} "+conditionOf("NodesUpdated"), "1 False RollingOut")
}

func TestOtherProductsRangesAndTypes(t *testing.T) {
	define(t, "apps.openyurt.io", "v1beta2", "NodePool", "Cluster")
	define(t, "crd.projectcalico.org", "v1", "BlockAffinity", "Cluster")
	define(t, "cilium.io", "v2", "CiliumNode", "Cluster")
	create(t, fixture.Node("calico", "apps.openyurt.io/nodepool=far", fixture.PodCIDRs("10.244.0.0/24")), fixture.Node("cilium", "apps.openyurt.io/nodepool=near"),
		fixture.Node("mirrored", "", fixture.PodCIDRs("10.244.1.0/24")),
		fixture.Node("ovn", "", func(n *corev1.Node) {
			n.Annotations["k8s.ovn.org/node-subnets"] = `{"default":["10.128.0.0/23","fd01::/64"]}`
		}),
		fixture.Node("old-ovn", "", fixture.Annotated(`k8s.ovn.org/node-subnets={"default":"10.128.2.0/23"}`)))
	apply(t, `
{apiVersion: apps.openyurt.io/v1beta2, kind: NodePool, metadata: {name: near}, spec: {type: Cloud}}
---
{apiVersion: crd.projectcalico.org/v1, kind: BlockAffinity, metadata: {name: a}, spec: {node: calico, cidr: 192.168.0.64/26, state: confirmed, deleted: "false"}}
---
{apiVersion: crd.projectcalico.org/v1, kind: BlockAffinity, metadata: {name: b}, spec: {node: calico, cidr: 192.168.0.0/26, state: confirmed, deleted: "true"}}
---
{apiVersion: cilium.io/v2, kind: CiliumNode, metadata: {name: cilium}, spec: {ipam: {podCIDRs: [10.0.3.0/24]}}}
---
{apiVersion: cilium.io/v2, kind: CiliumNode, metadata: {name: mirrored}, spec: {ipam: {podCIDRs: [10.244.1.0/24]}}}`)
	for node, want := range map[string]string{
		"calico": "External Calico 192.168.0.64/26", "cilium": "External Cilium 10.0.3.0/24", "mirrored": "Allocated Node 10.244.1.0/24",
		"ovn": "External OVN-Kubernetes 10.128.0.0/23 fd01::/64", "old-ovn": "External OVN-Kubernetes 10.128.2.0/23",
	} {
		expect(t, "ipam/"+node, phase+" {.status.source} {.status.families[*].cidr}", want)
	}
	expect(t, "pool/near", "{.status.type}", "Cloud")
	expect(t, "pool/far", "{.status.type}", "Edge")
}

func TestAutonomousNodesKeepTheirPods(t *testing.T) {
	check(t, cluster.Grant(t.Context(), "pod-binding-controller"))
	useFlags(t, "--controllers=*,podbinding")
	ns := namespace(t)
	impatient := func(p *corev1.Pod) {
		p.Spec.Tolerations = []corev1.Toleration{{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(1))}}
	}
	nodes := []string{"edge", "yurt", "plain"}
	create(t, fixture.Node("edge", in("edge")), fixture.Node("yurt", "", fixture.Annotated("apps.openyurt.io/binding=true")), fixture.Node("plain", ""))
	apply(t, poolYAML("edge", "{autonomy: true}"))
	for _, node := range nodes {
		create(t, fixture.Pod(ns, node, node, "", impatient))
	}
	const limits = "[{.spec.tolerations[*].tolerationSeconds}]"
	expect(t, "pod/"+ns+"/edge", limits, "[]")
	expect(t, "pod/"+ns+"/yurt", limits, "[]")

	// The eviction controller takes the nodes in this order, so the plain node's pod shows that it has been by.
	for _, node := range nodes {
		kubectl(t, "taint node "+node+" "+corev1.TaintNodeUnreachable+":NoExecute")
	}
	expect(t, "pod/"+ns+"/plain", "", gone)
	equal(t, "the pods that are left", kubectl(t, "get pods -o name -n "+ns), "pod/edge\npod/yurt\n")

	kubectl(t, "taint node yurt "+corev1.TaintNodeUnreachable+"-")
	kubectl(t, "annotate node yurt apps.openyurt.io/binding-")
	expect(t, "pod/"+ns+"/yurt", limits+"{.metadata.annotations}", "[1 300]")
	patch(t, "pool/edge", `{"spec":{"autonomy":false}}`)
	expect(t, "pod/"+ns+"/edge", "", gone)
}
