package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/testing/fakehost"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// The manifests here are YAML's flow style, one object to a string. Their "more" is further fields, each followed by a comma.

func podSpec(cpu, more string) string {
	return fmt.Sprintf("{%s containers: [{name: app, image: app, resources: {requests: {cpu: %s}}}]}", more, cpu)
}

func workloadYAML(kind, name, more, spec string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {%s selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: %[4]s}}}",
		kind, name, more, spec)
}

func deploymentYAML(name string, replicas int, cpu string) string {
	return workloadYAML("Deployment", name, fmt.Sprintf("replicas: %d,", replicas), podSpec(cpu, ""))
}

func jobSpec(cpu, more string) string {
	return fmt.Sprintf("{%s template: {spec: %s}}", more, podSpec(cpu, "restartPolicy: Never,"))
}

// objectYAML takes its kind as "apps/v1 Deployment". The name may go on with more metadata.
func objectYAML(kind, name, fields string) string {
	version, kind, _ := strings.Cut(kind, " ")
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", version, kind, name, fields)
}

func hpaYAML(target string, most int) string {
	return objectYAML("autoscaling/v2 HorizontalPodAutoscaler", target, fmt.Sprintf("spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}, maxReplicas: %d}", target, most))
}

// nodeYAML returns a node of 4 CPUs in the pool "main".
func nodeYAML(name, spec string) string {
	return objectYAML("v1 Node", name+", labels: {eks.amazonaws.com/nodegroup: main, kubernetes.io/hostname: "+name+"}",
		"spec: {"+spec+"}, status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: 'True'}]}")
}

// livePods returns a controller's pods, one on each of the nodes. owner is as in "ReplicaSet web-1".
func livePods(owner, labels, cpu, more string, nodes ...string) (pods []string) {
	kind, name, _ := strings.Cut(owner, " ")
	for i, node := range nodes {
		pods = append(pods, objectYAML("v1 Pod", fmt.Sprintf("%s-%d, labels: {%s}, ownerReferences: [{apiVersion: apps/v1, kind: %s, name: %[1]s, uid: u, controller: true}]", name, i, labels, kind),
			"spec: "+podSpec(cpu, more+"nodeName: "+node+",")))
	}
	return pods
}

// liveWeb returns the Deployment web, with a pod of 1 CPU on each of the nodes.
func liveWeb(nodes ...string) []string {
	return append(livePods("ReplicaSet web-1", "app: web, pod-template-hash: '1'", "1", "", nodes...), deploymentYAML("web", len(nodes), "1"))
}

// gateCase runs "fit -f" on a cluster that has the node a, and more objects. Those that have a namespace are in "default".
type gateCase struct {
	name           string
	live, manifest []string
	flags          string
	code           int
	want           []string
}

var clusterScoped = list("Node", "NodePool", "Namespace", "PersistentVolume", "ResourceSlice")

// serveObjects returns a host, and the flag that points at it.
func serveObjects(t *testing.T, manifests ...string) (*fakehost.Host, string) {
	t.Helper()
	var objects []*unstructured.Unstructured
	for _, manifest := range append([]string{nodeYAML("a", ""), objectYAML("v1 Namespace", "default", "")}, manifests...) {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
			t.Fatal(err)
		}
		if kind := object.GetKind(); !strings.HasSuffix(kind, "Class") && !slices.Contains(clusterScoped, kind) && object.GetNamespace() == "" {
			object.SetNamespace("default")
		}
		for i := range objects {
			if objects[i].GetKind() == object.GetKind() && objects[i].GetName() == object.GetName() {
				objects = append(objects[:i], objects[i+1:]...)
				break
			}
		}
		objects = append(objects, object)
	}
	host := fakehost.Start(objects)
	t.Cleanup(host.Stop)
	return host, " --server=" + host.URL
}

// runGate also checks that a snapshot of the cluster gives the same answer.
func runGate(t *testing.T, cases []gateCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, host := serveObjects(t, c.live...)
			manifest, file := strings.Join(c.manifest, "\n---\n"), t.TempDir()+"/cluster.json"
			local := runAt(t, fixture.FleetTime, manifest, "fit -f - "+c.flags+host).has(t, c.code, c.want...)
			runLine(t, "snapshot "+file+host).has(t, 0)
			if saved := runAt(t, fixture.FleetTime, manifest, "fit -f - --snapshot "+file+" "+c.flags); saved.stdout != local.stdout || saved.code != local.code {
				t.Errorf("a snapshot gives %d and:\n%s\nbut the cluster %d and:\n%s", saved.code, saved.stdout, local.code, local.stdout)
			}
		})
	}
}

func list(items ...string) []string { return items }
