package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// +genclient
// +genclient:nonNamespaced
// +genclient:noStatus
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// StaticPodSet upgrades a static pod on the nodes that already run it, by replacing its file.
// Whoever may write one is root on those nodes. Deleting it leaves the files as they are.
type StaticPodSet struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what the static pod should be, and how nodes come to have it.
	Spec StaticPodSetSpec `json:"spec"`

	// status says how far the upgrade has come.
	// +optional
	Status StaticPodSetStatus `json:"status,omitzero"`
}

// StaticPodSetSpec describes a static pod and its upgrades.
type StaticPodSetSpec struct {
	// template is the whole of the new file. Its metadata.namespace is required, and its metadata.name
	// defaults to the set's name. Together they say which static pod is meant, and they cannot change.
	Template corev1.PodTemplateSpec `json:"template"`

	// staticPodManifest is the name of the pod's file in the kubelet's directory, with or without ".yaml".
	// Without it, the file is found by the pod that it defines.
	// +optional
	StaticPodManifest string `json:"staticPodManifest,omitempty"`

	// nodeSelector narrows the set to some of the nodes that run the pod.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`

	// upgradeStrategy says when each node is upgraded.
	// +optional
	UpgradeStrategy UpgradeStrategy `json:"upgradeStrategy,omitzero"`

	// minReadySeconds is how long the new pod must stay ready for its upgrade to count. The default is 10.
	// +optional
	MinReadySeconds *int32 `json:"minReadySeconds,omitempty"`

	// progressDeadlineSeconds is how long the new pod has to become ready, from when its file is
	// replaced. After that the old file is put back. The default is 300.
	// +optional
	ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds,omitempty"`
}

// UpgradeStrategyType names a way to upgrade nodes.
// +enum
type UpgradeStrategyType string

const (
	// UpgradeRolling takes the ready nodes a few at a time, and the others when they return.
	UpgradeRolling UpgradeStrategyType = "AdvancedRollingUpdate"
	// UpgradeOTA takes each node once its owner has approved the revision.
	UpgradeOTA UpgradeStrategyType = "OTA"
)

// UpgradeStrategy says when each node is upgraded.
type UpgradeStrategy struct {
	// type is AdvancedRollingUpdate, which is the default, or OTA.
	// +optional
	Type UpgradeStrategyType `json:"type,omitempty"`

	// maxUnavailable is the budget of a rolling update: a number of nodes, or a percentage
	// of the set's nodes, which is rounded up. The default is "10%".
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// ConditionUpgraded is True on a StaticPodSet when every node has the revision.
const ConditionUpgraded = "Upgraded"

// AnnotationApprovedUpgrades on a Node lists the revisions that its owner has approved, separated by
// commas. Each is daemonset/NAMESPACE/NAME=REVISION or staticpodset/NAME=REVISION.
const AnnotationApprovedUpgrades = "headroom.dev/approved-upgrades"

// StaticPodSetStatus says how far an upgrade has come. The counts are absent while they are not known.
type StaticPodSetStatus struct {
	// revision is a hash of the template. A node's owner approves one revision.
	// +optional
	Revision string `json:"revision,omitempty"`

	// totalNumber counts the set's nodes.
	// +optional
	TotalNumber *int32 `json:"totalNumber,omitempty"`

	// readyNumber counts those that are ready, and whose pod is, at any revision.
	// +optional
	ReadyNumber *int32 `json:"readyNumber,omitempty"`

	// upgradedNumber counts those whose upgrade to this revision has succeeded.
	// +optional
	UpgradedNumber *int32 `json:"upgradedNumber,omitempty"`

	// nodes holds the nodes that are not upgraded, those that most need attention first. It holds at most 200.
	// +optional
	// +listType=atomic
	Nodes []NodeUpgrade `json:"nodes,omitempty"`

	// conditions holds Upgraded. RecordsReadable is there only while it is False.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +patchStrategy=merge
	// +patchMergeKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty" patchStrategy:"merge" patchMergeKey:"type"`
}

// UpgradeState says where one node stands in an upgrade.
// +enum
type UpgradeState string

const (
	// UpgradeFailed means that the upgrade could not be made, or was rolled back.
	UpgradeFailed UpgradeState = "Failed"
	// UpgradeLost means that the node stopped being ready soon after its upgrade.
	UpgradeLost UpgradeState = "Lost"
	// UpgradeContested means that another set claims the same pod on the node, so neither touches it.
	UpgradeContested UpgradeState = "Contested"
	// UpgradeRollingBack means that the old file is being put back.
	UpgradeRollingBack UpgradeState = "RollingBack"
	// UpgradeInProgress means that the pod is being replaced, or that the new one is not available.
	UpgradeInProgress UpgradeState = "Upgrading"
	// UpgradeAwaitingApproval means that the node's owner has not approved the revision.
	UpgradeAwaitingApproval UpgradeState = "AwaitingApproval"
	// UpgradeOffline means that the node is not ready, and is passed over until it is.
	UpgradeOffline UpgradeState = "Offline"
	// UpgradeWaiting means that the node waits for its turn.
	UpgradeWaiting UpgradeState = "Waiting"
	// UpgradeDone means that the node has the revision.
	UpgradeDone UpgradeState = "Upgraded"
)

// NodeUpgrade says where one node stands in an upgrade.
type NodeUpgrade struct {
	// name is the node's.
	Name string `json:"name"`

	// state is where it stands.
	State UpgradeState `json:"state"`

	// message explains the state.
	// +optional
	Message string `json:"message,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// StaticPodSetList is a list of StaticPodSets.
type StaticPodSetList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the StaticPodSets, in order of name.
	Items []StaticPodSet `json:"items"`
}
