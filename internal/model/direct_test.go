package model_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

func TestBoundDirectly(t *testing.T) {
	for _, turn := range []string{"first", "again"} {
		for fields, want := range map[string]bool{
			`{"f:spec":{"f:containers":{},"f:nodeName":{}}}`:              true,
			`{"f:spec":{"f:containers":{}}}`:                              false,
			`{"f:metadata":{"f:labels":{"f:nodeName":{}}},"f:spec":{}}`:   false,
			`{"f:spec":{"f:overhead":{"f:nodeName":{}},"f:priority":{}}}`: false,
			`{"f:spec":{"f:nodeName":{}`:                                  false,
		} {
			pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "a"}}
			pod.ManagedFields = []metav1.ManagedFieldsEntry{{}, {FieldsV1: metav1.NewFieldsV1(fields)}}
			if got := model.BoundDirectly(pod); got != want {
				t.Errorf("asked %s about %s: got %t", turn, fields, got)
			}
		}
	}
}
