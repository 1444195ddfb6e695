package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func assignsBlocks(r *http.Request, body string) bool {
	return patchesNode(r) && strings.Contains(body, "podCIDR")
}

// addRange declares a range. removeRangesLast takes it away.
func addRange(t *testing.T, name, prefix string) {
	t.Helper()
	eventually(t, func() error {
		_, err := cluster.Kubectl(t.Context(), rangeYAML(name, "{ipv4: {cidr: "+prefix+"}}"), "apply", "--validate=false", "-f", "-")
		return err
	})
}

func removeRangesLast(t *testing.T) {
	t.Helper()
	t.Cleanup(func() { awaitNoPools(t); kubectl(t, "delete ipamranges -l headroom.dev/declared") })
}

// expectHolders waits until so many nodes have a block, and fails at once if two have the same.
func expectHolders(t *testing.T, want int) {
	t.Helper()
	eventually(t, func() error {
		nodes, err := cluster.Kube.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		holders := map[string]string{}
		for _, node := range nodes.Items {
			block := node.Spec.PodCIDR
			if other := holders[block]; other != "" {
				t.Fatalf("%s and %s both hold %s", other, node.Name, block)
			}
			if block != "" {
				holders[block] = node.Name
			}
		}
		if len(holders) != want {
			return fmt.Errorf("%d nodes hold a block, want %d", len(holders), want)
		}
		return nil
	})
}

func TestFailoverGivesNoBlockTwice(t *testing.T) {
	removeRangesLast(t)
	check(t, cluster.Grant(t.Context(), "node-ipam-controller"))
	proxy := interfere(t)
	r := useReplicas(t, proxy.flag, "--controllers=nodeipam", "--allocate-node-cidrs", "--cluster-cidr=10.0.0.0/24")
	for n := range 39 {
		// A node with no labels at all takes another kind of patch. With no annotation either, it has no managedFields.
		node := fixture.Node(fmt.Sprint("n", n), in("web"))
		if n%2 == 0 {
			node.Labels = nil
		}
		if n > 0 {
			node.Annotations = map[string]string{"example.com/rack": "r7"}
		}
		create(t, node)
		if n == 0 {
			expectHolders(t, 1)
		}
	}
	expect(t, "range/default", "{.status.nodes.allocated} {.status.nodes.pending}", "1 38")

	// The leader is paused, and its patches reach the host after the failover.
	old := r.leader(-1)
	proxy.hold(assignsBlocks)
	addRange(t, "paused", "10.1.0.0/22")
	proxy.awaitHeld(t, 4)
	r.out[old].Store(true)
	r.processes[old].Signal(syscall.SIGSTOP)
	proxy.hold(nil)
	expectHolders(t, 5)
	proxy.deliver() // One that landed would give a second node its block.
	expectHolders(t, 5)
	r.processes[old].Kill()
	r.spawn(old)
	r.await(old)

	// The leader gives out a range and stops, while the other's node events lag.
	old = 1 - old
	catchUp := proxy.lag("/api/v1/nodes")
	addRange(t, "lagging", "10.2.0.0/22")
	expectHolders(t, 9)
	proxy.hold(assignsBlocks)
	r.out[old].Store(true)
	r.processes[old].Stop()
	proxy.locked(func() { proxy.gets = 0 })
	proxy.awaitCount(t, "looks at a node that the model does not show", func() int { return proxy.gets }, 10)
	equal(t, "the number of blocks given out from the lagging model", proxy.deliver(), 0)
	catchUp()
	addRange(t, "last", "10.3.0.0/22")
	expectHolders(t, 13)
	equal(t, "the marks on nodes that have their block", kubectl(t, "get nodes -l headroom.dev/allocator-term -o jsonpath={.items[*].spec.podCIDR}"), "")
}

func TestAllocatorActsOnlyOnWhatItKnows(t *testing.T) {
	removeRangesLast(t)
	proxy := interfere(t)
	useAllocator(t, proxy.flag, "--cluster-cidr=10.0.0.0/24")
	join(t, "first", "web", "10.0.0.0/24")

	// A range is deleted while a patch with its block is on the way. The block stays reserved, also in a new range.
	proxy.hold(assignsBlocks)
	addRange(t, "brief", "10.1.0.0/24")
	create(t, fixture.Node("a", in("web")))
	proxy.awaitHeld(t, 1)
	kubectl(t, "delete ipamrange brief")
	create(t, fixture.Node("b", in("web")))
	expectEvent(t, "default", "CIDRNotAvailable")
	proxy.hold(func(r *http.Request, body string) bool {
		return assignsBlocks(r, body) && strings.HasSuffix(r.URL.Path, "/a")
	})
	addRange(t, "again", "10.1.0.0/23")
	expect(t, "node/b", podCIDRs, "10.1.1.0/24")

	// The only replica restarts with that patch still on its way.
	restart(t, func() {
		proxy.hold(nil)
		create(t, fixture.Node("c", in("web")))
	})
	expectHolders(t, 3)
	// If a has got that very block meanwhile, the host accepts the patch, which then changes nothing.
	proxy.deliver()
	expectHolders(t, 3)
	remove(t, fixture.Node("a", ""), fixture.Node("c", ""))
	expect(t, "range/default", "{.status.nodes.pending}", "0")

	record := storedRecord(t, "ipamrange", "/again")
	patch(t, record, `{"data":{"format":"99"}}`)
	expect(t, "range/again", conditionOf("RecordsReadable"), "False Unreadable")
	remove(t, fixture.Node("first", ""))
	create(t, fixture.Node("d", in("web")))
	expectEvent(t, "default", "Warning AllocatorBlocked The node gets no pod range while the declaration of the range again cannot be read")

	proxy.forbid("/servicecidrs")
	expectEvent(t, "default", "Warning AllocatorBlocked The node gets no pod range while Headroom cannot read ServiceCIDRs")
	patch(t, record, `{"data":{"format":"1"}}`)
	expect(t, "range/again", "{.spec.ipv4.cidr}", "10.1.0.0/23")
	equal(t, "the node's block meanwhile", read(t, "node/d", podCIDRs), "")
	proxy.forbid("")
	expect(t, "node/d", podCIDRs, "10.1.0.0/24")
}
