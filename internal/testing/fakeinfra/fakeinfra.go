// Package fakeinfra is a Cluster API infrastructure provider for tests. Its machines are only Node objects, whose pods kwok runs.
package fakeinfra

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// Group is the API group of the kinds TestMachine and TestMachineTemplate.
// A machine's spec.labels, as KEY=VALUE pairs with commas between, go on its Node.
const Group = "infrastructure.cluster.x-k8s.io"

var machines = schema.GroupVersionResource{Group: Group, Version: "v1", Resource: "testmachines"}

// Definitions returns the manifests of the kinds, with the label that says which of Cluster API's contracts they keep.
func Definitions() string {
	both := fixture.Definition(Group, "v1", "TestMachine", "Namespaced") + "---" + fixture.Definition(Group, "v1", "TestMachineTemplate", "Namespaced")
	return strings.ReplaceAll(both, "annotations:", "labels: {cluster.x-k8s.io/v1beta2: v1}, annotations:")
}

// ID returns the provider ID of a machine.
func ID(namespace, name string) string { return "test://" + namespace + "/" + name }

// Controller makes a Node for each machine. Cluster API deletes them.
type Controller struct {
	Management dynamic.Interface
	// Workloads holds the cluster that each namespace's machines join.
	Workloads map[string]kubernetes.Interface
	// Stalled keeps new machines from starting.
	Stalled atomic.Bool
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) {
	start := func(object any) { _ = c.start(ctx, object.(*unstructured.Unstructured)) } // The resync tries again.
	informer := dynamicinformer.NewFilteredDynamicInformer(c.Management, machines, "", time.Second, nil, nil).Informer()
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: start, UpdateFunc: func(_, after any) { start(after) }}) // It fails only once stopped.
	informer.RunWithContext(ctx)
}

func (c *Controller) start(ctx context.Context, machine *unstructured.Unstructured) error {
	workload, id := c.Workloads[machine.GetNamespace()], ID(machine.GetNamespace(), machine.GetName())
	if started, _, _ := unstructured.NestedString(machine.Object, "spec", "providerID"); started != "" || workload == nil || c.Stalled.Load() {
		return nil
	}
	labels, _, _ := unstructured.NestedString(machine.Object, "spec", "labels")
	node := fixture.Node(machine.GetName(), labels, fixture.Simulated)
	node.Spec.ProviderID = id
	// Cluster API calls a machine ready only if its Node reports all of these.
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse})
	}
	if _, err := workload.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	patch := fmt.Appendf(nil, `{"spec":{"providerID":%q},"status":{"initialization":{"provisioned":true}}}`, id)
	_, err := c.Management.Resource(machines).Namespace(machine.GetNamespace()).Patch(ctx, machine.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
