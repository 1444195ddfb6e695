package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func init() {
	resources["poolset"], resources["statefulset"], resources["service"] = "poolsets.v1alpha1.headroom.dev", "statefulsets.v1.apps", "services.v1."
}

const (
	withPoolSets = "--controllers=*,yurtappset"
	setRollouts  = "{range .status.pools[*]}{.name}:{.workload}:{.readyReplicas}/{.replicas}:{.updated} {end}"
	setReasons   = "{range .status.pools[*]}{.name}:{.reason} {end}"
	copyImage    = "{.spec.template.spec.containers[0].image}"
	copyVersion  = "{.metadata.uid} {.metadata.generation}"
)

// usePoolSets turns the controller on, with its role, until the test ends.
func usePoolSets(t *testing.T, flags ...string) {
	t.Helper()
	apply(t, shipped(t, "rbac/pool-set-controller.yaml"))
	useFlags(t, append(flags, withPoolSets)...)
}

// siteNode returns the one node of a pool. It is named after the pool.
func siteNode(pool string, changes ...func(*corev1.Node)) *corev1.Node {
	return fixture.With(fixture.Node(pool, in(pool), fixture.Simulated), changes...)
}

// tillShop makes a namespace with the template till, whose pods take 1 CPU each, and a node for each pool.
func tillShop(t *testing.T, pools ...string) (ns, set string) {
	t.Helper()
	for _, pool := range pools {
		create(t, siteNode(pool))
		expect(t, "pool/"+pool, "{.status.nodes.total}", "1")
	}
	ns = namespace(t)
	create(t, fixture.Deployment(ns, "till", 0, "cpu=1", ""))
	return ns, "poolset/" + ns + "/till"
}

func tillSetYAML(ns, spec string) string {
	return fmt.Sprintf("apiVersion: headroom.dev/v1alpha1\nkind: PoolSet\nmetadata: {name: till, namespace: %s}\nspec: {templateRef: {kind: Deployment, name: till}, %s}\n", ns, spec)
}

func shopPoolYAML(name, labels, spec string) string {
	return fmt.Sprintf("apiVersion: headroom.dev/v1alpha1\nkind: NodePool\nmetadata: {name: %s, labels: {%s}}\nspec: {%s}\n", name, labels, spec)
}

// reviseTill changes the set, which apply has made.
func reviseTill(t *testing.T, ns, spec string) {
	t.Helper()
	_, err := cluster.Kubectl(t.Context(), tillSetYAML(ns, spec), "apply", "-f", "-")
	check(t, err)
}

func expectSetReady(t *testing.T, set string) {
	t.Helper()
	expect(t, set, conditionOf("Ready"), "True Ready")
}

// expectPodsAtHome waits until the scheduler has put each pod on the node of its own pool, and that many run.
func expectPodsAtHome(t *testing.T, ns string, count int) {
	t.Helper()
	eventually(t, func() error {
		pods, err := cluster.Kube.CoreV1().Pods(ns).List(t.Context(), metav1.ListOptions{})
		if err != nil || len(pods.Items) != count {
			return fmt.Errorf("there are %d pods, want %d: %w", len(pods.Items), count, err)
		}
		for _, pod := range pods.Items {
			if pool := pod.Labels["headroom.dev/pool"]; pod.Spec.NodeName != pool {
				return fmt.Errorf("pod %s of pool %q is on node %q", pod.Name, pool, pod.Spec.NodeName)
			}
		}
		return nil
	})
}

// wholeDeploymentWrites counts the host's creations and replacements of Deployments. Kubernetes' own controllers write only to subresources.
func wholeDeploymentWrites(t *testing.T) (count int) {
	t.Helper()
	for line := range strings.Lines(kubectl(t, "get --raw /metrics")) {
		if strings.HasPrefix(line, "apiserver_request_total{") && lacks(line, `resource="deployments"`, `subresource=""`) == nil &&
			(strings.Contains(line, `verb="PUT"`) || strings.Contains(line, `verb="POST"`)) {
			n, err := strconv.Atoi(strings.Fields(line)[1])
			check(t, err)
			count += n
		}
	}
	return count
}

