// Package install names the objects that an installation consists of.
package install

import "k8s.io/apimachinery/pkg/runtime/schema"

const (
	// Name is that of the Deployment, its Service and account, the Lease and the webhooks.
	Name = "headroom"
	// Namespace is the default for --namespace.
	Namespace = "headroom-system"
	// WorkersSuffix makes, of that namespace's name, the name of the one for the pods that change nodes' files.
	WorkersSuffix = "-workers"
	// APIServiceName registers Headroom with the aggregator.
	APIServiceName = "v1alpha1.headroom.dev"
	// Withdrawal is a ConfigMap that, while it exists, has the controllers undo all that they have done.
	Withdrawal = "headroom-uninstall"
	// Routes is the ConfigMap that lists the declared pod ranges in which the cloud may have routes.
	Routes = "headroom-routes"
	// Prices is the ConfigMap in which the cluster's owner may keep a table of prices.
	Prices = "headroom-prices"
)

// The cluster-scoped resources that point at Headroom's Service.
var (
	APIServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
	Webhooks    = schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "validatingwebhookconfigurations"}

	MutatingWebhooks = Webhooks.GroupVersion().WithResource("mutatingwebhookconfigurations")
)
