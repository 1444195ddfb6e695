package e2e

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/provider"
	_ "github.com/headroom-dev/headroom/pkg/provider/clusterapi"
	"github.com/headroom-dev/headroom/pkg/provider/providertest"
	_ "github.com/headroom-dev/headroom/pkg/provider/simulated"
)

// openProvider runs a provider in the test's own process, with only the rights that Headroom would have.
func openProvider(t *testing.T, name, config string) provider.Provider {
	t.Helper()
	check(t, cluster.Grant(t.Context(), name+"-provider"))
	host, err := clientcmd.BuildConfigFromFlags("", cluster.Dir+"/headroom.kubeconfig")
	check(t, err)
	host.QPS = -1
	opened, err := provider.Lookup(name)(t.Context(), provider.Config{File: []byte(config), Host: host, Headroom: cluster.Client})
	check(t, err)
	eventually(t, func() error { _, err := opened.Groups(t.Context()); return err })
	return opened
}

// removeAllNodes deletes the nodes that providers made, when the test ends.
func removeAllNodes(t *testing.T) {
	t.Cleanup(func() {
		check(t, cluster.Kube.CoreV1().Nodes().DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
}

func nodeOf(instance string) *corev1.Node {
	return fixture.Node(path.Base(instance), "", func(n *corev1.Node) { n.Spec.ProviderID = instance })
}

func TestSimulatedProviderConforms(t *testing.T) {
	removeAllNodes(t)
	apply(t, poolYAML("Odd_Name", "{maxSize: 3}"))
	providertest.Run(t, providertest.Subject{Provider: openProvider(t, "simulated", ""), Group: "Odd_Name", Node: nodeOf})
	expect(t, "pool/Odd_Name", "{.status.nodes.total}", "1")
}

// machines plays Cluster API's controllers for one group, called workers, of the Cluster prod.
type machines struct {
	t        *testing.T
	ns, kind string
}

func useClusterAPI(t *testing.T, kind string, replicas int32) machines {
	t.Helper()
	for _, kind := range []string{"MachineDeployment", "MachinePool", "Machine"} {
		define(t, clusterv1.GroupVersion.Group, clusterv1.GroupVersion.Version, kind, "Namespaced")
	}
	m := machines{t, namespace(t), kind}
	named := metav1.ObjectMeta{Namespace: m.ns, Name: "workers", Annotations: map[string]string{
		clusterv1.AutoscalerMinSizeAnnotation: "0", clusterv1.AutoscalerMaxSizeAnnotation: "9",
		"capacity.cluster-autoscaler.kubernetes.io/cpu": "4", "capacity.cluster-autoscaler.kubernetes.io/memory": "16G",
		"capacity.cluster-autoscaler.kubernetes.io/labels": "tier=gold,rack=r7",
	}}
	if kind == "MachinePool" {
		m.create(kind, &clusterv1.MachinePool{ObjectMeta: named, Spec: clusterv1.MachinePoolSpec{ClusterName: "prod", Replicas: &replicas}})
	} else {
		m.create(kind, &clusterv1.MachineDeployment{ObjectMeta: named, Spec: clusterv1.MachineDeploymentSpec{ClusterName: "prod", Replicas: &replicas}})
	}
	m.settle()
	return m
}

func (m machines) create(kind string, object harness.Object) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	check(m.t, err)
	u := &unstructured.Unstructured{Object: content}
	u.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind))
	check(m.t, cluster.Create(m.t.Context(), u))
}

func (m machines) id() string  { return m.kind + "/" + m.ns + "/workers" }
func (m machines) ref() string { return strings.ToLower(m.kind) + "/" + m.ns + "/workers" }

