// Package platform knows how each Kubernetes platform marks a node's pool and
// whether the node is a spot node.
package platform

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

// Name is a platform's name, as shown in a NodePool's status.source.
type Name string

// The platforms that other packages treat specially.
const (
	Custom     Name = "Custom"
	Karpenter  Name = "Karpenter"
	OpenYurt   Name = "OpenYurt"
	GKE        Name = "GKE"
	ClusterAPI Name = "ClusterAPI"
	OpenShift  Name = "OpenShift"
)

// Keys that other packages read.
const (
	KarpenterPool       = "karpenter.sh/nodepool"
	EKSGroup            = "eks.amazonaws.com/nodegroup"
	EksctlGroup         = "alpha.eksctl.io/nodegroup-name"
	GKEPool             = "cloud.google.com/gke-nodepool"
	AKSPool             = "kubernetes.azure.com/agentpool"
	AKSLegacyPool       = "agentpool"
	KopsGroup           = "kops.k8s.io/instancegroup"
	GardenerPool        = "worker.gardener.cloud/pool"
	DigitalOceanPoolID  = "doks.digitalocean.com/node-pool-id"
	ScalewayPoolID      = "k8s.scaleway.com/pool"
	HetznerGroup        = "hcloud/node-group"
	OKEPoolID           = "oci.oraclecloud.com/node-pool-id"
	ClusterAPIOwnerKind = "cluster.x-k8s.io/owner-kind"
	ClusterAPIOwnerName = "cluster.x-k8s.io/owner-name"
	ClusterAPINamespace = "cluster.x-k8s.io/cluster-namespace"
	ClusterAPICluster   = "cluster.x-k8s.io/cluster-name"
	ClusterAPIDeploy    = "cluster.x-k8s.io/deployment-name"
	ClusterAPIMinSize   = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size"
	ClusterAPIMaxSize   = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"
	OpenShiftMachine    = "machine.openshift.io/machine"
)

// Annotations lists the node annotations that say something about its pool.
var Annotations = []string{
	OKEPoolID, ClusterAPIOwnerKind, ClusterAPIOwnerName, ClusterAPINamespace, ClusterAPICluster, OpenShiftMachine,
}

// Source is a node label or annotation that names a pool.
type Source struct {
	Platform Name
	Key      string
	// Rank is the key's place in the order of precedence. The lowest wins.
	Rank       int
	annotation bool
}

// known is in order of precedence. Karpenter and OpenYurt come first because
// they run on top of a cloud that also labels their nodes; a cloud's key beats
// its installers'; a name beats an ID; and the bare "agentpool" could be anyone's.
var known = []Source{
	{Platform: Karpenter, Key: KarpenterPool},
	{Platform: Karpenter, Key: "karpenter.sh/provisioner-name"},
	{Platform: OpenYurt, Key: "apps.openyurt.io/nodepool"},
	{Platform: OpenYurt, Key: "apps.openyurt.io/desired-nodepool"},
	{Platform: "EKS", Key: EKSGroup},
	{Platform: GKE, Key: GKEPool},
	{Platform: "AKS", Key: AKSPool},
	{Platform: "HuaweiCCE", Key: "cce.cloud.com/cce-nodepool"},
	{Platform: "AlibabaACK", Key: "node.alibabacloud.com/nodepool-id"},
	{Platform: "AlibabaACK", Key: "alibabacloud.com/nodepool-id"},
	{Platform: "DigitalOcean", Key: "doks.digitalocean.com/node-pool"},
	{Platform: "DigitalOcean", Key: DigitalOceanPoolID},
	{Platform: "Linode", Key: "lke.linode.com/pool-id"},
	{Platform: "Scaleway", Key: "k8s.scaleway.com/pool-name"},
	{Platform: "Scaleway", Key: ScalewayPoolID},
	{Platform: "Hetzner", Key: HetznerGroup},
	{Platform: "Gardener", Key: GardenerPool},
	{Platform: "Gardener", Key: "worker.garden.sapcloud.io/group"},
	{Platform: OpenShift, Key: "hypershift.openshift.io/nodePool"},
	{Platform: "eksctl", Key: EksctlGroup},
	{Platform: "kOps", Key: KopsGroup},
	{Platform: ClusterAPI, Key: ClusterAPIDeploy},
	{Platform: "OKE", Key: OKEPoolID, annotation: true},
	{Platform: ClusterAPI, Key: ClusterAPIOwnerName, annotation: true},
	{Platform: OpenShift, Key: OpenShiftMachine, annotation: true},
	{Platform: "AKS", Key: AKSLegacyPool},
}

// Sources is the list of keys that name pools, in order of precedence.
type Sources []Source

// NewSources puts the operator's own label keys before every platform's.
func NewSources(customLabels []string) Sources {
	var sources Sources
	for _, key := range customLabels {
		sources = append(sources, Source{Platform: Custom, Key: key})
	}
	sources = append(sources, known...)
	for i := range sources {
		sources[i].Rank = i
	}
	return sources
}

// Find returns a node's pool and what named it, or "" and nil.
//
// deploymentOf gives the MachineDeployment of a MachineSet that this cluster
// can see. For one that it cannot, the set's random suffix is cut off instead,
// so that the pool keeps its name through a rollout either way.
func (s Sources) Find(labels, annotations map[string]string, deploymentOf func(set string) (string, bool)) (string, *Source) {
	for i := range s {
		source := &s[i]
		name := labels[source.Key]
		if source.annotation {
			name = fromAnnotation(source.Key, annotations, deploymentOf)
		}
		if name != "" && len(content.IsPathSegmentName(name)) == 0 && len(name) <= content.DNS1123SubdomainMaxLength {
			return name, source
		}
	}
	return "", nil
}

var (
	machineSetSuffix = regexp.MustCompile(`-[a-z0-9]{5}$`)
	machineSuffix    = regexp.MustCompile(`-([a-z0-9]{5}|\d+)$`)
)

// DeploymentOfSet returns the name of a MachineSet's MachineDeployment, going by the set's name alone.
func DeploymentOfSet(set string) string { return machineSetSuffix.ReplaceAllString(set, "") }

func fromAnnotation(key string, annotations map[string]string, deploymentOf func(string) (string, bool)) string {
	value := annotations[key]
	switch {
	case key == OpenShiftMachine:
		_, machine, _ := strings.Cut(value, "/")
		return machineSuffix.ReplaceAllString(machine, "")
	case key == ClusterAPIOwnerName && annotations[ClusterAPIOwnerKind] == "MachineSet":
		if deployment, ok := deploymentOf(value); ok {
			return deployment
		}
		return DeploymentOfSet(value)
	default:
		return value
	}
}
