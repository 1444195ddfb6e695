package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ThroughStatus returns a client with which Edit changes an object's status.
func ThroughStatus[O object](client Client[O]) Client[O] { return throughStatus[O]{client} }

type throughStatus[O object] struct{ Client[O] }

func (c throughStatus[O]) Patch(ctx context.Context, name string, pt types.PatchType, data []byte, opts metav1.PatchOptions, _ ...string) (O, error) {
	return c.Client.Patch(ctx, name, pt, data, opts, "status")
}
