package source

import (
	"encoding/json"
	"net/netip"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/autoscaler"
)

// Other products' ConfigMaps hold far more than Headroom reads, such as the control plane's
// arguments. For a snapshot, these functions write each anew from its record.

// document is a JSON object, which is YAML too.
type document map[string]any

// write puts the document in a ConfigMap. In place of one with a fault, it puts text that cannot be read either.
func (d document) write(configMap *corev1.ConfigMap, key, fault string) {
	text, err := json.Marshal(d)
	if err != nil || fault != "" {
		text = []byte("unreadable")
	}
	configMap.Data = map[string]string{key: string(text)}
}

func commaSeparated(prefixes []netip.Prefix) string {
	var texts []string
	for _, prefix := range prefixes {
		texts = append(texts, prefix.String())
	}
	return strings.Join(texts, ",")
}

func restateKubeadm(configMap *corev1.ConfigMap, hint *model.NetworkSettings) {
	document{
		"networking": document{"podSubnet": commaSeparated(hint.Pods), "serviceSubnet": commaSeparated(hint.Services)},
		"controllerManager": document{"extraArgs": document{
			"node-cidr-mask-size":      strconv.Itoa(hint.Masks.Plain),
			"node-cidr-mask-size-ipv4": strconv.Itoa(hint.Masks.IPv4),
			"node-cidr-mask-size-ipv6": strconv.Itoa(hint.Masks.IPv6),
		}},
	}.write(configMap, "ClusterConfiguration", hint.Fault)
}

func restateKubeProxy(configMap *corev1.ConfigMap, hint *model.NetworkSettings) {
	document{"clusterCIDR": commaSeparated(hint.Pods)}.write(configMap, "config.conf", hint.Fault)
}

func restateAutoscalerStatus(configMap *corev1.ConfigMap, status *model.AutoscalerStatus) {
	groups := []document{}
	for _, g := range status.Groups {
		groups = append(groups, document{
			"name": g.Name,
			"health": document{"minSize": g.Min, "maxSize": g.Max, "cloudProviderTarget": g.Target,
				"nodeCounts": document{"registered": document{"total": g.Registered}}},
			"scaleUp": document{"status": g.Trouble, "backoffInfo": document{"errorCode": g.ErrorCode}},
		})
	}
	whole := document{"nodeGroups": groups}
	if !status.Time.IsZero() {
		whole["time"] = status.Time.Format(time.RFC3339)
	}
	if status.Initializing {
		whole["autoscalerStatus"] = autoscaler.Initializing
	}
	if status.Halted {
		whole["clusterWide"] = document{"health": document{"status": autoscaler.Unhealthy}}
	}
	whole.write(configMap, "status", status.Fault)
}
