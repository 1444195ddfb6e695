package model

import (
	"maps"
	"slices"
)

// Input names one source of records, in words that read well in a message.
type Input string

// The inputs. Each has a row in the table of package source.
const (
	InputNodes                  Input = "Nodes"
	InputPods                   Input = "Pods"
	InputNamespaces             Input = "Namespaces"
	InputHPAs                   Input = "HorizontalPodAutoscalers"
	InputDeployments            Input = "Deployments"
	InputStatefulSets           Input = "StatefulSets"
	InputDaemonSets             Input = "DaemonSets"
	InputReplicaSets            Input = "ReplicaSets"
	InputJobs                   Input = "Jobs"
	InputReplicationControllers Input = "ReplicationControllers"
	InputLimitRanges            Input = "LimitRanges"
	InputQuotas                 Input = "ResourceQuotas"
	InputBudgets                Input = "PodDisruptionBudgets"
	InputRuntimeClasses         Input = "RuntimeClasses"
	InputPriorityClasses        Input = "PriorityClasses"
	InputServiceCIDRs           Input = "ServiceCIDRs"
	InputKubeadmConfig          Input = "kubeadm's ConfigMap"
	InputKubeProxyConfig        Input = "kube-proxy's ConfigMap"
	InputAutoscalerStatus       Input = "Cluster Autoscaler's status"
	InputKarpenterPools         Input = "Karpenter's NodePools"
	InputMachineDeployments     Input = "MachineDeployments"
	InputMachineSets            Input = "MachineSets"
	InputMachinePools           Input = "MachinePools"
	InputYurtPools              Input = "OpenYurt's NodePools"
	InputCalicoBlocks           Input = "Calico's BlockAffinities"
	InputCiliumNodes            Input = "CiliumNodes"
	InputWithdrawal             Input = "the request to uninstall"
	// InputDeclarations stands for Headroom's own records, which only the plugin can lack.
	InputDeclarations Input = "Headroom's declarations"
)

// Gap says that an input was not read. Its records, if there are any, may be incomplete or out of date.
type Gap struct {
	// Why reads on from the input's name and "could not be read: ", and names the remedy.
	Why string
	// ReadIn is the one namespace in which the input was read all the same, or is empty.
	ReadIn string
}

// Unread holds the inputs that are forbidden, failing or missing from a file. It is immutable.
type Unread map[Input]Gap

// Lacks reports whether one of the inputs is unread in a namespace. "" stands for the whole cluster.
func (u Unread) Lacks(namespace string, inputs ...Input) bool {
	return slices.ContainsFunc(inputs, func(input Input) bool {
		gap, unread := u[input]
		return unread && (namespace == "" || namespace != gap.ReadIn)
	})
}

// Among describes those of the inputs that are unread in a namespace, each with its cause.
func (u Unread) Among(namespace string, inputs ...Input) []string {
	var found []string
	for _, input := range inputs {
		if u.Lacks(namespace, input) {
			found = append(found, string(input)+" ("+u[input].Why+")")
		}
	}
	return found
}

// SetUnread marks an input as unread or, with the zero Gap, as read.
func (c *Cluster) SetUnread(input Input, gap Gap) {
	if c.unread[input] == gap {
		return
	}
	unread := Unread{}
	maps.Copy(unread, c.unread)
	unread[input] = gap
	if gap == (Gap{}) {
		delete(unread, input)
	}
	c.unread = unread
	c.touchAll()
}

// Unread returns the inputs that are unread now.
func (c *Cluster) Unread() Unread { return c.unread }
