package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/share"
)

func (b *bench) startUp(ctx context.Context) error {
	return compare("Start to ready", "bare compact informers", 7, func() (time.Duration, error) {
		defer b.stop()
		return b.start(ctx)
	}, func() (time.Duration, error) { return b.bareInformers(ctx), nil })
}

// compactPod is the least that counting a pool's room takes.
type compactPod struct {
	metav1.PartialObjectMetadata
	node     string
	requests resources.List
}

// bareInformers times client-go's informers on nodes and pods, which keep shared labels and, of a pod, its node and requests.
func (b *bench) bareInformers(ctx context.Context) time.Duration {
	ctx, cancel := context.WithCancel(ctx)
	factory := informers.NewSharedInformerFactoryWithOptions(b.Kube, 0, informers.WithTransform(func(object any) (any, error) {
		o := object.(metav1.Object)
		kept := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Namespace: o.GetNamespace(), Name: o.GetName(), ResourceVersion: o.GetResourceVersion(), Labels: *share.Labels(o.GetLabels())}}
		switch o := object.(type) {
		case *corev1.Pod:
			return &compactPod{kept, o.Spec.NodeName, resources.OfPod(o)}, nil
		case *corev1.Node:
			return &kept, nil
		default: // It is compact already.
			return object, nil
		}
	}))
	defer factory.Shutdown()
	defer cancel()
	factory.Core().V1().Pods().Informer()
	factory.Core().V1().Nodes().Informer()
	began := time.Now()
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	return time.Since(began)
}
