package source

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/model"
)

const (
	// discoverEvery is how long a custom resource that is installed later can go unnoticed.
	discoverEvery = 5 * time.Second
	// optionalPatience is how long start-up waits for a custom resource that neither loads nor fails.
	optionalPatience = 30 * time.Second
)

// optional is a custom resource that a cluster may or may not have.
type optional struct {
	resource schema.GroupResource
	feed     func(dynamic.ResourceInterface) runner
}

func custom[R any](group, resource string, compact func(*unstructured.Unstructured) *R, set func(*model.Cluster, *R, *R)) optional {
	name := schema.GroupResource{Group: group, Resource: resource}
	return optional{name, func(from dynamic.ResourceInterface) runner {
		return newFeed(name.String(), from, selection{}, compact, set)
	}}
}

var optionals = []optional{
	custom("apps.openyurt.io", "nodepools", model.NewYurtPool, (*model.Cluster).SetYurtPool),
	custom("crd.projectcalico.org", "blockaffinities", model.NewCalicoBlock, (*model.Cluster).SetPluginRanges),
	custom("cilium.io", "ciliumnodes", model.NewCiliumNode, (*model.Cluster).SetPluginRanges),
	custom("karpenter.sh", "nodepools", model.NewKarpenterPool, (*model.Cluster).SetKarpenterPool),
	custom("cluster.x-k8s.io", "machinedeployments", model.NewMachineGroup, (*model.Cluster).SetMachineGroup),
	custom("cluster.x-k8s.io", "machinesets", model.NewMachineGroup, (*model.Cluster).SetMachineGroup),
	custom("cluster.x-k8s.io", "machinepools", model.NewMachineGroup, (*model.Cluster).SetMachineGroup),
}

// following is an optional resource's running feed.
type following struct {
	version string
	stop    func()
}

// followOptional starts and stops feeds as their resources come and go in the host's discovery.
func (in *Inputs) followOptional(ctx context.Context, update Updater, loaded func()) {
	feeds := make([]following, len(optionals))
	defer time.AfterFunc(optionalPatience, loaded).Stop()
	var running sync.WaitGroup
	defer running.Wait()

	wait.UntilWithContext(ctx, func(ctx context.Context) {
		groups, resources, err := discovery.ServerGroupsAndResourcesWithContext(ctx, in.Kube.Discovery())
		// Groups that fail are aggregated ones, such as our own. Custom resources are never among them.
		if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
			klog.FromContext(ctx).Error(err, "Cannot look for other products' resources")
			return
		}
		loading := &sync.WaitGroup{}
		for i, o := range optionals {
			version := servedVersion(o.resource, groups, resources)
			if version == feeds[i].version {
				continue
			}
			if feeds[i].stop != nil {
				feeds[i].stop()
			}
			feeds[i] = following{version: version}
			if version == "" {
				continue
			}
			feed := o.feed(in.Dynamic.Resource(o.resource.WithVersion(version)))
			feedCtx, cancel := context.WithCancel(ctx)
			stopped := make(chan struct{})
			feeds[i].stop = func() { cancel(); <-stopped; feed.clear() }
			loading.Add(1)
			tried := sync.OnceFunc(loading.Done)
			running.Go(func() {
				defer close(stopped)
				defer tried()
				feed.run(feedCtx, update, tried, tried)
			})
		}
		running.Go(func() { loading.Wait(); loaded() })
	}, discoverEvery)
}

// servedVersion returns the most preferred version that has the resource, or "".
func servedVersion(resource schema.GroupResource, groups []*metav1.APIGroup, lists []*metav1.APIResourceList) string {
	for _, group := range groups {
		if group.Name != resource.Group {
			continue
		}
		for _, version := range group.Versions {
			for _, list := range lists {
				if list.GroupVersion == version.GroupVersion &&
					slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Resource }) {
					return version.Version
				}
			}
		}
	}
	return ""
}
