package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/server/mux"
	"k8s.io/client-go/informers"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/apiserver/replica"
	"github.com/headroom-dev/headroom/internal/controller/nodewebhook"
	"github.com/headroom-dev/headroom/internal/engine"
)

// webhookNames holds what --disable-independent-webhooks takes. The last three are yurt-manager's, so that its value can be kept.
var webhookNames = []string{"", "*", nodewebhook.Name, "pod", "endpoints", "endpointslice"}

func checkWebhookNames(names []string) error {
	for _, name := range names {
		if !slices.Contains(webhookNames, strings.TrimSpace(name)) {
			return fmt.Errorf("--disable-independent-webhooks: there is no webhook %q: give %s, or * for all", name, nodewebhook.Name)
		}
	}
	return nil
}

func (o *Options) disables(webhook string) bool {
	return slices.ContainsFunc(o.disabledWebhooks, func(name string) bool {
		name = strings.TrimSpace(name)
		return name == webhook || name == "*"
	})
}

// serveIndependentWebhooks adds the webhooks that belong to no controller. The server has yet to start host.
func (o *Options) serveIndependentWebhooks(routes *mux.PathRecorderMux, e *engine.Engine, router *replica.Router, host informers.SharedInformerFactory) {
	if o.disables(nodewebhook.Name) {
		return
	}
	const path = webhookPath + nodewebhook.Name
	configurations, handler := host.Admissionregistration().V1().MutatingWebhookConfigurations().Lister(), router.AtLeader(nodewebhook.New(e))
	// Its answers tell anyone what pools declare, so it is there only in a cluster that uses it.
	routes.UnlistedHandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		installed, _ := configurations.List(labels.Everything()) // It never fails.
		if !slices.ContainsFunc(installed, func(c *admissionv1.MutatingWebhookConfiguration) bool { return calls(c, path) }) {
			http.Error(w, "no MutatingWebhookConfiguration calls "+path, http.StatusNotFound)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

func calls(configuration *admissionv1.MutatingWebhookConfiguration, path string) bool {
	return slices.ContainsFunc(configuration.Webhooks, func(hook admissionv1.MutatingWebhook) bool {
		to := hook.ClientConfig
		return to.Service != nil && ptr.Deref(to.Service.Path, "") == path || strings.HasSuffix(ptr.Deref(to.URL, ""), path)
	})
}
