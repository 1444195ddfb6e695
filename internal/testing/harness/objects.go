package harness

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
)

// Object is an object of a built-in kind, or an unstructured one.
type Object interface {
	runtime.Object
	metav1.Object
}

func (c *Cluster) resourceOf(object Object) (dynamic.ResourceInterface, *unstructured.Unstructured, error) {
	kinds, _, err := scheme.Scheme.ObjectKinds(object)
	if err != nil {
		return nil, nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, nil, err
	}
	u := &unstructured.Unstructured{Object: content}
	u.SetGroupVersionKind(kinds[0])
	resource, _ := meta.UnsafeGuessKindToResource(kinds[0])
	return c.Dynamic.Resource(resource).Namespace(object.GetNamespace()), u, nil
}

// Create creates objects. A pod that has a phase gets its status too, as from a kubelet.
func (c *Cluster) Create(ctx context.Context, objects ...Object) error {
	for _, object := range objects {
		client, u, err := c.resourceOf(object)
		if err == nil {
			_, err = client.Create(ctx, u, metav1.CreateOptions{})
		}
		if pod, ok := object.(*corev1.Pod); err == nil && ok && pod.Status.Phase != "" {
			_, err = client.UpdateStatus(ctx, u, metav1.UpdateOptions{})
		}
		if err != nil {
			return fmt.Errorf("creating %T %s: %w", object, object.GetName(), err)
		}
	}
	return nil
}

// Delete deletes objects, and ignores those that are gone.
func (c *Cluster) Delete(ctx context.Context, objects ...Object) error {
	for _, object := range objects {
		client, _, err := c.resourceOf(object)
		if err == nil {
			err = client.Delete(ctx, object.GetName(), metav1.DeleteOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting %T %s: %w", object, object.GetName(), err)
		}
	}
	return nil
}
