package apiserver

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	kubescheme "k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

const webhookPath = "/webhooks/"

// controllers holds those that are on, by name.
type controllers map[string]builtController

type builtController struct {
	controller.Controller
	eachTerm bool
}

// newControllers builds the named controllers, and adds their webhooks to the server.
// Each gets a client of its own, as do events, so that one's burst uses up no other's rate, nor that of users' writes.
func newControllers(ctx context.Context, registry controller.Registry, names []string, host *rest.Config,
	server *genericapiserver.GenericAPIServer, term *term) (controllers, error) {
	own, err := versioned.NewForConfig(server.LoopbackClientConfig)
	if err != nil {
		return nil, err
	}
	sink, err := corev1client.NewForConfig(host)
	if err != nil {
		return nil, err
	}
	kinds := runtime.NewScheme()
	if err := new(runtime.NewSchemeBuilder(kubescheme.AddToScheme, v1alpha1.AddToScheme)).AddToScheme(kinds); err != nil {
		return nil, err
	}
	// By default, ten events of one reason merge into one, and after 25 an object gets one every five minutes.
	events := record.NewBroadcaster(record.WithContext(ctx),
		record.WithCorrelatorOptions(record.CorrelatorOptions{BurstSize: 100, QPS: 0.2, MaxEvents: 100}))
	events.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: sink.Events("")})

	built := controllers{}
	for _, name := range names {
		kube, err := kubernetes.NewForConfig(host)
		if err != nil {
			return nil, err
		}
		recorder := events.NewRecorder(kinds, corev1.EventSource{Component: "headroom-" + name})
		c, err := registry[name].New(ctx, controller.Context{Config: host, Kube: kube, Headroom: own, Events: recorder, Term: term, Cloud: term.cloud})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		built[name] = builtController{c, registry[name].EachTerm}
		if webhook, ok := c.(controller.Webhook); ok {
			server.Handler.NonGoRestfulMux.UnlistedHandle(webhookPath+name, webhook)
		}
	}
	return built, nil
}
