package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	mutatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	validatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/authentication/request/union"
	openapinamer "k8s.io/apiserver/pkg/endpoints/openapi"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"

	"github.com/headroom-dev/headroom/internal/apiserver/guard"
	"github.com/headroom-dev/headroom/internal/apiserver/replica"
	"github.com/headroom-dev/headroom/internal/apiserver/scheme"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/generated/openapi"
)

// clients reach the cluster that Headroom serves.
type clients struct {
	config   *rest.Config
	kube     kubernetes.Interface
	dynamic  dynamic.Interface
	metadata metadata.Interface
}

// connect returns clients whose transport is wrapped by wrap, which may be nil.
func (o *Options) connect(wrap transport.WrapperFunc) (*clients, error) {
	config, err := clientcmd.BuildConfigFromFlags("", o.generic.CoreAPI.CoreAPIKubeconfigPath)
	if err != nil {
		return nil, fmt.Errorf("finding the cluster (outside a pod, pass --kubeconfig): %w", err)
	}
	config.QPS, config.Burst, config.UserAgent = o.qps, o.burst, model.FieldManager
	// The host is near. To compress every pod would cost it more time than to send them whole.
	config.DisableCompression = true
	config.Wrap(wrap)
	c, errs := &clients{config: config}, make([]error, 3)
	c.kube, errs[0] = kubernetes.NewForConfig(config)
	c.dynamic, errs[1] = dynamic.NewForConfig(config)
	c.metadata, errs[2] = metadata.NewForConfig(config)
	return c, errors.Join(errs...)
}

// ownCertificate reports whether the operator supplies the serving certificate, and with it the caBundle.
func (o *Options) ownCertificate() bool {
	return o.generic.SecureServing.ServerCert.CertKey.CertFile != ""
}

// newServer builds the generic API server, with Headroom's resources in it. It is listening on return.
func (o *Options) newServer(ctx context.Context, p *parts, router *replica.Router) (*genericapiserver.GenericAPIServer, error) {
	if err := o.disableUnservedAdmission(ctx, p.host.kube); err != nil {
		return nil, err
	}
	kubeconfig := o.generic.CoreAPI.CoreAPIKubeconfigPath
	for _, path := range []*string{&o.generic.Authentication.RemoteKubeConfigFile, &o.generic.Authorization.RemoteKubeConfigFile} {
		if *path == "" {
			*path = kubeconfig
		}
	}
	if !o.ownCertificate() {
		o.generic.SecureServing.ServerCert.GeneratedCert = p.certs
	}

	config := genericapiserver.NewRecommendedConfig(scheme.Codecs)
	config.EffectiveVersion = compatibility.DefaultBuildEffectiveVersion()
	// Without this, open watches hold up a shutdown for a minute.
	config.ShutdownWatchTerminationGracePeriod = time.Second
	config.ShutdownDelayDuration = o.shutdownDelay
	namer := openapinamer.NewDefinitionNamer(scheme.Scheme)
	config.OpenAPIConfig = genericapiserver.DefaultOpenAPIConfig(openapi.GetOpenAPIDefinitions, namer)
	config.OpenAPIV3Config = genericapiserver.DefaultOpenAPIV3Config(openapi.GetOpenAPIDefinitions, namer)
	config.OpenAPIConfig.Info.Title, config.OpenAPIV3Config.Info.Title = "Headroom", "Headroom"
	if err := o.generic.ApplyTo(config); err != nil {
		return nil, err
	}
	group, batches := apiGroup(p.engine, config.Authorization.Authorizer), &batcher{}
	config.SecureServing.Listener = batches.listener(config.SecureServing.Listener)
	config.BuildHandlerChainFunc = func(api http.Handler, c *genericapiserver.Config) http.Handler {
		local := guard.InspectBodies(batches.handler(api), group.VersionedResourcesStorageMap[v1alpha1.SchemeGroupVersion.Version])
		return genericapiserver.DefaultBuildHandlerChain(guard.LimitCallers(guard.ReadBodies(router.Route(local))), c)
	}
	config.AdmissionControl = exceptReviews{admission.NewChainHandler(config.AdmissionControl)}
	config.SecureServing.SNICerts = append(config.SecureServing.SNICerts, p.certs)
	config.Authentication.Authenticator = union.NewFailOnError(replica.Authenticator(p.certs), config.Authentication.Authenticator)
	config.AddReadyzChecks(router)
	server, err := config.Complete().New("headroom", genericapiserver.NewEmptyDelegate())
	if err != nil {
		return nil, err
	}
	o.serveIndependentWebhooks(server.Handler.NonGoRestfulMux, p.engine, router, config.SharedInformerFactory)
	return server, server.InstallAPIGroup(group)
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
