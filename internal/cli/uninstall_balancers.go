package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	servicehelpers "k8s.io/cloud-provider/service/helpers"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/release/install"
)

// checkBalancers reports the Services whose finalizers an uninstall would leave: as an error, or with force as a warning.
func (s *session) checkBalancers(ctx context.Context, namespace string, force bool) error {
	held, err := s.heldServices(ctx, s.runsBalancers(ctx, namespace))
	if err != nil {
		err = fmt.Errorf("cannot tell which Services would keep their finalizers: %w", err)
	} else if len(held) > 0 {
		err = fmt.Errorf("these Services would keep the finalizer %s, so neither they nor their namespaces could be deleted "+
			"until another cloud controller manager runs:\n  %s\nDelete them or change their type while %s is on, or start that manager",
			servicehelpers.LoadBalancerCleanupFinalizer, strings.Join(held, "\n  "), model.ServiceLBController)
	}
	if err != nil && !force {
		return fmt.Errorf("%w; nothing was changed, and --force goes on regardless", err)
	}
	if err != nil {
		fmt.Fprintln(s.ErrOut, "Warning:", err)
	}
	return nil
}

// runsBalancers reports whether Headroom's Deployment has service-lb-controller on. Where that cannot be read, the leader still reports.
func (s *session) runsBalancers(ctx context.Context, namespace string) bool {
	deployment, err := s.kube.AppsV1().Deployments(namespace).Get(ctx, install.Name, metav1.GetOptions{})
	if err != nil || len(deployment.Spec.Template.Spec.Containers) == 0 {
		return false
	}
	flags, _ := flagsIn(deployment.Spec.Template.Spec.Containers[0].Args) // With an error they are the defaults.
	names, _ := builtInControllers.Select(flags.Controllers)              // It may have controllers that are not known here.
	return slices.Contains(names, model.ServiceLBController)
}

// heldServices returns the Services whose finalizer is Headroom's to remove: all that have it if it runs
// the controller, and else those that it gave it to. Any other is that of the cloud's own manager.
func (s *session) heldServices(ctx context.Context, all bool) (held []string, _ error) {
	const finalizer = servicehelpers.LoadBalancerCleanupFinalizer
	addedByHeadroom := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == model.FieldManager && model.FieldsOf(entry).Has(fieldpath.MakePathOrDie("metadata", "finalizers", value.NewValueInterface(finalizer)))
	}
	err := s.eachObject(ctx, corev1.SchemeGroupVersion.WithResource("services"), "", func(service metav1.Object) error {
		if slices.Contains(service.GetFinalizers(), finalizer) && (all || slices.ContainsFunc(service.GetManagedFields(), addedByHeadroom)) {
			held = append(held, service.GetNamespace()+"/"+service.GetName())
		}
		return nil
	})
	return held, err
}
