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
	// Why gives the cause, such as the right that is missing. It stands in brackets after the input's name.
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
	c.unread, c.Scaling.namespacesUnread = unread, unread.Lacks("", InputNamespaces)
	c.urgent = true
	c.touchAll()
}

// Unread returns the inputs that are unread now.
func (c *Cluster) Unread() Unread { return c.unread }

// Groups of inputs on which the same answers depend.
var (
	// SizeInputs can give pools their bounds, or show pools that have no node yet.
	SizeInputs = []Input{InputAutoscalerStatus, InputKarpenterPools, InputMachineDeployments, InputMachineSets, InputMachinePools, InputDeclarations}
	// PluginInputs can show that a network plugin keeps its own addresses.
	PluginInputs = []Input{InputCalicoBlocks, InputCiliumNodes}
	// WorkloadInputs is by the kind of workload, and OwnerInputs by the kind of a pod's controller.
	WorkloadInputs = map[string]Input{"Deployment": InputDeployments, "StatefulSet": InputStatefulSets}
	OwnerInputs    = map[string]Input{"ReplicaSet": InputReplicaSets, "ReplicationController": InputReplicationControllers,
		"Job": InputJobs, "StatefulSet": InputStatefulSets, "DaemonSet": InputDaemonSets}
)

// Except describes every input that is unread anywhere, other than those given and InputPrices.
func (u Unread) Except(inputs ...Input) []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(u)), func(input Input) bool { return input == InputPrices || slices.Contains(inputs, input) })
	return u.Among("", others...)
}
