package source

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/headroom-dev/headroom/internal/model"
)

const (
	realNode = "{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4}, nodeInfo: {containerRuntimeVersion: 'containerd://2.1'}}}"
	nodeYAML = "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Node\n  metadata:\n    name: a\n  status:\n    allocatable:\n      cpu: \"4\"\nkind: List\nmetadata:\n  resourceVersion: \"\"\n"
	podYAML  = "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: p\n    namespace: shop\n  spec:\n    containers:\n    - resources:\n        requests:\n          cpu: 1500m\n    nodeName: a\nkind: List\n"
	nodeJSON = `{"kind":"NodeList","apiVersion":"v1","items":[{"metadata":{"name":"a"},"status":{"allocatable":{"cpu":"4"}}}]}` + "\n"
	podJSON  = `{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"name":"p","namespace":"shop"},"spec":{"nodeName":"a","containers":[{"resources":{"requests":{"cpu":"1500m"}}}]}}]}` + "\n"
	podLogs  = "==== START logs for container app of pod shop/p ====\n{\"kind\":\"Node\"\n---\nkind: [\nno newline==== END logs for container app of pod shop/p ====\n"
)

func podIn(namespace, more string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: %s%s}, spec: {nodeName: a}}", namespace, more)
}

func list(kind string, items ...string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %sList, items: [%s]}\n", kind, strings.Join(items, ", "))
}

func TestDumpsAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(nodeYAML+podYAML, "\n", "\r\n"))
	check(t, err)
	version := func(number, cpu string) string {
		return strings.Replace(strings.Replace(podJSON, `"name":"p"`, `"name":"p","resourceVersion":"`+number+`"`, 1), "1500m", cpu, 1)
	}
	for name, text := range map[string]string{
		"documents":             "# saved on Friday\n---\n" + nodeYAML + "---\n---\n" + podYAML + "...\n",
		"appended YAML":         nodeYAML + podYAML,
		"appended JSON":         nodeJSON + podJSON,
		"JSON after YAML":       nodeYAML + podJSON,
		"YAML after JSON":       nodeJSON + podYAML,
		"a byte order mark":     "\ufeff" + nodeJSON + podJSON,
		"PowerShell":            utf16,
		"logs between JSON":     nodeJSON + podLogs + podJSON + podLogs,
		"logs between YAML":     nodeYAML + podLogs + "---\n" + podYAML,
		"kubectl's warning":     "Warning: v1 Endpoints is deprecated\n" + nodeJSON + podJSON,
		"items only":            `[{"apiVersion":"v1","kind":"Node","metadata":{"name":"a"}}]` + podJSON,
		"other kinds":           nodeYAML + podYAML + list("", "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: 7}"),
		"the same twice":        nodeYAML + podYAML + podYAML + nodeJSON,
		"an older copy follows": nodeJSON + version("10", "1500m") + version("9", "3"),
	} {
		t.Run(name, func(t *testing.T) {
			c := filled(t, mustRead(t, text))
			if m := c.Member("a"); len(c.NodeNames()) != 1 || m == nil || m.Requested.CPU != 1500 || m.Requested.Pods != 1 {
				t.Errorf("the nodes are %v, and a is %+v", c.NodeNames(), m)
			}
		})
	}
}

