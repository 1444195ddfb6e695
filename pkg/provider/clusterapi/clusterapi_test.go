package clusterapi_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/testing/fakehost"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/provider"
	_ "github.com/headroom-dev/headroom/pkg/provider/clusterapi"
)

// These tests hold the provider against objects that stand still. Those in test/e2e run Cluster API's controllers.

const workers = "MachineDeployment/ours/workers"

// base is a Cluster whose group has two machines. Each line is KIND NAMESPACE/NAME and then fields, which a later line for the same object adds to.
const base = `
Node /m1 {metadata: {annotations: {C/cluster-name: prod, C/cluster-namespace: ours}}, spec: {providerID: "metal://m1"}}
Cluster ours/prod {}
MachineDeployment ours/workers {spec: {clusterName: prod, replicas: 2, template: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MetalTemplate, name: one}}}}}
MachineSet ours/workers-a {metadata: {labels: {C/deployment-name: workers}}, spec: {clusterName: prod, replicas: 2}}
Machine ours/m1 {metadata: {labels: {C/deployment-name: workers}}, spec: {clusterName: prod, providerID: "metal://m1"}, status: {nodeRef: {name: m1}}}
Machine ours/m2 {metadata: {labels: {C/deployment-name: workers}}, spec: {clusterName: prod, providerID: "metal://m2"}}
`

func merge(into, from map[string]any) {
	for key, value := range from {
		inner, isMap := value.(map[string]any)
		if existing, both := into[key].(map[string]any); isMap && both {
			merge(existing, inner)
		} else {
			into[key] = value
		}
	}
}

func parse(t *testing.T, version, text string) (objects []*unstructured.Unstructured) {
	byName := map[string]*unstructured.Unstructured{}
	for line := range strings.Lines(strings.TrimSpace(strings.ReplaceAll(text, "C/", "cluster.x-k8s.io/"))) {
		parts := strings.SplitN(strings.TrimSpace(line), " ", 3)
		var fields map[string]any
		if err := yaml.Unmarshal([]byte(parts[2]), &fields); err != nil {
			t.Fatal(err)
		}
		o := byName[parts[0]+parts[1]]
		if o == nil {
			o = &unstructured.Unstructured{}
			namespace, name, _ := strings.Cut(parts[1], "/")
			o.SetAPIVersion(cmp.Or(map[string]string{"Node": "v1", "MetalTemplate": "infrastructure.cluster.x-k8s.io/v1"}[parts[0]], "cluster.x-k8s.io/"+version))
			o.SetKind(parts[0])
			o.SetNamespace(namespace)
			o.SetName(name)
			objects, byName[parts[0]+parts[1]] = append(objects, o), o
		}
		merge(o.Object, fields)
	}
	return objects
}

type management struct {
	provider.Provider
	host *fakehost.Host

	mu sync.Mutex
	// patches holds the name and the body of each. scaleAnswer is the status of a write to the replicas; 0 cuts the connection.
	patches     []string
	scaleAnswer int
}

