package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
)

// BoundDirectly reports whether a pod was created with its node's name. A scheduler's binding leaves no manager of that field.
func BoundDirectly(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && slices.ContainsFunc(pod.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
		return e.FieldsV1 != nil && hasNodeName(e.FieldsV1.GetRawBytes())
	})
}

// nodeNameAnswers is by the digest of a set of fields. Replicas have the same set, and to decode it takes as long as all else that is done with a pod.
var nodeNameAnswers = lru.New(256)

func hasNodeName(fieldSet []byte) bool {
	if !bytes.Contains(fieldSet, []byte(`"f:nodeName"`)) {
		return false
	}
	digest := sha256.Sum256(fieldSet)
	if answer, known := nodeNameAnswers.Get(digest); known {
		return answer.(bool)
	}
	var fields struct {
		Spec struct {
			NodeName *struct{} `json:"f:nodeName"`
		} `json:"f:spec"`
	}
	answer := json.Unmarshal(fieldSet, &fields) == nil && fields.Spec.NodeName != nil
	nodeNameAnswers.Add(digest, answer)
	return answer
}
