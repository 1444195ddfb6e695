// Package source fills the model from one table of inputs, by a watch, by one list or from a file.
//
// To add an input, give it a record and a Shelf in model.Catalog, and a row in Config.table.
// Watching, listing, reading dumps, saving, anonymizing and the server's role all follow from the row.
package source

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/release/install"
)

// Config holds the flags that say which objects are inputs, and how they are read.
type Config struct {
	Settings model.Settings
	// AutoscalerStatus names Cluster Autoscaler's status ConfigMap.
	AutoscalerStatus types.NamespacedName
	// Namespace is Headroom's own.
	Namespace string
}

// The fields that a snapshot keeps of pods and their templates. The last of each list feed Pod Security's verdicts.
const (
	probeFields     = `{httpGet{host} tcpSocket{host}}`
	containerFields = `{name resources restartPolicy ports`
	podSpecFields   = `nodeName nodeSelector tolerations topologySpreadConstraints resources overhead runtimeClassName hostNetwork
		affinity{*{requiredDuringSchedulingIgnoredDuringExecution}} priority priorityClassName preemptionPolicy
		schedulerName schedulingGates resourceClaims activeDeadlineSeconds volumes{name *{medium}}`
	securityFields = `securityContext{privileged allowPrivilegeEscalation capabilities procMount runAsNonRoot runAsUser sysctls{name}
		seLinuxOptions{user role type} seccompProfile{type} appArmorProfile{type} windowsOptions{hostProcess}}`
	securedContainerFields = containerFields + ` ` + securityFields + ` *Probe` + probeFields + ` lifecycle{postStart` + probeFields + ` preStop` + probeFields + `}}`
	templateFields         = `template{metadata{labels annotations{container.apparmor.security.beta.kubernetes.io/*}} spec{` + podSpecFields + `
		containers` + securedContainerFields + ` initContainers` + securedContainerFields + ` hostPID hostIPC hostUsers os ` + securityFields + `}}`
	resizeFields = `{name resources allocatedResources}`
	podFields    = `metadata{labels} spec{` + podSpecFields + ` containers` + containerFields + `} initContainers` + containerFields + `}}
		status{phase nominatedNodeName podIPs conditions{type status reason} resources allocatedResources
		containerStatuses` + resizeFields + ` initContainerStatuses` + resizeFields + `}`
	machineFields = `metadata{labels{cluster.x-k8s.io/deployment-name}} spec{replicas clusterName}`
)

