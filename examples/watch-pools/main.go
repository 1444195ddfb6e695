// Command watch-pools prints each pool's free CPU with the typed client, and
// with --watch prints it again whenever it changes. It reads $KUBECONFIG.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

func main() {
	follow := flag.Bool("watch", false, "keep printing changes")
	flag.Parse()
	if err := run(context.Background(), *follow); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, follow bool) error {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return err
	}
	client, err := versioned.NewForConfig(config)
	if err != nil {
		return err
	}
	pools := client.HeadroomV1alpha1().NodePools()

	list, err := pools.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for i := range list.Items {
		fmt.Println(describe(&list.Items[i]))
	}
	if !follow {
		return nil
	}

	changes, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: pools.Watch})
	if err != nil {
		return err
	}
	for event := range changes.ResultChan() {
		pool, ok := event.Object.(*v1alpha1.NodePool)
		if !ok {
			// After a restart of Headroom the version is gone. An informer would list again by itself.
			return apierrors.FromObject(event.Object)
		}
		fmt.Println(event.Type, describe(pool))
	}
	return nil
}

func describe(pool *v1alpha1.NodePool) string {
	return fmt.Sprintf("%s: %s of %s CPUs free on %d nodes",
		pool.Name, pool.Status.Free.Cpu(), pool.Status.Allocatable.Cpu(), pool.Status.Nodes.Total)
}
