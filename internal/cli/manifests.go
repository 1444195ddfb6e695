package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/source/documents"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// chart is the workloads in some manifests.
type chart struct {
	workloads []v1alpha1.ReviewWorkload
	// notChecked names the objects that bear on the answer but cannot be put in a review.
	notChecked []string
	// maxima holds what autoscalers ask for, by workload.
	maxima map[[2]string]int32
	// places holds each workload's index.
	places map[[2]string]int
}

// manifest holds the fields that are read, of any kind.
type manifest struct {
	metav1.PartialObjectMetadata
	Spec struct {
		v1alpha1.ScaleIntentSpec
		Replicas        *int32                  `json:"replicas"`
		Parallelism     *int32                  `json:"parallelism"`
		Template        *corev1.PodTemplateSpec `json:"template"`
		ScaleTargetRef  *v1alpha1.TargetRef     `json:"scaleTargetRef"`
		MaxReplicaCount *int32                  `json:"maxReplicaCount"`
		Claims          []json.RawMessage       `json:"volumeClaimTemplates"`
	} `json:"spec"`
}

// readChart reads files, directories or standard input. namespace is for the objects that name none.
func readChart(paths []string, stdin io.Reader, namespace string, prefix annotation.Prefix) (*chart, error) {
	c := &chart{maxima: map[[2]string]int32{}, places: map[[2]string]int{}}
	var add func(runtime.Object) error
	add = func(decoded runtime.Object) error {
		if list, ok := decoded.(runtime.Unstructured); ok && list.IsList() {
			return list.EachListItem(add)
		}
		object := decoded.(*unstructured.Unstructured)
		if err := c.add(object, cmp.Or(object.GetNamespace(), namespace), prefix); err != nil {
			return fmt.Errorf("%s %.100s: %w", object.GetKind(), object.GetName(), err)
		}
		return nil
	}
	for _, path := range paths {
		err := documents.Walk(path, stdin, func(_ string, document []byte) error {
			decoded, err := runtime.Decode(unstructured.UnstructuredJSONScheme, document)
			if err != nil {
				return fmt.Errorf("%.60s is not a Kubernetes object with a kind", document)
			}
			return add(decoded)
		})
		if err != nil {
			return nil, err
		}
	}
	if len(c.workloads)+len(c.notChecked) == 0 {
		return nil, errors.New("the manifests hold no workload; check that the chart was rendered")
	}
	for i := range c.workloads {
		if most, scaled := c.maxima[[2]string{c.workloads[i].Namespace, c.workloads[i].Name}]; scaled {
			c.workloads[i].Replicas = &most
		}
	}
	return c, nil
}

func (c *chart) add(object *unstructured.Unstructured, namespace string, prefix annotation.Prefix) error {
	kind := object.GetKind()
	_, hasPods, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "containers")
	switch {
	case object.GetAnnotations()["helm.sh/hook"] != "":
		return nil // It runs apart from the release.
	case kind == "DaemonSet" || kind == "LimitRange" || kind == "ResourceQuota":
		c.notChecked = append(c.notChecked, kind+"/"+object.GetName())
		return nil
	case kind == "Pod":
		object.Object["spec"] = map[string]any{"template": map[string]any{"metadata": object.Object["metadata"], "spec": object.Object["spec"]}}
	case !hasPods && !slices.Contains([]string{"Deployment", "StatefulSet", "HorizontalPodAutoscaler", "ScaledObject", "ScaleIntent"}, kind):
		return nil
	}
	// By way of JSON, whose errors name the field.
	var m manifest
	data, err := object.MarshalJSON()
	if err == nil {
		err = limits.CheckQuantities(data, reflect.TypeFor[manifest]())
	}
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	if err != nil {
		return err
	}

	switch spec := &m.Spec; {
	case spec.Template != nil && m.Name+m.GenerateName == "":
		return errors.New("it has no metadata.name")
	case spec.Template != nil:
		target := v1alpha1.TargetRef{APIVersion: m.APIVersion, Kind: kind, Name: cmp.Or(m.Name, m.GenerateName)}
		if len(spec.Claims) > 0 {
			spec.Template.Spec.Volumes = append(spec.Template.Spec.Volumes, corev1.Volume{
				Name: "claim", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{}}})
		}
		w := c.workload(namespace, target)
		w.TargetRef, w.Template, w.Replicas = &target, spec.Template, cmp.Or(spec.Replicas, spec.Parallelism)
		if reading := prefix.Read(m.Annotations); reading != nil && reading.Spec != nil {
			c.raise(namespace, target, reading.Spec)
		}
	case kind == "ScaleIntent":
		c.raise(namespace, ptr.Deref(spec.TargetRef, v1alpha1.TargetOf(m.Name)), &spec.ScaleIntentSpec)
	case spec.ScaleTargetRef != nil:
		if kind == "ScaledObject" { // KEDA's defaults.
			spec.ScaleTargetRef.Kind, spec.MaxReplicas = cmp.Or(spec.ScaleTargetRef.Kind, "Deployment"), cmp.Or(spec.MaxReplicaCount, new(int32(100)))
		}
		c.raise(namespace, *spec.ScaleTargetRef, &spec.ScaleIntentSpec)
	default:
		return errors.New("it has neither spec.template nor spec.scaleTargetRef")
	}
	return nil
}

func (c *chart) workload(namespace string, target v1alpha1.TargetRef) *v1alpha1.ReviewWorkload {
	key := [2]string{namespace, target.IntentName()}
	if _, known := c.places[key]; !known {
		c.places[key] = len(c.workloads)
		c.workloads = append(c.workloads, v1alpha1.ReviewWorkload{Namespace: namespace, Name: target.IntentName(), TargetRef: &target})
	}
	return &c.workloads[c.places[key]]
}

// raise notes the highest bound in a spec.
func (c *chart) raise(namespace string, target v1alpha1.TargetRef, spec *v1alpha1.ScaleIntentSpec) {
	key := [2]string{namespace, c.workload(namespace, target).Name}
	bounds := []*int32{spec.MinReplicas, spec.MaxReplicas}
	for _, window := range spec.Schedules {
		bounds = append(bounds, window.MinReplicas, window.MaxReplicas)
	}
	for _, bound := range bounds {
		if bound != nil {
			c.maxima[key] = max(c.maxima[key], *bound)
		}
	}
}
