package source

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/release/install"
)

// Inputs says where the model's inputs come from.
type Inputs struct {
	Kube     kubernetes.Interface
	Metadata metadata.Interface
	Dynamic  dynamic.Interface
	Settings model.Settings
	// AutoscalerStatus names Cluster Autoscaler's status ConfigMap.
	AutoscalerStatus types.NamespacedName
	// Namespace is Headroom's own.
	Namespace string

	running atomic.Pointer[[]runner]
}

// Lagging reports whether the model may be behind the host.
func (in *Inputs) Lagging() bool {
	feeds := in.running.Load()
	return feeds == nil || slices.ContainsFunc(*feeds, runner.lagging)
}

func named(name string) selection {
	return selection{fields: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
}

// required lists the inputs without which an answer could be wrong.
func (in *Inputs) required() []runner {
	core, all := in.Kube.CoreV1(), selection{}
	system := core.ConfigMaps(metav1.NamespaceSystem)
	unfinished := selection{fields: "status.phase!=Succeeded,status.phase!=Failed"}
	owners := func(group, resource, kind string) runner {
		from := in.Metadata.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource})
		return newFeed(resource, from, all, model.NewController(kind), func(c *model.Cluster, before, after *model.Controller) { c.Catalog.Controllers.Set(before, after) })
	}
	return []runner{
		newFeed("nodes", core.Nodes(), all, model.NewNode, (*model.Cluster).SetNode),
		newFeed("pods", core.Pods(""), unfinished, model.NewPod, (*model.Cluster).SetPod),
		newFeed("namespaces", core.Namespaces(), all, model.NewNamespace, (*model.Cluster).SetNamespace),
		newFeed("horizontalpodautoscalers", in.Kube.AutoscalingV2().HorizontalPodAutoscalers(""), all, model.NewHPA, (*model.Cluster).SetHPA),
		newFeed("deployments", in.Kube.AppsV1().Deployments(""), all, in.Settings.NewDeployment, (*model.Cluster).SetWorkload),
		newFeed("statefulsets", in.Kube.AppsV1().StatefulSets(""), all, in.Settings.NewStatefulSet, (*model.Cluster).SetWorkload),
		newFeed("daemonsets", in.Kube.AppsV1().DaemonSets(""), all, model.NewDaemonSet, func(c *model.Cluster, before, after *model.DaemonSet) { c.Catalog.DaemonSets.Set(before, after) }),
		owners("apps", "replicasets", "ReplicaSet"), owners("batch", "jobs", "Job"), owners("", "replicationcontrollers", "ReplicationController"),
		newFeed("limitranges", core.LimitRanges(""), all, model.NewLimitRange, func(c *model.Cluster, before, after *model.LimitRange) { c.Catalog.LimitRanges.Set(before, after) }),
		newFeed("resourcequotas", core.ResourceQuotas(""), all, model.NewQuota, func(c *model.Cluster, before, after *model.Quota) { c.Catalog.Quotas.Set(before, after) }),
		newFeed("poddisruptionbudgets", in.Kube.PolicyV1().PodDisruptionBudgets(""), all, model.NewBudget, func(c *model.Cluster, before, after *model.Budget) { c.Catalog.Budgets.Set(before, after) }),
		newFeed("runtimeclasses", in.Kube.NodeV1().RuntimeClasses(), all, model.NewRuntimeClass, func(c *model.Cluster, before, after *model.RuntimeClass) { c.Catalog.RuntimeClasses.Set(before, after) }),
		newFeed("priorityclasses", in.Kube.SchedulingV1().PriorityClasses(), all, model.NewPriorityClass, func(c *model.Cluster, before, after *model.PriorityClass) {
			c.Catalog.PriorityClasses.Set(before, after)
		}),
		newFeed(install.Withdrawal, core.ConfigMaps(in.Namespace), named(install.Withdrawal), model.NewWithdrawal, (*model.Cluster).SetWithdrawal),
		newFeed("servicecidrs", in.Kube.NetworkingV1().ServiceCIDRs(), all, model.NewServiceCIDR, (*model.Cluster).SetServiceCIDR),
		newFeed(model.KubeadmConfig, system, named(model.KubeadmConfig), model.NewKubeadmHint, (*model.Cluster).SetHint),
		newFeed(model.KubeProxyConfig, system, named(model.KubeProxyConfig), model.NewKubeProxyHint, (*model.Cluster).SetHint),
	}
}

// Run feeds the model until ctx ends, and calls synced once it is complete.
//
// Other products' objects count as complete after one failed try. A broken
// conversion webhook of theirs must not keep Headroom unready, since that would
// stop every namespace deletion in the cluster.
func (in *Inputs) Run(ctx context.Context, update Updater, synced func()) {
	var running, loading sync.WaitGroup
	start := func(run func(loaded func())) {
		loading.Add(1)
		loaded := sync.OnceFunc(loading.Done)
		running.Go(func() {
			defer loaded()
			run(loaded)
		})
	}
	required := in.required()
	in.running.Store(&required)
	for _, r := range required {
		start(func(loaded func()) { r.run(ctx, update, loaded, func() {}) })
	}
	status := newFeed(in.AutoscalerStatus.Name, in.Kube.CoreV1().ConfigMaps(in.AutoscalerStatus.Namespace),
		named(in.AutoscalerStatus.Name), model.NewAutoscalerStatus, (*model.Cluster).SetAutoscalerStatus)
	start(func(loaded func()) { status.run(ctx, update, loaded, loaded) })
	start(func(loaded func()) { in.followOptional(ctx, update, loaded) })

	if loading.Wait(); ctx.Err() == nil {
		synced()
	}
	running.Wait()
}