func TestPoolSets(t *testing.T) {
	usePoolSets(t, "--pool-set-grace=2s")
	freshCollector(t)
	t.Run("overrides", poolSetOverrides)
	t.Run("hand edits and autoscalers", poolSetHandEdits)
	t.Run("pools come and go", poolSetFollowsPools)
	t.Run("what it cannot do", poolSetObstacles)
	t.Run("fit and health", poolSetFit)
	t.Run("rights", poolSetRights)
	t.Run("deletion", poolSetDeletion)
	t.Run("the platform example", poolSetPlatform)
}

func poolSetOverrides(t *testing.T) {
	ns, set := tillShop(t, "bern", "graz", "linz")
	const pools = "pools: [linz, graz, bern], "
	apply(t, tillSetYAML(ns, pools+"replicas: 2"))
	expect(t, set, setRollouts, "bern:till-bern:2/2:true graz:till-graz:2/2:true linz:till-linz:2/2:true ")
	expectPodsAtHome(t, ns, 6)
	till := "deployment/" + ns + "/till"
	linz, template := read(t, till+"-linz", copyVersion), read(t, till, copyVersion)

	reviseTill(t, ns, pools+`replicas: 2, overrides: [
  {pools: [bern, graz], replicas: 3, images: {app: example.invalid/two}},
  {pools: [graz], replicas: 1, patch: [{op: add, path: /spec/template/spec/containers/0/env, value: [{name: SITE, value: "{{nodepool-name}}"}]}]},
  {pools: [bern], patch: {spec: {template: {spec: {nodeSelector: {eks.amazonaws.com/nodegroup: linz}, containers: [{name: log, image: example.invalid/log}]}}}}}]`)
	expect(t, set, setRollouts, "bern:till-bern:3/3:true graz:till-graz:1/1:true linz:till-linz:2/2:true ")
	const containers = "{.spec.template.spec.containers[*].image} {.spec.template.spec.containers[*].env[*].value}"
	expect(t, till+"-bern", containers, "example.invalid/log example.invalid/two ")
	expect(t, till+"-graz", containers, "example.invalid/two graz")
	expectPodsAtHome(t, ns, 6)
	equal(t, "the pool without an override", read(t, till+"-linz", copyVersion), linz)
	equal(t, "the template", read(t, till, copyVersion), template)
	equal(t, "the owners", read(t, till+"-linz", "{.metadata.ownerReferences}"), "")

	// The host gave bern's new container its defaults, which must not pass for a hand edit.
	writes := wholeDeploymentWrites(t)
	patch(t, set, `{"spec":{"toleratePoolTaints":true}}`)
	expect(t, set, conditionOf("Ready")+" "+conditionOf("Fits"), "True Ready True Fits")
	equal(t, "the writes once all is settled", wholeDeploymentWrites(t), writes)

	kubectl(t, "set image deployment/till app=example.invalid/three -n "+ns)
	expect(t, set, "{.status.templateGeneration} "+conditionOf("Ready"), "2 True Ready")
	equal(t, "the image in linz", read(t, till+"-linz", copyImage), "example.invalid/three")
	equal(t, "the image in graz", read(t, till+"-graz", copyImage), "example.invalid/two")

	expect(t, set, "{.status.verdict}", "Fits")
	for _, line := range []string{"get poolsets", "headroom get poolsets"} {
		mentions(t, kubectl(t, line+" -n "+ns), "NAME TEMPLATE READY UPDATED VERDICT STATUS", "till Deployment/till 3/3 3/3 Fits Ready")
	}
	mentions(t, kubectl(t, "headroom get poolsets --local -A"), ns+" till Deployment/till <unknown> <unknown> Unknown NoServer")
	for _, line := range []string{"headroom export", "headroom export --local"} {
		mentions(t, kubectl(t, line), "kind: PoolSet", "value: '{{nodepool-name}}'")
	}
	snapshot := t.TempDir() + "/snapshot.json"
	kubectl(t, "headroom snapshot "+snapshot)
	exported := kubectl(t, "headroom export --snapshot "+snapshot)
	mentions(t, exported, "the export lacks PoolSets")
	equal(t, "whether a snapshot holds a patch", strings.Contains(exported, "SITE"), false)
}

