package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/pkg/provider"
)

// attempts is how often a group is read and written, while Cluster API keeps changing its status in between.
const attempts = 8

var errChanged = fmt.Errorf("%w, or the group keeps changing", provider.ErrTargetMoved)

func (c *cloud) Resize(ctx context.Context, id string, from, to int32) error {
	return c.change(ctx, id, func(v *view, g *group) error {
		if err := g.CheckResize(from, to); err != nil {
			return err
		}
		if to < from {
			if err := v.unmarkOthers(ctx, g, nil); err != nil {
				return certain(err)
			}
		}
		return v.scale(ctx, g, to)
	})
}

// DeleteInstance marks the machine, then lowers the replicas. Those are two writes, and it is safe to stop between them.
func (c *cloud) DeleteInstance(ctx context.Context, id, instance string, node *corev1.Node) error {
	// Between the writes, a mark can pass for that of a deletion under way.
	c.deleting.Lock()
	defer c.deleting.Unlock()
	var from int32
	var unmark func() error
	err := c.change(ctx, id, func(v *view, g *group) error {
		i := slices.IndexFunc(g.Instances, func(i provider.Instance) bool { return i.ID == instance })
		switch refusal := g.CheckDelete(); {
		case unmark == nil && (i < 0 || g.Instances[i].Deleting):
			return nil
		case refusal != nil:
			return refusal
		case unmark != nil && (i < 0 || g.Target != from):
			return provider.ErrTargetMoved
		case node == nil && g.Instances[i].Joined:
			return fmt.Errorf("%w: the Machine %s has become a node, which was not drained", provider.ErrHeld, g.machines[i].Name)
		case unmark == nil && g.Staying() < g.Target:
			return fmt.Errorf("%w: it is short of machines, so lower replicas would delete none", provider.ErrHeld)
		}
		if machine := g.machines[i]; unmark == nil {
			from, unmark = g.Target, func() error { return v.mark(ctx, machine, false) }
			if err := errors.Join(v.unmarkOthers(ctx, g, machine), v.mark(ctx, machine, true)); err != nil {
				return certain(err)
			}
		}
		return v.scale(ctx, g, from-1)
	})
	// If the replicas may have been lowered, the mark is all that keeps Cluster API from taking another machine.
	if err != nil && unmark != nil && !errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(err, certain(unmark()))
	}
	return err
}

// change calls write with a fresh group, and again for as long as that has changed before the write.
func (c *cloud) change(ctx context.Context, id string, write func(*view, *group) error) error {
	for range attempts {
		v, g, err := c.reread(ctx, id)
		if err != nil {
			return certain(err)
		}
		if err := write(v, g); !errors.Is(err, errChanged) {
			return err
		}
	}
	return errChanged
}

// certain serves an error from before the replicas were written. Even if it is a timeout, nothing will come of the call.
func certain(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(err.Error())
}

// scale fails if the group has changed since it was read.
func (v *view) scale(ctx context.Context, g *group, replicas int32) error {
	m := v.mirror(g.object.GroupVersionKind().GroupKind())
	client, err := m.client(ctx)
	if err != nil {
		return certain(err)
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"replicas":%d}}`, g.object.ResourceVersion, replicas)
	scale, err := client.Namespace(g.object.Namespace).Patch(ctx, g.object.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "scale")
	switch answer, answered := errors.AsType[*apierrors.StatusError](err); {
	case err == nil:
		scaled := *g.object
		scaled.Spec.Replicas, scaled.ResourceVersion = replicas, scale.GetResourceVersion()
		m.learn(&scaled)
		return nil
	case apierrors.IsConflict(err):
		return errChanged
	case answered && answer.Status().Code < http.StatusInternalServerError:
		return err
	default: // The answer may have been lost on its way.
		return fmt.Errorf("%w: %w", context.DeadlineExceeded, err)
	}
}

// unmarkOthers removes the marks that earlier tries have left, which would have the wrong machine go.
func (v *view) unmarkOthers(ctx context.Context, g *group, but *object) (err error) {
	for i, other := range g.machines {
		if other != but && other.Annotations[deleteAnnotation] == ourMark && !g.Instances[i].Deleting {
			err = errors.Join(err, v.mark(ctx, other, false))
		}
	}
	return err
}

func (v *view) mark(ctx context.Context, machine *object, on bool) error {
	m, value := v.mirror(machineKind), "null"
	if on {
		value = `"` + ourMark + `"`
	}
	client, err := m.client(ctx)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, deleteAnnotation, value)
	item, err := client.Namespace(machine.Namespace).Patch(ctx, machine.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	if err != nil {
		return err
	}
	marked, err := decode(item)
	if err == nil {
		m.learn(marked)
	}
	return err
}
