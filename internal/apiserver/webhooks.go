package apiserver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/apiserver/replica"
	"github.com/headroom-dev/headroom/internal/controller/nodewebhook"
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

// serveIndependentWebhooks adds the webhooks that belong to no controller. The host calls one only if its configuration is installed.
func (o *Options) serveIndependentWebhooks(p *parts, router *replica.Router) {
	if !o.disables(nodewebhook.Name) {
		p.server.Handler.NonGoRestfulMux.UnlistedHandle(webhookPath+nodewebhook.Name, router.AtLeader(nodewebhook.New(p.engine)))
	}
}
