// Package source fills the model from one table of inputs, by a watch, by one list or from a file.
//
// To add an input, give it a record and a Shelf in model.Catalog, and a row in Config.table.
// Watching, listing, reading dumps, saving, anonymizing and the server's role all follow from the row.
package source

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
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
	containerFields = `{name resources restartPolicy ports restartPolicyRules{action} volumeMounts{bindMountOptions}`
	podSpecFields   = `nodeName nodeSelector tolerations topologySpreadConstraints resources overhead runtimeClassName hostNetwork hostUsers
		affinity{*{requiredDuringSchedulingIgnoredDuringExecution}} priority priorityClassName preemptionPolicy
		schedulerName schedulingGates resourceClaims activeDeadlineSeconds ` + podVolumeFields
	securityFields = `securityContext{privileged allowPrivilegeEscalation capabilities procMount runAsNonRoot runAsUser sysctls{name}
		seLinuxOptions{user role type} seccompProfile{type} appArmorProfile{type} windowsOptions{hostProcess}}`
	securedContainerFields = containerFields + ` ` + securityFields + ` *Probe` + probeFields + ` lifecycle{postStart` + probeFields + ` preStop` + probeFields + `}}`
	templateFields         = `template{metadata{labels annotations{container.apparmor.security.beta.kubernetes.io/*}} spec{` + podSpecFields + `
		containers` + securedContainerFields + ` initContainers` + securedContainerFields + ` hostPID hostIPC os ` + securityFields + `}}`
	resizeFields = `{name resources allocatedResources}`
	podFields    = `metadata{labels managedFields{fieldsV1{f:spec{f:nodeName}}}} spec{` + podSpecFields + ` containers` + containerFields + `} initContainers` + containerFields + `}}
		status{phase nominatedNodeName podIPs conditions{type status reason} resources allocatedResources
		containerStatuses` + resizeFields + ` initContainerStatuses` + resizeFields + `}`
)

var core, apps = corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion

// table returns the inputs, in the order that fills a model soonest: pods come before their nodes, which then add them up once.
func (c Config) table() []*input {
	return slices.Concat(c.workloadInputs(), keeperInputs(), admissionInputs(), networkInputs(), storageInputs(), deviceInputs(), c.growthInputs(), podsAndNodes())
}

func (c Config) workloadInputs() []*input {
	return []*input{
		{name: model.InputNamespaces, resource: global(core, "Namespace", "namespaces"), essential: true,
			keep: `metadata{labels}`, records: recorded(model.NewNamespace, (*model.Cluster).SetNamespace)},
		{name: model.InputWithdrawal, resource: configMap(c.Namespace, install.Withdrawal), essential: true,
			sign: never, records: recorded(model.NewWithdrawal, (*model.Cluster).SetWithdrawal)},
		{name: model.InputHPAs, resource: namespaced(autoscalingv2.SchemeGroupVersion, "HorizontalPodAutoscaler", "horizontalpodautoscalers"), essential: true,
			keep: `metadata{labels} spec{scaleTargetRef minReplicas maxReplicas metrics{type}}
				status{currentReplicas desiredReplicas conditions}`,
			records: recorded(model.NewHPA, (*model.Cluster).SetHPA)},
		{name: model.InputScaledObjects, resource: namespaced(anyVersion("keda.sh"), "ScaledObject", "scaledobjects"), sign: never,
			keep: `metadata{labels} spec{scaleTargetRef{apiVersion kind name} minReplicaCount maxReplicaCount}`, records: recorded(model.NewScaledObject, (*model.Cluster).SetScaledObject)},
		{name: model.InputDeployments, resource: namespaced(apps, "Deployment", "deployments"), essential: true,
			keep: `metadata{uid labels} spec{replicas paused selector strategy ` + templateFields + `}`, records: recorded(c.Settings.NewDeployment, (*model.Cluster).SetWorkload)},
		{name: model.InputStatefulSets, resource: namespaced(apps, "StatefulSet", "statefulsets"), essential: true, sign: ownerOfKind("StatefulSet"),
			keep:    `metadata{uid labels} status{updateRevision} spec{replicas selector ordinals podManagementPolicy volumeClaimTemplates` + claimTemplateFields + ` ` + templateFields + `}`,
			records: recorded(c.Settings.NewStatefulSet, (*model.Cluster).SetWorkload)},
	}
}

func podsAndNodes() []*input {
	return []*input{
		{name: model.InputPods, resource: namespaced(core, "Pod", "pods"), fields: "status.phase!=Succeeded,status.phase!=Failed",
			keep: podFields, records: recorded(model.NewPod, (*model.Cluster).SetPod)},
		{name: model.InputNodes, resource: global(core, "Node", "nodes"), essential: true,
			keep: `metadata{uid labels} spec{providerID unschedulable taints podCIDRs}
				status{allocatable capacity declaredFeatures conditions{type status} nodeInfo{kubeletVersion}}`,
			records: recorded(model.NewNode, (*model.Cluster).SetNode)},
	}
}