func open(t *testing.T, config, version, text string) *management {
	m := &management{host: fakehost.Start(parse(t, version, text)), scaleAnswer: http.StatusOK}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch group := strings.TrimPrefix(r.URL.Path, "/apis/"); {
		case r.Method == http.MethodPatch:
			m.patch(w, r)
		case !strings.Contains(group, "/"):
			served := map[bool]string{true: version, false: "v1"}[group == "cluster.x-k8s.io"]
			fmt.Fprintf(w, `{"kind":"APIGroup","apiVersion":"v1","versions":[{"groupVersion":"%s/%s","version":%[2]q}]}`, group, served)
		default:
			m.host.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(m.host.Stop)
	var err error
	m.Provider, err = provider.Lookup("clusterapi")(t.Context(), provider.Config{File: []byte(config), Host: &rest.Config{Host: server.URL, QPS: -1}})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (m *management) patch(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	body, _ := io.ReadAll(r.Body) // A short one fails the test.
	name, code := path.Base(r.URL.Path), http.StatusOK
	if name == "scale" {
		code = m.scaleAnswer
	} else if strings.Contains(string(body), "null") {
		name = "unmark " + name
	}
	m.patches = append(m.patches, name)
	if code == 0 {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(code)
	fmt.Fprint(w, `{"apiVersion":"autoscaling/v1","kind":"Scale"}`)
}

func (m *management) expectPatches(t *testing.T, want string) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if got := strings.Join(m.patches, ", "); got != want {
		t.Errorf("the writes were %q, want %q", got, want)
	}
}

func (m *management) group(t *testing.T, id string) provider.Group {
	t.Helper()
	groups, err := m.Groups(t.Context())
	i := slices.IndexFunc(groups, func(g provider.Group) bool { return g.ID == id })
	if i < 0 {
		t.Fatalf("%s is not among %v; the error is %v", id, groups, err)
	}
	return groups[i]
}

func nodeOf(name string) *corev1.Node {
	return fixture.Node(name, "", fixture.Annotated("cluster.x-k8s.io/cluster-name=prod,cluster.x-k8s.io/cluster-namespace=ours,cluster.x-k8s.io/owner-name=workers-a"),
		func(n *corev1.Node) { n.Spec.ProviderID = "metal://" + name })
}

func TestHolds(t *testing.T) {
	const (
		owned    = "MachineDeployment ours/workers {metadata: {labels: {topology.C/owned: '', topology.C/deployment-name: md}}}\n"
		revision = "{metadata: {annotations: {machinedeployment.clusters.x-k8s.io/revision: '%d'}}}\n"
	)
	for name, c := range map[string]struct {
		objects, version, reason string
		mayGrow                  bool
	}{
		"nothing": {},
		"an older set has replicas": {reason: "RollingOut", mayGrow: true,
			objects: "MachineSet ours/workers-b {metadata: {labels: {C/deployment-name: workers}}, spec: {clusterName: prod, replicas: 1}}"},
		"an older set is empty": {objects: "MachineSet ours/workers-b {metadata: {labels: {C/deployment-name: workers}}, spec: {clusterName: prod, replicas: 0}}"},
		"only an older set has replicas": {reason: "RollingOut", mayGrow: true,
			objects: fmt.Sprintf("MachineSet ours/workers-a "+revision+"MachineDeployment ours/workers "+revision, 1, 2)},
		"a rollout is yet to begin": {reason: "RollingOut", mayGrow: true,
			objects: "MachineSet ours/workers-a {spec: {template: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MetalTemplate, name: old}}}}}"},
		"RollingOut": {reason: "RollingOut", mayGrow: true, objects: "MachineDeployment ours/workers {status: {conditions: [{type: RollingOut, status: 'True'}]}}"},
		"RollingOut in v1beta1": {reason: "RollingOut", mayGrow: true, version: "v1beta1",
			objects: "MachineDeployment ours/workers {status: {v1beta2: {conditions: [{type: RollingOut, status: 'True'}]}}}"},
		"the group's annotation":   {reason: "Paused", objects: "MachineDeployment ours/workers {metadata: {annotations: {C/paused: ''}}}"},
		"the Cluster's annotation": {reason: "Paused", objects: "Cluster ours/prod {metadata: {annotations: {C/paused: ''}}}"},
		"the Cluster's spec":       {reason: "Paused", objects: "Cluster ours/prod {spec: {paused: true}}"},
		"Paused":                   {reason: "Paused", objects: "MachineDeployment ours/workers {status: {conditions: [{type: Paused, status: 'True'}]}}"},
		"a namesake is paused":     {objects: "Cluster theirs/prod {spec: {paused: true}}"},
		"the topology has replicas": {reason: "SizedByAnother",
			objects: owned + "Cluster ours/prod {spec: {topology: {workers: {machineDeployments: [{name: md, replicas: 2}]}}}}"},
		"the topology has none":        {objects: owned + "Cluster ours/prod {spec: {topology: {workers: {machineDeployments: [{name: md}, {name: other, replicas: 1}]}}}}"},
		"the topology cannot be found": {reason: "SizedByAnother", objects: owned},
		"the topology wrote the replicas": {reason: "SizedByAnother",
			objects: `MachineDeployment ours/workers {metadata: {managedFields: [{manager: capi-topology, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:replicas": {}}}}]}}`},
		"another manages the replicas": {reason: "SizedByAnother", objects: "MachineDeployment ours/workers {metadata: {annotations: {C/replicas-managed-by: cloud}}}"},
		"someone marked a machine":     {reason: "MachineMarked", mayGrow: true, objects: "Machine ours/m1 {metadata: {annotations: {C/delete-machine: 'yes'}}}"},
		"the min is no number":         {reason: "NoBounds", mayGrow: true, objects: "MachineDeployment ours/workers {metadata: {annotations: {C/cluster-api-autoscaler-node-group-min-size: two}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			m := open(t, "clusterName: prod", cmp.Or(c.version, "v1beta2"), base+c.objects)
			if hold := m.group(t, workers).Hold; hold.Reason != c.reason || hold.MayGrow != c.mayGrow {
				t.Fatalf("the hold is %+v, want %q with MayGrow %v", hold, c.reason, c.mayGrow)
			}
			deleted, grown := m.DeleteInstance(t.Context(), workers, "metal://m2", nil), m.Resize(t.Context(), workers, 2, 3)
			if errors.Is(deleted, provider.ErrHeld) != (c.reason != "") || errors.Is(grown, provider.ErrHeld) != (c.reason != "" && !c.mayGrow) {
				t.Errorf("a deletion gave %v, and an order %v", deleted, grown)
			}
			switch {
			case c.reason == "":
				m.expectPatches(t, "m2, scale, scale")
			case c.mayGrow:
				m.expectPatches(t, "scale")
			default:
				m.expectPatches(t, "")
			}
			unsure := c.reason == "Paused" || c.reason == "RollingOut"
			if exists, err := m.Exists(t.Context(), nodeOf("vanished")); exists || errors.Is(err, provider.ErrUnmanaged) != unsure {
				t.Errorf("for a node with no Machine, Exists gave %v and %v", exists, err)
			}
		})
	}
}

func TestMachinePoolWithNoMachinesOnlyGrows(t *testing.T) {
	m := open(t, "clusterName: prod", "v1beta2", base+`MachinePool ours/bulk {spec: {clusterName: prod, replicas: 1, providerIDList: ["metal://p1"]}}`)
	if g := m.group(t, "MachinePool/ours/bulk"); g.Hold.Reason != "NoMachines" || !g.Hold.MayGrow || len(g.Instances) != 1 {
		t.Errorf("the group is %+v", g)
	}
	if err := m.DeleteInstance(t.Context(), "MachinePool/ours/bulk", "metal://p1", nodeOf("p1")); !errors.Is(err, provider.ErrHeld) {
		t.Errorf("a deletion gave %v", err)
	}
}

func TestRoleOfTheLastReleaseStillGrows(t *testing.T) {
	m := open(t, "clusterName: prod", "v1beta2", base)
	m.host.Refuse(func(r fakehost.Request) int {
		return map[bool]int{true: http.StatusForbidden}[r.Verb == "watch" || r.Resource == "clusters"]
	})
	if hold := m.group(t, workers).Hold; hold.Reason != "Unread" || !strings.Contains(hold.Message, "headroom:clusterapi-provider") {
		t.Errorf("the hold is %+v", hold)
	}
	if err := m.Resize(t.Context(), workers, 2, 3); err != nil {
		t.Error(err)
	}
}

func TestWhichClusterIsOurs(t *testing.T) {
	const namesake = `
MachineDeployment theirs/workers {spec: {clusterName: prod, replicas: 1}}
Machine theirs/t1 {metadata: {labels: {C/deployment-name: workers}}, spec: {clusterName: prod, providerID: "metal://t1"}, status: {nodeRef: {name: t1}}}`
	const unannotated = "\nNode /m1 {metadata: {annotations: null}}"
	const strangeNode = unannotated + "\nNode /m1 {spec: {providerID: 'elsewhere://m1'}}"
	both := strings.TrimSpace(base) + namesake
	for name, c := range map[string]struct{ config, objects, want string }{
		"the Nodes' annotations tell":     {"clusterName: prod", both, workers},
		"they tell the name too":          {"", both, workers},
		"their IDs tell":                  {"clusterName: prod", both + unannotated, workers},
		"the configuration tells":         {"{clusterName: prod, namespace: ours}", both + strangeNode, workers},
		"nothing tells":                   {"clusterName: prod", both + strangeNode, ""},
		"the only one has joined no Node": {"clusterName: prod", namesake, ""},
		"the configuration is wrong":      {"{clusterName: prod, namespace: theirs}", both, ""},
		"the configured name is not ours": {"clusterName: staging", both, ""},
	} {
		t.Run(name, func(t *testing.T) {
			m := open(t, c.config, "v1beta2", c.objects)
			groups, err := m.Groups(t.Context())
			if c.want == "" && (err == nil || !strings.Contains(err.Error(), "set clusterName and namespace")) || c.want != "" && (len(groups) != 1 || groups[0].ID != c.want) {
				t.Errorf("the groups are %v, with the error %v", groups, err)
			}
			if m.DeleteInstance(t.Context(), "MachineDeployment/theirs/workers", "metal://t1", nodeOf("t1")) == nil || m.Resize(t.Context(), "MachineDeployment/theirs/workers", 1, 2) == nil {
				t.Error("the namesake could be changed")
			}
			m.expectPatches(t, "")
		})
	}
}

func TestDeletion(t *testing.T) {
	for name, c := range map[string]struct {
		objects, machine, patches string
		answer                    int
		inDoubt                   bool
	}{
		"a machine that has joined is not given up on": {machine: "m1"},
		"the min holds":                    {machine: "m2", objects: "MachineDeployment ours/workers {metadata: {annotations: {C/cluster-api-autoscaler-node-group-min-size: '2'}}}"},
		"a refusal takes the mark off":     {machine: "m2", answer: http.StatusForbidden, patches: "m2, scale, unmark m2"},
		"a lost reply leaves it":           {machine: "m2", patches: "m2, scale", inDoubt: true},
		"a gateway's error leaves it":      {machine: "m2", answer: http.StatusBadGateway, patches: "m2, scale", inDoubt: true},
		"an earlier try's mark goes first": {machine: "m2", patches: "unmark m1, m2, scale", inDoubt: true, objects: "Machine ours/m1 {metadata: {annotations: {C/delete-machine: headroom}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			m := open(t, "clusterName: prod", "v1beta2", base+c.objects)
			m.scaleAnswer = c.answer
			if err := m.DeleteInstance(t.Context(), workers, "metal://"+c.machine, nil); err == nil || errors.Is(err, context.DeadlineExceeded) != c.inDoubt {
				t.Errorf("the error is %v", err)
			}
			m.expectPatches(t, c.patches)
		})
	}
}

