package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

const (
	zoneLabel    = `{.metadata.labels.topology\.kubernetes\.io/zone}`
	ingress      = "{.status.loadBalancer.ingress[*].ip}"
	routesRecord = "configmap/" + harness.Namespace + "/headroom-routes"
)

// cloudFlags grants what the cloud's controllers need, and returns the flags that make them quick.
func cloudFlags(t *testing.T) []string {
	t.Helper()
	check(t, cluster.Grant(t.Context(), "cloud-node-controller", "service-lb-controller", "node-route-controller", "cloud-node-lifecycle-controller"))
	t.Cleanup(func() {
		kubectl(t, "delete configmaps -l headroom.dev/simulated -n "+harness.Namespace)
		kubectl(t, "delete configmap headroom-routes --ignore-not-found -n "+harness.Namespace)
	})
	return []string{"--route-reconciliation-period=200ms", "--node-monitor-period=200ms"}
}

// expectCloud waits until the simulated cloud holds just these routes and load balancers.
func expectCloud(t *testing.T, want ...string) {
	t.Helper()
	eventually(t, func() error {
		list, err := cluster.Kube.CoreV1().ConfigMaps(harness.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "headroom.dev/simulated"})
		if err != nil {
			return err
		}
		var got []string
		for _, thing := range list.Items {
			got = append(got, thing.Data["address"]+thing.Data["destination"]+">"+thing.Data["backends"]+thing.Data["node"])
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("the cloud holds %q, want %q", got, want)
		}
		return nil
	})
}

// balanced makes a Service of type LoadBalancer. Its finalizer is taken off when the test ends, whatever runs then.
func balanced(t *testing.T, ns, name string, finalizers ...string) (ref string) {
	t.Helper()
	create(t, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: name, Finalizers: finalizers},
		Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}}})
	t.Cleanup(func() {
		_, _ = cluster.Kubectl(context.Background(), "", "patch", "service", name, "-n", ns, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`) // It may be gone.
	})
	return "service/" + ns + "/" + name
}

func setReady(t *testing.T, node string, status corev1.ConditionStatus) {
	t.Helper()
	kubectl(t, "patch node "+node+" --subresource=status -p", fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":%q}]}}`, status))
}

// heartbeat changes a node, as its kubelet would. That ends cloud-node-controller's backoff.
func heartbeat(t *testing.T, node string) {
	t.Helper()
	patch(t, "node/"+node, `{"metadata":{"annotations":{"example.com/heartbeat":"1"}}}`)
}

func withID(id string) func(*corev1.Node) { return func(n *corev1.Node) { n.Spec.ProviderID = id } }

func withTaints(keys ...string) func(*corev1.Node) {
	return func(n *corev1.Node) {
		for _, key := range keys {
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
		}
	}
}

// awaitMore waits until a count has gone up by a few.
func awaitMore(t *testing.T, what string, count func() int) {
	t.Helper()
	before := count()
	eventually(t, func() error {
		if more := count() - before; more < 5 {
			return fmt.Errorf("there were only %d more %s", more, what)
		}
		return nil
	})
}

