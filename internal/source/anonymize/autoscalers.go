package anonymize

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
)

// autoscalerNames returns the words and keys of node autoscalers that answers depend on.
func autoscalerNames() []string {
	names := []string{
		"True", "False", "Unknown", "spot", "on-demand", "reserved", "OnInitialization", autoscaler.Initializing, autoscaler.Backoff, autoscaler.Unhealthy,
		model.DoNotDisrupt, karpenter.CapacityType, karpenter.Initialized, karpenter.Registered, karpenter.AWSCategory,
		"readiness.k8s.io", "agent-not-ready", "topology.k8s.aws", "topology.gke.io", "topology.ebs.csi.aws.com", "topology.disk.csi.azure.com",
	}
	for _, key := range []string{"labels", "taints", "gpu-type"} {
		names = append(names, autoscaler.CapacityPrefix+key)
	}
	return slices.Concat(names, amountKeys, karpenter.ProviderDomains, karpenter.CoreLabels, karpenter.MemoryLabels)
}

// amountKeys are the annotations whose values are amounts or lengths of time.
var amountKeys = []string{
	model.DoNotDisrupt, autoscaler.CapacityPrefix + "cpu", autoscaler.CapacityPrefix + "memory", autoscaler.CapacityPrefix + "ephemeral-disk",
	autoscaler.CapacityPrefix + "maxPods", autoscaler.CapacityPrefix + "gpu-count",
}

// amountFields are the JSON objects that map resources to amounts.
var amountFields = sets.New("limits", "requests", "resources", "capacity", "allocatable")

// keepsValue reports whether the value under a key of a map or a JSON object holds no name. field holds that map.
func keepsValue(field, key string, value any) bool {
	switch value := value.(type) {
	case string:
		// An amount starts with a digit.
		return slices.Contains(amountKeys, key) && strings.IndexAny(value, "0123456789") == 0 ||
			key == karpenter.AWSCategory && slices.Contains(karpenter.PlainCategories, value)
	case map[string]any:
		// Karpenter's rules of disruption are fixed words, numbers and schedules.
		return field == "spec" && key == "disruption"
	default:
		return false
	}
}

// plainCategories reports whether a JSON object is a requirement for instance categories that are the same in every account.
func plainCategories(object map[string]any) bool {
	values, _ := object["values"].([]any)
	return object["key"] == karpenter.AWSCategory && !slices.ContainsFunc(values, func(value any) bool {
		category, _ := value.(string)
		return !slices.Contains(karpenter.PlainCategories, category)
	})
}
