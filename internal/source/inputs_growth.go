package source

import (
	batchv1 "k8s.io/api/batch/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/model/platform"
)

const machineFields = `metadata{labels{cluster.x-k8s.io/deployment-name}} spec{replicas clusterName template{spec{failureDomain taints}}}`

const (
	karpenterPoolFields = `spec{replicas limits weight disruption template{metadata{labels} spec{requirements taints startupTaints nodeClassRef}}}
		status{resources conditions{type status reason}}`
	karpenterClaimFields = `metadata{labels} spec{requirements taints resources} status{nodeName providerID capacity allocatable conditions{type status}}`
)

// growthInputs tell who owns a pool, its bounds, and what its nodes cost.
func (c Config) growthInputs() []*input {
	machines := func(name model.Input, kind, plural string) *input {
		return &input{name: name, resource: namespaced(anyVersion("cluster.x-k8s.io"), kind, plural), keep: machineFields,
			sign: machinesOfKind(kind), records: recorded(model.NewMachineGroup, (*model.Cluster).SetMachineGroup)}
	}
	return []*input{
		{name: model.InputAutoscalerStatus, resource: configMap(c.AutoscalerStatus.Namespace, c.AutoscalerStatus.Name), sign: autoscalerMayRun,
			keep: `data`, records: recorded(model.NewAutoscalerStatus, (*model.Cluster).SetAutoscalerStatus).restated(restateAutoscalerStatus)},
		{name: model.InputKarpenterPools, resource: global(anyVersion("karpenter.sh"), "NodePool", "nodepools"), sign: product("karpenter"),
			keep: karpenterPoolFields, records: recorded(karpenter.NewPool, (*model.Cluster).SetKarpenterPool)},
		{name: model.InputKarpenterClaims, resource: global(anyVersion("karpenter.sh"), "NodeClaim", "nodeclaims"), sign: karpenterAwaitsNodes,
			keep: karpenterClaimFields, records: recorded(karpenter.NewClaim, (*model.Cluster).SetKarpenterClaim)},
		{name: model.InputYurtPools, resource: global(anyVersion("apps.openyurt.io"), "NodePool", "nodepools"), sign: product("openyurt"),
			keep: `spec{type}`, records: recorded(model.NewYurtPool, (*model.Cluster).SetYurtPool)},
		machines(model.InputMachineDeployments, "MachineDeployment", "machinedeployments"),
		machines(model.InputMachineSets, "MachineSet", "machinesets"),
		machines(model.InputMachinePools, "MachinePool", "machinepools"),
		c.pricesInput(),
	}
}

// karpenterAwaitsNodes looks for a NodePool that counts more machines than it has nodes.
func karpenterAwaitsNodes(s *signs) bool {
	joined := map[string]int64{}
	for _, node := range s.objects[model.InputNodes] {
		joined[node.GetLabels()[platform.KarpenterPool]]++
	}
	for _, object := range s.objects[model.InputKarpenterPools] {
		if pool := karpenter.NewPool(object.(*unstructured.Unstructured)); pool.Used[karpenter.Nodes] > joined[pool.Name] {
			return true
		}
	}
	return false
}

// keeperInputs say whether a pod would come back if its node went, and whether it may be evicted.
func keeperInputs() []*input {
	owners := func(name model.Input, version schema.GroupVersion, kind, plural string) *input {
		return &input{name: name, resource: namespaced(version, kind, plural), sign: ownerOfKind(kind),
			records: shelved(model.NewController(kind), func(c *model.Catalog) *model.Shelf[model.Controller] { return &c.Controllers })}
	}
	return []*input{
		{name: model.InputDaemonSets, resource: namespaced(apps, "DaemonSet", "daemonsets"), sign: ownerOfKind("DaemonSet"), keep: `spec{` + templateFields + `}`,
			records: shelved(model.NewDaemonSet, func(c *model.Catalog) *model.Shelf[model.DaemonSet] { return &c.DaemonSets })},
		owners(model.InputReplicaSets, apps, "ReplicaSet", "replicasets"),
		owners(model.InputJobs, batchv1.SchemeGroupVersion, "Job", "jobs"),
		owners(model.InputReplicationControllers, core, "ReplicationController", "replicationcontrollers"),
		{name: model.InputBudgets, resource: namespaced(policyv1.SchemeGroupVersion, "PodDisruptionBudget", "poddisruptionbudgets"),
			keep:    `spec{selector} status{disruptionsAllowed}`,
			records: shelved(model.NewBudget, func(c *model.Catalog) *model.Shelf[model.Budget] { return &c.Budgets })},
	}
}
