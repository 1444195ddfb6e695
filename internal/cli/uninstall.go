package cli

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/pager"

	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/internal/storage/records"
)

func (s *session) uninstallCommand() *cobra.Command {
	var force bool
	var timeout time.Duration
	command := &cobra.Command{
		Use: "uninstall", Short: "Restore HPAs, nodes and pods, then remove Headroom and its declarations", Args: cobra.NoArgs,
		Example: "  kubectl headroom export > headroom.yaml\n  kubectl headroom uninstall",
		RunE: s.connected(func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			service, err := s.apiService(ctx)
			if ignoreNotFound(err) != nil {
				return err
			}
			// Without the APIService, this finishes an uninstall that was cut short.
			if err == nil {
				if err := s.checkBalancers(ctx, service.Spec.Service.Namespace, force); err != nil {
					return err
				}
				err := s.withdraw(ctx, service.Spec.Service.Namespace, timeout, force)
				if err != nil && !force {
					return fmt.Errorf("%w; nothing was removed, and --force goes on regardless", err)
				}
				if err != nil {
					fmt.Fprintln(s.ErrOut, "Warning:", err)
				}
				s.noteCopiesStay(ctx)
			}
			return s.removeInstallation(ctx, service.Spec.Service.Namespace)
		}),
	}
	command.Flags().BoolVar(&force, "force", false, "Remove Headroom even if something cannot be restored, a declared pod range is in use, or Services would keep their finalizers.")
	command.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "How long to wait until everything is restored.")
	return command
}

func (s *session) eachObject(ctx context.Context, resource schema.GroupVersionResource, namespace string, visit func(metav1.Object) error) error {
	client, err := metadata.NewForConfig(s.config)
	if err != nil {
		return err
	}
	return pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.Resource(resource).Namespace(namespace).List(ctx, options)
	}).EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error { return visit(object.(metav1.Object)) })
}

// removeInstallation starts with the APIService: left without its pods, that would stop every namespace from being deleted, Headroom's too.
func (s *session) removeInstallation(ctx context.Context, namespace string) error {
	const admission, rbac = "admissionregistration.k8s.io", "rbac.authorization.k8s.io"
	for _, step := range []struct{ group, resource, namespace, names string }{
		{install.APIServices.Group, install.APIServices.Resource, "", install.APIServiceName},
		{admission, install.Webhooks.Resource, "", install.Name}, {admission, install.MutatingWebhooks.Resource, "", install.Name},
		{admission, "validatingadmissionpolicybindings", "", "headroom-hpa-scale headroom-node-record"},
		{admission, "validatingadmissionpolicies", "", "headroom-hpa-scale headroom-node-record"},
		{"apps", "deployments", namespace, install.Name}, {"policy", "poddisruptionbudgets", namespace, install.Name}, {"", "services", namespace, install.Name},
		{rbac, "clusterrolebindings", "", "headroom:*"}, {rbac, "clusterroles", "", "headroom:*"},
		{rbac, "rolebindings", metav1.NamespaceSystem, "headroom:*"}, {rbac, "roles", metav1.NamespaceSystem, "headroom:*"},
		{rbac, "rolebindings", namespace, "headroom:*"}, {rbac, "roles", namespace, "headroom:*"},
		{rbac, "rolebindings", namespace + install.WorkersSuffix, "headroom:*"}, {rbac, "roles", namespace + install.WorkersSuffix, "headroom:*"},
		{"", "resourcequotas", namespace, install.Name},
		{"", "serviceaccounts", namespace, install.Name}, {"", "secrets", namespace, "headroom-ca"}, {"coordination.k8s.io", "leases", namespace, install.Name},
		{"", "configmaps", namespace, "headroom-versions headroom-identities-* " + install.Withdrawal + " " + install.Routes},
		// Any other namespace may hold more than Headroom.
		{"", "namespaces", "", map[string]string{install.Namespace: namespace}[namespace]},
		{"", "namespaces", "", map[string]string{install.Namespace: namespace + install.WorkersSuffix}[namespace]},
	} {
		resource := schema.GroupVersionResource{Group: step.group, Version: "v1", Resource: step.resource}
		if err := s.eachObject(ctx, resource, step.namespace, func(object metav1.Object) error {
			ours := step.resource == "configmaps" && object.GetLabels()[records.Label] != ""
			for pattern := range strings.FieldsSeq(step.names) {
				matches, _ := path.Match(pattern, object.GetName())
				ours = ours || matches
			}
			if !ours {
				return nil
			}
			s.say("Deleting %s/%s", step.resource, object.GetName())
			return ignoreNotFound(s.dynamic.Resource(resource).Namespace(step.namespace).Delete(ctx, object.GetName(), metav1.DeleteOptions{}))
		}); err != nil {
			return err
		}
	}
	return nil
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
