package source

import (
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

// networkInputs tell of pod ranges.
func networkInputs() []*input {
	return []*input{
		{name: model.InputServiceCIDRs, resource: global(networkingv1.SchemeGroupVersion, "ServiceCIDR", "servicecidrs"), optional: true,
			sign: nodesHaveRanges, keep: `spec`, records: recorded(model.NewServiceCIDR, (*model.Cluster).SetServiceCIDR)},
		{name: model.InputKubeadmConfig, resource: configMap(metav1.NamespaceSystem, model.KubeadmConfig), sign: nodesHaveRanges,
			keep: `data`, records: recorded(model.NewKubeadmHint, (*model.Cluster).SetHint).restated(restateKubeadm)},
		{name: model.InputKubeProxyConfig, resource: configMap(metav1.NamespaceSystem, model.KubeProxyConfig), sign: nodesHaveRanges,
			keep: `data`, records: recorded(model.NewKubeProxyHint, (*model.Cluster).SetHint).restated(restateKubeProxy)},
		{name: model.InputCalicoBlocks, resource: global(anyVersion("crd.projectcalico.org"), "BlockAffinity", "blockaffinities"), sign: product("calico"),
			keep: `spec{node cidr state deleted}`, records: recorded(model.NewCalicoBlock, (*model.Cluster).SetPluginRanges)},
		{name: model.InputCiliumNodes, resource: global(anyVersion("cilium.io"), "CiliumNode", "ciliumnodes"), sign: product("cilium"),
			keep: `spec{ipam{podCIDRs}}`, records: recorded(model.NewCiliumNode, (*model.Cluster).SetPluginRanges)},
	}
}
