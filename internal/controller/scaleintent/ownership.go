package scaleintent

import (
	"context"
	"encoding/json"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func changedFields(before, after v1alpha1.Bounds) []string {
	var fields []string
	if before.MinReplicas != after.MinReplicas {
		fields = append(fields, "minReplicas")
	}
	if before.MaxReplicas != after.MaxReplicas {
		fields = append(fields, "maxReplicas")
	}
	return fields
}

func pathOf(field string) fieldpath.Path { return fieldpath.MakePathOrDie("spec", field) }

func ours(owner model.FieldOwner) bool { return owner.Manager == fieldManager }

// editorOf returns the field manager that changed the bounds, or "" if managedFields do not tell.
func editorOf(hpa *autoscalingv2.HorizontalPodAutoscaler, before, after v1alpha1.Bounds) (editor string) {
	for _, field := range changedFields(before, after) {
		for _, owner := range model.OwnersOf(hpa, pathOf(field)) {
			editor = owner.Manager
			if !ours(owner) {
				return editor
			}
		}
	}
	return editor
}

// written reports whether Headroom wrote one of an autoscaler's bounds, and has not given it back.
func written(hpa *autoscalingv2.HorizontalPodAutoscaler) bool {
	return slices.ContainsFunc(model.OwnersOf(hpa, pathOf("minReplicas")), ours) || slices.ContainsFunc(model.OwnersOf(hpa, pathOf("maxReplicas")), ours)
}

// rewritten reports whether someone else wrote every bound that Headroom had changed, as when the autoscaler is made anew.
func rewritten(hpa *autoscalingv2.HorizontalPodAutoscaler, override *model.Override) bool {
	changed := changedFields(override.Baseline, override.Seen)
	return len(changed) > 0 && !slices.ContainsFunc(changed, func(field string) bool {
		owners := model.OwnersOf(hpa, pathOf(field))
		return len(owners) == 0 || slices.ContainsFunc(owners, ours)
	})
}

// untouched reports whether no one but Headroom has written the autoscaler, its status aside.
func untouched(hpa *autoscalingv2.HorizontalPodAutoscaler) bool {
	return !slices.ContainsFunc(hpa.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "" && e.Manager != fieldManager })
}

// takeOver notes who owns the bounds that are about to change.
func takeOver(override *model.Override, hpa *autoscalingv2.HorizontalPodAutoscaler, before, after v1alpha1.Bounds) {
	for _, field := range changedFields(before, after) {
		if owners := slices.DeleteFunc(model.OwnersOf(hpa, pathOf(field)), ours); len(owners) > 0 {
			if override.Owners == nil {
				override.Owners = map[string][]model.FieldOwner{}
			}
			override.Owners[field] = owners
		}
	}
}

// release gives the bounds back to their earlier managers. Restoring the values
// is not enough: while we own them, a chart that applies other values conflicts.
func (p *pass) release(ctx context.Context) error {
	entries := slices.DeleteFunc(slices.Clone(p.live.ManagedFields), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == fieldManager })
	if len(entries) == len(p.live.ManagedFields) {
		return nil
	}
	for field, owners := range p.State.Override.Owners {
		if !slices.ContainsFunc(model.OwnersOf(p.live, pathOf(field)), ours) {
			continue
		}
		for _, owner := range owners {
			i := slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
				return e.Subresource == "" && model.FieldOwner{Manager: e.Manager, Operation: e.Operation, APIVersion: e.APIVersion} == owner
			})
			if i < 0 {
				i, entries = len(entries), append(entries, metav1.ManagedFieldsEntry{
					Manager: owner.Manager, Operation: owner.Operation, APIVersion: owner.APIVersion, FieldsType: "FieldsV1"})
			}
			fields, err := model.FieldsOf(entries[i]).Union(fieldpath.NewSet(pathOf(field))).ToJSON()
			if err != nil {
				return err
			}
			entries[i].FieldsV1 = metav1.NewFieldsV1(string(fields))
		}
	}
	if len(entries) == 0 {
		// An empty list would mean "no change".
		entries = []metav1.ManagedFieldsEntry{{}}
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: p.live.ResourceVersion, ManagedFields: entries}})
	if err == nil {
		_, err = p.hpas().Patch(ctx, p.live.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	}
	if err == nil {
		p.forget()
	}
	return err
}
