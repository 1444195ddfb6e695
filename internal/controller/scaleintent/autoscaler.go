package scaleintent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// autoscaler is an HPA or a ScaledObject, as the host has it.
type autoscaler struct {
	*model.HPA
	object interface {
		metav1.Object
		runtime.Object
	}
	// minField and maxField name the bounds in its spec.
	minField, maxField string
}

func fromHPA(hpa *autoscalingv2.HorizontalPodAutoscaler, err error) (*autoscaler, error) {
	if err != nil {
		return nil, err
	}
	return &autoscaler{model.NewHPA(hpa), hpa, "minReplicas", "maxReplicas"}, nil
}

func fromScaledObject(object *unstructured.Unstructured, err error) (*autoscaler, error) {
	if err != nil {
		return nil, err
	}
	record := model.NewScaledObject(object)
	if record == nil {
		return nil, fmt.Errorf("ScaledObject %s has no spec.scaleTargetRef.name", object.GetName())
	}
	return &autoscaler{record, object, "minReplicaCount", "maxReplicaCount"}, nil
}

func isScaledObject(record string) bool { return model.ScaledObjectName(record) != "" }

func (p *pass) hpas() autoscalingclient.HorizontalPodAutoscalerInterface {
	return p.Kube.AutoscalingV2().HorizontalPodAutoscalers(p.Key.Namespace)
}

// get reads an autoscaler afresh, since the cache may not show our last write yet. It returns nil if there is none.
func (p *pass) get(ctx context.Context, record string) (live *autoscaler, err error) {
	if name := model.ScaledObjectName(record); name != "" {
		live, err = fromScaledObject(p.dynamic.Resource(scaledObjects).Namespace(p.Key.Namespace).Get(ctx, name, metav1.GetOptions{}))
	} else {
		live, err = fromHPA(p.hpas().Get(ctx, record, metav1.GetOptions{}))
	}
	return live, kube.IgnoreNotFound(err)
}

// patch sends a merge patch, which fails if the autoscaler has changed since it was read.
func (p *pass) patch(ctx context.Context, metadata, spec map[string]any, dryRun []string) (*autoscaler, error) {
	metadata["resourceVersion"] = p.live.object.GetResourceVersion()
	data, err := json.Marshal(map[string]any{"metadata": metadata, "spec": spec})
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun}
	if name := model.ScaledObjectName(p.live.Name); name != "" {
		return fromScaledObject(p.dynamic.Resource(scaledObjects).Namespace(p.Key.Namespace).Patch(ctx, name, types.MergePatchType, data, options))
	}
	return fromHPA(p.hpas().Patch(ctx, p.live.Name, types.MergePatchType, data, options))
}

// changedFields returns those in which two bounds differ.
func (a *autoscaler) changedFields(before, after v1alpha1.Bounds) []string {
	var fields []string
	if before.MinReplicas != after.MinReplicas {
		fields = append(fields, a.minField)
	}
	if before.MaxReplicas != after.MaxReplicas {
		fields = append(fields, a.maxField)
	}
	return fields
}

// specFor returns the part of a patch that gives the autoscaler other bounds. A bound that a
// ScaledObject had left out is noted in the override, and is left out again when it is back at its default.
func (a *autoscaler) specFor(bounds v1alpha1.Bounds, override *model.Override) map[string]any {
	values := map[string]any{a.minField: bounds.MinReplicas, a.maxField: bounds.MaxReplicas}
	object, ok := a.object.(*unstructured.Unstructured)
	if !ok {
		return values
	}
	spec := map[string]any{}
	for _, field := range a.changedFields(a.Bounds, bounds) {
		atDefault := func(b v1alpha1.Bounds) bool { return !slices.Contains(a.changedFields(b, model.KEDADefaults), field) }
		if atDefault(a.Bounds) {
			override.Absent = slices.DeleteFunc(override.Absent, func(other string) bool { return other == field })
			if _, present, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", field); !present {
				override.Absent = append(override.Absent, field)
			}
		}
		spec[field] = values[field]
		if atDefault(bounds) && slices.Contains(override.Absent, field) {
			spec[field] = nil
		}
	}
	return spec
}