func TestWholeLifeInTheCloud(t *testing.T) {
	awaitNoPools(t)
	var initializing atomic.Bool
	var orders, scans atomic.Int32
	proxy := throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		switch ofNodes := r.URL.Path == "/api/v1/nodes"; {
		case r.Method == http.MethodPut && strings.HasPrefix(r.URL.Path, "/api/v1/nodes/") && !initializing.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		case ofNodes && r.Method == http.MethodPost:
			orders.Add(1)
		case ofNodes && r.URL.Query().Get("labelSelector") == "headroom.dev/simulated":
			scans.Add(1)
		}
		host.ServeHTTP(w, r)
	})
	r := useReplicas(t, slices.Concat(cloudFlags(t), loopFlags(t), []string{proxy, "--controllers=cloud-node,service,route", "--scale-down-enabled=false"})...)
	ns := namespace(t)
	apply(t, rangeYAML("extra", "{ipv4: {cidr: 10.7.0.0/16}}"))
	apply(t, poolYAML("web", "{maxSize: 3, template: {labels: {topology.kubernetes.io/zone: north}}}"))
	expect(t, "pool/web", conditionOf("CloudReady"), "True Working")

	t.Log("A pod is pending, and one node is ordered, however long it stays uninitialized.")
	create(t, fixture.Pod(ns, "p", "", "cpu=3", func(p *corev1.Pod) { p.Spec.NodeSelector = fixture.Pairs(corev1.LabelTopologyZone + "=north") }))
	expect(t, "pool/web", "{.status.nodes.total}", "1")
	name := kubectl(t, "get nodes -o jsonpath={.items[0].metadata.name}")
	node := "node/" + name
	awaitMore(t, "scans", func() int { return int(scans.Load()) })
	equal(t, "the node as it joins", read(t, node, taints+"{.spec.providerID}"+zoneLabel), platform.UninitializedTaint)

	t.Log("It is initialized, given a block of the declared range and routed, and a Service gets it as a backend.")
	initializing.Store(true)
	heartbeat(t, name)
	expect(t, node, taints+"{.spec.providerID} "+zoneLabel+" {.status.addresses[*].type} {.spec.podCIDR}", "simulated://web/"+name+" north InternalIP 10.7.0.0/24")
	expect(t, node, conditionOf("NetworkUnavailable"), "False RouteCreated")
	expect(t, "pod/"+ns+"/p", "{.spec.nodeName} {.status.phase}", name+" Running")
	front := balanced(t, ns, "front")
	expect(t, front, ingress, "198.19.0.1")
	expectCloud(t, "10.7.0.0/24>"+name, "198.19.0.1>"+name)

	t.Log("The leader dies, and the other finds the cloud as it was left.")
	old := r.leader(-1)
	r.processes[old].Kill()
	r.await(r.leader(old))
	back := balanced(t, ns, "back")
	expect(t, back, ingress, "198.19.0.2")
	expectCloud(t, "10.7.0.0/24>"+name, "198.19.0.1>"+name, "198.19.0.2>"+name)

	t.Log("The instance is stopped, started and stopped again, and then terminated.")
	kubectl(t, "delete pod p -n "+ns)
	kubectl(t, "annotate node "+name+" simulated.headroom.dev/state=stopped")
	setReady(t, name, corev1.ConditionUnknown)
	expect(t, node, taints, platform.ShutdownTaint)
	setReady(t, name, corev1.ConditionTrue)
	expect(t, node, taints, "")
	setReady(t, name, corev1.ConditionUnknown)
	expect(t, node, taints, platform.ShutdownTaint)
	kubectl(t, "annotate --overwrite node "+name+" simulated.headroom.dev/state=terminated")
	expect(t, node, "", gone)
	expectCloud(t, "198.19.0.1>", "198.19.0.2>")
	kubectl(t, "delete services front back --timeout=1m -n "+ns)
	expectCloud(t)
	equal(t, "the number of nodes ordered", orders.Load(), 1)
}

