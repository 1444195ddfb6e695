package scaleintent

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func pathOf(field string) fieldpath.Path { return fieldpath.MakePathOrDie("spec", field) }

func ours(owner model.FieldOwner) bool { return owner.Manager == fieldManager }

// editorOf returns the field manager that changed the bounds, or "" if managedFields do not tell.
func editorOf(hpa *autoscaler, before, after v1alpha1.Bounds) (editor string) {
	for _, field := range hpa.changedFields(before, after) {
		for _, owner := range model.OwnersOf(hpa.object, pathOf(field)) {
			editor = owner.Manager
			if !ours(owner) {
				return editor
			}
		}
	}
	return editor
}

// written reports whether Headroom wrote one of an autoscaler's bounds, and has not given it back.
func written(hpa *autoscaler) bool {
	return slices.ContainsFunc(model.OwnersOf(hpa.object, pathOf(hpa.minField)), ours) || slices.ContainsFunc(model.OwnersOf(hpa.object, pathOf(hpa.maxField)), ours)
}

// rewritten reports whether someone else wrote every bound that Headroom had changed, as when the autoscaler is made anew.
func rewritten(hpa *autoscaler, override *model.Override) bool {
	changed := hpa.changedFields(override.Baseline, override.Seen)
	return len(changed) > 0 && !slices.ContainsFunc(changed, func(field string) bool {
		owners := model.OwnersOf(hpa.object, pathOf(field))
		return len(owners) == 0 || slices.ContainsFunc(owners, ours)
	})
}

// untouched reports whether no one but Headroom has written the autoscaler, its status aside.
func untouched(hpa *autoscaler) bool {
	return !slices.ContainsFunc(hpa.object.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "" && e.Manager != fieldManager })
}

// takeOver notes who owns the bounds that are about to change.
func takeOver(override *model.Override, hpa *autoscaler, before, after v1alpha1.Bounds) {
	for _, field := range hpa.changedFields(before, after) {
		if owners := slices.DeleteFunc(model.OwnersOf(hpa.object, pathOf(field)), ours); len(owners) > 0 {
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
	entries := slices.DeleteFunc(slices.Clone(p.live.object.GetManagedFields()), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == fieldManager })
	if len(entries) == len(p.live.object.GetManagedFields()) {
		return nil
	}
	for field, owners := range p.State.Override.Owners {
		if !slices.ContainsFunc(model.OwnersOf(p.live.object, pathOf(field)), ours) {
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
	_, err := p.patch(ctx, map[string]any{"managedFields": entries}, map[string]any{}, nil)
	if err == nil {
		p.forget()
	}
	return err
}
