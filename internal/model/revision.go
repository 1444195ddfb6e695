package model

import (
	"bytes"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RevisionKey is the annotation that a Deployment shares with the ReplicaSet of its present template.
const RevisionKey = "deployment.kubernetes.io/revision"

// RevisionOf returns the revision of a Deployment's template, or "" if that is not known.
// While it is paused, its template can be newer than all of its ReplicaSets.
func RevisionOf(d *appsv1.Deployment) string {
	if d.Spec.Paused {
		return ""
	}
	return d.Annotations[RevisionKey]
}

var nodeNameField = []byte(`"f:nodeName"`)

// BoundDirectly reports whether a pod was created with its node's name. A scheduler's binding leaves no manager of that field.
func BoundDirectly(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && slices.ContainsFunc(pod.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
		// The search spares nearly every pod the decoding.
		if e.FieldsV1 == nil || !bytes.Contains(e.FieldsV1.GetRawBytes(), nodeNameField) {
			return false
		}
		// FieldsOf would make more garbage than all else that is done with the pod.
		var fields struct {
			Spec struct {
				NodeName *struct{} `json:"f:nodeName"`
			} `json:"f:spec"`
		}
		return json.Unmarshal(e.FieldsV1.GetRawBytes(), &fields) == nil && fields.Spec.NodeName != nil
	})
}
