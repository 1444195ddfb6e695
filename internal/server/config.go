package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	mutatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	validatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	openapinamer "k8s.io/apiserver/pkg/endpoints/openapi"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/headroom-dev/headroom/internal/scheme"
	"github.com/headroom-dev/headroom/pkg/generated/openapi"
)

// hostConfig returns the client configuration for the cluster that Headroom serves.
func (o *Options) hostConfig() (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", o.generic.CoreAPI.CoreAPIKubeconfigPath)
	if err != nil {
		return nil, fmt.Errorf("finding the cluster (outside a pod, pass --kubeconfig): %w", err)
	}
	config.QPS, config.Burst = o.qps, o.burst
	config.UserAgent = "headroom"
	return config, nil
}

// genericConfig configures the generic API server. guard wraps the API's
// handler, inside authentication and authorization.
func (o *Options) genericConfig(ctx context.Context, host kubernetes.Interface, guard func(http.Handler) http.Handler) (*genericapiserver.RecommendedConfig, error) {
	if err := o.disableUnservedAdmission(ctx, host); err != nil {
		return nil, err
	}
	kubeconfig := o.generic.CoreAPI.CoreAPIKubeconfigPath
	for _, path := range []*string{&o.generic.Authentication.RemoteKubeConfigFile, &o.generic.Authorization.RemoteKubeConfigFile} {
		if *path == "" {
			*path = kubeconfig
		}
	}
	if err := o.generic.SecureServing.MaybeDefaultWithSelfSignedCerts("localhost", nil, []net.IP{net.IPv4(127, 0, 0, 1)}); err != nil {
		return nil, fmt.Errorf("making a serving certificate: %w", err)
	}

	config := genericapiserver.NewRecommendedConfig(scheme.Codecs)
	config.EffectiveVersion = compatibility.DefaultBuildEffectiveVersion()
	// Without this, open watches hold up a shutdown for a minute.
	config.ShutdownWatchTerminationGracePeriod = time.Second
	namer := openapinamer.NewDefinitionNamer(scheme.Scheme)
	config.OpenAPIConfig = genericapiserver.DefaultOpenAPIConfig(openapi.GetOpenAPIDefinitions, namer)
	config.OpenAPIV3Config = genericapiserver.DefaultOpenAPIV3Config(openapi.GetOpenAPIDefinitions, namer)
	config.OpenAPIConfig.Info.Title, config.OpenAPIV3Config.Info.Title = "Headroom", "Headroom"
	config.BuildHandlerChainFunc = func(api http.Handler, c *genericapiserver.Config) http.Handler {
		return genericapiserver.DefaultBuildHandlerChain(guard(api), c)
	}
	if err := o.generic.ApplyTo(config); err != nil {
		return nil, err
	}
	config.AdmissionControl = exceptReviews{admission.NewChainHandler(config.AdmissionControl)}
	return config, nil
}

// disableUnservedAdmission turns off the plugins whose objects an older host
// does not have. They would wait for them for ever, and the server with them.
func (o *Options) disableUnservedAdmission(ctx context.Context, host kubernetes.Interface) error {
	served, err := host.Discovery().ServerResourcesForGroupVersionWithContext(ctx, "admissionregistration.k8s.io/v1")
	if err != nil {
		return fmt.Errorf("asking the host which admission policies it has: %w", err)
	}
	for plugin, resource := range map[string]string{
		mutatingpolicy.PluginName:   "mutatingadmissionpolicies",
		validatingpolicy.PluginName: "validatingadmissionpolicies",
	} {
		if !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == resource }) {
			o.generic.Admission.DefaultOffPlugins.Insert(plugin)
		}
	}
	return nil
}