func poolSetHandEdits(t *testing.T) {
	ns, set := tillShop(t, "bern", "graz")
	apply(t, tillSetYAML(ns, "pools: [bern, graz]"), "--server-side")
	expectSetReady(t, set)
	till := "deployment/" + ns + "/till"
	uid := read(t, till+"-bern", "{.metadata.uid}")

	kubectl(t, "rollout restart deployment/till-bern -n "+ns)
	const restarted = `{.spec.template.metadata.annotations.kubectl\.kubernetes\.io/restartedAt}`
	at := read(t, till+"-bern", restarted)
	patch(t, till+"-bern", `{"metadata":{"labels":{"headroom.dev/pool-set":null,"team":"a"},"annotations":{"headroom.dev/pool-set-record":null}},
		"spec":{"replicas":3,"template":{"spec":{"containers":[{"name":"app","image":"example.invalid/mine","env":[{"name":"DEBUG","value":"1"}]}]}}}}`)
	expect(t, till+"-bern", `{.metadata.uid} {.spec.replicas} {.metadata.labels.headroom\.dev/pool-set} {.metadata.labels.team} `+copyImage+"{..env} "+restarted,
		uid+" 1 till a example.invalid/app "+at)

	create(t, fixture.HPA(ns, "till", "Deployment/till-graz", 3, 3))
	expect(t, set, setRollouts, "bern:till-bern:1/1:true graz:till-graz:3/3:true ")
	generation, err := strconv.Atoi(read(t, till+"-graz", "{.metadata.generation}"))
	check(t, err)
	kubectl(t, "set image deployment/till app=example.invalid/two -n "+ns)
	expect(t, set, "{.status.templateGeneration} "+conditionOf("Ready"), "2 True Ready")
	// Had the update reset the replicas, the autoscaler's putting them back would have made another generation.
	expect(t, till+"-graz", "{.spec.replicas} {.metadata.generation} "+copyImage, fmt.Sprint("3 ", generation+1, " example.invalid/two"))
	deleteByRef(t, "hpa/"+ns+"/till")
	expect(t, till+"-graz", "{.spec.replicas}", "1")

	deleteByRef(t, till+"-bern")
	expect(t, till+"-bern", "{.status.readyReplicas}", "1")
}

