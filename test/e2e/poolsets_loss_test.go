package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// holdBack has the host refuse updates to the Deployments of some pools, so that a rollout stops half way.
const holdBack = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: hold-back}
spec:
  matchConstraints:
    objectSelector: {matchExpressions: [{key: headroom.dev/pool, operator: In, values: [linz, wels]}]}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [UPDATE]}]
  validations: [{expression: "false", message: held back}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: hold-back}
spec: {policyName: hold-back, validationActions: [Deny]}
`

func TestPoolSetRolloutOutlastsAFailover(t *testing.T) {
	pools := []string{"bern", "graz", "linz", "wels"}
	ns, set := tillShop(t, pools...)
	apply(t, shipped(t, "rbac/pool-set-controller.yaml"))
	replicas := useReplicas(t, withPoolSets)
	apply(t, tillSetYAML(ns, "pools: [bern, graz, linz, wels], replicas: 2"))
	expectSetReady(t, set)
	uids := map[string]string{}
	for _, pool := range pools {
		uids[pool] = read(t, "deployment/"+ns+"/till-"+pool, "{.metadata.uid}")
	}

	// When the leader dies, bern is done, graz has a new pod that waits for the scheduler, and the other two are not yet written.
	apply(t, holdBack)
	eventually(t, func() error {
		out, _ := cluster.Kubectl(t.Context(), "", "label", "deployment", "till-linz", "a=b", "--dry-run=server", "-n", ns)
		return lacks(out, "held back")
	})
	kubectl(t, "cordon graz")
	kubectl(t, "set image deployment/till app=example.invalid/two -n "+ns)
	expect(t, set, "{range .status.pools[*]}{.updated}:{.reason} {end}", "true: false: false:WriteRefused false:WriteRefused ")
	leader := replicas.leader(-1)
	replicas.out[leader].Store(true)
	replicas.processes[leader].Kill()
	kubectl(t, "delete validatingadmissionpolicybinding hold-back")
	kubectl(t, "uncordon graz")
	replicas.await(replicas.leader(leader))

	expect(t, set, setRollouts+conditionOf("Ready")+" {.status.verdict}",
		"bern:till-bern:2/2:true graz:till-graz:2/2:true linz:till-linz:2/2:true wels:till-wels:2/2:true True Ready Fits")
	expectPodsAtHome(t, ns, 8)
	for _, pool := range pools {
		// Each was written once, and rolled once.
		expect(t, "deployment/"+ns+"/till-"+pool, copyVersion+` {.metadata.annotations.deployment\.kubernetes\.io/revision} `+copyImage, uids[pool]+" 2 2 example.invalid/two")
	}
}

func TestLosingHeadroomDeletesNoWorkload(t *testing.T) {
	ns, set := tillShop(t, "bern", "graz")
	usePoolSets(t, "--pool-set-grace=0")
	pool, manifest := shopPoolYAML("graz", "kind: shop", ""), tillSetYAML(ns, "pools: [bern], poolSelector: {matchLabels: {kind: shop}}")
	apply(t, pool)
	apply(t, manifest)
	const running = "bern:till-bern:1/1:true graz:till-graz:1/1:true "
	expect(t, set, setRollouts, running)
	copies := "get deployments,pods -l headroom.dev/pool-set -o jsonpath={.items[*].metadata.uid}/{.items[*].metadata.generation}/{.items[*].metadata.deletionTimestamp} -n " + ns
	before, writes := kubectl(t, copies), wholeDeploymentWrites(t)
	lose := func(kind, key string) {
		t.Helper()
		name := kubectl(t, fmt.Sprintf(`get configmaps -n headroom-system -l headroom.dev/record=%s -o jsonpath={.items[?(@.data.key==%q)].metadata.name}`, kind, key))
		deleteByRef(t, "configmap/headroom-system/"+name)
	}
	restore := func(manifest string) {
		t.Helper()
		_, err := cluster.Kubectl(t.Context(), manifest, "apply", "-f", "-")
		check(t, err)
		expect(t, set, setRollouts+conditionOf("Ready"), running+"True Ready")
	}

	lose("poolset", ns+"/till")
	expect(t, set, "{.metadata.name}", gone)
	restore(manifest)
	restart(t, func() { lose("poolset", ns+"/till") })
	restore(manifest)

	// Without its declaration, the pool has no labels, and the selector passes it over.
	lose("nodepool", "/graz")
	expect(t, set, setReasons, "bern: graz:PoolLost ")
	doctor, _ := cluster.Kubectl(t.Context(), "", "headroom", "doctor")
	mentions(t, doctor, ns+"/till: pool graz: the pool's declaration is gone")
	equal(t, "the workloads and their pods", kubectl(t, copies), before)
	equal(t, "the writes to them", wholeDeploymentWrites(t), writes)
	pods := strings.Replace(copies, "deployments,", "", 1)
	before = kubectl(t, pods)
	restore(pool)
	equal(t, "the pods once the pool is back", kubectl(t, pods), before)

	// With the controller off, nothing would take the finalizer away.
	switchFlags(t, nil)
	expect(t, set, conditionOf("Applied")+" {.metadata.finalizers[*]}", "False ControllerDisabled headroom.dev/pool-set")
	mentions(t, kubectl(t, "delete poolset till --timeout=1m -n "+ns), "pool-set-controller is off, so the workloads")
	equal(t, "the pods of a set that was deleted while its controller was off", kubectl(t, pods), before)
	mentions(t, apply(t, strings.Replace(manifest, "name: till, ", "name: till, finalizers: [headroom.dev/pool-set], ", 1)), "does nothing until you add pool-set-controller")
	deleteByRef(t, "namespace/"+ns)
	expect(t, set, "{.metadata.name}", gone)
}