func TestBadDumpsGetAClearError(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "holds no nodes",
		list(""):                            "holds no nodes",
		nodeJSON[:60]:                       "cut short",
		strings.Split(nodeYAML, "    a")[0]: "cut short",
		"NAME   STATUS\na      Ready\n":     "-o yaml",
		"Name:   a\nRoles:  <none>\n":       "-o yaml",
		"Error from server (Forbidden)":     "not a Kubernetes object",
		nodeJSON + "{\"a\":\n1]":            "from line 2: it is not valid JSON: line 2",
		strings.Replace(podJSON, "1500m", "1e1000000000", 1):                          "Pod shop/p: spec.containers[0].resources.requests[cpu]",
		strings.Replace(podYAML, "1500m", `"1e-1000000000"`, 1):                       "requests[cpu]",
		strings.Replace(podJSON, "1500m", "lots", 1):                                  "Pod shop/p: quantities must",
		strings.Replace(podJSON, `"items"`, `"metadata":{"continue":"x"},"items"`, 1): "one page",
		strings.Replace(podYAML, "kind: Pod", "kind: POD", 1):                         `no kind "POD"`,
		strings.Replace(podYAML, "kind: Pod", "kind: Pod.", 1):                        `no kind "Pod."`,
		list("Node", "{metadata: {}}"):                                                "no metadata.name",
		nodeYAML + "---\n{apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {name: web}, spec: {minReplicas: 9, maxReplicas: 3}}": "ScaleIntent web is not valid",
		`{"apiVersion":"headroom.dev/v1alpha1","kind":"Snapshot","pods":7,"format":2}`:                                                          "has format 2, and this release reads format 1",
		`{"apiVersion":"headroom.dev/v1alpha1","kind":"Snapshot","format":1}` + nodeJSON:                                                        "name it alone",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestWhatADumpLacksIsUnread(t *testing.T) {
	const always = "Deployments, HorizontalPodAutoscalers, LimitRanges, Namespaces, PodDisruptionBudgets, PriorityClasses, ResourceQuotas, RuntimeClasses"
	if got := gaps(mustRead(t, nodeYAML+podYAML).Unread); got != always {
		t.Errorf("of nodes and pods alone, %s are unread", got)
	}

	namespace := func(pods ...string) string { return list("Event") + list("Service") + list("Pod", pods...) }
	nodes, shop, system := list("", realNode), podIn("shop", ""), podIn("kube-system", "")
	deployment := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, namespace: web}, status: {readyReplicas: 1}}"
	labelled := func(key string) string {
		return list("Node", "{metadata: {name: a, labels: {"+key+": x}}, spec: {providerID: 'aws:///i-1'}}")
	}
	for name, c := range map[string]struct {
		text  string
		input model.Input
		want  string
	}{
		"an empty List says nothing":      {nodes + list(""), model.InputQuotas, "unread"},
		"an empty typed list does":        {nodes + list("ResourceQuota"), model.InputQuotas, "read"},
		"no pods":                         {nodes, model.InputPods, "unread"},
		"get -A":                          {list("", realNode, shop, system), model.InputPods, "read"},
		"get without -A":                  {list("", realNode, shop), model.InputPods, "shop"},
		"and its other kinds":             {list("", realNode, shop, "{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: shop}}"), model.InputLimitRanges, "shop"},
		"two namespaces, one by one":      {nodes + list("", shop) + list("", podIn("web", "")), model.InputPods, "unread"},
		"a workload's pods are missing":   {list("", realNode, shop, system, deployment), model.InputPods, "shop"},
		"cluster-info dump":               {nodes + namespace(system) + namespace(shop), model.InputPods, "shop"},
		"with --namespaces":               {nodes + namespace(system) + namespace(shop) + namespace(podIn("a", "")) + namespace(), model.InputPods, "unread"},
		"with --all-namespaces":           {nodes + namespace(system) + namespace(shop) + namespace() + namespace(), model.InputPods, "read"},
		"an owner that a pod names":       {nodes + list("Pod", podIn("shop", ", ownerReferences: [{kind: Job, name: j, controller: true}]")), model.InputJobs, "unread"},
		"no sign of Karpenter":            {labelled("a"), model.InputKarpenterPools, "read"},
		"a sign of Karpenter":             {labelled("karpenter.sh/nodepool"), model.InputKarpenterPools, "unread"},
		"a cloud may hide its autoscaler": {labelled("a"), model.InputAutoscalerStatus, "unread"},
		"all of kube-system's ConfigMaps": {labelled("a") + list("ConfigMap", "{metadata: {name: coredns, namespace: kube-system}}"), model.InputAutoscalerStatus, "read"},
		"a sign of Headroom":              {nodes + list("Pod", podIn("headroom-system", "")), model.InputDeclarations, "unread"},
	} {
		gap, unread := mustRead(t, c.text).Unread[c.input]
		got := map[bool]string{true: "unread", false: "read"}[unread]
		if gap.ReadIn != "" {
			got = gap.ReadIn
		}
		if got != c.want {
			t.Errorf("%s: %s is %s (%s), want %s", name, c.input, got, gap.Why, c.want)
		}
	}
}

func TestFolderIsReadWhole(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"nodes.json": nodeJSON, "shop/pods.YAML": podYAML, "shop/p/logs.txt": "{", ".git/x.json": "{", "quota.yaml": list("")} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	s, err := Reader{Config: configOf(t, DefaultFlags())}.Read(dir)
	check(t, err)
	if cpu := filled(t, s).Member("a").Requested.CPU; cpu != 1500 || s.Unread.Lacks("", model.InputQuotas) || !s.Unread.Lacks("", model.InputLimitRanges) {
		t.Errorf("%dm are requested, and %s are unread", cpu, gaps(s.Unread))
	}
}

func TestHeadroomsObjectsInADumpAreDeclarations(t *testing.T) {
	const pool = "---\n{apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: %s}, spec: {nodeSelector: {}}}\n"
	derived := fmt.Sprintf(pool, `derived, resourceVersion: "7"`)
	c := filled(t, mustRead(t, nodeYAML+derived+fmt.Sprintf(pool, "older")+fmt.Sprintf(pool, "newer")))
	if got := c.Member("a").Pool; got != "older" || c.PoolNames().Has("derived") {
		t.Errorf("the node is in %s, of the pools %v", got, c.PoolNames())
	}
}

func FuzzRead(f *testing.F) {
	for document := range strings.SplitSeq(otherInputs(f), "\n---\n") {
		f.Add(nodeJSON + document)
	}
	f.Add(nodeYAML + podLogs + podJSON)
	f.Add(saveText(f, mustRead(f, nodeYAML+podYAML+declaredYAML), false))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := readText(t, text)
		if err != nil {
			return
		}
		s.Flags = nil
		answersOf(t, filled(t, s))
		// What was read can be saved, and what was saved can be read.
		for _, anonymous := range []bool{false, true} {
			if _, err := readText(t, saveText(t, s, anonymous)); err != nil && !anonymous {
				t.Errorf("the saved snapshot cannot be read: %v", err)
			}
		}
	})
}