// settle makes the Machines match the replicas. Marked ones go first.
func (m machines) settle() {
	client := cluster.Dynamic.Resource(clusterv1.GroupVersion.WithResource("machines")).Namespace(m.ns)
	list, err := client.List(m.t.Context(), metav1.ListOptions{})
	check(m.t, err)
	var want int
	_, err = fmt.Sscan(read(m.t, m.ref(), replicas), &want)
	check(m.t, err)
	owner := map[string]string{"MachineDeployment": clusterv1.MachineDeploymentNameLabel, "MachinePool": clusterv1.MachinePoolNameLabel}[m.kind]
	for range want - len(list.Items) {
		name := "m-" + rand.String(5)
		m.create("Machine", &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: m.ns, Name: name, Labels: map[string]string{owner: "workers"}},
			Spec: clusterv1.MachineSpec{ClusterName: "prod", ProviderID: "metal://" + name}})
	}
	marked := func(machine unstructured.Unstructured) int {
		return len(machine.GetAnnotations()[clusterv1.DeleteMachineAnnotation])
	}
	slices.SortFunc(list.Items, func(a, b unstructured.Unstructured) int { return marked(a) - marked(b) })
	for _, machine := range list.Items[min(want, len(list.Items)):] {
		check(m.t, client.Delete(m.t.Context(), machine.GetName(), metav1.DeleteOptions{}))
	}
}

func (m machines) node(instance string) *corev1.Node {
	return fixture.With(nodeOf(instance), fixture.Annotated(clusterv1.ClusterNameAnnotation+"=prod,"+clusterv1.ClusterNamespaceAnnotation+"="+m.ns))
}

func TestClusterAPIProviderConforms(t *testing.T) {
	for kind, management := range map[string]string{"MachineDeployment": "", "MachinePool": "kubeconfig: " + cluster.Kubeconfig} {
		t.Run(kind, func(t *testing.T) {
			m := useClusterAPI(t, kind, 1)
			providertest.Run(t, providertest.Subject{Provider: openProvider(t, "clusterapi", "clusterName: prod\n"+management), Group: m.id(), Node: m.node, Settle: m.settle})
		})
	}
}

func TestMachineIsRemovedOnlyOnce(t *testing.T) {
	m := useClusterAPI(t, "MachineDeployment", 4)
	opened := openProvider(t, "clusterapi", "clusterName: prod")
	groups, err := opened.Groups(t.Context())
	check(t, err)
	instance := groups[0].Instances[0].ID
	machine := "machine/" + m.ns + "/" + path.Base(instance)
	patch(t, machine, `{"metadata":{"finalizers":["example.com/hold"]}}`)
	// It is asked for again before Cluster API has acted, and while the machine is being deleted.
	for _, meanwhile := range []func(){func() {}, m.settle, func() {}} {
		check(t, opened.DeleteInstance(t.Context(), m.id(), instance, nil))
		equal(t, "the replicas", read(t, m.ref(), replicas), "3")
		meanwhile()
	}
	patch(t, machine, `{"metadata":{"finalizers":null}}`)
	equal(t, "the machine", read(t, machine, ""), gone)

	// The machines of a paused group may be on their way to another management cluster.
	patch(t, m.ref(), fmt.Sprintf(`{"metadata":{"annotations":{%q:""}}}`, clusterv1.PausedAnnotation))
	eventually(t, func() error { // The provider's cache may still hold the machine.
		if exists, err := opened.Exists(t.Context(), m.node(instance)); !errors.Is(err, provider.ErrUnmanaged) {
			if !exists {
				t.Fatalf("a paused group's node is taken to be gone, with the error %v", err)
			}
			return errors.New("the machine still exists")
		}
		return nil
	})
}

func TestMachineDeploymentGrowsFromZero(t *testing.T) {
	m := useClusterAPI(t, "MachineDeployment", 0)
	useAutoscaler(t, "clusterapi", "clusterName: prod")
	expect(t, "pool/workers", poolSize+" "+conditionOf("Autoscaled"), "0..9 True Autoscaled")
	pending(t, m.ns, "p", "cpu=3", "tier=gold")
	expect(t, m.ref(), replicas, "1")
}
