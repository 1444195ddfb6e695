// Command clusterapi runs Cluster API's own reconcilers of Clusters, MachineDeployments, MachineSets and Machines, for the tests.
//
// It wires them as upstream's manager does. That program cannot be used as it is, because its webhook
// server listens on every address. This one listens on none, so nothing defaults or validates the objects.
package main

import (
	"context"
	"errors"
	"flag"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const name = "cluster-api-controller-manager"

func main() {
	klog.InitFlags(nil)
	flag.Parse() // controller-runtime has added --kubeconfig.
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		klog.Exit(err)
	}
}

func run(ctx context.Context) error {
	scheme := runtime.NewScheme()
	config, err := ctrl.GetConfig()
	if err := errors.Join(err, clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), clusterv1.AddToScheme(scheme)); err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"},
		Cache: setup.ManagerCacheOptions(scheme, name, "", 10*time.Minute), Client: setup.ManagerClientOptions()})
	if err != nil {
		return err
	}
	secrets, err := setup.CreateSecretCachingClient(manager)
	if err := errors.Join(err, index.AddDefaultIndexes(ctx, manager)); err != nil {
		return err
	}
	options := controller.Options{MaxConcurrentReconciles: 10}
	workloads, err := clustercache.SetupWithManager(ctx, manager, clustercache.Options{
		SecretClient: secrets, Cache: setup.ClusterCacheCacheOptions(), Client: setup.ClusterCacheClientOptions(name, 200, 300)}, options)
	if err != nil {
		return err
	}
	cached, live := manager.GetClient(), manager.GetAPIReader()
	for _, reconciler := range []interface {
		SetupWithManager(context.Context, ctrl.Manager, controller.Options) error
	}{
		&cluster.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads, RemoteConnectionGracePeriod: 50 * time.Second},
		&machine.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads, RemoteConditionsGracePeriod: 5 * time.Minute},
		&machineset.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads},
		&machinedeployment.Reconciler{Client: cached, APIReader: live},
	} {
		if err := reconciler.SetupWithManager(ctx, manager, options); err != nil {
			return err
		}
	}
	return manager.Start(ctx)
}
