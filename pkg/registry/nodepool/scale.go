package nodepool

import (
	"context"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"
)

type scaleREST struct{ pools rest.Patcher }

var _ interface {
	rest.Patcher
	rest.GroupVersionKindProvider
} = scaleREST{}

// NewScaleREST serves the scale subresource of what NewREST returned.
func NewScaleREST(pools rest.Storage) rest.Storage { return scaleREST{pools.(rest.Patcher)} }

func (scaleREST) New() runtime.Object { return &autoscalingv1.Scale{} }
func (scaleREST) Destroy()            {}

func (scaleREST) GroupVersionKind(schema.GroupVersion) schema.GroupVersionKind {
	return autoscalingv1.SchemeGroupVersion.WithKind("Scale")
}

func scaleOf(object runtime.Object) *autoscalingv1.Scale {
	p := object.(nodePool)
	return &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Name: p.Name, UID: p.UID, ResourceVersion: p.ResourceVersion, CreationTimestamp: p.CreationTimestamp},
		Spec:       autoscalingv1.ScaleSpec{Replicas: ptr.Deref(p.Spec.Replicas, p.Status.Nodes.Total)},
		Status:     autoscalingv1.ScaleStatus{Replicas: p.Status.Nodes.Total},
	}
}

func (r scaleREST) Get(ctx context.Context, name string, options *metav1.GetOptions) (runtime.Object, error) {
	object, err := r.pools.Get(ctx, name, options)
	if err != nil {
		return nil, err
	}
	return scaleOf(object), nil
}

func (r scaleREST) Update(ctx context.Context, name string, info rest.UpdatedObjectInfo, _ rest.ValidateObjectFunc,
	validate rest.ValidateObjectUpdateFunc, _ bool, options *metav1.UpdateOptions) (runtime.Object, bool, error) {
	object, _, err := r.pools.Update(ctx, name, scaling{info}, rest.ValidateAllObjectFunc,
		func(ctx context.Context, object, old runtime.Object) error {
			return validate(ctx, scaleOf(object), scaleOf(old))
		}, false, options)
	if err != nil {
		return nil, false, err
	}
	return scaleOf(object), false, nil
}

// scaling turns an update of a Scale into one of its pool.
type scaling struct{ rest.UpdatedObjectInfo }

func (s scaling) UpdatedObject(ctx context.Context, old runtime.Object) (runtime.Object, error) {
	object, err := s.UpdatedObjectInfo.UpdatedObject(ctx, scaleOf(old))
	if err != nil {
		return nil, err
	}
	scale, updated := object.(*autoscalingv1.Scale), old.(nodePool).DeepCopy()
	updated.Spec.Replicas, updated.ResourceVersion = &scale.Spec.Replicas, scale.ResourceVersion
	return updated, nil
}