func TestRoutesOfADeletedRangeGo(t *testing.T) {
	awaitNoPools(t)
	var down atomic.Bool
	proxy := throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if down.Load() && r.URL.Query().Get("labelSelector") == "headroom.dev/simulated=route" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		host.ServeHTTP(w, r)
	})
	useFlags(t, append(cloudFlags(t), proxy, "--controllers=route", "--cloud-provider=simulated", "--cluster-cidr=10.0.0.0/16")...)
	// One route is wider than the cluster's range and starts where it does, and one is outside every range. Only the third is stale.
	for name, destination := range map[string]string{"10-0-0-0-8": "10.0.0.0/8", "10-9-0-0-24": "10.9.0.0/24", "10-0-5-0-24": "10.0.5.0/24"} {
		create(t, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: "simulated-route-" + name, Labels: fixture.Pairs("headroom.dev/simulated=route")},
			Data:       map[string]string{"cluster": "kubernetes", "node": "vpn", "destination": destination}})
	}
	apply(t, rangeYAML("extra", "{ipv4: {cidr: 10.7.0.0/16}}"))
	node := fixture.Node("n", "", fixture.PodCIDRs("10.7.1.0/24"))
	create(t, node)
	expectCloud(t, "10.0.0.0/8>vpn", "10.9.0.0/24>vpn", "10.7.1.0/24>n")
	expect(t, routesRecord, "{.data.format} {.data.ranges}", "1 10.7.0.0/16")

	// The node, its range and the leader all go while the cloud is down.
	down.Store(true)
	expect(t, "range/extra", conditionOf("CloudReady"), "False CallsFailing")
	remove(t, node)
	expect(t, "range/extra", "{.status.nodes.allocated}", "0")
	kubectl(t, "delete ipamrange extra")
	restart(t, func() { down.Store(false) })
	expectCloud(t, "10.0.0.0/8>vpn", "10.9.0.0/24>vpn")
	expect(t, routesRecord, "", gone)
}

