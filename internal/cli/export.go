package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (s *session) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export", Short: "Print every declaration, in a form that kubectl apply takes", Args: cobra.NoArgs,
		Example: "  kubectl headroom export > headroom.yaml",
		RunE: s.connected(func(command *cobra.Command, _ []string) error {
			list, err := s.declarations(command.Context())
			if err != nil {
				return err
			}
			s.output = cmp.Or(s.output, "yaml")
			return emit(s, list, nil)
		}),
	}
}

// declarations leaves out all that is bound to this cluster: with an owner's UID from here, an object would be collected elsewhere.
func (s *session) declarations(ctx context.Context) (*unstructured.UnstructuredList, error) {
	all := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	for _, resource := range []string{"ipamranges", "nodepools", "scaleintents"} {
		list, err := s.dynamic.Resource(v1alpha1.SchemeGroupVersion.WithResource(resource)).List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.LabelDeclared})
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
