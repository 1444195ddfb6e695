package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/testing/fakeinfra"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// With no webhook, the defaults are written out. Cluster API drains and deletes Nodes only in a Cluster that has a control plane Machine.
const (
	clusterManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod, namespace: %[1]s}
spec: {controlPlaneEndpoint: {host: 127.0.0.1, port: 1}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: TestMachine
metadata: {name: control, namespace: %[1]s}
spec: {labels: "node-role.kubernetes.io/control-plane=,eks.amazonaws.com/nodegroup=control"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: control, namespace: %[1]s, labels: {cluster.x-k8s.io/cluster-name: prod, cluster.x-k8s.io/control-plane: ""}}
spec:
  clusterName: prod
  bootstrap: {dataSecretName: none}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: TestMachine, name: control}
`
	// The group has no capacity annotations: only its template's status describes a node.
	deploymentManifest = `
apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: TestMachineTemplate
metadata: {name: %[2]s, namespace: %[1]s}
spec: {template: {spec: {labels: "kubernetes.io/arch=arm64"}}}
status: {capacity: {cpu: "4", memory: 16Gi}, nodeInfo: {architecture: arm64, operatingSystem: linux}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: %[2]s
  namespace: %[1]s
  labels: {cluster.x-k8s.io/cluster-name: prod}
  annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "9"}
spec:
  clusterName: prod
  replicas: %[3]d
  selector: {matchLabels: {cluster.x-k8s.io/cluster-name: prod, cluster.x-k8s.io/deployment-name: %[2]s}}
  rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}
  template:
    metadata: {labels: {cluster.x-k8s.io/cluster-name: prod, cluster.x-k8s.io/deployment-name: %[2]s, node.cluster.x-k8s.io/group: %[2]s}}
    spec:
      clusterName: prod
      bootstrap: {dataSecretName: none}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: TestMachineTemplate, name: %[2]s}
