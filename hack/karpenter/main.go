// Command karpenter runs Karpenter's own controllers, with its kwok cloud provider, for the tests.
// It takes the same flags as Karpenter's main, which cannot be kept from listening on every address. This one listens on none.
package main

import (
	"context"
	"errors"
	"log"

	"github.com/go-logr/zapr"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
	"sigs.k8s.io/karpenter/pkg/operator/logging"
	"sigs.k8s.io/karpenter/pkg/operator/options"
)

func main() {
	if err := run(injection.WithOptionsOrDie(context.Background(), options.Injectables...)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	logger := zapr.NewLogger(logging.NewLogger(ctx, "controller"))
	ctrl.SetLogger(logger)
	ctx = ctrl.LoggerInto(ctx, logger)
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Logger: logger, Metrics: metrics.Options{BindAddress: "0"}, BaseContext: func() context.Context { return ctx },
	})
	if err != nil {
		return err
	}
	if err := addIndexes(ctx, manager.GetFieldIndexer()); err != nil {
		return err
	}
	instanceTypes, err := kwok.ConstructInstanceTypes(ctx)
	if err != nil {
		return err
	}
	kube, now := manager.GetClient(), clock.RealClock{}
	cloud := kwok.NewCloudProvider(ctx, kube, instanceTypes)
	recorder := events.NewRecorder(manager.GetEventRecorderFor("karpenter"))
	for _, c := range controllers.NewControllers(ctx, manager, now, kube, recorder, cloud, cloud, state.NewCluster(now, kube, cloud), nodeoverlay.NewInstanceTypeStore()) {
		if err := c.Register(ctx, manager); err != nil {
			return err
		}
	}
	return manager.Start(ctx)
}

// addIndexes adds the fields by which Karpenter's controllers list objects.
func addIndexes(ctx context.Context, to client.FieldIndexer) error {
	faults := []error{
		index(ctx, to, &corev1.Pod{}, "spec.nodeName", func(o *corev1.Pod) string { return o.Spec.NodeName }),
		index(ctx, to, &corev1.Node{}, "spec.providerID", func(o *corev1.Node) string { return o.Spec.ProviderID }),
		index(ctx, to, &storagev1.VolumeAttachment{}, "spec.nodeName", func(o *storagev1.VolumeAttachment) string { return o.Spec.NodeName }),
		index(ctx, to, &v1.NodeClaim{}, "status.providerID", func(o *v1.NodeClaim) string { return o.Status.ProviderID }),
	}
	for field, of := range map[string]func(*v1.NodeClassReference) string{
		"group": func(r *v1.NodeClassReference) string { return r.Group },
		"kind":  func(r *v1.NodeClassReference) string { return r.Kind },
		"name":  func(r *v1.NodeClassReference) string { return r.Name },
	} {
		faults = append(faults,
			index(ctx, to, &v1.NodeClaim{}, "spec.nodeClassRef."+field, func(o *v1.NodeClaim) string { return of(o.Spec.NodeClassRef) }),
			index(ctx, to, &v1.NodePool{}, "spec.template.spec.nodeClassRef."+field, func(o *v1.NodePool) string { return of(o.Spec.Template.Spec.NodeClassRef) }))
	}
	return errors.Join(faults...)
}

func index[O client.Object](ctx context.Context, to client.FieldIndexer, kind O, field string, value func(O) string) error {
	return to.IndexField(ctx, kind, field, func(o client.Object) []string { return []string{value(o.(O))} })
}
