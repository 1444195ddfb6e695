package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/cidr"
)

// The ConfigMaps in kube-system that hint at the cluster's ranges.
const (
	KubeadmConfig   = "kubeadm-config"
	KubeProxyConfig = "kube-proxy"
)

// NetworkSettings describes the cluster's ranges, as far as one source knows them.
type NetworkSettings struct {
	// Source is the flag or ConfigMap that gave Pods.
	Source         string
	Pods, Services []netip.Prefix
	Masks          cidr.Masks
	// IPv6First is set if the flag names that family first. A node's podCIDRs follow its order.
	IPv6First bool
	// Fault says why a ConfigMap could not be read.
	Fault string
}

// NewKubeadmHint reads the ranges from kubeadm's ConfigMap.
func NewKubeadmHint(configMap *corev1.ConfigMap) *NetworkSettings {
	var config struct {
		Networking struct {
			PodSubnet     string `json:"podSubnet"`
			ServiceSubnet string `json:"serviceSubnet"`
		} `json:"networking"`
		ControllerManager struct {
			ExtraArgs extraArgs `json:"extraArgs"`
		} `json:"controllerManager"`
	}
	if err := yaml.Unmarshal([]byte(configMap.Data["ClusterConfiguration"]), &config); err != nil {
		return &NetworkSettings{Source: KubeadmConfig, Fault: err.Error()}
	}
	args := config.ControllerManager.ExtraArgs
	hint := newHint(KubeadmConfig,
		cmp.Or(args["cluster-cidr"], config.Networking.PodSubnet),
		cmp.Or(args["service-cluster-ip-range"], config.Networking.ServiceSubnet))
	mask := func(flag string) int {
		size, err := strconv.Atoi(cmp.Or(args[flag], "0"))
		if err != nil {
			hint.Fault = fmt.Sprintf("%s is %q, which is not a number", flag, args[flag])
		}
		return size
	}
	hint.Masks = cidr.Masks{
		Plain: mask("node-cidr-mask-size"), IPv4: mask("node-cidr-mask-size-ipv4"), IPv6: mask("node-cidr-mask-size-ipv6"),
	}
	return hint
}

// extraArgs is a list of names and values in kubeadm's v1beta4, and a map in v1beta3.
type extraArgs map[string]string

func (a *extraArgs) UnmarshalJSON(data []byte) error {
	var list []struct{ Name, Value string }
	if json.Unmarshal(data, &list) != nil {
		return json.Unmarshal(data, (*map[string]string)(a))
	}
	*a = extraArgs{}
	for _, arg := range list {
		(*a)[arg.Name] = arg.Value
	}
	return nil
}

// NewKubeProxyHint reads the pod range from kube-proxy's ConfigMap.
func NewKubeProxyHint(configMap *corev1.ConfigMap) *NetworkSettings {
	var config struct {
		ClusterCIDR string `json:"clusterCIDR"`
	}
	if err := yaml.Unmarshal([]byte(configMap.Data["config.conf"]), &config); err != nil {
		return &NetworkSettings{Source: KubeProxyConfig, Fault: err.Error()}
	}
	return newHint(KubeProxyConfig, config.ClusterCIDR, "")
}

func newHint(source, pods, services string) *NetworkSettings {
	hint := &NetworkSettings{Source: source}
	var podsErr, servicesErr error
	hint.Pods, podsErr = cidr.ParsePair(pods)
	hint.Services, servicesErr = cidr.ParsePair(services)
	if err := cmp.Or(podsErr, servicesErr); err != nil {
		hint.Fault = err.Error()
	}
	return hint
}

// ServiceCIDR is what is kept of a ServiceCIDR.
type ServiceCIDR struct {
	Name     string
	Prefixes []netip.Prefix
}

// NewServiceCIDR compacts a ServiceCIDR.
func NewServiceCIDR(object *networkingv1.ServiceCIDR) *ServiceCIDR {
	return &ServiceCIDR{Name: object.Name, Prefixes: cidr.ParseValid(object.Spec.CIDRs)}
}