func poolSetFollowsPools(t *testing.T) {
	ns, set := tillShop(t, "bern")
	till := "deployment/" + ns + "/till"
	create(t, fixture.Node("in-no-pool", ""))
	apply(t, tillSetYAML(ns, "poolSelector: {}, toleratePoolTaints: true"))
	expect(t, till+"-bern", "{.status.readyReplicas}", "1")
	equal(t, "whether the unassigned pool is chosen", strings.Contains(read(t, set, setReasons), "_unassigned"), false)

	// A derived pool comes and goes with its node. Its workload stays for the grace, or for as long as the pool is named.
	graz, linz := siteNode("graz"), siteNode("linz")
	create(t, graz, linz)
	reviseTill(t, ns, "pools: [linz], poolSelector: {matchLabels: {headroom.dev/platform: EKS}}, toleratePoolTaints: true")
	expect(t, set, setRollouts, "bern:till-bern:1/1:true graz:till-graz:1/1:true linz:till-linz:1/1:true ")
	remove(t, linz, graz)
	expect(t, till+"-graz", "{.metadata.name}", gone)
	expect(t, set, setReasons, "bern: linz:PoolEmptied ")

	// A declared pool is found by its selector, has a taint, and leaves when it is relabelled or deleted.
	reviseTill(t, ns, "poolSelector: {matchLabels: {kind: shop}}, toleratePoolTaints: true")
	expect(t, set, conditionOf("Applied")+" "+setReasons, "False NoPools ")
	expect(t, till+"-linz", "{.metadata.name}", gone)
	create(t, fixture.Node("wels", "town=wels", fixture.Simulated))
	apply(t, shopPoolYAML("wels", "kind: shop", "nodeSelector: {matchExpressions: [{key: town, operator: In, values: [wels]}]}, taints: [{key: shop, effect: NoExecute}]"))
	expect(t, "node/wels", "{.spec.taints[*].key}", "shop")
	expect(t, set, setRollouts, "wels:till-wels:1/1:true ")
	expect(t, till+"-wels", "{.spec.template.spec.tolerations[*].key}", "shop")
	eventually(t, func() error {
		return lacks(kubectl(t, "get pods -l headroom.dev/pool=wels -o jsonpath=on-{.items[*].spec.nodeName} -n "+ns), "on-wels")
	})
	kubectl(t, "label pool wels kind=depot --overwrite")
	expect(t, till+"-wels", "{.metadata.name}", gone)
	kubectl(t, "label pool wels kind=shop --overwrite")
	expectSetReady(t, set)
	deleteByRef(t, "pool/wels")
	expect(t, till+"-wels", "{.metadata.name}", gone)
}

func poolSetObstacles(t *testing.T) {
	ns, set := tillShop(t, "bern", "graz", "linz", "wels")
	till := "deployment/" + ns + "/till"
	theirs := fixture.Deployment(ns, "till-graz", 0, "cpu=1", "", func(d *appsv1.Deployment) {
		d.Labels = fixture.Pairs("headroom.dev/pool-set=till,headroom.dev/pool=graz")
	})
	create(t, theirs, fixture.Node("oke", "", fixture.Annotated("oci.oraclecloud.com/node-pool-id=oke")))
	untouched := read(t, till+"-graz", copyVersion)
	mentions(t, apply(t, tillSetYAML(ns, `pools: [bern, graz, linz, oke, wels, wien], overrides: [
  {pools: [linz], images: {nope: example.invalid/two}}, {pools: [wels], patch: {spec: {minReadySecond: 1}}}]`)), "Warning: there is no pool", "wien")
	expect(t, set, setReasons+conditionOf("Applied")+" {.status.verdict}", "bern: graz:NameTaken linz:InvalidOverride oke:Unpinnable wels:WriteRefused False NameTaken Unknown")
	mentions(t, read(t, set, "{.status.pools[*].message}"), "this set did not make it", `spec.overrides[0]: images: the template has no container "nope"`,
		"give the pool a spec.nodeSelector", `unknown field "spec.minReadySecond"`)
	expectHealth(t, set, "Degraded: pool graz")

	reviseTill(t, ns, "pools: [bern, wien]")
	expect(t, set, conditionOf("Applied"), "False PoolNotFound")
	equal(t, "the namesake that the set did not make", read(t, till+"-graz", copyVersion), untouched)
	reviseTill(t, ns, "pools: [bern, graz]")
	expect(t, set, conditionOf("Applied"), "False NameTaken")
	remove(t, theirs)
	expectSetReady(t, set)

	deleteByRef(t, till)
	expect(t, set, conditionOf("Applied")+" {.status.pools[*].workload}", "False TemplateNotFound till-bern till-graz")
	for spec, fault := range map[string]string{
		"replicas: 1": "spec.pools: Required value", "pools: [_unassigned]": "put them in a pool",
		"pools: [bern], overrides: [{replicas: 2}]":                                      "spec.overrides[0].pools: Required value",
		"pools: [bern], overrides: [{pools: [bern], patch: {metadata: {namespace: x}}}]": "may change only spec",
	} {
		mentions(t, refused(t, tillSetYAML(ns, spec), "apply -f -"), fault)
	}
	mentions(t, refused(t, strings.Replace(tillSetYAML(ns, "pools: [bern]"), "Deployment", "StatefulSet", 1), "apply -f -"), "spec.templateRef.kind", "cannot be changed")
}

