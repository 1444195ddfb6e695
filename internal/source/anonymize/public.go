package anonymize

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/volume"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// publicNames returns the names that are the same in every cluster, and that answers depend on.
func publicNames() sets.Set[string] {
	prefix := annotation.DefaultPrefix
	names := sets.New("", "true", "false", "linux", "windows", "amd64", "arm64", "runtime/default", "unconfined", "localhost",
		metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.ObjectNameField, corev1.DefaultSchedulerName, "system-node-critical", "system-cluster-critical",
		"HorizontalPodAutoscaler", "ScaledObject", "scaledobject", "minReplicaCount", "maxReplicaCount", "MachineDeployment", "MachineSet", "MachinePool", string(model.Helm), model.FieldManager,
		string(corev1.TaintEffectNoSchedule), string(corev1.TaintEffectPreferNoSchedule), string(corev1.TaintEffectNoExecute),
		v1alpha1.UnassignedPool, string(v1alpha1.PoolEdge), string(v1alpha1.PoolCloud), v1alpha1.LabelPoolType,
		string(prefix), "v2."+string(prefix), prefix.V1(), prefix.V2(), noderecord.Key, model.Draining, model.TolerationRecord, model.ScaleDownDisabled,
		shape.SafeToEvictKey, shape.SafeVolumesKey, "cluster-autoscaler.kubernetes.io/daemonset-pod", corev1.MirrorPodAnnotationKey,
		corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelMetadataName, appsv1.DefaultDeploymentUniqueLabelKey, appsv1.StatefulSetRevisionLabel,
		corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaZone, corev1.LabelInstanceType, corev1.LabelInstanceTypeStable,
		"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master", "ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler",
		"karpenter.sh/disrupted", "karpenter.sh/unregistered", "node.cilium.io/agent-not-ready", "node.cluster.x-k8s.io/uninitialized",
		"k8s.ovn.org/node-subnets", "nvidia.com/gpu", "amd.com/gpu", "count/pods",
		"app.kubernetes.io/managed-by", "argocd.argoproj.io/tracking-id", "meta.helm.sh/release-name", "helm.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/name",
		// Of a key under one of these domains, only the rest is replaced.
		"container.apparmor.security.beta.kubernetes.io", corev1.LabelNamespaceNodeRestriction, "node-role.kubernetes.io", "node.kubernetes.io", "node.cloudprovider.kubernetes.io",
		"ignore-taint.cluster-autoscaler.kubernetes.io", "startup-taint.cluster-autoscaler.kubernetes.io", "status-taint.cluster-autoscaler.kubernetes.io")
	for _, source := range platform.NewSources(nil) {
		names.Insert(source.Key)
	}
	names.Insert(volume.WellKnown()...).Insert(model.ZoneLabels...).Insert(model.DefaultClassKey, model.BetaDefaultClassKey, corev1.BetaStorageClassAnnotation,
		storagehelpers.NotSupportedProvisioner, storagehelpers.AnnBindCompleted, storagehelpers.AnnSelectedNode, "count/persistentvolumeclaims",
		appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel)
	names.Insert(model.Delegated, model.HeldReadyReason)
	names.Insert(model.AutonomyAnnotations...).Insert(model.AdmissionNames()...).Insert(model.RevisionKey, shape.VPAUpdatesKey)
	return names.Insert(platform.Annotations...).Insert(platform.ClusterAPIMinSize, platform.ClusterAPIMaxSize)
}

// publicKey reports whether only Kubernetes makes keys like this one.
func publicKey(key string) bool {
	return strings.HasPrefix(key, "node.kubernetes.io/") && platform.Reserved(key) != ""
}

// publicLabel reports whether a label's value is one of a few fixed words.
func publicLabel(key, value string) bool {
	return strings.HasPrefix(key, "pod-security.kubernetes.io/") ||
		key != platform.AKSPool && platform.CapacityOf(map[string]string{key: value}) != platform.Unknown
}

// fixedFields hold one of a few words, or a time of day, although their type is a plain string.
var fixedFields = sets.New("kind", "type", "state", "phase", "reason", "operator", "effect", "fieldstype", "subresource",
	"kubeletversion", "declaredfeatures", "bindmountoptions", "versionvalue", "start", "end", "timezone", "days")

// proseFields hold sentences, in which a name could be anywhere.
var proseFields = sets.New("message", "fault")

// keyedByUsers are the JSON objects whose keys are not the names of fields.
var keyedByUsers = sets.New("labels", "annotations", "taints", "matchlabels")