func TestRoutesWaitForARangeAndFollowTerms(t *testing.T) {
	var cut atomic.Bool
	proxy := throughProxy(t, func(w http.ResponseWriter, r *http.Request, host http.Handler) {
		if cut.Load() && strings.Contains(r.URL.Path, "/leases/") {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		host.ServeHTTP(w, r)
	})
	useFlags(t, append(cloudFlags(t), proxy, "--controllers=cloud-node,service,route", "--cloud-provider=simulated")...)
	expect(t, "range/default", messageOf("CloudReady"), "cloud simulated: node-route-controller cannot run: no pod range is known; start Headroom with --cluster-cidr")
	create(t, fixture.ConfigMap("kube-proxy", "config.conf", "clusterCIDR: 10.244.0.0/16"), fixture.Node("a", "", fixture.PodCIDRs("10.244.1.0/24")))
	expectCloud(t, "10.244.1.0/24>a")

	logged := len(server.Log())
	cut.Store(true)
	eventually(t, func() error { return lacks(server.Log()[logged:], "the controllers have stopped") })
	create(t, fixture.Node("b", "", fixture.PodCIDRs("10.244.2.0/24")))
	cut.Store(false)
	expectCloud(t, "10.244.1.0/24>a", "10.244.2.0/24>b")
	expect(t, "range/default", conditionOf("CloudReady"), "True Working")
}

func TestPoolsLeaveTheCloudsKeysAlone(t *testing.T) {
	const betaZone = corev1.LabelFailureDomainBetaZone
	create(t, fixture.Node("n", in("web")+","+betaZone+"=real"))
	apply(t, poolYAML("web", "{labels: {topology.kubernetes.io/zone: declared, tier: gold}, taints: [{key: "+platform.UninitializedTaint+", effect: NoSchedule}]}"))
	expect(t, "node/n", zoneLabel+" "+taints, "declared "+platform.UninitializedTaint)

	useFlags(t, append(cloudFlags(t), "--controllers=*,cloud-node", "--cloud-provider=simulated")...)
	expect(t, "node/n", zoneLabel+" {.metadata.labels.tier} "+taints, "real gold ")
	expect(t, "pool/web", "{.status.nodes.updated} "+conditionOf("NodesUpdated"), "1 False CloudOwnsKey")
	mentions(t, read(t, "pool/web", messageOf("NodesUpdated")), corev1.LabelTopologyZone, platform.UninitializedTaint)
	// The pool can still be changed, and the change leaves the cloud's label as it is.
	patch(t, "pool/web", `{"spec":{"labels":{"tier":"lead"}}}`)
	expect(t, "node/n", zoneLabel+" {.metadata.labels.tier} "+taints, "real lead ")

	mentions(t, refused(t, poolYAML("db", "{labels: {"+betaZone+": a}, taints: [{key: "+platform.ShutdownTaint+", effect: NoSchedule}]}"), "apply -f -"),
		"spec.labels["+betaZone+"]: Forbidden: cloud-node-controller manages this key", "spec.taints[0].key: Forbidden")
}

// fileCloud steers the cloud of internal/testing/filecloud.
type fileCloud struct {
	t   *testing.T
	dir string
}

// set replaces a file in one step, so that the cloud never reads half of it.
func (f fileCloud) set(name, text string) {
	f.t.Helper()
	check(f.t, os.WriteFile(filepath.Join(f.dir, "next"), []byte(text), 0o600))
	check(f.t, os.Rename(filepath.Join(f.dir, "next"), filepath.Join(f.dir, name)))
}

func (f fileCloud) calls() string {
	calls, _ := os.ReadFile(filepath.Join(f.dir, "calls")) // There may be none yet.
	return string(calls)
}

func TestOutsideCloudThatFails(t *testing.T) {
	awaitNoPools(t)
	program, err := cluster.Program(t.Context(), "internal/testing/filecloud")
	check(t, err)
	cloud, stock := fileCloud{t, t.TempDir()}, cluster.Headroom
	cluster.Headroom = program
	defer func() { cluster.Headroom = stock }()
	flags := slices.Concat(cloudFlags(t), autoscalerFlags(t, "simulated", ""), []string{"--controllers=cloud-node,witness", "--scan-interval=200ms",
		"--cloud-provider=files", "--cloud-config=" + filepath.Join(cloud.dir, "config"), "--node-group-provider=simulated"})
	useFlags(t, flags...)
	ports, err := harness.FreePorts(1)
	check(t, err)
	standby, err := cluster.SpawnReplica(ports[0], slices.Concat(harness.OwnCertificate, flags)...)
	check(t, err)
	defer standby.Stop()
	expectFault := func(reason, text string) {
		t.Helper()
		eventually(t, func() error {
			return lacks(read(t, "range/default", conditionOf("CloudReady")+" "+messageOf("CloudReady")), "False "+reason, text)
		})
		expectMetrics(t, `headroom_cloud_fault{reason="`+reason+`"} 1`)
		mentions(t, refused(t, "", "headroom doctor"), "nodepools ok", "Cloud failed cloud files:", text)
	}

	t.Log("The cloud cannot be opened. The API answers, and the paired provider's groups are read.")
	expectFault("CannotOpen", "--cloud-config: open")
	cloud.set("fault", "fatal")
	cloud.set("config", cloud.dir)
	expectFault("CannotOpen", "it logged a fatal error")
	apply(t, poolYAML("web", "{maxSize: 3}"))
	expect(t, "pool/web", conditionOf("Autoscaled")+" "+conditionOf("CloudReady"), "True Autoscaled False CannotOpen")
	cloud.set("fault", "")
	expect(t, "pool/web", conditionOf("CloudReady"), "True Working")
	eventually(t, func() error { return lacks(cloud.calls(), "witness") })

	t.Log("Its calls panic. No node is initialized or deleted until they work again.")
	cloud.set("instances", "new running\nasleep stopped\n")
	cloud.set("fault", "panic")
	// Karpenter leaves a Node like "lost" to the cloud's manager.
	create(t, fixture.Node("new", "", withTaints(platform.UninitializedTaint)), fixture.Node("asleep", "", withID("files://asleep"), fixture.NotReady),
		fixture.Node("lost", platform.KarpenterPool+"=spot", withID("files://lost"), fixture.NotReady), fixture.Node("foreign", "", withID("metal://foreign"), fixture.NotReady),
		fixture.Node("nameless", "", fixture.NotReady))
	expectFault("CallsFailing", "cloud-node-controller: InstanceMetadata for node new fails: the provider crashed")
	awaitMore(t, "questions", func() int { return strings.Count(cloud.calls(), "exists lost") })
	equal(t, "the node that the cloud could not be asked about", read(t, "node/lost", "{.metadata.name}"), "lost")
	cloud.set("fault", "")
	heartbeat(t, "new")
	expect(t, "node/new", taints+"{.spec.providerID} "+zoneLabel, "files://new attic")
	expect(t, "node/lost", "", gone)
	expect(t, "node/asleep", taints, platform.ShutdownTaint)
	expect(t, "pool/web", conditionOf("CloudReady"), "True Working")
	mentions(t, kubectl(t, "headroom doctor"), "Cloud ok")
	expectMetrics(t, `headroom_cloud_fault{reason="CallsFailing"} 0`, `headroom_cloud_calls_total{controller="cloud-node-controller",method="InstanceMetadata",result="error"}`)

	t.Log("The cloud would say that other providers' nodes do not exist. They stay.")
	awaitMore(t, "rounds", func() int { return strings.Count(cloud.calls(), "exists asleep") })
	equal(t, "the nodes", kubectl(t, "get nodes -o jsonpath={.items[*].metadata.name}"), "asleep foreign nameless new")

	t.Log("An uninstall lifts the shutdown taint.")
	create(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: "headroom-uninstall"}})
	expect(t, "node/asleep", taints, "")

	t.Log("The other replica has been up, and has made no call.")
	direct := cluster.Direct()
	direct.Host = "https://" + loopback(ports[0])
	eventually(t, func() error {
		return versioned.NewForConfigOrDie(direct).Discovery().RESTClient().Get().AbsPath("/livez").Do(t.Context()).Error()
	})
	for call := range strings.Lines(cloud.calls()) {
		if caller, _, _ := strings.Cut(call, " "); caller != strconv.Itoa(server.PID()) {
			t.Fatalf("the leader is process %d, and the cloud got the call %s", server.PID(), call)
		}
	}
	standby.Stop()

	t.Log("Controllers that the cloud has nothing for say so.")
	switchFlags(t, append(flags, "--controllers=service,route"))
	expectFault("CannotRun", "service-lb-controller cannot run: the cloud has no load balancers")
	expectFault("CannotRun", "node-route-controller cannot run: the cloud has no routes")
}