func poolSetFit(t *testing.T) {
	ns, set := tillShop(t, "bern", "graz")
	for _, pool := range []string{"bern", "graz"} {
		apply(t, poolYAML(pool, "{maxSize: 1}"))
	}
	bare := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "headroom.dev/v1alpha1", "kind": "PoolSet", "metadata": map[string]any{}}}
	mentions(t, healthOf(t, bare), "Progressing")
	tooMany := tillSetYAML(ns, "pools: [bern, graz], overrides: [{pools: [graz], replicas: 6}]")
	mentions(t, healthOf(t, previewed(t, tooMany)), "Progressing")
	apply(t, tooMany)
	const fits = "{range .status.pools[*]}{.readyReplicas}={.fit.replicasNow}/{.fit.replicas}:{.fit.verdict} {end}"
	expect(t, set, fits+conditionOf("Fits")+" "+conditionOf("Ready"), "1=1/1:Fits 4=4/6:DoesNotFit False DoesNotFit False RollingOut")
	expectHealth(t, set, "Degraded: there is not enough room in graz", "4 of 6 fit")
	patch(t, "pool/graz", `{"spec":{"maxSize":2}}`)
	expect(t, set, fits, "1=1/1:Fits 4=4/6:FitsWithGrowth ")

	// The old pods that still run are no sign that the new ones fit.
	reviseTill(t, ns, "pools: [bern]")
	expectHealth(t, set, "Healthy: 1 of 1 pools")
	kubectl(t, "set resources deployment/till --requests=cpu=5 -n "+ns)
	expect(t, set, fits+"{.status.pools[*].updated}", "1=0/1:DoesNotFit false")
}

func poolSetRights(t *testing.T) {
	ns, set := tillShop(t, "bern")
	grant(t, "editor", "edit", ns)
	grant(t, "author", "view", ns)
	kubectl(t, "create role sets --verb=* --resource=poolsets.headroom.dev -n "+ns)
	kubectl(t, "create role deployer --verb=* --resource=deployments -n "+ns)
	kubectl(t, "create rolebinding sets --role=sets --user=author --user=deployer -n "+ns)
	kubectl(t, "create rolebinding deployer --role=deployer --user=deployer -n "+ns)
	eventually(t, func() error {
		_, err := cluster.Kubectl(t.Context(), "", "auth", "can-i", "create", "deployments", "--as=deployer", "-n", ns)
		return err
	})
	manifest := tillSetYAML(ns, "pools: [bern]")
	for _, line := range []string{"create -f -", "apply --server-side -f -"} {
		mentions(t, refused(t, manifest, line+" --as=author"), `user "author" may not create deployments`)
	}
	mentions(t, refused(t, tillSetYAML(ns, "pools: [bern], serviceRef: {name: till}"), "create -f - --as=deployer"), "Forbidden", "may not create services")
	apply(t, manifest, "--as=editor")
	expectSetReady(t, set)

	as := " --as=author -n " + ns
	const owner = `patch poolset till --type=merge -p {"metadata":{"ownerReferences":[{"apiVersion":%q,"kind":%q,"name":"x","uid":"1"}]}}`
	mentions(t, refused(t, "", `patch poolset till --type=merge -p {"spec":{"replicas":3}}`+as), "may not create deployments")
	mentions(t, refused(t, "", "delete poolset till"+as), "may not delete deployments")
	mentions(t, refused(t, "", "delete --raw /apis/headroom.dev/v1alpha1/namespaces/"+ns+"/poolsets"+as), "may not delete deployments")
	mentions(t, refused(t, "", fmt.Sprintf(owner, "v1", "ConfigMap")+as), "may not delete deployments")
	mentions(t, refused(t, "", fmt.Sprintf(owner, "headroom.dev/v1alpha1", "NodePool")+" -n "+ns), "none of Headroom's kinds may own a PoolSet")
	kubectl(t, "label poolset till team=a"+as)
	equal(t, "the set", read(t, set, "{.metadata.generation} {.metadata.deletionTimestamp}"), "1 ")
}

