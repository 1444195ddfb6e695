package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (s *session) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export", Short: "Print every declaration, in a form that kubectl apply takes", Args: cobra.NoArgs,
		Example: "  kubectl headroom export > headroom.yaml",
		RunE: s.reading(func(command *cobra.Command, _ []string) error {
			list, err := s.declarations(command.Context())
			if err != nil {
				return err
			}
			if !s.output.structured() {
				s.output = "yaml"
			}
			return emit(s, list, nil)
		}),
	}
}

// declarations leaves out all that is bound to this cluster: with an owner's UID from here, an object would be collected elsewhere.
func (s *session) declarations(ctx context.Context) (*unstructured.UnstructuredList, error) {
	// An export that lacks some would pass for a backup.
	if err := requireRead(s.answers.unread(), "declarations", "", model.InputDeclarations); err != nil {
		return nil, err
	}
	all := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	for _, resource := range []string{rangesResource, poolsResource, intentsResource, eventsResource, poolSetsResource, staticPodSetsResource} {
		list, err := s.declared(ctx, resource)
		if resource == staticPodSetsResource && s.exportsWithoutStaticPodSets(err) {
			continue
		}
		if (resource == eventsResource || resource == poolSetsResource) && apierrors.IsNotFound(err) {
			continue // The server is from before there were any.
		}
		if resource == poolSetsResource && (apierrors.IsForbidden(err) || err == nil && s.lacksPoolSets(ctx, len(list.Items))) {
			s.note("Warning: the export lacks PoolSets that you may not list, that cannot be read, or that a snapshot left out.")
			if err != nil {
				continue // A role may be from before there were any.
			}
		}
		if err != nil {
			return nil, err
		}
		// Of two pools that select a node, the older has it.
		slices.SortStableFunc(list.Items, func(a, b unstructured.Unstructured) int {
			return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
		})
		for _, item := range list.Items {
			own, annotations := labels.Set(item.GetLabels()), item.GetAnnotations()
			maps.DeleteFunc(own, func(key, _ string) bool { return v1alpha1.ComputedLabel(key) })
			delete(annotations, corev1.LastAppliedConfigAnnotation)
			clean := unstructured.Unstructured{Object: maps.Clone(item.Object)}
			delete(clean.Object, "status")
			delete(clean.Object, "metadata")
			clean.SetNamespace(item.GetNamespace())
			clean.SetName(item.GetName())
			if len(own) > 0 {
				clean.SetLabels(own)
			}
			if len(annotations) > 0 {
				clean.SetAnnotations(annotations)
			}
			all.Items = append(all.Items, clean)
		}
	}
	return all, nil
}

func (s *session) declared(ctx context.Context, resource string) (*unstructured.UnstructuredList, error) {
	answers, err := s.answersFor(ctx, resource)
	if err != nil {
		return nil, err
	}
	list, err := answers.list(ctx, resource, "", onlyDeclared)
	if err != nil {
		return nil, err
	}
	converted := &unstructured.UnstructuredList{}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		_ = setKind(item) // It never fails.
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(item)
		converted.Items = append(converted.Items, unstructured.Unstructured{Object: object})
		return err
	})
	return converted, err
}