func TestTemplates(t *testing.T) {
	const (
		infrastructure = "MetalTemplate ours/one {spec: {template: 7}, status: {capacity: {cpu: 8, memory: 32Gi, example.com/fpga: '2'}, nodeInfo: {architecture: arm64}}}\n"
		annotated      = "MachineDeployment ours/workers {metadata: {annotations: {%s}}}\n"
		prefix         = "capacity.cluster-autoscaler.kubernetes.io/"
	)
	for name, c := range map[string]struct{ version, objects, want string }{
		"none":           {objects: "MetalTemplate ours/one {}", want: "none"},
		"annotations":    {objects: fmt.Sprintf(annotated, prefix+"cpu: '4', "+prefix+"memory: 16G"), want: "4 16G 0 kubernetes.io/arch=amd64,kubernetes.io/os=linux []"},
		"infrastructure": {objects: infrastructure, want: "8 32Gi 2 kubernetes.io/arch=arm64,kubernetes.io/os=linux []"},
		"annotations win": {objects: infrastructure + fmt.Sprintf(annotated, prefix+"cpu: '6', "+prefix+"labels: kubernetes.io/arch=s390x"),
			want: "6 32Gi 2 kubernetes.io/arch=s390x,kubernetes.io/os=linux []"},
		"v1beta1": {version: "v1beta1", want: "8 32Gi 2 kubernetes.io/arch=arm64,kubernetes.io/os=linux []",
			objects: infrastructure + "MachineDeployment ours/workers {spec: {template: {spec: {infrastructureRef: {apiGroup: '', apiVersion: infrastructure.C/v1}}}}}"},
		"the machines' own": {want: "8 32Gi 2 kubernetes.io/arch=arm64,kubernetes.io/os=linux,node-role.kubernetes.io/gpu=,topology.kubernetes.io/zone=b [gpu]",
			objects: infrastructure + "MachineDeployment ours/workers {spec: {template: {metadata: {labels: {node-role.kubernetes.io/gpu: '', team: x}}, spec: {failureDomain: b, " +
				"taints: [{key: gpu, effect: NoSchedule, propagation: Always}, {key: booting, effect: NoSchedule, propagation: OnInitialization}]}}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			m, got := open(t, "clusterName: prod", cmp.Or(c.version, "v1beta2"), base+c.objects), "none"
			node, err := m.Template(t.Context(), workers)
			if node != nil {
				var taints []string
				for _, taint := range node.Spec.Taints {
					taints = append(taints, taint.Key)
				}
				size := node.Status.Capacity
				got = fmt.Sprintf("%s %s %s %s %v", size.Cpu(), size.Memory(), size.Name("example.com/fpga", ""), labels.Set(node.Labels), taints)
			}
			if keepOne := m.group(t, workers).KeepOne; got != c.want || err != nil || keepOne != (node == nil) {
				t.Errorf("the template is %q, want %q; the error is %v, and KeepOne is %v", got, c.want, err, keepOne)
			}
		})
	}
}

func TestScansListNothing(t *testing.T) {
	m := open(t, "clusterName: prod", "v1beta2", base+"MetalTemplate ours/one {}")
	scan := func() (lists int) {
		m.group(t, workers)
		_, templateErr := m.Template(t.Context(), workers)
		exists, err := m.Exists(t.Context(), nodeOf("m1"))
		if err := errors.Join(templateErr, err); err != nil || !exists {
			t.Fatalf("the error is %v, and Exists gave %v", err, exists)
		}
		for _, r := range m.host.Requests() {
			if r.Verb == "list" {
				lists++
			}
			if r.Resource != "" && r.Resource != "nodes" && r.Namespace != "ours" {
				t.Errorf("%+v goes beyond this cluster's namespace", r)
			}
		}
		return lists
	}
	if first, later := scan(), scan(); later != first {
		t.Errorf("a second scan made %d lists", later-first)
	}

	// Once the watches are cut off, what they last saw is not passed for the present.
	m.host.Refuse(func(fakehost.Request) int { return http.StatusServiceUnavailable })
	if err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := m.Groups(ctx)
		return err != nil, nil
	}); err != nil {
		t.Error("the groups are still served")
	}
}
