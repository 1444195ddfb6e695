// Package kube holds what the controllers share in working on the host's objects.
package kube

import (
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/platform"
)

type object interface {
	runtime.Object
	metav1.Object
}

// Client is the part of a typed client that Edit needs.
type Client[O object] interface {
	Get(ctx context.Context, name string, opts metav1.GetOptions) (O, error)
	Patch(ctx context.Context, name string, pt types.PatchType, data []byte, opts metav1.PatchOptions, subresources ...string) (O, error)
}

// Edit reads an object afresh and sends what change does to it, as a patch that fails
// with a conflict if someone else wrote in between. An object that is gone is no error.
func Edit[O object](ctx context.Context, client Client[O], name string, change func(O) error) error {
	before, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return IgnoreNotFound(err)
	}
	after := before.DeepCopyObject().(O)
	if err := change(after); err != nil || equality.Semantic.DeepEqual(before, after) {
		return err
	}
	before.SetResourceVersion("") // That puts the version in the patch.
	old, oldErr := json.Marshal(before)
	changed, changedErr := json.Marshal(after)
	patch, err := strategicpatch.CreateTwoWayMergePatch(old, changed, after)
	if err := errors.Join(oldErr, changedErr, err); err != nil {
		return err
	}
	_, err = client.Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: model.FieldManager})
	return IgnoreNotFound(err)
}

// IgnoreNotFound returns nil for an error that says that an object is gone.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// PoolKnown reports whether the inputs that put a node in its pool have been read.
func PoolKnown(c *model.Cluster, m *model.Member) bool {
	ofMachineSet := m.Annotations[platform.ClusterAPIOwnerName] != ""
	return !c.Unread().Lacks("", model.InputNodes) && (!ofMachineSet || !c.Unread().Lacks("", model.InputMachineSets))
}

// NodeRef refers to a node in an event.
func NodeRef(node *model.Node) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}
}
