package poolset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/patch"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// blueprint makes a set's copies. A pod template gets nothing but what is for its own pool, so a change for one pool restarts no other.
type blueprint struct {
	set *v1alpha1.PoolSet
	// overrides holds the pools of each of the set's.
	overrides []poolset.Choice
}

func newBlueprint(set *v1alpha1.PoolSet) *blueprint {
	b := &blueprint{set: set}
	for _, override := range set.Spec.Overrides {
		b.overrides = append(b.overrides, poolset.NewChoice(override.Pools, override.PoolSelector))
	}
	return b
}

func (b *blueprint) name(pool string) string { return childName(kindOf(b.set), b.set.Name, pool) }

func (b *blueprint) workload(template *unstructured.Unstructured, site *poolset.Site) (*unstructured.Unstructured, error) {
	spec, object := &b.set.Spec, copyOf(template)
	if err := unstructured.SetNestedField(object.Object, int64(ptr.Deref(spec.Replicas, 1)), "spec", "replicas"); err != nil {
		return nil, err
	}
	if spec.ServiceRef != nil && text(object, "spec", "serviceName") == spec.ServiceRef.Name {
		_ = unstructured.SetNestedField(object.Object, b.name(site.Name), "spec", "serviceName") // There is a spec.
	}
	for i, choice := range b.overrides {
		if !choice.Has(site.Name, site.Labels) {
			continue
		}
		if err := b.override(object, &spec.Overrides[i], site.Name); err != nil {
			return nil, fmt.Errorf("spec.overrides[%d]: %w", i, err)
		}
	}
	// These come last, so that no patch undoes them.
	err := errors.Join(addStrings(object, b.identity(site), "spec", "template", "metadata", "labels"), pin(object, site))
	if err == nil && spec.ToleratePoolTaints {
		err = tolerate(object, site.Taints)
	}
	if err != nil {
		return nil, err
	}
	return b.finish(kindOf(b.set), object, site)
}

func (b *blueprint) service(original *unstructured.Unstructured, site *poolset.Site) (*unstructured.Unstructured, error) {
	object := copyOf(original)
	spec, _ := object.Object["spec"].(map[string]any)
	dropAllocations(spec)
	// No two Services can share these.
	delete(spec, "externalIPs")
	delete(spec, "loadBalancerIP")
	return b.finish(services, object, site)
}

// uncopied lists the starts of the keys by which a tool knows its own objects. It would prune a copy that had them.
var uncopied = []string{
	corev1.LastAppliedConfigAnnotation, "deployment.kubernetes.io/", "app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "applyset.kubernetes.io/",
	"meta.helm.sh/", "helm.sh/", "argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "kapp.k14s.io/", "objectset.rio.cattle.io/",
	"config.k8s.io/", "configmanagement.gke.io/", "configsync.gke.io/", recordKey,
}

// copyOf returns an original's spec, labels and annotations.
func copyOf(original *unstructured.Unstructured) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": runtime.DeepCopyJSONValue(original.Object["spec"])}}
	own := func(given map[string]string) map[string]string {
		kept := labels.Merge(given, nil)
		maps.DeleteFunc(kept, func(key, _ string) bool {
			return slices.ContainsFunc(uncopied, func(start string) bool { return strings.HasPrefix(key, start) })
		})
		return kept
	}
	object.SetGroupVersionKind(original.GroupVersionKind())
	object.SetLabels(own(original.GetLabels()))
	object.SetAnnotations(own(original.GetAnnotations()))
	return object
}

func (b *blueprint) override(object *unstructured.Unstructured, o *v1alpha1.PoolOverride, pool string) error {
	if o.Replicas != nil {
		if err := unstructured.SetNestedField(object.Object, int64(*o.Replicas), "spec", "replicas"); err != nil {
			return err
		}
	}
	containers := slices.Concat(items(object.Object, inPod("containers")...), items(object.Object, inPod("initContainers")...))
	for _, name := range slices.Sorted(maps.Keys(o.Images)) {
		i := slices.IndexFunc(containers, func(container map[string]any) bool { return container["name"] == name })
		if i < 0 {
			return fmt.Errorf("images: the template has no container %q", name)
		}
		containers[i]["image"] = o.Images[name]
	}
	if o.Patch == nil {
		return nil
	}
	if err := b.patch(object, o.Patch, pool); err != nil {
		return fmt.Errorf("patch: %w", err)
	}
	return nil
}

