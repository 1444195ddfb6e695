package apiserver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// withdrawEvery is how often the controllers are asked what is left, during an uninstall.
const withdrawEvery = 500 * time.Millisecond

// withdrawal answers a request to uninstall: it has the controllers undo their work, and writes what is left into the request.
type withdrawal struct {
	controllers controllers
	engine      *engine.Engine
	configMaps  corev1client.ConfigMapInterface
}

// run follows requests until ctx ends.
func (w *withdrawal) run(ctx context.Context) {
	for w.await(ctx, true) {
		asked, callOff := context.WithCancel(ctx)
		go func() {
			defer callOff()
			w.await(asked, false)
		}()
		wait.UntilWithContext(asked, func(ctx context.Context) {
			if err := w.report(ctx); err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				klog.FromContext(ctx).Error(err, "Cannot report what is left to restore")
			}
		}, withdrawEvery)
	}
}

// await waits until there is a request, or until there is none. It returns false if ctx ends first.
func (w *withdrawal) await(ctx context.Context, requested bool) bool {
	err := wait.PollUntilContextCancel(ctx, withdrawEvery, true, func(context.Context) (done bool, _ error) {
		w.engine.Read(func(c *model.Cluster) { done = c.Scaling.Withdrawn == requested })
		return done, nil
	})
	return err == nil && ctx.Err() == nil
}

// report reads the request first, so that its update fails if the plugin has asked anew meanwhile.
func (w *withdrawal) report(ctx context.Context) error {
	request, err := w.configMaps.Get(ctx, install.Withdrawal, metav1.GetOptions{})
	if err != nil {
		return err
	}
	// The first answer calls no controller. It tells the plugin at once that this release reports, and lets writes under way show.
	left := []string{"whatever the controllers are about to report"}
	if _, answered := install.ReadLeft(request.Data); answered {
		left = w.left(ctx)
	}
	data := install.WriteLeft(left)
	if maps.Equal(data, request.Data) {
		return nil
	}
	request.Data = data
	_, err = w.configMaps.Update(ctx, request, metav1.UpdateOptions{})
	return err
}

func (w *withdrawal) left(ctx context.Context) (all []string) {
	if !w.engine.Current() {
		all = append(all, "whatever Headroom does not see while it is behind the cluster")
	}
	names := slices.AppendSeq(builtin.Traced(), maps.Keys(w.controllers))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		err := queue.Guard(ctx, func() error {
			left, err := w.leftBy(ctx, name)
			all = append(all, left...)
			return err
		})
		if err != nil {
			all = append(all, fmt.Sprintf("the work of %s (%v)", name, err))
		}
	}
	return all
}

func (w *withdrawal) leftBy(ctx context.Context, name string) ([]string, error) {
	c, on := w.controllers[name]
	if withdrawer, ok := c.Controller.(controller.Withdrawer); ok {
		return withdrawer.Withdraw(ctx)
	}
	if !slices.Contains(builtin.Traced(), name) {
		return nil, nil
	}
	// A built-in that is off, or inside a wrapper that hides its Withdraw.
	left, err := builtin.Left(w.engine, name)
	if !on {
		for i := range left {
			left[i] += " (turn " + name + " on)"
		}
	}
	return left, err
}