`
)

// realAPI is Cluster API's own controllers, which manage two Clusters called prod: the tests' cluster from the namespace ours, and another from theirs.
type realAPI struct {
	ours, theirs string
	infra        *fakeinfra.Controller
}

func startClusterAPI(t *testing.T) realAPI {
	t.Helper()
	r := realAPI{ours: namespace(t), theirs: namespace(t)}
	removeAllNodes(t)
	other, err := harness.StartEmpty(t.Context(), cluster.Binaries, t.TempDir())
	t.Cleanup(other.Stop)
	check(t, err)

	apply(t, fakeinfra.Definitions())
	controllers, err := cluster.StartClusterAPI(t.Context())
	check(t, err)
	t.Cleanup(func() {
		controllers.Kill()
		if t.Failed() {
			t.Log("Cluster API's log is in", controllers.LogFile)
		}
		dropFinalizers(t)
		kubectl(t, "delete -f", controllers.Definitions)
	})
	r.infra = &fakeinfra.Controller{Management: cluster.Dynamic, Workloads: map[string]kubernetes.Interface{r.ours: cluster.Kube, r.theirs: other.Kube}}
	var running sync.WaitGroup
	running.Go(func() { r.infra.Run(t.Context()) })
	t.Cleanup(running.Wait)

	for ns, workload := range map[string]*harness.Cluster{r.ours: cluster, r.theirs: other} {
		kubeconfig, err := os.ReadFile(workload.Kubeconfig)
		check(t, err)
		create(t, &corev1.Secret{Type: clusterv1.ClusterSecretType, Data: map[string][]byte{"value": kubeconfig},
			ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "prod-kubeconfig", Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}})
		submit(t, fmt.Sprintf(clusterManifest, ns))
	}
	expect(t, "machine/"+r.ours+"/control", "{.status.phase}", "Running")
	return r
}

// submit creates objects that go with their definitions.
func submit(t *testing.T, manifest string) {
	t.Helper()
	_, err := cluster.Kubectl(t.Context(), manifest, "create", "--validate=false", "-f", "-")
	check(t, err)
}

func dropFinalizers(t *testing.T) {
	for _, plural := range []string{"clusters", "machinedeployments", "machinesets", "machines"} {
		client := cluster.Dynamic.Resource(clusterv1.GroupVersion.WithResource(plural))
		list, err := client.List(context.Background(), metav1.ListOptions{})
		check(t, err)
		for _, item := range list.Items {
			_, err := client.Namespace(item.GetNamespace()).Patch(context.Background(), item.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
			check(t, kube.IgnoreNotFound(err))
		}
	}
}

// deployment is a MachineDeployment that Cluster API runs.
type deployment struct {
	t        *testing.T
	ns, name string
}

func newDeployment(t *testing.T, ns, name string, replicas int) deployment {
	t.Helper()
	submit(t, fmt.Sprintf(deploymentManifest, ns, name, replicas))
	return deployment{t, ns, name}
}

func (d deployment) in(t *testing.T) deployment { return deployment{t, d.ns, d.name} }
func (d deployment) id() string                 { return "MachineDeployment/" + d.ns + "/" + d.name }
func (d deployment) ref() string                { return "machinedeployment/" + d.ns + "/" + d.name }
func (d deployment) pool() string               { return "pool/" + d.name }
func (d deployment) selector() string           { return "node.cluster.x-k8s.io/group=" + d.name }

// machines returns the names of the Machines, each followed by its phase unless it runs, and by a ! if it is marked.
func (d deployment) machines() (names []string) {
	list, err := cluster.Dynamic.Resource(clusterv1.GroupVersion.WithResource("machines")).Namespace(d.ns).List(context.Background(),
		metav1.ListOptions{LabelSelector: clusterv1.MachineDeploymentNameLabel + "=" + d.name})
	check(d.t, err)
	for _, machine := range list.Items {
		name := machine.GetName()
		if phase, _, _ := unstructured.NestedString(machine.Object, "status", "phase"); phase != "Running" {
			name += ":" + phase
		}
		if _, marked := machine.GetAnnotations()[clusterv1.DeleteMachineAnnotation]; marked {
			name += "!"
		}
		names = append(names, name)
	}
	return names
}

// expectRunning waits until the group has so many replicas, each a running Machine with no mark, and returns their names.
func (d deployment) expectRunning(want int) (names []string) {
	d.t.Helper()
	// Cluster API looks at a drain again only after 20 s, and a rollout has several.
	within(d.t, 3*patience, func() error {
		asked := read(d.t, d.ref(), replicas)
		if names = d.machines(); len(names) != want || asked != fmt.Sprint(want) || strings.ContainsAny(strings.Join(names, ""), ":!") {
			status, _ := lookUp(d.pool(), "{.status.conditions} {.status.actions}")
			return fmt.Errorf("%s has %s replicas and the machines %v, want %d; its pool has %s", d.name, asked, names, want, status)
		}
		return nil
	})
	return names
}

func (d deployment) annotate(key string, value any) {
	patch(d.t, d.ref(), fmt.Sprintf(`{"metadata":{"annotations":{%q:"%v"}}}`, key, value))
}

// afterScans waits until the autoscaler has read the group a few more times, and so has had the chance to act.
func (d deployment) afterScans() {
	d.t.Helper()
	for _, most := range []string{"12", "11", "10", "9"} {
		d.annotate(clusterv1.AutoscalerMaxSizeAnnotation, most)
		expect(d.t, d.pool(), "{.status.size.max}", most)
	}
}

// rollOut has every machine replaced.
func (d deployment) rollOut(zone string) {
	patch(d.t, d.ref(), fmt.Sprintf(`{"spec":{"template":{"spec":{"failureDomain":%q}}}}`, zone))
}

func (r realAPI) pause(t *testing.T, paused bool) {
	_, err := cluster.Dynamic.Resource(clusterv1.GroupVersion.WithResource("clusters")).Namespace(r.ours).Patch(context.Background(), "prod",
		types.MergePatchType, fmt.Appendf(nil, `{"spec":{"paused":%v}}`, paused), metav1.PatchOptions{})
	check(t, err)
}
