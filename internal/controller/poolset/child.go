package poolset

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// restartedAt is where "kubectl rollout restart" writes.
var restartedAt = []string{"spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"}

type digest [sha256.Size]byte

// state is what is compared of a copy, as it is and as it should be.
type state struct {
	labels, annotations map[string]string
	// spec leaves out replicas, restarted, and what is settled when the copy is made.
	spec      digest
	replicas  int32
	restarted time.Time
}

func stateOf(k *kind, object *unstructured.Unstructured) state {
	s := state{labels: share.Strings(object.GetLabels()), annotations: object.GetAnnotations(), replicas: number(object, "spec", "replicas")}
	s.restarted, _ = time.Parse(time.RFC3339, text(object, restartedAt...)) // Without one, any restart is later.
	spec, _, _ := unstructured.NestedMap(object.Object, "spec")
	delete(spec, "replicas")
	delete(spec, "serviceName")
	unstructured.RemoveNestedField(spec, restartedAt[1:]...)
	if annotations, _, _ := unstructured.NestedMap(spec, "template", "metadata", "annotations"); len(annotations) == 0 {
		unstructured.RemoveNestedField(spec, "template", "metadata", "annotations")
	}
	if k == services {
		dropAllocations(spec)
	}
	data, _ := json.Marshal(spec) // It came from JSON.
	s.spec = sha256.Sum256(data)
	return s
}

// dropAllocations takes out of a Service's spec what the host gives each Service for itself, and keeps through an update.
func dropAllocations(spec map[string]any) {
	if spec["clusterIP"] != corev1.ClusterIPNone {
		delete(spec, "clusterIP")
	}
	delete(spec, "clusterIPs")
	delete(spec, "healthCheckNodePort")
	for _, port := range items(spec, "ports") {
		delete(port, "nodePort")
	}
}

// child is what is kept of an object that may be a copy. It is immutable.
type child struct {
	metav1.ObjectMeta
	state
	// set names the PoolSet that made it, and is empty if none did.
	set string
	// record is nil if it was damaged, or if fault says why it cannot be read.
	record *record
	fault  error

	ready int32
	// rolledOut is set if all its pods are of its present template. stalled says why its own controller makes no progress.
	rolledOut bool
	stalled   string
}

func newChild(k *kind, object *unstructured.Unstructured) *child {
	c := &child{state: stateOf(k, object), ObjectMeta: metav1.ObjectMeta{Namespace: share.String(object.GetNamespace()), Name: object.GetName(),
		UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(), DeletionTimestamp: object.GetDeletionTimestamp()}}
	switch c.record, c.fault = readRecord(c.annotations[recordKey], c.Name); {
	case c.record != nil:
		c.set = c.record.Set
	case c.fault != nil || slices.ContainsFunc(object.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == fieldManager }):
		c.set = text(object, append(slices.Clone(k.selector), v1alpha1.LabelPoolSet)...)
	}
	if k != services {
		c.readRollout(object)
	}
	return c
}

func (c *child) setKey() kinds.Key { return kinds.Key{Namespace: c.Namespace, Name: c.set} }

func (c *child) readRollout(object *unstructured.Unstructured) {
	// A StatefulSet's status has these fields under the same names.
	var status appsv1.DeploymentStatus
	content, _ := object.Object["status"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(content, &status) != nil {
		return
	}
	c.ready = status.ReadyReplicas
	if status.ObservedGeneration < object.GetGeneration() {
		return
	}
	due := c.replicas - number(object, "spec", "updateStrategy", "rollingUpdate", "partition")
	c.rolledOut = status.UpdatedReplicas >= due && status.Replicas == c.replicas
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue ||
			condition.Type == appsv1.DeploymentProgressing && condition.Status == corev1.ConditionFalse && c.stalled == "" {
			c.stalled = condition.Message
		}
	}
}

// The next three read a field of an object, and take one that is missing or of another type for empty.

func number(object *unstructured.Unstructured, path ...string) int32 {
	n, _, _ := unstructured.NestedInt64(object.Object, path...)
	return int32(n)
}

func text(object *unstructured.Unstructured, path ...string) string {
	s, _, _ := unstructured.NestedString(object.Object, path...)
	return s
}

// items returns the objects in a list, which the caller may change in place.
func items(object map[string]any, path ...string) (found []map[string]any) {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			found = append(found, fields)
		}
	}
	return found
}