// table returns the inputs, in the order that fills a model soonest: pods come before their nodes, which then add them up once.
func (c Config) table() []*input {
	core, apps := corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion
	configMap := func(namespace, name string) resource {
		return resource{kind: core.WithKind("ConfigMap"), plural: "configmaps", single: true, only: types.NamespacedName{Namespace: namespace, Name: name}}
	}
	owners := func(name model.Input, version schema.GroupVersion, kind, plural string) *input {
		return &input{name: name, resource: namespaced(version, kind, plural), sign: ownerOfKind(kind),
			records: shelved(model.NewController(kind), func(c *model.Catalog) *model.Shelf[model.Controller] { return &c.Controllers })}
	}
	machines := func(name model.Input, kind, plural string) *input {
		return &input{name: name, resource: namespaced(anyVersion("cluster.x-k8s.io"), kind, plural), keep: machineFields,
			sign: machinesOfKind(kind), records: recorded(model.NewMachineGroup, (*model.Cluster).SetMachineGroup)}
	}
	return []*input{
		{name: model.InputNamespaces, resource: global(core, "Namespace", "namespaces"), essential: true,
			keep: `metadata{labels}`, records: recorded(model.NewNamespace, (*model.Cluster).SetNamespace)},
		{name: model.InputWithdrawal, resource: configMap(c.Namespace, install.Withdrawal), essential: true,
			sign: never, records: recorded(model.NewWithdrawal, (*model.Cluster).SetWithdrawal)},
		{name: model.InputHPAs, resource: namespaced(autoscalingv2.SchemeGroupVersion, "HorizontalPodAutoscaler", "horizontalpodautoscalers"), essential: true,
			keep: `metadata{labels{app.kubernetes.io/managed-by *.toolkit.fluxcd.io/name}} spec{scaleTargetRef minReplicas maxReplicas metrics{type}}
				status{currentReplicas desiredReplicas conditions}`,
			records: recorded(model.NewHPA, (*model.Cluster).SetHPA)},
		{name: model.InputDeployments, resource: namespaced(apps, "Deployment", "deployments"), essential: true,
			keep: `metadata{uid} spec{replicas selector strategy ` + templateFields + `}`, records: recorded(c.Settings.NewDeployment, (*model.Cluster).SetWorkload)},
		{name: model.InputStatefulSets, resource: namespaced(apps, "StatefulSet", "statefulsets"), essential: true, sign: ownerOfKind("StatefulSet"),
			keep:    `metadata{uid} spec{replicas selector volumeClaimTemplates{metadata{name}} ` + templateFields + `}`,
			records: recorded(c.Settings.NewStatefulSet, (*model.Cluster).SetWorkload)},
		{name: model.InputDaemonSets, resource: namespaced(apps, "DaemonSet", "daemonsets"), sign: ownerOfKind("DaemonSet"), keep: `spec{` + templateFields + `}`,
			records: shelved(model.NewDaemonSet, func(c *model.Catalog) *model.Shelf[model.DaemonSet] { return &c.DaemonSets })},
		owners(model.InputReplicaSets, apps, "ReplicaSet", "replicasets"),
		owners(model.InputJobs, batchv1.SchemeGroupVersion, "Job", "jobs"),
		owners(model.InputReplicationControllers, core, "ReplicationController", "replicationcontrollers"),
		{name: model.InputLimitRanges, resource: namespaced(core, "LimitRange", "limitranges"), keep: `spec`,
			records: shelved(model.NewLimitRange, func(c *model.Catalog) *model.Shelf[model.LimitRange] { return &c.LimitRanges })},
		{name: model.InputQuotas, resource: namespaced(core, "ResourceQuota", "resourcequotas"), keep: `spec status`,
			records: shelved(model.NewQuota, func(c *model.Catalog) *model.Shelf[model.Quota] { return &c.Quotas })},
		{name: model.InputBudgets, resource: namespaced(policyv1.SchemeGroupVersion, "PodDisruptionBudget", "poddisruptionbudgets"),
			keep:    `spec{selector} status{disruptionsAllowed}`,
			records: shelved(model.NewBudget, func(c *model.Catalog) *model.Shelf[model.Budget] { return &c.Budgets })},
		{name: model.InputRuntimeClasses, resource: global(nodev1.SchemeGroupVersion, "RuntimeClass", "runtimeclasses"), keep: `overhead scheduling`,
			records: shelved(model.NewRuntimeClass, func(c *model.Catalog) *model.Shelf[model.RuntimeClass] { return &c.RuntimeClasses })},
		{name: model.InputPriorityClasses, resource: global(schedulingv1.SchemeGroupVersion, "PriorityClass", "priorityclasses"), keep: `value globalDefault preemptionPolicy`,
			records: shelved(model.NewPriorityClass, func(c *model.Catalog) *model.Shelf[model.PriorityClass] { return &c.PriorityClasses })},
		{name: model.InputServiceCIDRs, resource: global(networkingv1.SchemeGroupVersion, "ServiceCIDR", "servicecidrs"), optional: true,
			sign: nodesHaveRanges, keep: `spec`, records: recorded(model.NewServiceCIDR, (*model.Cluster).SetServiceCIDR)},
		{name: model.InputKubeadmConfig, resource: configMap(metav1.NamespaceSystem, model.KubeadmConfig), sign: nodesHaveRanges,
			keep: `data`, records: recorded(model.NewKubeadmHint, (*model.Cluster).SetHint).restated(restateKubeadm)},
		{name: model.InputKubeProxyConfig, resource: configMap(metav1.NamespaceSystem, model.KubeProxyConfig), sign: nodesHaveRanges,
			keep: `data`, records: recorded(model.NewKubeProxyHint, (*model.Cluster).SetHint).restated(restateKubeProxy)},
		{name: model.InputAutoscalerStatus, resource: configMap(c.AutoscalerStatus.Namespace, c.AutoscalerStatus.Name), sign: autoscalerMayRun,
			keep: `data`, records: recorded(model.NewAutoscalerStatus, (*model.Cluster).SetAutoscalerStatus).restated(restateAutoscalerStatus)},
		{name: model.InputKarpenterPools, resource: global(anyVersion("karpenter.sh"), "NodePool", "nodepools"), sign: product("karpenter"),
			keep: `spec{replicas limits}`, records: recorded(model.NewKarpenterPool, (*model.Cluster).SetKarpenterPool)},
		{name: model.InputYurtPools, resource: global(anyVersion("apps.openyurt.io"), "NodePool", "nodepools"), sign: product("openyurt"),
			keep: `spec{type}`, records: recorded(model.NewYurtPool, (*model.Cluster).SetYurtPool)},
		{name: model.InputCalicoBlocks, resource: global(anyVersion("crd.projectcalico.org"), "BlockAffinity", "blockaffinities"), sign: product("calico"),
			keep: `spec{node cidr state deleted}`, records: recorded(model.NewCalicoBlock, (*model.Cluster).SetPluginRanges)},
		{name: model.InputCiliumNodes, resource: global(anyVersion("cilium.io"), "CiliumNode", "ciliumnodes"), sign: product("cilium"),
			keep: `spec{ipam{podCIDRs}}`, records: recorded(model.NewCiliumNode, (*model.Cluster).SetPluginRanges)},
		machines(model.InputMachineDeployments, "MachineDeployment", "machinedeployments"),
		machines(model.InputMachineSets, "MachineSet", "machinesets"),
		machines(model.InputMachinePools, "MachinePool", "machinepools"),
		{name: model.InputPods, resource: namespaced(core, "Pod", "pods"), fields: "status.phase!=Succeeded,status.phase!=Failed",
			keep: podFields, records: recorded(model.NewPod, (*model.Cluster).SetPod)},
		{name: model.InputNodes, resource: global(core, "Node", "nodes"), essential: true,
			keep: `metadata{uid labels} spec{providerID unschedulable taints podCIDRs}
				status{allocatable capacity conditions{type status} nodeInfo{kubeletVersion}}`,
			records: recorded(model.NewNode, (*model.Cluster).SetNode)},
	}
}
