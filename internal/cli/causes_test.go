package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const unschedulable = `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`

func podIn(namespace, name, metadata, spec, requests, status string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s, %s}, spec: {containers: [{name: app, resources: {requests: {%s}}}], %s}, %s}",
		namespace, name, metadata, requests, spec, status)
}

func nodeIn(name, labels, spec, ready string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, %s}}, spec: {%s},
  status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: %q}]}}`, name, labels, spec, ready)
}

func TestWhyPodNamesTheCause(t *testing.T) {
	const edge = "nodeSelector: {site: edge}, "
	nodes := []string{
		nodeIn("edge-1", "site: edge", "taints: [{key: dedicated, value: edge, effect: NoSchedule}]", "True"),
		nodeIn("store-1", "site: store", "", "True"),
		podIn("secret", "hidden", "labels: {app: hidden}", `nodeName: store-1, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
			{topologyKey: kubernetes.io/hostname, namespaces: [default], labelSelector: {matchLabels: {noisy: "yes"}}}]}}`, "", ""),
	}
	for name, c := range map[string]struct {
		metadata, spec, requests string
		phrases                  []string
	}{
		"a slip in a value": {"", "nodeSelector: {eks.amazonaws.com/nodegroup: fronted}", "", []string{"0/106 nodes are available",
			"105 nodes: the pod's node selector eks.amazonaws.com/nodegroup=fronted does not match", "did you mean eks.amazonaws.com/nodegroup=frontend?"}},
		"a slip in a key":       {"", "nodeSelector: {eks.amazonaws.com/node-group: frontend}", "", []string{"did you mean eks.amazonaws.com/nodegroup?"}},
		"a key with no prefix":  {"", "nodeSelector: {zone: eu-west-1a}", "", []string{"did you mean topology.kubernetes.io/zone?"}},
		"a value of other keys": {"", "nodeSelector: {pool: crunch}", "", []string{"did you mean eks.amazonaws.com/nodegroup=crunch?"}},
		"a value like no other": {"", "nodeSelector: {site: warehouse}", "", []string{"those of site are edge, store", "!did you mean"}},
		"node affinity": {"", `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
			{matchExpressions: [{key: site, operator: Exists}, {key: site, operator: In, values: [Store]}]}]}}}`, "", []string{"node affinity site In (Store)", "did you mean site=store?"}},
		"a taint":                 {"", edge, "", []string{"1 node: the taint dedicated=edge:NoSchedule is not tolerated. Add a toleration", "!did you mean"}},
		"a taint on a small node": {"", edge, "cpu: 5", []string{"also too small for the pod", "!Add a toleration"}},
		"a slip in a toleration":  {"", edge + "tolerations: [{key: dedicated, value: egde}]", "", []string{`did you mean "edge"?`}},
		"a taint on nodes that would not do anyway": {"", "nodeSelector: {site: store}", "cpu: 5, memory: 20Gi", []string{"rules them out too", "!Add a toleration",
			"1 node: not enough cpu: the pod asks for 5", "1 node: not enough memory", "The largest of them has only 4"}},
		"a slip in a device":                {"", "", "nvidia.com/gpus: 1", []string{"did you mean nvidia.com/gpu?"}},
		"a missing claim":                   {"", "volumes: [{name: v, persistentVolumeClaim: {claimName: ledger}}]", "", []string{"106 nodes:", "ledger"}},
		"a key to spread over":              {"", "topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]", "", []string{"did you mean topology.kubernetes.io/zone?"}},
		"another namespace's anti-affinity": {`labels: {noisy: "yes"}`, "nodeSelector: {site: store}", "", []string{"1 node: the anti-affinity of a pod that runs there", "!hidden", "!secret"}},
		"a gate":                            {"", "schedulingGates: [{name: wait}]", "", []string{"spec.schedulingGates", "105/106 nodes are available"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, host := serveFleet(t, append(nodes, podIn("default", "waiting", c.metadata, c.spec, c.requests, unschedulable))...)
			runLine(t, "why pod waiting --local"+host).has(t, 0, c.phrases...)
		})
	}
}

func TestAccuracySetsDisagreementsApartFromExcuses(t *testing.T) {
	const later = `creationTimestamp: "2026-11-20T08:00:00Z"`
	const alone = `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: solo}}}]}}`
	fake, host := serveFleet(t,
		nodeIn("full", "", "", "True"), nodeIn("forced", "", "", "True"), nodeIn("closed", "", "unschedulable: true", "True"),
		podIn("shop", "old", "", "nodeName: full", "cpu: 3", ""), podIn("shop", "extra", later, "nodeName: full", "cpu: 3", ""),
		podIn("shop", "solo-1", "labels: {app: solo}", "nodeName: full, "+alone, "", ""), podIn("shop", "solo-2", "labels: {app: solo}", "nodeName: full, "+alone, "", ""),
		podIn("shop", "pinned", `managedFields: [{manager: kubectl, operation: Update, fieldsV1: {"f:spec": {"f:nodeName": {}}}}]`, "nodeName: forced", "cpu: 3", ""),
		podIn("shop", "innocent", later, "nodeName: forced", "cpu: 3", ""),
		podIn("shop", "lingering", "", "nodeName: closed", "", ""),
		podIn("shop", "refused", "", "", "cpu: 1", unschedulable), podIn("shop", "fresh", "", "", "cpu: 1", ""),
		podIn("shop", "batch", "", "schedulerName: volcano", "cpu: 1", unschedulable))
	o := runLine(t, "doctor --accuracy"+host).has(t, 1, "2 1 disagree", "shop/extra is on node full, where Headroom would refuse it: there is not enough cpu", "shop/solo-2",
		"shop/refused is pending, but Headroom would place it", "!shop/old", "!shop/innocent", "!shop/solo-1", "with no scheduler: shop/pinned",
		"when they were bound: shop/lingering", "another scheduler: shop/batch", "verdict: shop/fresh")
	counts, _, _ := strings.Cut(o.stdout, "\n\n")
	for _, flags := range []string{"", " --anonymize"} {
		saved := runAt(t, fixture.FleetTime, runLine(t, "snapshot -"+flags+host).stdout, "doctor --accuracy --snapshot -")
		if !strings.HasPrefix(saved.stdout, counts) {
			t.Errorf("a snapshot saved with %q gives\n%s", flags, saved.stdout)
		}
	}
	var report accuracyReport
	if err := json.Unmarshal([]byte(runLine(t, "doctor --accuracy -o json"+host).stdout), &report); err != nil || len(report.Disagreements) != 3 || len(report.Apart) != 4 {
		t.Errorf("the JSON gives %v and %+v", err, report)
	}
	fake.Refuse(forbid("pods"))
	runLine(t, "doctor --accuracy"+host).has(t, 1, "needs the right to list pods", "!disagree on no pod")
	runLine(t, "doctor --accuracy --snapshot "+exampleSnapshot).has(t, 0, "disagree on no pod")
}

func TestGateTriesUnseenSidecarsTogether(t *testing.T) {
	_, host := serveFleet(t, nodeIn("store-1", "site: store", "", "True"), `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
  metadata: {name: all}, webhooks: [{name: all.example.com, rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}]}`)
	manifests := func(cpu string) (text string) {
		for _, name := range []string{"one", "two"} {
			text += fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}},
  spec: {nodeSelector: {site: store}, containers: [{name: app, image: x, resources: {requests: {cpu: %s}}}]}}}}
`, name, cpu)
		}
		return text
	}
	runAt(t, fixture.FleetTime, manifests("1500m"), "fit -f -"+host).has(t, 0)
	runAt(t, fixture.FleetTime, manifests("1700m"), "fit -f -"+host).has(t, 3, "the mutating webhook all.example.com")
	runAt(t, fixture.FleetTime, manifests("1700m"), "fit -f - --allow-unknown=admission"+host).has(t, 0)
}
