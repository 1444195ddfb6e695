package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const (
	phase  = "{.status.phase}"
	blocks = "{range .status.families[*]}{.family} {.blocks}={.allocated}+{.reserved}+{.free} {end}left {.status.nodesLeft}"
)

func TestExhaustedRange(t *testing.T) {
	useFlags(t, "--cluster-cidr=10.50.0.0/24")
	useControllerManager(t, "--allocate-node-cidrs", "--cluster-cidr=10.50.0.0/24")
	create(t, fixture.Node("first", in("web")))
	expect(t, "ipam/first", phase+" {.status.podCIDRs[0]} {.status.families[0].capacity}", "Allocated 10.50.0.0/24 253")
	create(t, fixture.Node("second", in("web")), fixture.Node("third", in("db")))
	expect(t, "range/default", blocks+" pending {.status.nodes.pending}", "IPv4 1=1+0+0 left 0 pending 2")
	for _, node := range []string{"second", "third"} {
		expect(t, "ipam/"+node, phase, "Pending")
	}

	equal(t, "the waiting nodes of web", kubectl(t, "get ipam -o name --field-selector status.phase=Pending,status.pool=web"),
		"ipamallocation.headroom.dev/second\n")
	mentions(t, refused(t, "", "get ipam --field-selector status.colour=red"), "status.pool")
}

func TestPluginThatIgnoresPodCIDRs(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node("n", "", fixture.PodCIDRs("10.80.1.0/24")), fixture.Pod(ns, "inside", "n", "", fixture.Addresses("10.80.1.9")),
		fixture.Pod(ns, "host", "n", "", fixture.Addresses("192.0.2.1"), func(p *corev1.Pod) { p.Spec.HostNetwork = true }))
	const usage = phase + " {.status.families[0].used}/{.status.families[0].capacity}"
	expect(t, "ipam/n", usage, "Allocated 1/253")
	create(t, fixture.Pod(ns, "a", "n", "", fixture.Addresses("10.80.200.3")), fixture.Pod(ns, "b", "n", "", fixture.Addresses("10.80.200.4")))
	expect(t, "ipam/n", usage, "External /")
}

func TestRangeFromHints(t *testing.T) {
	const source = "{.status.source} {.status.nodesLeft}"
	expect(t, "range/default", source+conditionOf("RangeKnown"), " False RangeUnknown")
	create(t, fixture.ConfigMap("kube-proxy", "config.conf", "clusterCIDR: 10.244.0.0/16"))
	expect(t, "range/default", source, "kube-proxy 256")
	create(t, fixture.ConfigMap("kubeadm-config", "ClusterConfiguration",
		"networking: {podSubnet: 10.244.0.0/16}\ncontrollerManager: {extraArgs: [{name: node-cidr-mask-size, value: '26'}]}"))
	expect(t, "range/default", source, "kubeadm-config 1024")
}
