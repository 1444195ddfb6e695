package certs

import (
	"context"
	"encoding/base64"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-dev/headroom/internal/release/install"
)

const serviceName = install.Name

// Publish puts the bundle in the APIService and the webhooks, if they exist and point at Headroom's Service in a namespace.
func (m *Manager) Publish(ctx context.Context, client dynamic.Interface, namespace string) error {
	bundle := base64.StdEncoding.EncodeToString(m.Bundle())
	// repair takes an APIService's spec or a webhook's clientConfig, which have these fields in common.
	repair := func(config map[string]any) bool {
		service, _ := config["service"].(map[string]any)
		if service["name"] != serviceName || service["namespace"] != namespace || config["insecureSkipTLSVerify"] == true || config["caBundle"] == bundle {
			return false
		}
		config["caBundle"] = bundle
		return true
	}
	update := func(resource schema.GroupVersionResource, name string, change func(*unstructured.Unstructured) bool) error {
		object, err := client.Resource(resource).Get(ctx, name, metav1.GetOptions{})
		if err == nil && change(object) {
			_, err = client.Resource(resource).Update(ctx, object, metav1.UpdateOptions{})
		}
		if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return nil
		}
		return err
	}
	repairWebhooks := func(object *unstructured.Unstructured) (changed bool) {
		webhooks, _ := object.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			config, _ := webhook.(map[string]any)["clientConfig"].(map[string]any)
			changed = repair(config) || changed
		}
		return changed
	}
	// The right to get the mutating configuration is installed with it. Any release's role may list it.
	mutating, err := client.Resource(install.MutatingWebhooks).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + install.Name})
	if err == nil && len(mutating.Items) > 0 && repairWebhooks(&mutating.Items[0]) {
		err = update(install.MutatingWebhooks, install.Name, repairWebhooks)
	}
	return errors.Join(err,
		update(install.APIServices, install.APIServiceName, func(object *unstructured.Unstructured) bool {
			spec, _ := object.Object["spec"].(map[string]any)
			return repair(spec)
		}),
		update(install.Webhooks, install.Name, repairWebhooks))
}
