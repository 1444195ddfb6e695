package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const podCIDRs = "{.spec.podCIDRs[*]}"

func useAllocator(t *testing.T, flags ...string) {
	t.Helper()
	check(t, cluster.Grant(t.Context(), "node-ipam-controller"))
	useFlags(t, append(flags, "--controllers=*,nodeipam", "--allocate-node-cidrs")...)
}

func rangeYAML(name, spec string) string {
	return fmt.Sprintf("apiVersion: headroom.dev/v1alpha1\nkind: IPAMRange\nmetadata: {name: %s}\nspec: %s\n", name, spec)
}

// join adds a node, and waits until it has these pod ranges.
func join(t *testing.T, name, pool, want string) {
	t.Helper()
	create(t, fixture.Node(name, in(pool)))
	expect(t, "node/"+name, podCIDRs, want)
}

func TestExhaustedRangeIsExtended(t *testing.T) {
	t.Cleanup(func() { awaitNoPools(t); kubectl(t, "delete ipamranges -l headroom.dev/declared") })
	declareRange := func(name, spec string) {
		_, err := cluster.Kubectl(t.Context(), rangeYAML(name, spec), "apply", "-f", "-")
		check(t, err)
	}
	create(t, fixture.Node("old", in("web"), fixture.PodCIDRs("10.0.0.0/24")), fixture.Node("lost", in("web"), fixture.PodCIDRs("172.16.0.0/24")))
	useAllocator(t, "--cluster-cidr=10.0.0.0/23")
	join(t, "a", "web", "10.0.1.0/24")
	join(t, "b", "web", "")
	expectEvent(t, "default", "CIDRNotAvailable")
	expect(t, "ipam/lost", phase, "OutOfRange")

	declareRange("more", "{ipv4: {cidr: 10.1.0.0/24, nodeMaskSize: 25}}")
	expect(t, "ipam/b", "{.status.families[0].cidr} {.status.families[0].range}", "10.1.0.0/25 more")
	declareRange("gpus", "{ipv4: {cidr: 10.2.0.0/24}, pools: [gpu]}")
	remove(t, fixture.Node("a", ""))
	join(t, "g1", "gpu", "10.2.0.0/24")
	join(t, "g2", "gpu", "10.1.0.128/25")
	join(t, "g3", "gpu", "10.0.1.0/24")
	expect(t, "range/more", blocks, "IPv4 2=2+0+0 left 0")

	mentions(t, refused(t, rangeYAML("bad", "{ipv4: {cidr: 10.0.0.0/8}, ipv6: {cidr: 10.9.0.0/16}}"), "create -f -"), "overlaps 10.0.0.0/23 of the range default", "must be an IPv6 range")
	mentions(t, refused(t, rangeYAML("more", "{ipv4: {cidr: 10.1.0.0/25, nodeMaskSize: 25}}"), "apply -f -"), "in use by b, g2")
	mentions(t, refused(t, "", "delete ipamrange more"), "in use by b, g2")
	declareRange("more", "{ipv4: {cidr: 10.1.0.0/23, nodeMaskSize: 25}}")
	join(t, "c", "web", "10.1.1.0/25")
}

func TestBothFamiliesOrNeither(t *testing.T) {
	apply(t, "{apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, metadata: {name: extra}, spec: {cidrs: [10.0.0.0/28]}}", "--server-side")
	useAllocator(t, "--cluster-cidr=fd00::/64,10.0.0.0/22")
	leaving := fixture.Node("leaving", "", func(n *corev1.Node) { n.Finalizers = []string{"example.com/hold"} })
	create(t, leaving)
	expect(t, "node/leaving", podCIDRs, "fd00::/64 10.0.1.0/24")
	remove(t, leaving)
	create(t, fixture.Node("next", ""))
	expect(t, "range/default", blocks+" {.status.nodes.pending}", "IPv4 4=1+1+2 IPv6 1=1+0+0 left 0 1")
	patch(t, "node/leaving", `{"metadata":{"finalizers":null}}`)
	expect(t, "node/next", podCIDRs, "fd00::/64 10.0.2.0/24")

	_, err := cluster.Kubectl(t.Context(), rangeYAML("vast", "{ipv6: {cidr: 'fd80::/9'}}"), "create", "-f", "-")
	check(t, err)
	create(t, fixture.Node("last", ""))
	expect(t, "node/last", podCIDRs, "fd80::/64 10.0.3.0/24")
	remove(t, fixture.Node("last", ""))
	expect(t, "range/vast", "{.status.nodesLeft}", fmt.Sprint(int64(1)<<55))
	kubectl(t, "delete ipamrange vast")
}

func TestAllocatorStandsDownForAnother(t *testing.T) {
	useAllocator(t, "--cluster-cidr=10.0.0.0/24")
	join(t, "a", "web", "10.0.0.0/24")
	join(t, "b", "web", "")
	expect(t, "ipam/b", phase, "Pending")
	patch(t, "node/b", `{"spec":{"podCIDR":"10.9.0.0/24","podCIDRs":["10.9.0.0/24"]}}`)
	expect(t, "range/default", conditionOf("Allocating"), "False AnotherAllocator")
	expectEvent(t, "default", "Warning AnotherAllocator another allocator gave node b")
}