func poolSetDeletion(t *testing.T) {
	ns, set := tillShop(t, "bern")
	create(t, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "till"},
		Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Selector: fixture.Pairs("app=till"), Ports: []corev1.ServicePort{{Port: 80}}}})
	till, service := "deployment/"+ns+"/till-bern", "service/"+ns+"/till-bern"
	const withService = "pools: [bern], serviceRef: {name: till}"
	apply(t, tillSetYAML(ns, withService))
	expectSetReady(t, set)
	const allocated = "{.spec.clusterIP}:{.spec.ports[0].nodePort}"
	before, address := read(t, till, copyVersion), read(t, service, allocated)
	patch(t, "service/"+ns+"/till", `{"spec":{"publishNotReadyAddresses":true}}`)
	expect(t, service, allocated+" {.spec.publishNotReadyAddresses}", address+" true")

	kubectl(t, "delete poolset till --cascade=orphan -n "+ns)
	reviseTill(t, ns, withService)
	expectSetReady(t, set)
	equal(t, "the workload that was orphaned and taken back", read(t, till, copyVersion), before)
	equal(t, "its address", read(t, service, allocated), address)

	reviseTill(t, ns, "pools: [bern]")
	expect(t, service, "{.metadata.name}", gone)
	reviseTill(t, ns, withService)
	expect(t, set, "{.status.pools[*].service}", "till-bern")
	kubectl(t, "delete poolset till -n "+ns)
	equal(t, "what is left", kubectl(t, "get deployments,services -o name -n "+ns), "deployment.apps/till\nservice/till\n")
}

func poolSetPlatform(t *testing.T) {
	ns := namespace(t)
	open := func(site, podRange, labels string) {
		create(t, siteNode(site, fixture.PodCIDRs(podRange)))
		apply(t, shopPoolYAML(site, "example.com/platform: sensors, "+labels, "taints: [{key: site, effect: NoSchedule}]"))
	}
	open("bern", "10.244.0.0/24", "")
	t.Cleanup(func() { kubectl(t, "delete poolsets --all -n "+ns) })
	kubectl(t, "apply -f artifacts/examples/platform.yaml -n "+ns)
	expectSetReady(t, "poolset/"+ns+"/collector")
	open("graz", "10.244.1.0/24", "example.com/size: large")
	for component, replicas := range map[string]string{"broker": "1/1", "store": "1/1", "collector": "2/2"} {
		expect(t, "poolset/"+ns+"/"+component, setRollouts+conditionOf("Ready"), fmt.Sprintf("bern:%[1]s-bern:1/1:true graz:%[1]s-graz:%s:true True Ready", component, replicas))
	}
	expectPodsAtHome(t, ns, 7)
	for _, site := range []string{"bern", "graz"} {
		peers := strings.Fields(read(t, "deployment/"+ns+"/collector-"+site, "{.spec.template.spec.containers[*].env[*].value}"))
		equal(t, "the number of peers", len(peers), 2)
		for _, peer := range peers {
			eventually(t, func() error {
				return lacks(kubectl(t, "get endpointslices -o jsonpath=<{.items[*].endpoints[*].nodeName}> -l kubernetes.io/service-name="+peer+" -n "+ns), "<"+site+">")
			})
		}
		expect(t, "statefulset/"+ns+"/store-"+site, "{.spec.serviceName}", "store-"+site)
	}
	kubectl(t, "set image statefulset/store store=example.invalid/two -n "+ns)
	expect(t, "poolset/"+ns+"/store", "{.status.templateGeneration} "+conditionOf("Ready"), "2 True Ready")
	equal(t, "the image of the store's pod", read(t, "pod/"+ns+"/store-graz-0", "{.spec.containers[0].image}"), "example.invalid/two")
}