func TestUninstallReportsBalancedServices(t *testing.T) {
	const finalizer = "service.kubernetes.io/load-balancer-cleanup"
	useFlags(t, append(cloudFlags(t), "--controllers=service", "--cloud-provider=simulated")...)
	ns := namespace(t)
	expect(t, balanced(t, ns, "ours"), "{.metadata.finalizers[*]}", finalizer)
	mentions(t, refused(t, "", "headroom uninstall --timeout=1s"), finalizer, ns+"/ours", "nothing was changed")
	equal(t, "the request to withdraw", read(t, "configmap/"+harness.Namespace+"/headroom-uninstall", ""), gone)

	// The leader also reports those that another manager left to it.
	balanced(t, ns, "inherited", finalizer)
	create(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: "headroom-uninstall"}})
	eventually(t, func() error {
		return lacks(read(t, "configmap/"+harness.Namespace+"/headroom-uninstall", "{.data.left}"), "finalizers of the Services "+ns+"/inherited, "+ns+"/ours")
	})
}

func TestBootstrapPodIsPlacedOnANodeThatIsNotInitialized(t *testing.T) {
	needHelm(t)
	ns := namespace(t)
	create(t, fixture.Node("first", "", withTaints(platform.UninitializedTaint, corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable,
		"node-role.kubernetes.io/control-plane")))
	for mode, want := range map[string]string{"false": "False Unschedulable", "true": "True "} {
		manifests := helm(t, ns, "template headroom "+cluster.Root+"/artifacts/chart --show-only=templates/server.yaml --set=bootstrap.enabled="+mode)
		documents := strings.Split(manifests, "\n---\n")
		var deployment appsv1.Deployment
		check(t, yaml.Unmarshal([]byte(documents[slices.IndexFunc(documents, func(d string) bool { return strings.Contains(d, "\nkind: Deployment") })]), &deployment))
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "bootstrap-" + mode}, Spec: deployment.Spec.Template.Spec}
		pod.Spec.TerminationGracePeriodSeconds = new(int64(0))
		create(t, pod)
		expect(t, "pod/"+ns+"/"+pod.Name, conditionOf("PodScheduled"), want)
	}
}