func TestAcceptedPatchIsNotSentAgain(t *testing.T) {
	var patches atomic.Int32
	useAllocator(t, "--cluster-cidr=10.0.0.0/22", throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if !patchesNode(r) || !strings.HasSuffix(r.URL.Path, "/lagging") {
			host.ServeHTTP(w, r)
			return
		}
		// To Headroom, this is a patch that its watch does not show yet.
		patches.Add(1)
	}))
	create(t, fixture.Node("lagging", in("web")))
	eventually(t, func() error {
		if patches.Load() == 0 {
			return errors.New("no patch was sent")
		}
		return nil
	})
	patch(t, "node/lagging", `{"metadata":{"labels":{"eks.amazonaws.com/nodegroup":"other"}}}`)
	expect(t, "ipam/lagging", "{.status.pool}", "other")
	join(t, "next", "web", "10.0.1.0/24")
	equal(t, "the number of patches", patches.Load(), 1)
}

// The same nodes join under each allocator, in a range that a service range and an oversized node cut into.
func TestBlocksAgreeWithTheRealAllocator(t *testing.T) {
	flags := []string{"--cluster-cidr=10.0.0.0/21,fd00::/60", "--service-cluster-ip-range=10.0.5.128/25", "--allocate-node-cidrs"}
	// inOrder is what the real allocator gives when it skips none.
	inOrder := []string{"10.0.0.0/24 fd00::/64", "10.0.1.0/24 fd00:0:0:2::/64", "10.0.4.0/24 fd00:0:0:3::/64", "10.0.6.0/24 fd00:0:0:4::/64", "10.0.7.0/24 fd00:0:0:5::/64"}
	var results []string
	for _, ours := range []bool{false, true} {
		t.Run(fmt.Sprint("ours=", ours), func(t *testing.T) {
			create(t, fixture.Node("wide", "", fixture.PodCIDRs("10.0.2.0/23", "fd00:0:0:1::/64")))
			if ours {
				useAllocator(t, flags...)
			} else {
				useFlags(t, flags...)
				useControllerManager(t, flags...)
			}
			// The real allocator can skip a block for now, when it sees a node twice. So only the range that fills up is compared, as a set.
			var result []string
			for i := range 5 {
				create(t, fixture.Node(fmt.Sprint("n", i), ""))
				expect(t, fmt.Sprint("ipam/n", i), phase, "Allocated")
				result = append(result, read(t, fmt.Sprint("node/n", i), "{.spec.podCIDR}"))
				if ours {
					equal(t, "the node's blocks", read(t, fmt.Sprint("node/n", i), podCIDRs), inOrder[i])
				}
			}
			create(t, fixture.Node("late", ""))
			expect(t, "range/default", blocks+" {.status.nodes.pending}", "IPv4 8=7+1+0 IPv6 16=6+0+10 left 0 1")
			slices.Sort(result)
			results = append(results, fmt.Sprint(result))
		})
	}
	if len(results) == 2 {
		equal(t, "the blocks that Headroom gave", results[1], results[0])
	}
}

func TestNoBlockIsGivenTwiceOrLeaked(t *testing.T) {
	const seed, capacity = 7, 8
	var mu sync.Mutex
	faults := rand.New(rand.NewPCG(seed, 1))
	var late []*http.Request
	useAllocator(t, "--cluster-cidr=10.0.0.0/21,fd00::/61", throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if !patchesNode(r) {
			host.ServeHTTP(w, r)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		for _, held := range late {
			host.ServeHTTP(httptest.NewRecorder(), held)
		}
		late = nil
		switch faults.IntN(6) {
		case 0: // It works, but the answer is lost.
			host.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusGatewayTimeout)
		case 1: // It times out, and arrives just before the next.
			body, _ := io.ReadAll(r.Body)
			late = append(late, r.Clone(context.Background()))
			late[0].Body = io.NopCloser(bytes.NewReader(body))
			w.WriteHeader(http.StatusGatewayTimeout)
		case 2:
			w.WriteHeader(http.StatusForbidden)
		default:
			host.ServeHTTP(w, r)
		}
	}))
	nodes := cluster.Kube.CoreV1().Nodes()
	t.Cleanup(func() {
		check(t, nodes.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	start, err := nodes.List(t.Context(), metav1.ListOptions{})
	check(t, err)

	churn, present := rand.New(rand.NewPCG(seed, 2)), map[string]bool{}
	for step := range 300 {
		node := fixture.Node(fmt.Sprint("n", churn.IntN(14)), "")
		present[node.Name] = !present[node.Name]
		if present[node.Name] {
			check(t, cluster.Create(t.Context(), node))
		} else {
			remove(t, node)
			delete(present, node.Name)
		}
		if step%75 == 74 {
			restart(t, func() { mu.Lock(); late = nil; mu.Unlock() })
		} else if step%5 == 0 {
			expect(t, "range/default", "{.status.nodes.allocated}", fmt.Sprint(min(len(present), capacity)))
		}
	}
	for i := range capacity {
		create(t, fixture.Node(fmt.Sprint("last", i), ""))
	}
	expect(t, "range/default", blocks, "IPv4 8=8+0+0 IPv6 8=8+0+0 left 0")
	create(t, fixture.Node("end", ""))

	// The host's own history must never show two nodes with one block, or a node with one family.
	history, err := nodes.Watch(t.Context(), metav1.ListOptions{ResourceVersion: start.ResourceVersion})
	check(t, err)
	defer history.Stop()
	holders := map[string]types.UID{}
	for event := next(t, history); event.Object.(*corev1.Node).Name != "end"; event = next(t, history) {
		node := event.Object.(*corev1.Node)
		for _, block := range node.Spec.PodCIDRs {
			if holder, held := holders[block]; held && holder != node.UID || len(node.Spec.PodCIDRs) != 2 {
				t.Fatalf("%s got %s, of which %s is held", node.Name, strings.Join(node.Spec.PodCIDRs, ","), block)
			}
			holders[block] = node.UID
			if event.Type == watch.Deleted {
				delete(holders, block)
			}
		}
	}
}
