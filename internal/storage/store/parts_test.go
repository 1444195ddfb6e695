package store

import (
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/apis/example"
)

func TestVersionsShareOnlyTheirEqualParts(t *testing.T) {
	version := func(label string) *example.Pod {
		return &example.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"a": label}}, Spec: example.PodSpec{ActiveDeadlineSeconds: new(int64(5))}}
	}
	before, after := version("old"), version("new")
	shareParts(reflect.ValueOf(after).Elem(), reflect.ValueOf(before).Elem())
	if after.Spec.ActiveDeadlineSeconds != before.Spec.ActiveDeadlineSeconds || !reflect.DeepEqual(after, version("new")) {
		t.Errorf("%+v has become %+v", before, after)
	}
}