func (b *blueprint) patch(object *unstructured.Unstructured, given *v1alpha1.WorkloadPatch, pool string) error {
	p, err := patch.Parse(given.JSON)
	if err != nil {
		return err
	}
	var schema runtime.Object = &appsv1.Deployment{}
	if kindOf(b.set) == statefulSets {
		schema = &appsv1.StatefulSet{}
	}
	data, err := object.MarshalJSON()
	if err == nil {
		data, err = p.Apply(data, pool, schema)
	}
	if err == nil {
		err = limits.CheckStoredQuantities(data, reflect.TypeOf(schema).Elem())
	}
	if err == nil {
		err = json.Unmarshal(data, schema) // This finds a value of the wrong type. The host finds an unknown field.
	}
	if err != nil {
		return err
	}
	object.Object = nil
	return object.UnmarshalJSON(data)
}

func inPod(path ...string) []string { return append([]string{"spec", "template", "spec"}, path...) }

// pin keeps a workload's pods in a pool, on top of its own rules.
func pin(object *unstructured.Unstructured, site *poolset.Site) error {
	if err := addStrings(object, site.Pin.MatchLabels, inPod("nodeSelector")...); err != nil || len(site.Pin.MatchExpressions) == 0 {
		return err
	}
	path := inPod("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	if len(items(object.Object, path...)) == 0 {
		if err := addItem(object.Object, &corev1.NodeSelectorTerm{}, path...); err != nil {
			return err
		}
	}
	// A node need match only one term.
	for _, term := range items(object.Object, path...) {
		for _, requirement := range site.Pin.MatchExpressions {
			if err := addItem(term, &requirement, "matchExpressions"); err != nil {
				return err
			}
		}
	}
	return nil
}

func tolerate(object *unstructured.Unstructured, taints []corev1.Taint) error {
	for _, taint := range taints {
		toleration := &corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect}
		if err := addItem(object.Object, toleration, inPod("tolerations")...); err != nil {
			return err
		}
	}
	return nil
}

func (b *blueprint) identity(site *poolset.Site) labels.Set {
	return labels.Set{v1alpha1.LabelPoolSet: b.set.Name, v1alpha1.LabelPool: poolLabel(site.Name)}
}

// finish gives a copy its name, its selector and its record. Of other metadata, only labels and annotations are kept.
func (b *blueprint) finish(k *kind, draft *unstructured.Unstructured, site *poolset.Site) (*unstructured.Unstructured, error) {
	if err := addStrings(draft, b.identity(site), k.selector...); err != nil {
		return nil, err
	}
	own, annotations := labels.Merge(draft.GetLabels(), b.identity(site)), labels.Merge(draft.GetAnnotations(), nil)
	own["app.kubernetes.io/managed-by"] = cmp.Or(own["app.kubernetes.io/managed-by"], model.FieldManager)
	r := record{Format: recordFormat, Set: b.set.Name, Pool: site.Name, PoolUID: site.UID, PoolLabels: site.Labels, Pin: site.Pin,
		Labels: slices.Sorted(maps.Keys(own)), Annotations: slices.Sorted(maps.Keys(annotations))}
	if k == services {
		r.SetUID = b.set.UID
	}
	data, err := json.Marshal(r)
	annotations[recordKey] = string(data)

	object := &unstructured.Unstructured{Object: map[string]any{"spec": draft.Object["spec"]}}
	object.SetGroupVersionKind(k.resource.GroupVersion().WithKind(k.name))
	object.SetNamespace(b.set.Namespace)
	object.SetName(b.name(site.Name))
	object.SetLabels(own)
	object.SetAnnotations(annotations)
	return object, err
}

// addStrings sets some entries of a map of strings.
func addStrings(object *unstructured.Unstructured, entries map[string]string, path ...string) error {
	for key, value := range entries {
		if err := unstructured.SetNestedField(object.Object, value, append(slices.Clone(path), key)...); err != nil {
			return err
		}
	}
	return nil
}

// addItem appends to a list.
func addItem[T any](object map[string]any, item *T, path ...string) error {
	list, _, err := unstructured.NestedSlice(object, path...)
	if err != nil {
		return err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(item)
	if err != nil {
		return err
	}
	return unstructured.SetNestedSlice(object, append(list, fields), path...)
}
